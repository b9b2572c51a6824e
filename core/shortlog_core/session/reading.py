"""From a session file's lines to events that every fold can take, whatever has happened to the file."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.errors import UserError
from shortlog_core.session.history import History
from shortlog_core.session.records import FORMAT, MALFORMED, UnknownType, event_of
from shortlog_core.session.upgrades import upgraded

_TEXT_PREFIX = b'{"type":"text",'
_MESSAGE_PREFIXES = (b'{"type":"user",', b'{"type":"user_command",')
_SUCCESS = re.compile(rb'\{"type":"tool_result","call_id":"([\w-]+)","status":"ok","output":"')
_LOST = "[This was lost: the session's file is damaged here.]"


@dataclass
class Contents:
    events: list[ev.Stored] = field(default_factory=list)
    format: int = FORMAT  # of its last lines
    damaged: list[int] = field(default_factory=list)  # line numbers

    def damage(self, name: str) -> str:
        return damage(name, self.damaged)


def damage(name: str, lines: Sequence[int]) -> str:
    if not lines:
        return ""
    numbers = ", ".join(map(str, sorted(lines)[:10])) + (" and more" if lines[10:] else "")
    which = f"lines {numbers} are" if lines[1:] else f"line {numbers} is"
    return f"{name}, {which} damaged and passed over. The rest is here, and the file keeps every line."


class OwnFile:
    """Decodes a file's lines as they come."""

    def __init__(self, name: str, skipped: tuple[bytes, ...] = (), outputs: bool = True) -> None:
        """Lines that start as one of `skipped` are not decoded, and without `outputs`, nor are plain successes."""
        self.format = FORMAT
        self.damaged: list[int] = []
        self._name, self._skipped, self._outputs = name, skipped, outputs
        self._number = 0

    def take(self, lines: Iterable[bytes], ended: bool = True) -> Iterator[ev.Stored]:
        """A last line with no newline was cut by a crash before it was shown, and is passed over."""
        streamed: list[tuple[int, bytes]] = []
        for line in takewhile(lambda line: line.endswith(b"\n"), lines):
            self._number += 1
            if self._number == 1:
                self.format = _readable(_format(line, self._name), self._name)
            if line.startswith(self._skipped):
                continue
            if not self._outputs and (call_id := _plain_success(line)):
                yield ev.ToolResult(call_id=call_id, status="ok", output="")
            elif line.startswith(_TEXT_PREFIX):
                streamed.append((self._number, line))  # decoded only if no message came to repeat them
            elif event := self._decoded(self._number, line):
                if streamed and isinstance(event, ev.AssistantMessage | ev.Retrying | ev.TurnEnded):
                    streamed.clear()
                yield event
        yield from filter(None, (self._decoded(*each) for each in streamed))

    def _decoded(self, number: int, line: bytes) -> ev.Stored | None:
        try:
            event = event_of(upgraded(json.loads(line.decode()), self.format))
        except UnknownType:
            return None
        except MALFORMED:
            self.damaged += [number] if line.strip() else []
            return None
        if isinstance(event, ev.FormatChanged):
            self.format = _readable(event.format, self._name)
        return event


def _plain_success(line: bytes) -> str:
    """The call's id, if the line says no more than that it worked. Most of a session's bytes are in such lines."""
    start = _SUCCESS.match(line) if line.endswith(b"}\n") else None
    # A quote inside a string is escaped, so the first `","` from the output on starts the next field.
    following = line.find(b'","', start.end()) if start else 0
    plain = following < 0 or line.startswith((b'","seen":', b'","time":'), following)
    return start[1].decode() if start and plain else ""


def read(lines: Iterable[bytes], name: str) -> Contents:
    file = OwnFile(name)
    events = list(file.take(lines))
    return Contents(list(_mended(events)) if file.damaged else events, file.format, file.damaged)


def is_ours(first_line: bytes) -> bool:
    return first_line.startswith(b'{"type":"session","format":')


def starts(*types: str) -> tuple[bytes, ...]:
    return tuple(b'{"type":"%s"' % each.encode() for each in types)


