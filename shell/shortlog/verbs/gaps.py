"""Warnings about the changes that a session's log may lack."""

from collections.abc import Sequence

from shortlog.session.saved import SavedSession
from shortlog_core.changes.log import ChangeLog

_MOST_NAMED_BATCHES = 5
_NOT_RECORDED = "The last command or edit is not recorded yet. If shortlog was killed, resuming the session records it."


def gaps_in(session: SavedSession, log: ChangeLog, ranges: Sequence[range]) -> list[str]:
    """The warnings for these ranges of batches or, with none, for the whole session."""
    warnings = []
    if session.damage:
        warnings.append(session.damage)
    # Until its changes are logged, a command leaves `watching` set, and an edit or undo leaves `writing` set.
    has_unlogged_changes = log.watching is not None or log.writing is not None
    if has_unlogged_changes and not ranges:
        warnings.append(_NOT_RECORDED)
    unsure = {*log.unwatched_batches(), *(step.batch for step in log.steps() if step.record.gap)}
    asked_for = sorted(batch for batch in unsure if not ranges or any(batch in batches for batches in ranges))
    if asked_for:
        warnings.append(_about_unwatched(asked_for))
    return warnings


def _about_unwatched(batches: list[int]) -> str:
    named = ", ".join(f"#{batch}" for batch in batches[:_MOST_NAMED_BATCHES])
    if len(batches) > _MOST_NAMED_BATCHES:
        named += f" and {len(batches) - _MOST_NAMED_BATCHES} more"
    return f"The session's file does not record all that {named} may have changed."
