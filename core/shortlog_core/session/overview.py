"""A whole session in one entry, for `--sessions`."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.session.log_entries import REQUEST_CHARS
from shortlog_core.session.stored_log import event_in, event_text
from shortlog_core.text import one_line


class SessionOverview(NamedTuple):
    id: str
    agent: str
    folder: str
    time: float  # of its last event
    title: str
    receipt: ev.Receipt  # of the whole session
    name: str = ""  # not encoded, since it can change while the session's file does not

    def encoded(self) -> bytes:
        return json.dumps([self.id, self.agent, self.folder, self.time, self.title, event_text(self.receipt)]).encode()

    @staticmethod
    def decoded(data: bytes) -> "SessionOverview":
        session_id, agent, folder, time, title, receipt = json.loads(data)
        return SessionOverview(session_id, agent, folder, time, title, event_in(receipt))


class SessionOutline:
    """A fold for the part of an overview that is not the receipt."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.title = ""
        self.time = 0.0

    def apply(self, event: ev.Stored) -> None:
        match event:
            case ev.SessionStarted():
                self.folder = event.cwd
            case ev.UserMessage() if self.title in ("", "/clear"):  # Claude Code puts that first in the next session
                self.title = one_line(event.typed or event.text, REQUEST_CHARS)
            case ev.UserCommand() if not self.title:
                self.title = one_line(f"!{event.command}", REQUEST_CHARS)
        self.time = max(self.time, event.time)


def latest_first(overviews: Iterable[SessionOverview], since: float) -> list[SessionOverview]:
    """A file may have been touched or copied long after its session, so this goes by the sessions' own times."""
    recent = (overview for overview in overviews if overview.time >= since)
    return sorted(recent, key=lambda overview: overview.time, reverse=True)
