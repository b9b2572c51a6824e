"""What happened to files: the one log of changes, and the diffs, undos and blame made from it."""
