"""Tests, lints and builds that ran, and the receipt that summarises a turn."""
