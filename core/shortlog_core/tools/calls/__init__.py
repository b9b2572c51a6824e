"""From a model's call to its tool: which one it means, whether its arguments hold, and when it runs."""
