"""An effect for each tool."""
