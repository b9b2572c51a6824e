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
        self.name = ""  # what the user has named it
        self.history = History(root)
        self.conversation = Conversation(root, self.history.labels)
        self.seen = SeenFiles()
        self.stats = Stats()
        self.changes = ChangeLog()
        self.checks = CheckLog(self.changes)
        self.listeners: list[Emit] = []
        self.begun = False  # whether the user has sent a message or run a command; until then, no file is created
        self._damage = ""  # a warning about undecodable lines in the file that was resumed or copied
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
        """A new session that starts with `events`.

        `origin` names the original session, and `damage` is a warning about undecodable lines in its file.
        With `recover`, this also logs any file changes that a crash left unrecorded, as `resume` does.
        """
        session = cls.new(root, store, origin)
        session._damage = damage
        for event in events:
            if not isinstance(event, ev.SessionStarted | ev.FormatChanged):  # the copy has its own id and format
                session._fold(event)
                session.file.append(event, flush=False)
        session.begun = True  # so that even an empty copy is saved, and becomes the folder's latest
        if recover:
            session._recover_changes(store.data)
        # End any turn, label or job that the original left unfinished, without reporting an error.
        session._emit_all(session.history.left_open(error=""))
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
        session._emit_all(session.history.left_open())  # ends any turn, label or job that the last run left unfinished
        return session

    @classmethod
    def of_peer(cls, root: str, annex: Path, read: Callable[[], Iterable[ev.Stored]], data: Path) -> "Session":
        """Another agent's session, opened for an undo. `read` gives its events, and new ones go to its annex."""
        file = SessionFile(annex)
        session = cls(root, file)
        try:
            file.lock()
            for event in read():
                session._fold(event)
        except BaseException:
            file.close()
            raise
        session.begun = True
        session._recover_changes(data)
        return session

    def _recover_changes(self, data: Path) -> None:
        """If shortlog was killed during an edit, an undo or a command, logs the file changes that it had made."""
        unfinished_write = self.changes.writing
        unfinished_command = self.changes.watching
        if unfinished_write is None and unfinished_command is None:
            return
        from shortlog.changes import recovery

        if unfinished_write:
            self._emit_all(recovery.after_write(unfinished_write, self.history.next_batch, data))
        if unfinished_command:
            self.emit(recovery.after_command(unfinished_command, self.history.root, data))

    def _emit_all(self, events: Iterable[ev.Stored]) -> None:
        for event in events:
            self.emit(event)

    def emit(self, event: ev.Event) -> None:
        problem = ""
        if isinstance(event, ev.Stored):  # other events only show live activity, and are not saved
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
        """Writes the event. Returns an error message to show, or "". Repeated failures are reported only once."""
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

    def rename(self, typed: str) -> None:
        """Raises UserError if the name is not valid, or is taken."""
        from shortlog.session import given_names

        name = given_names.free_name(typed, self.file.path)
        given_names.keep(name, self.file.path)
        self.name = name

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
        if self.name and not self.begun:  # the session was never saved, so its name would be left behind
            from shortlog.session import given_names

            given_names.forget(self.file.path)
