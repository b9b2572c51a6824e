"""The log's verbs, such as diff, blame and undo. They need a session, and no agent."""
