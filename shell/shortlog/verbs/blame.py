"""Blame: which batch, in any of a folder's sessions, wrote each line of a file.

Only the session files that mention the file's name are decoded.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from shortlog import disk
from shortlog.session import finding, peers
from shortlog.session.saved import Needs, SavedSession
from shortlog_core import limits
from shortlog_core.changes.blame import Origin, Revision, blame, history_of
from shortlog_core.changes.log import ChangeLog
from shortlog_core.errors import UserError
from shortlog_core.file_version import Version
from shortlog_core.screen.blame import blame_rows
from shortlog_core.screen.log import When
from shortlog_core.screen.rows import Row
from shortlog_core.session import records
from shortlog_core.session.log_lines import LogLines
from shortlog_core.session.searching import pieces_of
from shortlog_core.text import short_path
from shortlog_core.tools.file_edits import is_binary

_PATH_AND_LINE = re.compile(r"(?P<path>.+):(?P<line>\d{1,9})", re.DOTALL)


def blame_file(given: str, paths: Sequence[Path], root: str, data: Path, when: When, *, ours: bool) -> list[Row]:
    """The rows to show for `given`, which is PATH or PATH:LINE. `when` formats a timestamp.

    `paths` are the sessions' files, the newest first. `ours` is False if another agent wrote them.
    """
    path, line = _path_and_line(given, root)
    name = short_path(str(path), root)
    contents = _read_text_file(path, name)
    sessions = _Sessions(paths, root, data, ours=ours)
    blamed_lines = blame(name, contents, sessions.history_of(name), sessions.load)
    return list(blame_rows(name, blamed_lines, line, when))


def _path_and_line(given: str, root: str) -> tuple[Path, int | None]:
    if not given:
        raise UserError("Give PATH or PATH:LINE.")
    line = None
    with_line = _PATH_AND_LINE.fullmatch(given)
    if with_line and not os.path.exists(os.path.join(root, given)):  # a file may really be named "a:1"
        given = with_line["path"]
        line = int(with_line["line"])
    return Path(disk.real_path(os.path.join(root, os.path.expanduser(given)))), line


def _read_text_file(path: Path, name: str) -> bytes:
    if not path.is_file():
        raise UserError(f"{name} is no file. Give PATH or PATH:LINE.")
    if path.stat().st_size <= limits.EDIT_BYTES:
        data = path.read_bytes()
        if not is_binary(data):
            return data
    raise UserError(f"{name} is binary or over {limits.size(limits.EDIT_BYTES)}, so it has no lines to blame.")


class _Sessions:
    """A folder's sessions. Each is read lazily, once a search finds a wanted file name in it."""

    def __init__(self, newest_first: Sequence[Path], root: str, data: Path, *, ours: bool) -> None:
        self._ours = ours
        self._root = root
        self._data = data
        self._oldest_first = newest_first[::-1]
        self._read: dict[Path, SavedSession] = {}
        self._origins: dict[Path, list[Origin]] = {}

    def history_of(self, name: str) -> list[Revision]:
        """The file's history. If it shows that the file was renamed, the sessions are searched for the old name too."""
        searched: set[str] = set()
        names = {name}
        history: list[Revision] = []
        while names - searched:
            for path in finding.containing_any(self._oldest_first, self._search_strings(names - searched)):
                self._read_once(path)
            searched |= names
            history = history_of(name, self._origins_in_order())
            names.update(source.path for revision in history for source in revision.sources)
        return history

    def _search_strings(self, names: set[str]) -> set[bytes]:
        """Byte strings to search session files for. If a session changed one of `names`, at least one will match."""
        if not self._ours:  # agents write paths in different ways, so only the base name is searched for
            pieces = {piece for name in names for piece in pieces_of(os.path.basename(name))}
            return pieces | peers.SIGNS_OF_SUBAGENTS
        return {b'"path":' + records.as_written(name) for name in names}  # like b'"path":"src/a.py"'

    def _read_once(self, path: Path) -> None:
        if path not in self._read:
            session = SavedSession(path, self._root, self._data, Needs(changes=True))
            self._read[path] = session
            self._origins[path] = list(_origins_in(session, self._root))

    def _origins_in_order(self) -> list[Origin]:
        """The steps of all the sessions read so far, oldest first.

        A copy of a session repeats the original's steps. A repeated step is kept only once, from the older file.
        """
        origins: dict[object, Origin] = {}
        for path in self._oldest_first:
            for origin in self._origins.get(path, ()):
                record = origin.step.record
                step_key = (record.time, origin.step.batch, record.call_id, record.changes)
                origins.setdefault(step_key, origin)
        return sorted(origins.values(), key=lambda origin: origin.step.record.time)

    def load(self, version: Version) -> bytes:
        """A version's contents. Other agents keep contents inside each session file, so every session is tried."""
        for session in self._read.values():
            with suppress(FileNotFoundError):
                return session.load(version)
            if session.ours:  # shortlog's sessions share one store, so one try is enough
                break
        raise FileNotFoundError(version)


def _origins_in(session: SavedSession, root: str) -> Iterator[Origin]:
    """An Origin for each step that changed files: the step, the session's id, and the batch's label or header."""
    changes = ChangeLog()
    lines = LogLines(root)
    for event in session.events():
        changes.apply(event)
        lines.apply(event)
    for label in session.kept_labels():  # the labels that `--label` made afterwards, which are in a separate file
        lines.apply(label)
    titles = {line.number: line.label or line.header for request in lines.requests() for line in request.batches}
    for step in changes.steps():
        yield Origin(session.id, titles.get(step.batch, ""), step)
