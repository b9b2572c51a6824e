"""Decoding a session file's lines into a valid sequence of events, even if the file is truncated or damaged."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.errors import UserError
from shortlog_core.session.history import History
from shortlog_core.session.records import FORMAT, MALFORMED, UnknownType, event_of, line_starts
from shortlog_core.session.upgrades import upgraded

_STREAMED_TEXT = line_starts("text")
_SUCCESS = re.compile(rb'\{"type":"tool_result","call_id":"(?P<call_id>[\w-]+)","status":"ok","output":"')
_LOST = "[This was lost: the session's file is damaged here.]"
_MOST_NAMED_LINES = 10


class Contents(NamedTuple):
    events: list[ev.Stored]
    format: int  # the format version of the file's last lines
    damaged: list[int]  # line numbers

    def damage(self, name: str) -> str:
        return damage(name, self.damaged)


def damage(name: str, lines: Sequence[int]) -> str:
    """The warning for a file with these damaged lines, or "" if there are none."""
    if not lines:
        return ""
    numbers = ", ".join(str(number) for number in sorted(lines)[:_MOST_NAMED_LINES])
    if len(lines) > _MOST_NAMED_LINES:
        numbers += " and more"
    which = f"line {numbers} is" if len(lines) == 1 else f"lines {numbers} are"
    return f"{name}, {which} damaged and passed over. The rest is here, and the file keeps every line."


class OwnFile:
    """An incremental decoder for a session file in shortlog's own format, as opposed to another agent's."""

    def __init__(self, name: str, skipped: tuple[bytes, ...] = (), *, outputs: bool = True) -> None:
        """`name` is the file's name, for messages. Lines that start with one of the `skipped` prefixes are ignored.

        With `outputs=False`, the results of most successful calls come without their output, which is much faster.
        """
        self.format = FORMAT
        self.damaged: list[int] = []
        self._name = name
        self._skipped = skipped
        self._outputs = outputs
        self._line_number = 0

    def take(self, lines: Iterable[bytes], ended: bool = True) -> Iterator[ev.Stored]:
        """The events of the file's next lines.

        A last line without a newline is ignored. It was only partly written, so its event was never shown. `ended` is
        unused here, and exists to match the decoder for other agents' files.
        """
        # The undecoded TextDelta lines of the current reply, by line number. A finished reply repeats their text, so
        # they are decoded only if the lines end in the middle of the reply.
        streamed: dict[int, bytes] = {}
        for line in takewhile(lambda line: line.endswith(b"\n"), lines):
            self._line_number += 1
            if self._line_number == 1:
                self._set_format(_format_in(line, self._name))
            if line.startswith(self._skipped):
                continue
            if line.startswith(_STREAMED_TEXT):
                streamed[self._line_number] = line
                continue
            event = self._without_output(line) or self._decoded(self._line_number, line)
            if isinstance(event, ev.AssistantMessage | ev.Retrying | ev.TurnEnded):
                streamed.clear()
            if event:
                yield event
        for number, line in streamed.items():
            if event := self._decoded(number, line):
                yield event

    def _without_output(self, line: bytes) -> ev.ToolResult | None:
        """A fast path that skips JSON parsing: a successful call's result, with its output left empty.

        Most of a session's bytes are in such lines. Returns None if the line must be decoded in full.
        """
        if self._outputs:
            return None
        start = _SUCCESS.match(line)
        if start is None or not line.endswith(b"}\n"):
            return None
        # Quotes inside a JSON string are escaped, so the first `","` after the output's start begins the next field.
        next_field = line.find(b'","', start.end())
        rest = line[next_field:] if next_field >= 0 else b""
        # Fields are written in a fixed order. If the next field is neither `seen` nor `time`, the result has a field
        # that must not be lost, such as `verdict` or `changes`.
        if rest and not rest.startswith((b'","seen":', b'","time":')):
            return None
        if b',"arguments":' in rest:  # a hook changed the call's arguments
            return None
        return ev.ToolResult(call_id=start["call_id"].decode(), status="ok", output="")

    def _decoded(self, number: int, line: bytes) -> ev.Stored | None:
        """The line's event. None if its type is unknown or the line is damaged; damage is noted in `damaged`."""
        try:
            event = event_of(upgraded(json.loads(line.decode()), self.format))
        except UnknownType:
            return None
        except MALFORMED:
            if line.strip():
                self.damaged.append(number)
            return None
        if isinstance(event, ev.FormatChanged):
            self._set_format(event.format)
        return event

    def _set_format(self, number: int) -> None:
        if number > FORMAT:
            raise UserError(
                f"{self._name} is in format {number}, and this shortlog reads up to {FORMAT}. Upgrade to open it."
            )
        self.format = number


