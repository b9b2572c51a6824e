"""Parsing and tracing a bash command: what it runs, reads and writes, and whether it worked."""
