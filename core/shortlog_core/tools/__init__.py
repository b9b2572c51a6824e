"""The tools' specs, and the part of each tool's work that has no effects."""
