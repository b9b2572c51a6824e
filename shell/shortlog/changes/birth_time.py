"""Telling a file that a command made from one that it brought in, by the time of the file's birth."""

import ctypes
import os
import stat
import struct
import sys
from collections.abc import Iterator, Sequence
from functools import cache

from shortlog.changes.snapshot import Difference, Folder

# From Linux's <fcntl.h> and <linux/stat.h>.
_AT_FDCWD = -100
_AT_SYMLINK_NOFOLLOW = 0x100
_STATX_BTIME = 0x800
_STATX_BYTES = 256
_BTIME_OFFSET = 80


def brought_in(root: str, old: Folder, changed: Sequence[Difference], since_ns: int) -> Iterator[str]:
    """The files whose contents were neither written after `since_ns` nor in the project before."""
    moved_here = []
    copied_here = []  # with their old times, as `cp -p` and `tar` do
    for file in changed:
        if not stat.S_ISREG(file.after.mode) or not file.after.size:
            continue
        born_ns = _birth_ns(f"{root}/{file.path}")
        if born_ns is not None and born_ns < since_ns:
            if file.before.inode != file.after.inode:
                moved_here.append(file)
        elif file.after.modified_ns < since_ns:
            copied_here.append(file)
    if not moved_here and not copied_here:
        return
    old_files = list(old.all_files())
    old_contents = {state.version.content for state in old_files}
    old_inodes = {state.inode for state in old_files if state.version.is_stored}
    old_sizes_and_times = {(state.size, state.modified_ns) for state in old_files}
    for path, _, state in moved_here:
        same_contents = state.version.content in old_contents or str(state.identity) in old_contents
        if not same_contents and state.inode not in old_inodes:
            yield path
    for path, _, state in copied_here:
        same_contents = state.version.content in old_contents or str(state.identity) in old_contents
        looks_copied = state.version.is_unstored and (state.size, state.modified_ns) in old_sizes_and_times
        if not same_contents and not looks_copied:
            yield path


def _birth_ns(path: str) -> int | None:
    """When the file was made, or None where the system does not say. On Linux, `os.stat` leaves it out."""
    if sys.platform != "linux":
        return int(os.lstat(path).st_birthtime * 1e9) if os.path.lexists(path) else None
    statx = getattr(_libc(), "statx", None)
    answer = ctypes.create_string_buffer(_STATX_BYTES)
    if statx is None or statx(_AT_FDCWD, os.fsencode(path), _AT_SYMLINK_NOFOLLOW, _STATX_BTIME, answer) != 0:
        return None
    (fields_given,) = struct.unpack_from("I", answer)
    seconds, nanoseconds = struct.unpack_from("qI", answer, _BTIME_OFFSET)
    if not fields_given & _STATX_BTIME or not seconds:
        return None
    return int(seconds * 10**9 + nanoseconds)


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None)
