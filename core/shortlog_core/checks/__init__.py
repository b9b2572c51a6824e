"""Tests, lints and builds that ran, and the receipt that sums a turn up."""
