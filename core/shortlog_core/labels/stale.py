"""Telling when a label has come too late to be shown."""

from collections.abc import Container, Iterable


def is_stale(call_ids: Iterable[str], live_ids: Container[str]) -> bool:
    """Whether all of a label's calls have left the live (still redrawn) part of the screen for the scrollback.

    Such a label cannot be shown: it would appear under later, unrelated work.
    """
    return not any(call_id in live_ids for call_id in call_ids)
