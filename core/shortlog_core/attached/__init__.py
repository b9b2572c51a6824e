"""shortlog as a hook of Claude Code or Codex: what goes in their settings, and what it says."""
