"""Checkpoints: seeing what changed in the project's files, keeping their versions, and restoring them."""
