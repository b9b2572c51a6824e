"""Session files: finding them, locking them and appending to them."""

import fcntl
import os
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from shortlog import disk
from shortlog_core import events as ev
from shortlog_core.errors import UserError
from shortlog_core.session import reading, records, summaries
from shortlog_core.session.summaries import SessionStamp


class SessionFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._file: BinaryIO | None = None
        self._unwritten = bytearray()

    @property
    def unwritten(self) -> bytes:
        """The buffered bytes. Events stay buffered until the user's first message or command, or on a full disk."""
        return bytes(self._unwritten)

    def _open(self) -> BinaryIO:
        """The file, which is opened and locked on first use. Raises UserError if another process has the lock."""
        if self._file is None:
            disk.private_folder(self.path.parent)
            descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
            file = os.fdopen(descriptor, "r+b", buffering=0)
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError as error:
                file.close()
                raise UserError(
                    f"Session {self.path.stem} is open in another shortlog. Close that one first."
                ) from error
            self._file = file
        return self._file

    def lock(self) -> None:
        self._open()

    def take_over(self) -> reading.Contents:
        """Locks the file in order to resume it, and returns its events.

        If a crash left the last line incomplete, that line is cut off. The user never saw its event.
        """
        file = self._open()
        contents = read_session(self.path)
        with self.path.open("rb") as lines:
            whole_lines_size = sum(len(line) for line in lines if line.endswith(b"\n"))
        if whole_lines_size < self.path.stat().st_size:
            file.truncate(whole_lines_size)
        return contents

    def append(self, event: ev.Stored, *, flush: bool) -> None:
        """Buffers the event and, with `flush`, writes the buffer.

        Raises OSError if the disk is full. The unwritten bytes then stay buffered for the next flush.
        """
        self._unwritten += records.encode(event)
        while flush and self._unwritten:
            written = self._open().write(self._unwritten)
            del self._unwritten[:written]

    def close(self) -> None:
        if self._file:
            self._file.close()


def is_open_elsewhere(path: Path) -> bool:
    with path.open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def read_session(path: Path) -> reading.Contents:
    with path.open("rb") as lines:
        return reading.read(lines, str(path))


def read_opening(path: Path) -> summaries.Opening | None:
    """The session's folder and first message. None if the file is not a session file, or cannot be read."""
    try:
        with path.open("rb") as lines:
            return summaries.opening(lines)
    except OSError:
        return None


def saved_sessions(data: Path, root: str | None) -> dict[SessionStamp, Path]:
    """The non-empty session files of the project at `root`, or of all projects, keyed by (mtime, session id)."""
    paths = disk.sessions_folder(data, root).glob("*.jsonl") if root else data.glob("sessions/*/*.jsonl")
    sessions = {}
    for path in paths:
        with suppress(OSError):  # the file may have just been deleted
            status = path.stat()
            if status.st_size:
                sessions[SessionStamp(status.st_mtime_ns, path.stem)] = path
    return sessions


class Store:
    """The saved sessions of the project at `root`, in shortlog's data folder `data`."""

    def __init__(self, data: Path, root: str) -> None:
        self.data = data
        self._root = root

    def new_path(self) -> Path:
        return disk.sessions_folder(self.data, self._root) / f"{os.urandom(8).hex()}.jsonl"

    def newest_first(self) -> list[Path]:
        sessions = saved_sessions(self.data, self._root)
        if not sessions:
            raise UserError("This folder has no saved session yet.")
        return [sessions[stamp] for stamp in sorted(sessions, reverse=True)]

    def with_id(self, prefix: str) -> Path | None:
        """The file of the session whose id starts with `prefix`, in any project. Raises UserError for several."""
        paths = [path for path in self.data.glob("sessions/**/*.jsonl") if path.stem.startswith(prefix)]
        if len(paths) > 1:
            ids = sorted(path.stem for path in paths)
            raise UserError(f"Several sessions start with {prefix}: {', '.join(ids[:10])}")
        return paths[0] if paths else None
