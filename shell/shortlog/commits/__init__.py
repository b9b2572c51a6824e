"""Making git commits of a session's changes, without writing to the work tree."""
