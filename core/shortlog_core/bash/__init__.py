"""One parse of a command: what it runs, reads and writes, and what came of it."""
