"""The ways to use the agent. Each calls its methods and reads its events."""
