"""The contents of files, compressed and kept by hash. /show and /undo need nothing else.

A version is written `MODE:SHA256`, where MODE is octal, or `link` for a symbolic link; "" means no file.
"""

import gzip
import hashlib
import os
import stat
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from shortlog import disk
from shortlog_core import limits
from shortlog_core.changes.undo import content


class Versions:
    def __init__(self, folder: Path) -> None:
        self.in_use: Callable[[], set[str]] = set  # hashes that are not to be pruned
        self._folder = folder
        self._room: int | None = None

    def store(self, data: bytes) -> str:
        digest = hashlib.sha256(data).hexdigest()
        if not self.touch(digest):
            packed = gzip.compress(data, 1, mtime=0)
            self._room = (self._prune(len(packed)) if (self._room or 0) < len(packed) else self._room) or 0
            draft = disk.private_folder(self._folder) / f".{os.urandom(6).hex()}"
            try:
                with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                    file.write(packed)
                os.replace(draft, f"{self._folder}/{digest}.gz")
            except OSError:
                draft.unlink(missing_ok=True)
                raise
            self._room -= len(packed)
        return digest

    def touch(self, digest: str) -> bool:
        """Makes it the last to be pruned. False if it is not stored."""
        for name in (f"{digest}.gz", digest):
            with suppress(OSError):
                os.utime(f"{self._folder}/{name}")
                return True
        return False

    def digests(self) -> set[str]:
        return {name.removesuffix(".gz") for name in os.listdir(self._folder)} if self._folder.is_dir() else set()

    def stamp(self) -> int:
        """Changes when a version is added or removed."""
        return self._folder.stat().st_mtime_ns if self._folder.is_dir() else 0

    def keep(self, path: str) -> str:
        """Stores the file as it is now."""
        mode, data = contents(path)
        return f"{mode}:{self.store(data)}" if mode else ""

    def current(self, path: str) -> str:
        if os.path.realpath(os.path.dirname(path)) != os.path.dirname(path):
            return "elsewhere"  # a folder on the way has become a link
        mode, data = contents(path)
        return f"{mode}:{hashlib.sha256(data).hexdigest()}" if mode else ""

    def load(self, version: str) -> bytes:
        """Raises FileNotFoundError for one that has been pruned, or is damaged."""
        if not version:
            return b""
        path = self._folder / f"{content(version)}.gz"
        if not path.exists():
            return path.with_suffix("").read_bytes()  # 0.1.0 did not compress
        try:
            return zlib.decompress(path.read_bytes(), wbits=31)
        except zlib.error as error:
            path.unlink()
            raise FileNotFoundError(2, "its stored version is damaged") from error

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

    def _prune(self, needed: int) -> int:
        """Removes what has expired, then the oldest until there is room. Returns the room."""
        found = []
        for path in self._folder.glob("*"):
            with suppress(OSError):
                state = path.stat()
                found.append((state.st_mtime, state.st_size, path))
        room, in_use = limits.CHECKPOINT_STORE_BYTES - sum(size for _, size, _ in found), self.in_use()
        if room < needed:
            needed += limits.CHECKPOINT_STORE_BYTES // 10  # so that the next version need not prune again
        for used, size, path in sorted(found):
            if path.stem not in in_use and (room < needed or used < expiry()):
                path.unlink(missing_ok=True)
                room += size
        return room


def expiry() -> float:
    return time.time() - limits.CHECKPOINT_DAYS * 86400


def contents(path: str) -> tuple[str, bytes]:
    if os.path.islink(path):
        return "link", os.readlink(os.fsencode(path))
    if not os.path.isfile(path):
        return "", b""
    with open(path, "rb") as file:
        state = os.fstat(file.fileno())
        return f"{stat.S_IMODE(state.st_mode):o}", file.read(min(state.st_size, limits.EDIT_BYTES) + 1)
