"""The folds over a session's events, and how the events are stored."""
