"""Session files and checkpoints."""
