"""Warnings about the changes that a session's log may lack."""

import os
from collections.abc import Sequence
from contextlib import suppress

from shortlog.changes.versions import read_contents
from shortlog.session.saved import SavedSession
from shortlog_core.changes.log import ChangeLog
from shortlog_core.changes.net_diff import NetDiff
from shortlog_core.changes.paths import names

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
    unsure = log.unrecorded_batches()
    asked_for = [batch for batch in unsure if not ranges or any(batch in batches for batches in ranges)]
    if asked_for:
        warnings.append(_about_unwatched(asked_for))
    return warnings


def changed_since(net: NetDiff, root: str) -> list[str]:
    """A warning if the files are no longer as the session left them."""
    paths = []
    for change in net.changes:
        with suppress(OSError):
            found = read_contents(os.path.join(root, change.path))
            if not change.after.is_hunks and change.after.content != (found.version.content if found else ""):
                paths.append(change.path)
    return [f"Changed since by something else, which is not included: {names(paths)}"] if paths else []


def _about_unwatched(batches: list[int]) -> str:
    named = ", ".join(f"#{batch}" for batch in batches[:_MOST_NAMED_BATCHES])
    if len(batches) > _MOST_NAMED_BATCHES:
        named += f" and {len(batches) - _MOST_NAMED_BATCHES} more"
    return f"The session's file does not record all that {named} may have changed."
