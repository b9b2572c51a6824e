"""The ways to use the agent. Each front end calls the agent's methods and reads the agent's events."""
