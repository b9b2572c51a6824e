"""shortlog as a hook of Claude Code or Codex."""
