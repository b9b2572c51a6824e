"""Which session to go on in: a new one, a saved one, or a copy of one that may be another agent's."""

from pathlib import Path

from shortlog.session.log import Session
from shortlog.session.store import Store, read_session
from shortlog.settings.config import Config
from shortlog_core.events import UserMessage
from shortlog_core.session.reading import before_message
from shortlog_core.session.summaries import SessionSummary


class Sessions:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._store = Store(config.data, config.root)

    def first(self) -> Session:
        """The session that the flags ask for."""
        options = self._config.options
        if options.resume or options.latest:
            return self.open(self.find(options.resume or ""))
        return self.new()

    def new(self) -> Session:
        return Session.new(self._config.root, self._store)

    def find(self, name: str) -> Path:
        from shortlog.session import saved

        return saved.find(name, self._config.options.peer, self._config.root, self._config.data)

    def open(self, path: Path) -> Session:
        """Resumes the session, or a copy of it: a file from outside the data folder is only ever read."""
        config = self._config
        in_data_folder = path.resolve().is_relative_to((config.data / "sessions").resolve())
        if in_data_folder and not config.options.fork_session:
            return Session.resume(config.root, path.resolve(), config.data)
        from shortlog.session.saved import Needs, SavedSession

        original = SavedSession(path, config.root, config.data, Needs(outputs=True))
        if original.ours:
            contents = read_session(path)
            return Session.copy(config.root, self._store, contents.events, path.stem, contents.damage(str(path)))
        from shortlog_core.formats.peers.resuming import as_ours

        events = list(as_ours([*original.events(), *original.kept_labels()]))
        return Session.copy(config.root, self._store, events, str(path), original.damage)

    def before_message(self, session: Session, place: int) -> Session:
        events = before_message(read_session(session.file.path).events, place)
        return Session.copy(self._config.root, self._store, events, session.id)

    def summaries(self, most: int) -> list[SessionSummary]:
        config = self._config
        if not config.options.peer:
            return list(self._store.summaries(most))
        from shortlog.session import saved

        summaries = []
        for path in saved.of_folder(config.options.peer, config.root, config.data)[:most]:
            events = saved.SavedSession(path, config.root, config.data, saved.Needs()).events()
            first_message = next((event.text for event in events if isinstance(event, UserMessage)), "")
            summaries.append(SessionSummary(str(path), path.stat().st_mtime, first_message, last_label=""))
        return summaries
