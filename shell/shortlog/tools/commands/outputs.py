"""Files that keep whole what was too long for the model."""

import os
import time
from contextlib import suppress
from pathlib import Path

from shortlog import disk
from shortlog_core import limits
from shortlog_core.bash.output import fits, head_and_tail, where_kept


class Kept:
    """One output. Its file is made only once its path is asked for, or it is too long to hold."""

    def __init__(self, folder: str) -> None:
        self._path = Path(folder, f"{os.urandom(4).hex()}.txt")
        self._held: bytes | None = b""
        self._size = 0
        self._problem = ""

    def feed(self, data: bytes) -> None:
        room, self._size = max(0, limits.KEPT_OUTPUT_BYTES - self._size), self._size + len(data)
        if self._held is None:
            self._write(data[:room])
        else:
            self._held += data[:room]
            if self._size > limits.MIB:
                self.note()

    def note(self) -> str:
        """Where to find it, for the model."""
        if self._held is not None:
            held, self._held = self._held, None
            _make_room(self._path.parent)
            self._write(held)
        return self._problem or where_kept(str(self._path), self._size)

    def _write(self, data: bytes) -> None:
        try:
            if data and not self._problem:
                with open(disk.private_folder(self._path.parent) / self._path.name, "ab") as file:
                    file.write(data)
        except OSError as error:
            self._problem = f"it could not be kept: {error.strerror}"


def shortened(text: str, folder: str) -> str:
    if fits(text):
        return text
    kept = Kept(folder)
    kept.feed(text.encode(errors="replace"))
    return head_and_tail(text, kept.note())


def _make_room(folder: Path) -> None:
    room, oldest = limits.KEPT_OUTPUTS_BYTES, time.time() - limits.KEPT_OUTPUT_DAYS * 86400
    with suppress(OSError):
        for path in sorted(folder.parent.glob("*/*.txt"), key=os.path.getmtime, reverse=True):
            if (room := room - path.stat().st_size) < 0 or path.stat().st_mtime < oldest:
                path.unlink()
