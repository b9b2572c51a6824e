"""What the list of saved sessions shows for each session, read without decoding the whole file."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.session.records import MALFORMED, UnknownType, event_of, line_starts

_MESSAGE_STARTS = line_starts("user", "user_command")
_LABEL_START = line_starts("label")


class SessionSummary(NamedTuple):
    id: str
    modified: float
    first_message: str
    last_label: str = ""
    name: str = ""
    origin: str = ""  # as in SessionStarted


class SessionStamp(NamedTuple):
    """A saved session's modification time and id, known without opening its file. Stamps sort oldest first."""

    modified_ns: int
    id: str


class Opening(NamedTuple):
    """How a session began."""

    folder: str
    first_message: str
    origin: str = ""  # as in SessionStarted


def opening(lines: Iterable[bytes]) -> Opening | None:
    """The session's folder and first message, or None if the lines are not a session file.

    It stops reading `lines` at the first message.
    """
    rest = iter(lines)
    try:
        started = event_of(json.loads(next(rest, b"")))
    except (UnknownType, *MALFORMED):
        return None
    if not isinstance(started, ev.SessionStarted):
        return None
    message = next((line for line in rest if line.startswith(_MESSAGE_STARTS)), b"")
    return Opening(started.cwd, _first_message(message), started.origin)


def last_label(lines_from_the_end: Iterable[bytes]) -> str:
    """The text of the session's last label that has any, or ""."""
    for line in lines_from_the_end:
        if line.startswith(_LABEL_START):
            with suppress(*MALFORMED):  # a failed label has no text
                return str(json.loads(line)["text"])
    return ""


def _first_message(line: bytes) -> str:
    if not line:
        return "(empty)"
    try:
        record = json.loads(line)
    except ValueError:
        return "(damaged)"
    if "command" in record:  # the user ran a `!command`
        return f"!{record['command']}"
    # `typed` is set for a custom command, and is what the user typed before it was expanded into `text`.
    return str(record.get("typed") or record.get("text") or "(empty)")