def _format(first_line: bytes, name: str) -> int:
    with suppress(KeyError, TypeError, ValueError):
        return int(json.loads(first_line)["format"])
    raise UserError(f"{name} is not a shortlog session: its first line gives no format.")


def _readable(version: int, name: str) -> int:
    if version > FORMAT:
        raise UserError(f"{name} is in format {version}, and this shortlog reads up to {FORMAT}. Upgrade to open it.")
    return version


def _mended(events: Sequence[ev.Stored]) -> Iterator[ev.Stored]:
    """With a stand-in for each lost line that others depend on, so that every call still has its result."""
    history = History("")
    for at, event in enumerate(events):
        before: list[ev.Stored] = []
        if isinstance(event, ev.BatchEnded):
            before = history.closing_batch(_LOST)[:-1]
        elif isinstance(event, ev.AssistantMessage | ev.UserMessage | ev.TurnEnded):
            before = history.closing_batch(_LOST)
        elif isinstance(event, ev.ToolResult) and not (history.running and event.call_id in history.running.ids):
            before = [*history.closing_batch(_LOST), _lost_reply(events[at:], history)]
        if not history.in_turn and any(isinstance(each, ev.AssistantMessage) for each in (*before, event)):
            before.insert(0, ev.UserMessage(text=_LOST))
        for each in (*before, event):
            history.apply(each)
            yield each


def _lost_reply(following: Sequence[ev.Stored], history: History) -> ev.AssistantMessage:
    """Its calls' results are kept, since an undo needs their changes."""
    batch = takewhile(lambda event: not isinstance(event, ev.BatchEnded | ev.AssistantMessage), following)
    calls = [ev.ToolCall(id=e.call_id, name="lost", arguments="{}") for e in batch if isinstance(e, ev.ToolResult)]
    return ev.AssistantMessage.of("", calls, history.running.number + 1 if history.running else history.next_batch)


class SessionSummary(NamedTuple):
    id: str
    modified: float
    first_message: str
    last_label: str


class SessionStamp(NamedTuple):
    """A saved session as its folder lists it. Stamps sort by age."""

    modified_ns: int
    id: str


class Opening(NamedTuple):
    """How a session began."""

    folder: str
    first_message: str


def opening(lines: Iterable[bytes]) -> Opening | None:
    """Reads no further than the first message. None if the first line is not a session's."""
    rest = iter(lines)
    try:
        started = event_of(json.loads(next(rest, b"")))
    except (UnknownType, *MALFORMED):
        return None
    if not isinstance(started, ev.SessionStarted):
        return None
    message = next((line for line in rest if line.startswith(_MESSAGE_PREFIXES)), b"")
    return Opening(started.cwd, _first_message(message))


def glance(lines: Iterable[bytes]) -> tuple[str, str]:
    """A session's first message and last label, without decoding the rest. Opening it reports any damage."""
    message = label = b""
    for line in lines:
        if not message and line.startswith(_MESSAGE_PREFIXES):
            message = line
        elif line.startswith(b'{"type":"label",') and b'"text":' in line and line.endswith(b"\n"):
            label = line
    try:
        return _first_message(message), json.loads(label or "{}").get("text", "")
    except ValueError:
        return "(damaged)", ""


def _first_message(line: bytes) -> str:
    if not line:
        return "(empty)"
    try:
        said = json.loads(line)
    except ValueError:
        return "(damaged)"
    if "command" in said:
        return f"!{said['command']}"
    return str(said.get("typed") or said.get("text") or "(empty)")


def before_message(events: Sequence[ev.Stored], place: int) -> list[ev.Stored]:
    """The events before the user's message at this place among them, with the labels that came later."""
    cut = [at for at, event in enumerate(events) if isinstance(event, ev.UserMessage)][place]
    calls = {call.id for event in events[:cut] if isinstance(event, ev.AssistantMessage) for call in event.calls}
    return [*events[:cut], *(e for e in events[cut:] if isinstance(e, ev.Label) and e.call_ids[0] in calls)]
