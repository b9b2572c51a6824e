"""Session files, ours and other agents'."""
