"""Saving the full text of outputs that are too long for the model, so that it can read them from a file."""

import os
import time
from contextlib import suppress
from pathlib import Path

from shortlog import disk
from shortlog_core import limits
from shortlog_core.bash.output import fits, head_and_tail, where_kept

_MOST_BUFFERED_BYTES = limits.MIB
_SECONDS_IN_A_DAY = 24 * 60 * 60


class SavedOutput:
    """One output, buffered in memory. It moves to a file on request, or when the buffer grows too large."""

    def __init__(self, folder: str) -> None:
        self._path = Path(folder, f"{os.urandom(4).hex()}.txt")
        self._buffer: bytes | None = b""  # None once the output has moved to the file
        self._size = 0
        self._problem = ""

    def feed(self, data: bytes) -> None:
        room = max(0, limits.KEPT_OUTPUT_BYTES - self._size)  # output beyond the limit is counted, but not kept
        self._size += len(data)
        if self._buffer is None:
            self._write(data[:room])
            return
        self._buffer += data[:room]
        if self._size > _MOST_BUFFERED_BYTES:
            self._move_to_file()

    def save_and_describe(self) -> str:
        """Saves the output to its file. Returns a phrase for the model that says where it is, or why saving failed."""
        self._move_to_file()
        return self._problem or where_kept(str(self._path), self._size)

    def _move_to_file(self) -> None:
        if self._buffer is not None:
            project_folder = self._path.parent
            _make_room(all_outputs=project_folder.parent)
            self._write(self._buffer)
            self._buffer = None

    def _write(self, data: bytes) -> None:
        if not data or self._problem:
            return
        try:
            disk.private_folder(self._path.parent)
            with open(self._path, "ab") as file:
                file.write(data)
        except OSError as error:
            self._problem = f"it could not be kept: {error.strerror}"


def shortened(text: str, folder: str) -> str:
    """The text as the model gets it. A text that is too long loses its middle, and is saved in full in `folder`."""
    if fits(text):
        return text
    saved = SavedOutput(folder)
    saved.feed(text.encode(errors="replace"))
    return head_and_tail(text, saved.save_and_describe())


def _make_room(all_outputs: Path) -> None:
    """Deletes saved outputs that are too old, and then the oldest ones until all projects' outputs fit the limit."""
    room = limits.KEPT_OUTPUTS_BYTES
    cutoff_time = time.time() - limits.KEPT_OUTPUT_DAYS * _SECONDS_IN_A_DAY
    with suppress(OSError):
        newest_first = sorted(all_outputs.glob("*/*.txt"), key=os.path.getmtime, reverse=True)
        for path in newest_first:
            status = path.stat()
            room -= status.st_size
            if room < 0 or status.st_mtime < cutoff_time:
                path.unlink()
