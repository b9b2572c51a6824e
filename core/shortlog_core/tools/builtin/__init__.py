"""A spec for each built-in tool."""
