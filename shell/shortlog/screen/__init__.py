"""Drawing the core's blocks with Rich."""
