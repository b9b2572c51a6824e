"""One module for each built-in tool, whose function `plan` prepares a call to be run."""
