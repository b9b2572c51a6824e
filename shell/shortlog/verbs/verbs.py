"""The commands ("verbs") on a saved session, such as log, diff, blame and commit.

The REPL's slash commands and the command-line flags both use this code, so they cannot disagree. Every method blocks
while it reads session files, so async code must call it in a thread.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from shortlog import disk
from shortlog.session import finding, peers
from shortlog.session.saved import Needs, SavedSession
from shortlog.session.store import SessionFile
from shortlog.verbs.shown_session import ShownSession
from shortlog_core import events as ev
from shortlog_core.errors import UserError
from shortlog_core.screen.log import When
from shortlog_core.screen.rows import Row
from shortlog_core.session.log_entries import LoggedRequest
from shortlog_core.session.log_lines import LogLines

if TYPE_CHECKING:
    from shortlog.settings.config import Config
    from shortlog.user import User
    from shortlog.verbs.commit import CommitProposal
    from shortlog.verbs.receipt import SessionReceipts
    from shortlog.verbs.undo import Undoing
    from shortlog_core.changes.net_diff import NetDiff
    from shortlog_core.checks.log import OwnChecks
    from shortlog_core.screen.blocks import Block


class SessionDiff(NamedTuple):
    net: "NetDiff"
    any_change: bool  # some batch changed something, even if the changes cancel out
    warnings: list[str]  # about the session as a whole; notes about single files are in `net.remarks`


class SessionSummaryText(NamedTuple):
    lines: list[str]
    warnings: list[str]  # for the user, and not for those who read the summary


class Verbs:
    def __init__(
        self,
        root: str,
        data: Path,
        session: str | SessionFile = "",
        own_checks: "OwnChecks | None" = None,
    ) -> None:
        """`session` is an open session's file, a path, an id or id prefix, or "" for the folder's latest session.

        `own_checks` is the setting `receipt.checks`; if it is not given, the settings are read once a receipt needs it.
        """
        self._root = root
        self._data = data
        self._session = session
        self._given_own_checks = own_checks

    def open(self, needs: Needs) -> SavedSession:
        """Opens the session for reading. `needs` says which optional parts to decode."""
        return SavedSession(self._path(), self._root, self._data, needs, self._unwritten())

    def open_to_show(self, needs: Needs) -> ShownSession:
        """Like `open`, for a caller that shows the batches' headers."""
        return ShownSession(self._path(), self._root, self._data, needs, self._unwritten())

    def _path(self) -> Path:
        if isinstance(self._session, SessionFile):
            return self._session.path
        return finding.find(self._session, agent=None, root=self._root, data=self._data)

    def _unwritten(self) -> bytes:
        return self._session.unwritten if isinstance(self._session, SessionFile) else b""

    def log(self, wanted: str = "") -> list[LoggedRequest]:
        """The user's requests, with their batches. If `wanted` is given, only those that mention that text."""
        from shortlog.verbs.log import ListedEvents

        lines = LogLines(self._root, wanted)
        session = self.open_to_show(Needs(outputs=bool(wanted)))  # tool outputs are decoded only to be searched
        for event in ListedEvents(session, self._root, self._own_checks).new():
            lines.apply(event)
        return lines.requests()

    def show(self, number: str) -> "list[Block]":
        """A batch in full. `number` is as the user typed it: `7`, `7.2` for a subagent's batch, or "" for the last."""
        from shortlog_core.screen.opened_batch import opened_batch
        from shortlog_core.session.history import History
        from shortlog_core.session.numbering import DOTTED_NUMBER, batch_numbers

        numbers = batch_numbers(number, DOTTED_NUMBER)
        session = self.open_to_show(Needs(outputs=True))
        history = History(self._root)
        for event in session.events():
            if isinstance(event, ev.SessionStarted):
                history.root = event.cwd  # paths are shown relative to the folder that the session ran in
            history.apply(event)
        for label in session.kept_labels():
            history.apply(label)
        return opened_batch(history, numbers, session.load)

    def receipt(self, warn: Callable[[str], None], config: "Config | None") -> "SessionReceipts":
        """Where the session stands, and each request's receipt. They are worked out anew, whatever the file stored.

        They are masked as the summary is, since they end up in CI logs. `config` is None if it cannot be read.
        """
        from shortlog.verbs.receipt import session_receipts
        from shortlog.verbs.shared_session import SharingSettings
        from shortlog_core.session.masking import Masking

        settings = SharingSettings.of(config, self._data)
        session = self.open(Needs(outputs=True, changes=True))  # the outputs tell which values are secret
        receipts = session_receipts(session, self._root, lambda: settings.own_checks, masking=Masking(settings.secrets))
        if session.damage:
            warn(session.damage)
        return receipts

    def _own_checks(self) -> "OwnChecks":
        from shortlog.verbs.receipt import own_checks_in_settings

        if self._given_own_checks is None:
            return own_checks_in_settings(self._root)
        return self._given_own_checks

    def diff(self, batches: range | None = None, paths: Sequence[str] = ()) -> SessionDiff:
        """The net change of those batches, or of all. With `paths`, only that of those files and folders."""
        from shortlog.changes.ignored import Ignored
        from shortlog.verbs.gaps import gaps_in
        from shortlog_core.changes.log import ChangeLog
        from shortlog_core.changes.net_diff import NetDiff
        from shortlog_core.session.numbering import check_exist

        session = self.open(Needs(changes=True))
        log = ChangeLog()
        for event in session.events():
            log.apply(event)
        steps = log.steps()
        if batches:
            check_exist(batches, log.batch)
            steps = log.steps(batches[0], batches[-1])
        chosen = [disk.project_path(path, self._root) for path in paths]
        net = NetDiff(steps, session.load, Ignored(self._root), chosen)
        warnings = gaps_in(session, log, [batches] if batches else [])
        return SessionDiff(net, any(step.changes for step in steps), warnings)

    def summary(self, config: "Config | None") -> SessionSummaryText:
        """The session as Markdown for a pull request. `config` is None if the settings cannot be read."""
        from shortlog.changes.ignored import Ignored
        from shortlog.verbs.gaps import changed_since, gaps_in
        from shortlog.verbs.shared_session import SharingSettings, work_log_of
        from shortlog_core.changes.net_diff import NetDiff
        from shortlog_core.formats.summary import summary_lines

        session = self.open_to_show(Needs(outputs=True, changes=True))
        log = work_log_of(session, self._root, SharingSettings.of(config, self._data))
        own_steps = [step for step in log.changes.steps() if not step.record.from_git]  # not what a merge brought
        net = NetDiff(own_steps, session.load, Ignored(self._root))
        warnings = [*changed_since(net, self._root), *gaps_in(session, log.changes, ranges=())]
        return SessionSummaryText(summary_lines(log, net), [*net.remarks, *warnings])

    def commit(self, ranges: Sequence[range], config: "Config | None", *, has_terminal: bool) -> "CommitProposal":
        """Plans a commit for each range or, with none, for each request."""
        from shortlog.verbs.commit import CommitProposal
        from shortlog.verbs.shared_session import SharingSettings

        self._check_ran_here()
        session = self.open_to_show(Needs(outputs=True, changes=True))
        settings = SharingSettings.of(config, self._data)
        return CommitProposal(session, self._root, ranges, settings, has_terminal=has_terminal)

    @contextmanager
    def undoing(self, user: "User") -> "Iterator[Undoing]":
        """Locks a session that no agent has open, for an undo or a revert."""
        from shortlog.changes.versions import Versions, store_folder
        from shortlog.session.log import Session
        from shortlog.session.whole_files import with_stored_files
        from shortlog.verbs.undo import SHELL_HINTS, Undoing

        self._check_ran_here()
        found = self.open(Needs(changes=True))
        if found.ours:
            session = Session.resume(self._root, found.path, self._data)
        else:
            read = partial(with_stored_files, found.events(), found, self._root, self._data)
            session = Session.of_peer(self._root, found.annex, read, self._data)
        with closing(session):
            yield Undoing(session, self._data, Versions(store_folder(self._data)), user, hints=SHELL_HINTS)

    def _check_ran_here(self) -> None:
        """A session's paths are relative to its folder, so in another folder they would name other files."""
        if isinstance(self._session, SessionFile):
            return
        session = self.open(Needs())
        folder = peers.gemini_project(session.path) or session.folder()  # Gemini's files do not name their folder
        if os.path.isdir(folder) and not os.path.samefile(folder, self._root):
            raise UserError(f"That session ran in {folder}. Run this there.")

    def blame(self, given: str, when: When) -> list[Row]:
        """Which batch, in any of the folder's sessions, wrote each line. `given` is PATH or PATH:LINE."""
        from shortlog.cache.derived import ReadingListener
        from shortlog.session.picking import SessionPicker
        from shortlog.verbs.blame import blame_file
        from shortlog.verbs.caching import cache_in

        picked = SessionPicker(self._root, self._data).several()
        with cache_in(self._data, ReadingListener()) as cache:
            return blame_file(given, self._root, picked, cache, when).rows
