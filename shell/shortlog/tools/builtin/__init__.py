"""An effect for each built-in tool."""
