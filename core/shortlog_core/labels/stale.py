"""Telling when a label has come too late to be shown."""

from collections.abc import Container, Iterable


def is_stale(call_ids: Iterable[str], live_ids: Container[str]) -> bool:
    """Whether all of a label's calls are already in the terminal's scrollback, which cannot be redrawn.

    `live_ids` are the calls in the part of the screen that is still redrawn. A stale label is not shown, because it
    would appear under later, unrelated work.
    """
    return not any(call_id in live_ids for call_id in call_ids)
