"""A session's log of events. Each event is folded and written to the file before any listener gets it."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from shortlog.session.store import SessionFile, Store
from shortlog_core import events as ev
from shortlog_core.changes.log import ChangeLog
from shortlog_core.checks.log import CheckLog
from shortlog_core.context.conversation import Conversation
from shortlog_core.session import records
from shortlog_core.session.history import History
from shortlog_core.session.seen import SeenFiles
from shortlog_core.session.usage import Stats

Emit = Callable[[ev.Event], None]


class Session:
    """A log and its folds. A subagent's session has no file: its events are written to its parent's log."""

    def __init__(self, root: str, file: SessionFile | None = None) -> None:
        self.id = file.path.stem if file else ""
        self.history = History(root)
        self.conversation = Conversation(root, self.history.labels)
        self.seen = SeenFiles()
        self.stats = Stats()
        self.changes = ChangeLog()
        self.checks = CheckLog(self.changes)
        self.listeners: list[Emit] = []
        self.begun = False  # until the user does something, no file is made
        self._damage = ""  # what was wrong with the file that it was resumed from
        self._first_folder = root
        self._file = file
        self._saving = True  # False while writes to the file fail

    @classmethod
    def new(cls, root: str, store: Store, origin: str = "") -> "Session":
        session = cls(root, SessionFile(store.new_path()))
        session.emit(ev.SessionStarted(format=records.FORMAT, id=session.id, cwd=root, origin=origin))
        return session

    @classmethod
    def copy(
        cls,
        root: str,
        store: Store,
        events: Iterable[ev.Stored],
        origin: str,
        damage: str = "",
        *,
        recover: bool = False,
    ) -> "Session":
        """A new session that starts with `events`. `origin` names their source, and `damage` what was wrong with it.

        With `recover`, changes that the original did not record before it was killed are looked for, as on a resume.
        """
        session = cls.new(root, store, origin)
        session._damage = damage
        for event in events:
            if not isinstance(event, ev.SessionStarted | ev.FormatChanged):
                session._fold(event)
                session.file.append(event, flush=False)
        session.begun = True  # so that even an empty copy is saved, and becomes the folder's latest
        if recover:
            session._recover_changes(store.data)
        session._emit_all(session.history.left_open(error=""))  # ends whatever the original left unfinished
        session.emit(ev.Notice(text=f"This session is a copy of {origin}."))
        return session

    @classmethod
    def resume(cls, root: str, path: Path, data: Path) -> "Session":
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
        if contents.format != records.FORMAT:
            # The old lines keep their format. This marker is written only together with the first new event.
            file.append(ev.FormatChanged(format=records.FORMAT, time=time.time()), flush=False)
        session._recover_changes(data)
        session._emit_all(session.history.left_open())  # ends whatever the last run left unfinished
        return session

    def _recover_changes(self, data: Path) -> None:
        """Logs the changes that a killed program had made and not yet recorded."""
        writing = self.changes.writing
        watching = self.changes.watching
        if writing is None and watching is None:
            return
        from shortlog.changes import recovery

        if writing:
            self._emit_all(recovery.after_write(writing, self.history.next_batch, data))
        if watching:
            self.emit(recovery.after_command(watching, self.history.root, data))

    def _emit_all(self, events: Iterable[ev.Stored]) -> None:
        for event in events:
            self.emit(event)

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
        if isinstance(event, ev.UserMessage | ev.UserCommand):
            self.begun = True
        elif isinstance(event, ev.SessionStarted):
            self._first_folder = event.cwd
        self.conversation.apply(event)
        self.history.apply(event)
        self.seen.apply(event)
        self.stats.apply(event)
        self.changes.apply(event)
        self.checks.apply(event)

    def _save(self, event: ev.Stored) -> str:
        """Writes the event. Returns the error message if this is the first failure in a row, and otherwise ""."""
        if self._file is None:
            return ""
        try:
            self._file.append(event, flush=self.begun)
        except OSError as error:
            is_first_failure = self._saving
            self._saving = False
            return str(error.strerror) if is_first_failure else ""
        self._saving = True
        return ""

    @property
    def file(self) -> SessionFile:
        assert self._file, "a subagent's session has no file"
        return self._file

    def warnings(self) -> list[str]:
        warnings = []
        if self._damage:
            warnings.append(self._damage)
        if self._first_folder != self.history.root:
            warnings.append(f"This session began in {self._first_folder}; it goes on in {self.history.root}.")
        return warnings

    def close(self) -> None:
        if self._file:
            self._file.close()
