"""Turning the log into git commits: what is still to commit, each commit's files, and its message."""
