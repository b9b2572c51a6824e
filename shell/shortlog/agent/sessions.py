"""Which session to go on in: a new one, a saved one, or a copy of one that may be another agent's."""

from pathlib import Path

from shortlog.session.log import Session
from shortlog.session.store import Store, read_session
from shortlog.settings.config import Config
from shortlog_core.session.reading import SessionSummary


class Sessions:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._store = Store(config.data, config.root)

    def first(self) -> Session:
        options = self._config.options
        return self.open(self.find(options.resume or "")) if options.resume or options.latest else self.new()

    def new(self) -> Session:
        return Session.new(self._config.root, self._store)

    def find(self, name: str) -> Path:
        from shortlog.session import saved

        return saved.find(name, self._config.options.peer, self._config.root, self._config.data)

    def open(self, path: Path) -> Session:
        """A file from outside the data folder is only ever read."""
        config = self._config
        if path.resolve().is_relative_to((config.data / "sessions").resolve()) and not config.options.fork_session:
            return Session.resume(config.root, path.resolve())
        from shortlog.session.saved import SavedSession

        if (source := SavedSession(path, config.root, config.data)).ours:
            contents = read_session(path)
            return Session.copy(config.root, self._store, contents.events, path.stem, contents.damage(str(path)))
        from shortlog_core.formats.peers.resuming import as_ours

        events = list(as_ours([*source.events(), *source.kept_labels()]))
        return Session.copy(config.root, self._store, events, str(path), source.damage)

    def before_message(self, session: Session, place: int) -> Session:
        from shortlog_core.session.reading import before_message

        events = before_message(read_session(session.path).events, place)
        return Session.copy(self._config.root, self._store, events, session.id)

    def summaries(self, most: int) -> list[SessionSummary]:
        config = self._config
        if not config.options.peer:
            return list(self._store.summaries(most))
        from shortlog.session import saved
        from shortlog_core.events import UserMessage

        found = []
        for path in saved.of_folder(config.options.peer, config.root, config.data)[:most]:
            events = saved.SavedSession(path, config.root, config.data).events()
            first = next((event.text for event in events if isinstance(event, UserMessage)), "")
            found.append(SessionSummary(str(path), path.stat().st_mtime, first, ""))
        return found
