"""The one log of events. Each is folded and written before any listener hears of it."""

import os
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from shortlog.session.store import SessionFile, Store
from shortlog_core import events as ev
from shortlog_core.changes.log import ChangeLog
from shortlog_core.context.conversation import Conversation
from shortlog_core.session import records
from shortlog_core.session.history import History
from shortlog_core.session.seen import SeenFiles
from shortlog_core.session.usage import Stats

Emit = Callable[[ev.Event], None]


class Session:
    """A subagent's has no file: its events are written to its parent's."""

    def __init__(self, root: str, file: SessionFile | None = None) -> None:
        self.id = file.path.stem if file else ""
        self.history = History(root)
        self.conversation = Conversation(root, self.history.labels)
        self.seen = SeenFiles()
        self.stats = Stats()
        self.ledger = ChangeLog()
        self._damage = ""  # what was wrong with the file that it was resumed from
        self.listeners: list[Emit] = []
        self.begun = False  # until the user does something, no file is made
        self._folder = root
        self._file = file
        self._saving = True

    @classmethod
    def new(cls, root: str, store: Store) -> "Session":
        session = cls(root, SessionFile(store.new_path(os.urandom(8).hex())))
        session.emit(ev.SessionStarted(format=records.FORMAT, id=session.id, cwd=root))
        return session

    @classmethod
    def copy(cls, root: str, store: Store, events: Iterable[ev.Stored], origin: str, damage: str = "") -> "Session":
        file = SessionFile(store.new_path(os.urandom(8).hex()))
        session = cls(root, file)
        session._damage = damage
        session.emit(ev.SessionStarted(format=records.FORMAT, id=session.id, cwd=root, origin=origin))
        for event in events:
            if not isinstance(event, ev.SessionStarted | ev.FormatChanged):
                session._fold(event)
                file.append(event, flush=False)
        session.begun = True  # also an empty copy is now the folder's latest
        for event in (*session.history.left_open(error=""), ev.Notice(text=f"This session is a copy of {origin}.")):
            session.emit(event)
        return session

    @classmethod
    def resume(cls, root: str, path: Path) -> "Session":
        file = SessionFile(path)
        session = cls(root, file)
        try:
            contents = file.take_over()
            for event in contents.events:
                session._fold(event)
        except BaseException:
            file.close()
            raise
        session._damage = contents.damage(str(path))
        if (
            contents.format != records.FORMAT
        ):  # the old lines stay as they are, and this goes out with the first new one
            file.append(ev.FormatChanged(format=records.FORMAT, time=time.time()), flush=False)
        if session.history.watching:
            from shortlog.changes.checkpoints import Checkpoints

            data = path.parents[2]  # above sessions/PROJECT
            Checkpoints(root, data, session.emit).recover(session.history.watching)
        for event in session.history.left_open():
            session.emit(event)
        return session

    def emit(self, event: ev.Event) -> None:
        problem = ""
        if isinstance(event, ev.Stored):
            event = replace(event, time=time.time())
            self._fold(event)
            problem = self._save(event)
        for listener in self.listeners:
            listener(event)
        if problem:
            text = f"The session is not being saved: {problem}. Saving goes on once it can."
            self.emit(ev.Notice(text=text, level="warning"))

    def _fold(self, event: ev.Stored) -> None:
        self.begun |= isinstance(event, ev.UserMessage | ev.UserCommand)
        self._folder = event.cwd if isinstance(event, ev.SessionStarted) else self._folder
        self.conversation.apply(event)
        self.history.apply(event)
        self.seen.apply(event)
        self.stats.apply(event)
        self.ledger.apply(event)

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

    @property
    def path(self) -> Path:
        assert self._file
        return self._file.path

    def warnings(self) -> list[str]:
        root = self.history.root
        moved = f"This session began in {self._folder}; it goes on in {root}." if self._folder != root else ""
        return [warning for warning in (self._damage, moved) if warning]

    def close(self) -> None:
        if self._file:
            self._file.close()
