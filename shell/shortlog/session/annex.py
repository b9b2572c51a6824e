"""A session's annex: a file of ours for what happened to the session but cannot go in its own file.

That is commits, since the session may be open elsewhere, and all that shortlog does in another agent's session.
"""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from shortlog import disk
from shortlog_core import events as ev
from shortlog_core.session import records


def read_events(path: Path) -> list[ev.Stored]:
    """The events in a file that has no `session` line of its own, or none if there is no such file."""
    try:
        lines = path.read_bytes().splitlines(keepends=True)
    except (FileNotFoundError, NotADirectoryError):
        return []
    from shortlog_core.session import reading  # a hook that only adds events must not wait for this

    first_line = records.encode(ev.SessionStarted(format=records.FORMAT, id="", cwd=""))
    return list(reading.OwnFile(name=str(path)).take([first_line, *lines]))[1:]


def unfinished_undo(annexed: Sequence[ev.Stored]) -> list[ev.Writing]:
    """The plan of an undo that was killed, if there is one."""
    of_undos = [event for event in annexed if isinstance(event, ev.Writing | ev.Undone) or _is_empty_undo(event)]
    return [event for event in of_undos[-1:] if isinstance(event, ev.Writing)]


def _is_empty_undo(event: ev.Stored) -> bool:
    return isinstance(event, ev.Changed) and event.by == "undo"


def captures_in(annexed: Sequence[ev.Stored]) -> list[ev.Changed]:
    """What our hooks saw the agent's calls change."""
    return [event for event in annexed if isinstance(event, ev.Changed) and not _is_empty_undo(event)]


def append_events(path: Path, events: Iterable[ev.Stored]) -> None:
    """Adds the events in one write, so that several processes may add to the file at once."""
    disk.private_folder(path.parent)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
    with os.fdopen(descriptor, "r+b") as file:
        size = os.fstat(descriptor).st_size
        is_cut_off = size > 0 and os.pread(descriptor, 1, size - 1) != b"\n"  # as by a full disk
        file.write(b"".join([b"\n" if is_cut_off else b"", *map(records.encode, events)]))
