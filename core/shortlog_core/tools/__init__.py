"""A spec for each tool."""
