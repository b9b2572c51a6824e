"""Opening sessions: a new one, a saved one, or a copy of a saved one, which may be from another coding agent."""

from pathlib import Path

from shortlog.session.log import Session
from shortlog.session.store import Store, is_open_elsewhere, read_session
from shortlog.settings.config import Config
from shortlog_core.errors import UserError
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
        path = None
        if options.resume or options.latest:
            path = self.find(options.resume or "")
        if options.name is not None:
            return self._first_with_name(options.name, path)
        return self.open(path) if path else self.new()

    def _first_with_name(self, name: str, path: Path | None) -> Session:
        from shortlog.session import given_names

        # The name is checked first, so that a refused one leaves no copy behind.
        if path and self._resumes_in_place(path):
            given_names.free_name(name, path.resolve())
        else:
            given_names.free_name(name, self._store.new_path())
        session = self.open(path) if path else self.new()
        try:
            session.rename(name)
        except UserError:
            session.close()
            raise
        return session

    def new(self) -> Session:
        return Session.new(self._config.root, self._store)

    def find(self, name: str) -> Path:
        """The file of the saved session that `name` identifies, or of the latest session if `name` is empty."""
        from shortlog.session import finding

        return finding.find(name, self._config.options.peer, self._config.root, self._config.data)

    def open(self, path: Path) -> Session:
        """Resumes a saved session. It is copied instead with --fork-session, or if it is outside our data folder."""
        from shortlog.session import given_names

        if not self._resumes_in_place(path):
            return self._copy_of(path)
        session = Session.resume(self._config.root, path.resolve(), self._config.data)
        session.name = given_names.name_of(session.file.path)
        return session

    def _resumes_in_place(self, path: Path) -> bool:
        return self._is_in_data_folder(path) and not self._config.options.fork_session

    def _is_in_data_folder(self, path: Path) -> bool:
        return path.resolve().is_relative_to((self._config.data / "sessions").resolve())

    def _copy_of(self, path: Path) -> Session:
        from shortlog.session.saved import Needs, SavedSession

        config = self._config
        original = SavedSession(path, config.root, config.data, Needs(outputs=True))
        if original.ours:  # in shortlog's format, rather than a peer's
            contents = read_session(path)
            damage = contents.damage(str(path))  # a warning about unreadable lines, or ""
            # `recover` looks for file changes that the original did not log because it was killed. That is only done if
            # the original is in our data folder and is no longer running.
            has_ended = self._is_in_data_folder(path) and not is_open_elsewhere(path)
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

    def hand_name_over(self, original: Session, copy: Session) -> None:
        """Moves a session's name to the copy in which the work goes on."""
        from shortlog.session import given_names

        given_names.move(original.file.path, to=copy.file.path)
        copy.name = given_names.name_of(copy.file.path)

    def handle_of(self, session: Session) -> str:
        """What to give `--resume` in this folder: the session's name if that leads to it, and otherwise its id."""
        if not session.name:
            return session.id
        from shortlog.session import given_names

        named = given_names.sessions_named(session.name, self._config.root, self._config.data)
        leads_to_it = [path.stem for path in named] == [session.id]
        return session.name if leads_to_it else session.id

    def summaries(self, most: int) -> list[SessionSummary]:
        """The latest saved sessions of this project: shortlog's, or a peer's if the flags name one."""
        from shortlog.session import finding, listing, saved

        config = self._config
        if not config.options.peer:
            return [listing.summary_of(path) for path in self._store.newest_first()[:most]]
        summaries = []
        for path in finding.of_folder(config.options.peer, config.root, config.data)[:most]:
            events = saved.SavedSession(path, config.root, config.data, saved.Needs()).events()
            first_message = next((event.text for event in events if isinstance(event, UserMessage)), "")
            summaries.append(SessionSummary(str(path), path.stat().st_mtime, first_message))
        return summaries
