"""What shortlog decides, with no I/O, clock or randomness. The public part is `shortlog_core.labels`."""
