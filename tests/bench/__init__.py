"""Benchmarks. Run one from tests/ as `python -m bench.NAME`."""
