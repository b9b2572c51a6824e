"""What the list of saved sessions shows for each session, read without decoding the whole file."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.session.records import MALFORMED, UnknownType, event_of, line_starts

_MESSAGE_STARTS = line_starts("user", "user_command")
_LABEL_START = line_starts("label")


class SessionSummary(NamedTuple):
    id: str
    modified: float
    first_message: str
    last_label: str


class SessionStamp(NamedTuple):
    """A saved session's modification time and id, known without opening its file. Stamps sort oldest first."""

    modified_ns: int
    id: str


class Opening(NamedTuple):
    """How a session began."""

    folder: str
    first_message: str


def opening(lines: Iterable[bytes]) -> Opening | None:
    """The session's folder and first message, or None if the lines are not a session file.

    No line after the first message is consumed.
    """
    rest = iter(lines)
    try:
        started = event_of(json.loads(next(rest, b"")))
    except (UnknownType, *MALFORMED):
        return None
    if not isinstance(started, ev.SessionStarted):
        return None
    message = next((line for line in rest if line.startswith(_MESSAGE_STARTS)), b"")
    return Opening(started.cwd, _first_message(message))


def glance(lines: Iterable[bytes]) -> tuple[str, str]:
    """A session's first message and last label. Other lines are not decoded, so damage to them goes unnoticed."""
    message = b""
    label = b""
    for line in lines:
        if not message and line.startswith(_MESSAGE_STARTS):
            message = line
        # A failed label has no text, and a line without a newline was only partly written.
        elif line.startswith(_LABEL_START) and b'"text":' in line and line.endswith(b"\n"):
            label = line
    try:
        return _first_message(message), json.loads(label or "{}").get("text", "")
    except ValueError:
        return "(damaged)", ""


def _first_message(line: bytes) -> str:
    if not line:
        return "(empty)"
    try:
        record = json.loads(line)
    except ValueError:
        return "(damaged)"
    if "command" in record:  # the user ran a `!command`
        return f"!{record['command']}"
    return str(record.get("typed") or record.get("text") or "(empty)")
