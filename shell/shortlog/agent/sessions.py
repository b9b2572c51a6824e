"""Opening sessions: a new one, a saved one, or a copy of a saved one, which may be from another coding agent."""

from pathlib import Path

from shortlog.session.log import Session
from shortlog.session.store import Store, is_open_elsewhere, read_session
from shortlog.settings.config import Config
from shortlog_core.events import UserMessage
from shortlog_core.session.reading import before_message
from shortlog_core.session.summaries import SessionSummary


class Sessions:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._store = Store(config.data, config.root)

    def first(self) -> Session:
        """The session to start in, according to the command-line flags."""
        options = self._config.options
        if options.resume or options.latest:
            return self.open(self.find(options.resume or ""))
        return self.new()

    def new(self) -> Session:
        return Session.new(self._config.root, self._store)

    def find(self, name: str) -> Path:
        """The file of the saved session that `name` identifies, or of the latest session if `name` is empty."""
        from shortlog.session import finding

        return finding.find(name, self._config.options.peer, self._config.root, self._config.data)

    def open(self, path: Path) -> Session:
        """Resumes a saved session. It is copied instead with --fork-session, or if it is outside our data folder."""
        config = self._config
        in_data_folder = path.resolve().is_relative_to((config.data / "sessions").resolve())
        if in_data_folder and not config.options.fork_session:
            return Session.resume(config.root, path.resolve(), config.data)
        from shortlog.session.saved import Needs, SavedSession

        original = SavedSession(path, config.root, config.data, Needs(outputs=True))
        if original.ours:  # in shortlog's format, rather than a peer's
            contents = read_session(path)
            damage = contents.damage(str(path))  # a warning about unreadable lines, or ""
            # `recover` looks for file changes that the original did not log because it was killed. That is only done if
            # the original is in our data folder and is no longer running.
            has_ended = in_data_folder and not is_open_elsewhere(path)
            return Session.copy(config.root, self._store, contents.events, path.stem, damage, recover=has_ended)
        from shortlog.session.whole_files import with_stored_files
        from shortlog_core.formats.peers.resuming import as_ours

        with_files = with_stored_files(original.events_to_resume(), original, config.root, config.data)
        # `kept_labels` are the labels that --label has made for the peer's session.
        events = list(as_ours([*with_files, *original.kept_labels()]))
        return Session.copy(config.root, self._store, events, str(path), original.damage)

    def copy_before_message(self, session: Session, message_index: int) -> Session:
        """A copy of the session that ends just before one of the user's messages. The first message has index 0."""
        events = before_message(read_session(session.file.path).events, message_index)
        return Session.copy(self._config.root, self._store, events, session.id)

    def summaries(self, most: int) -> list[SessionSummary]:
        """The latest saved sessions of this project: shortlog's, or a peer's if the flags name one."""
        config = self._config
        if not config.options.peer:
            return list(self._store.summaries(most))
        from shortlog.session import finding, saved

        summaries = []
        for path in finding.of_folder(config.options.peer, config.root, config.data)[:most]:
            events = saved.SavedSession(path, config.root, config.data, saved.Needs()).events()
            first_message = next((event.text for event in events if isinstance(event, UserMessage)), "")
            summaries.append(SessionSummary(str(path), path.stat().st_mtime, first_message, last_label=""))
        return summaries
