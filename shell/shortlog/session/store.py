"""Session files: finding them, locking them and appending to them."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from shortlog import disk
from shortlog_core import events as ev
from shortlog_core.errors import UserError
from shortlog_core.session import reading, records


class SessionFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._file: BinaryIO | None = None
        self._unwritten = bytearray()

    def _open(self) -> BinaryIO:
        if self._file is None:
            disk.private_folder(self.path.parent)
            file = os.fdopen(os.open(self.path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600), "r+b", buffering=0)
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError as error:
                file.close()
                raise UserError(
                    f"Session {self.path.stem} is open in another shortlog. Close that one first."
                ) from error
            self._file = file
        return self._file

    def take_over(self) -> reading.Contents:
        """Locks the file and returns its events. Half a last line, which was never shown, is cut off."""
        file = self._open()
        contents = read_session(self.path)
        with self.path.open("rb") as lines:
            whole = sum(len(line) for line in lines if line.endswith(b"\n"))
        if whole < self.path.stat().st_size:
            file.truncate(whole)
        return contents

    def append(self, event: ev.Stored, flush: bool) -> None:
        """Raises OSError if the disk is full; what was not written then goes out before the next event."""
        self._unwritten += records.encode(event)
        while flush and self._unwritten:
            del self._unwritten[: self._open().write(self._unwritten)]

    def close(self) -> None:
        if self._file:
            self._file.close()


def read_session(path: Path) -> reading.Contents:
    with path.open("rb") as lines:
        return reading.read(lines, str(path))


def read_opening(path: Path) -> reading.Opening | None:
    """None if the file is no session, or cannot be read."""
    try:
        with path.open("rb") as lines:
            return reading.opening(lines)
    except OSError:
        return None


def saved_sessions(data: Path, root: str | None) -> dict[reading.SessionStamp, Path]:
    """The files of one project's sessions or, with no `root`, of every project's."""
    folder = disk.project_key(root) if root else "*"
    found = {}
    for path in data.glob(f"sessions/{folder}/*.jsonl"):
        with suppress(OSError):  # it has just been deleted
            found[reading.SessionStamp(path.stat().st_mtime_ns, path.stem)] = path
    return found


class Store:
    def __init__(self, data: Path, root: str) -> None:
        self._all = data / "sessions"
        self._folder = self._all / disk.project_key(root)

    def new_path(self, session_id: str) -> Path:
        return self._folder / f"{session_id}.jsonl"

    def newest_first(self) -> list[Path]:
        times = {path: state.st_mtime_ns for path in self._folder.glob("*.jsonl") if (state := path.stat()).st_size}
        if not times:
            raise UserError("This folder has no saved session yet.")
        return sorted(times, key=times.__getitem__, reverse=True)

    def find(self, prefix: str) -> Path:
        """The session with this id or unique prefix, in any project; with "", this folder's latest."""
        if not prefix:
            return self.newest_first()[0]
        paths = [path for path in self._all.rglob("*.jsonl") if path.stem.startswith(prefix)]
        if not paths:
            raise UserError(f"No session's id starts with {prefix}. `shortlog --resume` lists this folder's.")
        if len(paths) > 1:
            raise UserError(f"Several sessions start with {prefix}: {', '.join(sorted(p.stem for p in paths)[:10])}")
        return paths[0]

    def summaries(self, most: int) -> Iterator[reading.SessionSummary]:
        for path in self.newest_first()[:most]:
            with path.open("rb") as lines:
                yield reading.SessionSummary(path.stem, path.stat().st_mtime, *reading.glance(lines))
