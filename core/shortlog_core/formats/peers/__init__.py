"""Other agents' session files: a reader for each, which turns its records into our events."""
