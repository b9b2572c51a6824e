"""Providers, requests, replies and what can go wrong with them."""
