"""The checkpoint store, from which /show, /diff and /undo get files' contents. Each is a gzip file, `SHA256.gz`.

A `Version` is a file's mode and the hash of its contents (`version.content`). ABSENT is the version of a missing file.
"""

import errno
import hashlib
import os
import stat
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from shortlog import disk
from shortlog_core import limits
from shortlog_core.file_version import ABSENT, LINK, Version

DAY_SECONDS = 86_400
_GZIP_FORMAT = 31  # the `wbits` value that makes zlib use the gzip format
_open_privately = partial(os.open, mode=0o600)


class FileContents(NamedTuple):
    mode: str  # octal permissions such as "644", or LINK for a symlink
    data: bytes

    @property
    def version(self) -> Version:
        return Version.stored(self.mode, hashlib.sha256(self.data).hexdigest())


class _StoredFile(NamedTuple):
    last_used: float
    size: int
    path: Path


def store_folder(data: Path) -> Path:
    return data / "checkpoints/versions"


class Versions:
    def __init__(self, folder: Path, in_use: Callable[[], set[str]] = set, *, prunes: bool = True) -> None:
        """`in_use` gives the hashes that are not to be pruned."""
        self.folder = folder
        self._in_use = in_use
        # Free bytes under the size limit. Starting at 0 makes the first `store` prune and measure.
        self._room = 0 if prunes else limits.CHECKPOINT_STORE_BYTES
        # The folder's mtime after our own last write or poll. If the real mtime differs, someone else has written.
        self._known_mtime: int | None = None

    def store(self, data: bytes) -> str:
        """Stores the bytes, and returns their hash."""
        digest = hashlib.sha256(data).hexdigest()
        already_stored = self.touch(digest)
        if already_stored:
            return digest
        packed = zlib.compress(data, level=1, wbits=_GZIP_FORMAT)
        changed_by_others = self._folder_mtime() != self._known_mtime
        if self._room < len(packed):
            self._room = self._prune(len(packed))
        draft = f"{disk.private_folder(self.folder)}/.{os.urandom(6).hex()}"
        try:
            with open(draft, "xb", opener=_open_privately) as file:
                file.write(packed)
            os.replace(draft, f"{self.folder}/{digest}.gz")
        except OSError:
            Path(draft).unlink(missing_ok=True)
            raise
        self._room -= len(packed)
        if not changed_by_others:  # otherwise the mtime stays out of date, so that `poll_outside_changes` notices
            self._known_mtime = self._folder_mtime()
        return digest

    def put(self, contents: FileContents) -> Version:
        """Like `store`, but returns a version, which has the mode too."""
        return Version.stored(contents.mode, self.store(contents.data))

    def keep(self, path: str) -> Version:
        """Stores the file or symlink at the path as it is now. Returns ABSENT if there is none."""
        contents = read_contents(path)
        return self.put(contents) if contents else ABSENT

    def keep_verified(self, path: str) -> Version:
        """Like `keep`, but also reads the stored copy back, and stores the file again if that copy is damaged."""
        version = self.keep(path)
        try:
            self.load(version)
        except FileNotFoundError:  # `load` has deleted the damaged copy
            return self.keep(path)
        return version

    def touch(self, digest: str) -> bool:
        """Marks the contents as just used, so that they are pruned last. Returns whether they are stored."""
        for name in (f"{digest}.gz", digest):  # release 0.1.0 did not compress
            with suppress(OSError):
                os.utime(f"{self.folder}/{name}")
                return True
        return False

    def digests(self) -> set[str]:
        if not self.folder.is_dir():
            return set()
        return {name.removesuffix(".gz") for name in os.listdir(self.folder)}

    def poll_outside_changes(self) -> bool:
        """Whether another process or instance has added or removed contents since the last call."""
        known_mtime = self._known_mtime
        self._known_mtime = self._folder_mtime()
        return self._known_mtime != known_mtime

    def _folder_mtime(self) -> int:
        try:
            return os.stat(self.folder).st_mtime_ns
        except OSError:
            return 0

    def load(self, version: Version) -> bytes:
        """The version's contents, or b"" for ABSENT. Raises FileNotFoundError if they were pruned or are damaged."""
        return b"" if version == ABSENT else self.read(version.content)

    def read(self, digest: str) -> bytes:
        path = f"{self.folder}/{digest}.gz"
        try:
            with open(path, "rb") as file:
                return zlib.decompress(file.read(), wbits=_GZIP_FORMAT)
        except FileNotFoundError:
            return (self.folder / digest).read_bytes()  # release 0.1.0 did not compress
        except zlib.error as error:
            os.unlink(path)  # so that the contents can be stored afresh
            raise FileNotFoundError(errno.ENOENT, "its stored version is damaged") from error

    def restore(self, path: str, version: Version) -> None:
        """Makes the path hold a stored version. For ABSENT, the file is deleted."""
        data = self.load(version)
        wants_regular_file = version != ABSENT and not version.is_link
        # Only a regular file can overwrite a regular file. In particular, a write would go through a symlink.
        if os.path.islink(path) or (os.path.lexists(path) and not wants_regular_file):
            os.unlink(path)
        if wants_regular_file:
            disk.write_whole(path, data, version.permissions)
            os.chmod(path, version.permissions)
        elif version.is_link:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            os.symlink(data, os.fsencode(path))

    def _prune(self, needed: int) -> int:
        """Removes expired contents, then the least recently used until `needed` bytes fit. Returns the free bytes."""
        files = []
        for path in self.folder.glob("*"):
            with suppress(OSError):
                status = path.stat()
                files.append(_StoredFile(status.st_mtime, status.st_size, path))
        room = limits.CHECKPOINT_STORE_BYTES - sum(file.size for file in files)
        if room < needed:
            needed += limits.CHECKPOINT_STORE_BYTES // 10  # free extra, so that the next `store` need not prune again
        in_use = self._in_use()
        for file in sorted(files):  # the least recently used first
            must_go = room < needed or has_expired(file.last_used)
            if must_go and file.path.stem not in in_use:
                file.path.unlink(missing_ok=True)
                room += file.size
        return room


def has_expired(last_used: float) -> bool:
    return last_used < time.time() - limits.CHECKPOINT_DAYS * DAY_SECONDS


def read_contents(path: str) -> FileContents | None:
    """A file's contents or a symlink's target; None for anything else. At most EDIT_BYTES + 1 bytes are read."""
    if os.path.islink(path):
        return FileContents(LINK, os.readlink(os.fsencode(path)))
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        status = os.fstat(file.fileno())
        data = file.read(min(status.st_size, limits.EDIT_BYTES) + 1)
    return FileContents(f"{stat.S_IMODE(status.st_mode):o}", data)


def mode_at(path: str) -> str:
    """The mode of a file or link, as a Version has it."""
    mode = os.lstat(path).st_mode
    return LINK if stat.S_ISLNK(mode) else f"{stat.S_IMODE(mode):o}"
