"""What stands on the screen, as plain values."""
