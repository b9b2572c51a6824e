"""Telling a file that a command made from one that it brought in, which may be the only copy."""

import ctypes
import os
import stat
import struct
import sys
from collections.abc import Iterator, Sequence
from functools import cache

from shortlog.changes.snapshot import FileState, Folder
from shortlog_core.changes.undo import content, is_stored

_AT_FDCWD, _AT_SYMLINK_NOFOLLOW, _STATX_BTIME, _BTIME_OFFSET = -100, 0x100, 0x800, 80


def brought_in(
    root: str, old: Folder, changed: Sequence[tuple[str, FileState, FileState]], since: int
) -> Iterator[str]:
    """The files whose contents were neither written after `since` nor in the project before."""
    doubtful = []
    for path, before, after in changed:
        if stat.S_ISREG(after.mode) and after.size:
            born = _birth(f"{root}/{path}")
            older = born is not None and born < since
            if not (older and before.inode == after.inode) and (older or after.modified < since):
                doubtful.append((path, after, older))
    if doubtful:
        entries = [entry for _, folder in old.walk() for entry in folder.files.values()]
        held, stamps = {content(each.version) for each in entries}, {(each.size, each.modified) for each in entries}
        inodes = {each.inode for each in entries if is_stored(each.version)}
        for path, after, older in doubtful:
            copied = not older and not is_stored(after.version) and (after.size, after.modified) in stamps
            if not (copied or {content(after.version), after.identity} & held or (older and after.inode in inodes)):
                yield path


def _birth(path: str) -> int | None:
    """None where the system does not say. On Linux, `os.stat` leaves it out."""
    if sys.platform != "linux":
        return int(os.lstat(path).st_birthtime * 1e9) if os.path.lexists(path) else None
    found, statx = ctypes.create_string_buffer(256), getattr(_libc(), "statx", None)
    if not statx or statx(_AT_FDCWD, os.fsencode(path), _AT_SYMLINK_NOFOLLOW, _STATX_BTIME, found):
        return None
    seconds, nanoseconds = struct.unpack_from("qI", found, _BTIME_OFFSET)
    return seconds * 10**9 + nanoseconds if seconds and struct.unpack_from("I", found)[0] & _STATX_BTIME else None


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None)
