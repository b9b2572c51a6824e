"""Telling files that a command created from files that it moved or copied into the project, by their birth time."""

import ctypes
import os
import stat
import struct
import sys
from collections.abc import Iterator, Sequence
from functools import cache

from shortlog.changes.snapshot import Difference, FileState, Folder

# From Linux's <fcntl.h> and <linux/stat.h>.
_AT_FDCWD = -100
_AT_SYMLINK_NOFOLLOW = 0x100
_STATX_BTIME = 0x800
_STATX_BYTES = 256
_BTIME_OFFSET = 80


def brought_in(root: str, old: Folder, changed: Sequence[Difference], since_ns: int) -> Iterator[str]:
    """The paths of the changed files whose contents came from outside the project.

    Such contents are older than `since_ns`, when the command began, and yet are not in the snapshot `old`.
    """
    moved_here = []  # born before the command, but new at this path
    copied_here = []  # not known to be born earlier, but with an old mtime, as `cp -p` and `tar` leave it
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
    # A file's contents are known by their hash if they are stored, and otherwise by the file's inode, mtime and size.
    old_contents = {state.version.content for state in old_files}
    old_inodes = {state.inode for state in old_files if state.version.is_stored}
    old_sizes_and_times = {(state.size, state.modified_ns) for state in old_files}

    def has_old_contents(state: FileState) -> bool:
        return state.version.content in old_contents or str(state.identity) in old_contents

    for path, _, state in moved_here:
        if not has_old_contents(state) and state.inode not in old_inodes:
            yield path
    for path, _, state in copied_here:
        # Without a hash to compare, the same size and mtime are taken to mean a copy of a project file.
        looks_copied = state.version.is_unstored and (state.size, state.modified_ns) in old_sizes_and_times
        if not has_old_contents(state) and not looks_copied:
            yield path


def _birth_ns(path: str) -> int | None:
    """When the file was created, or None if the system does not say. On Linux only statx(2) tells, not `os.stat`."""
    if sys.platform != "linux":
        return int(os.lstat(path).st_birthtime * 1e9) if os.path.lexists(path) else None
    statx = getattr(_libc(), "statx", None)
    answer = ctypes.create_string_buffer(_STATX_BYTES)
    if statx is None or statx(_AT_FDCWD, os.fsencode(path), _AT_SYMLINK_NOFOLLOW, _STATX_BTIME, answer) != 0:
        return None
    (fields_given,) = struct.unpack_from("I", answer)  # stx_mask
    seconds, nanoseconds = struct.unpack_from("qI", answer, _BTIME_OFFSET)  # stx_btime
    if not fields_given & _STATX_BTIME or not seconds:
        return None
    return int(seconds * 10**9 + nanoseconds)


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None)
