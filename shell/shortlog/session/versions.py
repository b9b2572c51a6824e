"""The contents of changed files, kept by hash. /show and /undo need nothing else, not even git.

A version is written `MODE:SHA256`, where MODE is octal, or `link` for a symbolic link; "" means no file.
"""

import hashlib
import os
import stat
import time
from contextlib import suppress
from pathlib import Path

from shortlog import disk
from shortlog_core import limits


class Versions:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._pruned = False

    def store(self, data: bytes) -> str:
        self._prune_once()
        path = disk.private_folder(self._folder) / hashlib.sha256(data).hexdigest()
        if path.exists():
            path.touch()
        else:
            disk.write_whole(path, data, 0o600)
        return path.name

    def keep(self, path: str) -> str:
        """Stores the file as it is now."""
        mode, data = _contents(path)
        return f"{mode}:{self.store(data)}" if mode else ""

    def current(self, path: str) -> str:
        if os.path.realpath(os.path.dirname(path)) != os.path.dirname(path):
            return "elsewhere"  # a folder on the way has become a link
        mode, data = _contents(path)
        return f"{mode}:{hashlib.sha256(data).hexdigest()}" if mode else ""

    def load(self, version: str) -> bytes:
        """Raises FileNotFoundError for one that has been pruned."""
        return (self._folder / version.partition(":")[2]).read_bytes() if version else b""

    def restore(self, path: str, version: str) -> None:
        mode, data = version.partition(":")[0], self.load(version)
        if os.path.islink(path) or (mode in ("", "link") and os.path.lexists(path)):
            os.unlink(path)
        if mode == "link":
            os.makedirs(os.path.dirname(path), exist_ok=True)
            os.symlink(data, os.fsencode(path))
        elif mode:
            disk.write_whole(path, data, int(mode, 8))
            os.chmod(path, int(mode, 8))

    def _prune_once(self) -> None:
        if not self._pruned:
            self._pruned = True
            for path in self._folder.glob("*"):
                with suppress(OSError):
                    if expired(path):
                        path.unlink()


def expired(path: Path) -> bool:
    return path.stat().st_mtime < time.time() - limits.CHECKPOINT_DAYS * 86400


def _contents(path: str) -> tuple[str, bytes]:
    if os.path.islink(path):
        return "link", os.readlink(os.fsencode(path))
    if not os.path.isfile(path):
        return "", b""
    with open(path, "rb") as file:
        return f"{stat.S_IMODE(os.fstat(file.fileno()).st_mode):o}", file.read(limits.EDIT_BYTES + 1)
