"""Giving another agent's edit a diff like ours, from which its header takes the functions that it touched."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from shortlog_core import events as ev
from shortlog_core.file_version import Version

_Event = TypeVar("_Event", bound=ev.Stored)


def with_diff(event: _Event, load: Callable[[Version], bytes]) -> _Event:
    """The event, with its `diff` filled in if it is a result that changed one file and has no diff."""
    if not isinstance(event, ev.ToolResult) or event.diff or len(event.changes) != 1:
        return event
    (change,) = event.changes
    if not change.is_modification:
        return event
    try:
        return replace(event, diff=_diff_of(change, load))
    except OSError:  # the contents are not kept
        return event


def _diff_of(change: ev.FileChange, load: Callable[[Version], bytes]) -> str:
    from shortlog_core.changes import line_diff
    from shortlog_core.tools.definitions import with_definitions

    after = load(change.after)
    if change.after.is_hunks:  # only the diff was saved, not the file's contents
        return with_definitions(after.decode(errors="replace"), change.path, new_text="")
    diff = line_diff.diff(load(change.before), after).text
    return with_definitions(diff, change.path, new_text=after.decode(errors="replace"))
