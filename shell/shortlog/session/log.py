"""The one log of events. Each is written, then folded, then shown."""

import os
import time
from collections.abc import Callable
from pathlib import Path

from shortlog.session.store import SessionFile, Store
from shortlog_core import events as ev
from shortlog_core.context.conversation import Conversation
from shortlog_core.session import records
from shortlog_core.session.history import History
from shortlog_core.session.usage import Stats

Emit = Callable[[ev.Event], None]


class Session:
    """With no file, as for a subagent, it lives in memory only."""

    def __init__(self, root: str, file: SessionFile | None = None) -> None:
        self.id = file.path.stem if file else ""
        self.history = History(root)
        self.conversation = Conversation(root, self.history.labels)
        self.stats = Stats()
        self.listeners: list[Emit] = []
        self.begun = False  # until the user does something, no file is made
        self.folder = root
        self._file = file
        self._saving = True

    @classmethod
    def new(cls, root: str, store: Store) -> "Session":
        session = cls(root, SessionFile(store.new_path(os.urandom(8).hex())))
        session.emit(ev.SessionStarted(records.FORMAT, session.id, root, time.time()))
        return session

    @classmethod
    def resume(cls, root: str, path: Path) -> "Session":
        file = SessionFile(path)
        session = cls(root, file)
        try:
            for event in file.take_over():
                session._fold(event)
        except BaseException:
            file.close()
            raise
        ending = session.history.closing_events("interrupted", "The program ended during this turn.")
        for event in (*ending, *session.history.abandoned_labels()):
            session.emit(event)
        return session

    def emit(self, event: ev.Event) -> None:
        problem = ""
        if not isinstance(event, ev.Activity | ev.Nested):
            self._fold(event)
            problem = self._save(event)
        for listener in self.listeners:
            listener(event)
        if problem:
            self.emit(ev.Notice(f"The session is not being saved: {problem}. Saving goes on once it can.", "warning"))

    def _fold(self, event: ev.Stored) -> None:
        self.begun |= isinstance(event, ev.UserMessage | ev.UserCommand)
        self.folder = event.cwd if isinstance(event, ev.SessionStarted) else self.folder
        self.conversation.apply(event)
        self.history.apply(event)
        self.stats.apply(event)

    def _save(self, event: ev.Stored) -> str:
        """Returns why saving has just stopped working, if it has."""
        was_saving, self._saving = self._saving, True
        try:
            if self._file:
                self._file.append(event, flush=self.begun)
        except OSError as error:
            self._saving = False
            return str(error.strerror) if was_saving else ""
        return ""

    def close(self) -> None:
        if self._file:
            self._file.close()