def read(lines: Iterable[bytes], name: str) -> Contents:
    file = OwnFile(name)
    events = list(file.take(lines))
    if file.damaged:
        events = list(_repaired(events))
    return Contents(events, file.format, file.damaged)


def is_ours(first_line: bytes) -> bool:
    """Whether a file that starts with this line is a shortlog session, as opposed to another agent's."""
    return first_line.startswith(b'{"type":"session","format":')


def _format_in(first_line: bytes, name: str) -> int:
    with suppress(KeyError, TypeError, ValueError):
        return int(json.loads(first_line)["format"])
    raise UserError(f"{name} is not a shortlog session: its first line gives no format.")


def _repaired(events: Sequence[ev.Stored]) -> Iterator[ev.Stored]:
    """The events, with stand-ins for the lost events that others depend on.

    Afterwards every call has a result, every result has a call, and every reply follows a user message.
    """
    history = History(root="")
    for place, event in enumerate(events):
        stand_ins: list[ev.Stored] = []
        if isinstance(event, ev.BatchEnded):
            stand_ins = history.closing_batch(_LOST)[:-1]  # without its BatchEnded, since `event` is one
        elif isinstance(event, ev.AssistantMessage | ev.UserMessage | ev.Woken | ev.TurnEnded):
            # If a batch is still running at one of these events, its end was lost.
            stand_ins = history.closing_batch(_LOST)
        elif isinstance(event, ev.ToolResult) and not _belongs_to_running_batch(event, history):
            stand_ins = [*history.closing_batch(_LOST), _lost_reply(events[place:], history)]
        with_stand_ins = [*stand_ins, event]
        has_reply = any(isinstance(each, ev.AssistantMessage) for each in with_stand_ins)
        if has_reply and not history.in_turn:  # the user message that began the turn was lost
            with_stand_ins.insert(0, ev.UserMessage(text=_LOST))
        for next_event in with_stand_ins:
            history.apply(next_event)
            yield next_event


def _belongs_to_running_batch(result: ev.ToolResult, history: History) -> bool:
    return history.running is not None and result.call_id in history.running.ids


def _lost_reply(following: Sequence[ev.Stored], history: History) -> ev.AssistantMessage:
    """A stand-in for a lost reply, with a made-up call for each of the results that follow.

    The results cannot simply be dropped, since an undo needs the file changes in them.
    """
    calls = []
    for event in following:
        if isinstance(event, ev.BatchEnded | ev.AssistantMessage):
            break
        if isinstance(event, ev.ToolResult):
            calls.append(ev.ToolCall(id=event.call_id, name="lost", arguments="{}"))
    number = history.running.number + 1 if history.running else history.next_batch
    return ev.AssistantMessage.of(text="", calls=calls, batch=number)


def before_message(events: Sequence[ev.Stored], place: int) -> list[ev.Stored]:
    """The session's events up to, but without, the user's message number `place` (counted from 0).

    Labels that arrived after that message are included if they belong to earlier batches.
    """
    message_indexes = [index for index, event in enumerate(events) if isinstance(event, ev.UserMessage)]
    cut = message_indexes[place]
    kept = list(events[:cut])
    turn_bounds = [event for event in kept if isinstance(event, ev.UserMessage | ev.Woken | ev.TurnEnded)]
    if turn_bounds and not isinstance(turn_bounds[-1], ev.TurnEnded):
        # The message was sent during a turn, so the kept events lack that turn's end. Nobody interrupted the turn, so
        # its outcome is "done".
        kept.append(ev.TurnEnded(outcome="done", time=events[cut].time))
    call_ids = {call.id for event in kept if isinstance(event, ev.AssistantMessage) for call in event.calls}
    labels = [event for event in events[cut:] if isinstance(event, ev.Label) and event.call_ids[0] in call_ids]
    return kept + labels
