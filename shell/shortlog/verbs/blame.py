"""Blame: which batch, in any of a folder's sessions, wrote each line of a file, and which commit holds the line."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from shortlog import disk
from shortlog.cache.derived import DerivedCache
from shortlog.session.picking import PickedSessions
from shortlog.verbs.git_blame import GitBlame
from shortlog.verbs.origins import FileHistories
from shortlog_core import limits
from shortlog_core.changes.blame import blame
from shortlog_core.errors import UserError
from shortlog_core.screen.blame import blame_rows
from shortlog_core.screen.log import When
from shortlog_core.screen.rows import Row
from shortlog_core.text import short_path
from shortlog_core.tools.file_edits import is_binary

_PATH_AND_LINE = re.compile(r"(?P<path>.+):(?P<line>\d{1,9})", re.DOTALL)


class FileBlame(NamedTuple):
    rows: list[Row]
    may_lack_changes: bool  # some other agent's call may have changed files, and nothing records it


def blame_file(given: str, here: str, picked: PickedSessions, cache: DerivedCache, when: When) -> FileBlame:
    """The rows to show for `given`, which is PATH or PATH:LINE, relative to `here`. `when` formats a timestamp."""
    path, line = _path_and_line(given, here)
    shown_name = short_path(str(path), here)
    contents = _read_text_file(path, shown_name)
    name = short_path(str(path), picked.folder)
    with GitBlame(path, line) as git:
        histories = FileHistories(picked.sessions, cache)
        blamed_lines = blame(name, contents, histories.history_of(name), histories.load)
        rows = list(blame_rows(shown_name, blamed_lines, line, git.commits(), when))
    return FileBlame(rows, histories.may_lack_changes)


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
