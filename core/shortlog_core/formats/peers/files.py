"""Telling whose a session file is from its content, and reading it a line at a time."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from shortlog_core import events as ev
from shortlog_core.errors import UserError
from shortlog_core.formats.peers.claude import Claude
from shortlog_core.formats.peers.codex import Codex
from shortlog_core.formats.peers.gemini import Gemini
from shortlog_core.formats.peers.pi import Pi
from shortlog_core.formats.peers.qwen import Qwen
from shortlog_core.formats.peers.reader import Reader
from shortlog_core.session.records import MALFORMED
from shortlog_core.tools.calls.registry import use_of

_READERS = (Pi, Gemini, Codex, Qwen, Claude)
_MOST_UNKNOWN = 2_000  # lines before one that says whose the file is


class PeerFile:
    def __init__(self, name: str, folder: str) -> None:
        self.reader: Reader | None = None
        self.damaged: list[int] = []
        self._name, self._folder = name, folder
        self._number = 0
        self._early: list[ev.Json] = []

    def take(self, lines: Iterable[bytes], ended: bool) -> Iterator[ev.Stored]:
        for self._number, line in enumerate(lines, self._number + 1):  # noqa: B020
            try:
                if line.strip():
                    self._record(json.loads(line.decode("utf-8-sig", "replace")))
            except MALFORMED:
                self.damaged.append(self._number)
            if self.reader:
                yield from self.reader.events()
            elif self._number > _MOST_UNKNOWN:
                break
        if self.reader is None:
            why = (
                f" Line {self.damaged[0]} starts no whole JSON record; it may be cut or damaged."
                if self.damaged
                else ""
            )
            raise UserError(
                f"{self._name} is no session of shortlog, Claude Code, Codex, Qwen Code, Gemini CLI or pi.{why}"
            )
        yield from self.reader.events(idle=True, ended=ended)

    def _record(self, record: ev.Json) -> None:
        if self.reader:
            self.reader.feed(record)
        elif kind := next((each for each in _READERS if each.knows(record)), None):
            self.reader = kind(self._folder)
            for each in (*self._early, record):
                self.reader.feed(each)
        else:
            self._early = [*self._early[-20:], record]

    def load(self, version: str) -> bytes:
        assert self.reader
        return self.reader.load(version)


def as_ours(events: Iterable[ev.Stored]) -> Iterator[ev.Stored]:
    """To go on with: under our tools' names, with ids that any provider takes, and with nothing for /undo."""
    ids: dict[str, str] = {}
    for event in events:
        match event:
            case ev.AssistantMessage():
                ids |= {call.id: f"call_{event.batch}_{at}" for at, call in enumerate(event.calls)}
                calls = [_renamed(call, ids[call.id]) for call in event.calls]
                yield replace(ev.AssistantMessage.of(event.text, calls, event.batch), time=event.time)
            case ev.ToolResult():
                yield replace(event, call_id=ids[event.call_id], changes=())
            case ev.Label() if all(each in ids for each in event.call_ids):
                yield replace(event, call_ids=tuple(ids[each] for each in event.call_ids))
            case ev.SessionStarted() | ev.Label():
                pass
            case _:
                yield event


def _renamed(call: ev.ToolCall, new_id: str) -> ev.ToolCall:
    use = use_of(call)
    name = re.sub(r"[^\w-]", "_", use.spec.name, flags=re.ASCII)[:64] or "tool"
    return ev.ToolCall(id=new_id, name=name, arguments=json.dumps(use.args, ensure_ascii=False))
