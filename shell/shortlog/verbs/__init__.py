"""The "verbs": commands that work on a session's log, such as diff, blame and undo. They need no running agent."""
