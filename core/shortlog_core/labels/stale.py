"""Telling when a label has come too late to be shown."""

from collections.abc import Container, Iterable


def is_stale(call_ids: Iterable[str], live_ids: Container[str]) -> bool:
    """Whether a label's place has been printed already. Printed now, it would stand under other work."""
    return not any(call_id in live_ids for call_id in call_ids)
