"""Handling a model's call: finding its tool, validating its arguments, and deciding when it runs."""
