"""MCP servers: starting them, reaching them, and calling their tools."""
