"""The folds over a session's events, and how those are stored."""
