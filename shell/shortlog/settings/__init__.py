"""Reading and writing the user's and the project's files."""
