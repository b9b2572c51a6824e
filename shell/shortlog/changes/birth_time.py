"""Finding the files that a command moved or copied into the project from outside, as opposed to creating them.

The evidence is a file's birth time (when its inode was created) and its mtime.
"""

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
_STATX_BYTES = 256  # sizeof(struct statx)
_BTIME_OFFSET = 80  # offsetof(struct statx, stx_btime)


def brought_in(root: str, old: Folder, changed: Sequence[Difference], since_ns: int) -> Iterator[str]:
    """The paths of the changed files whose contents came from outside the project.

    `since_ns` is when the command began, and `old` is the project's snapshot from that moment. Contents came from
    outside if they are older than the command, and yet are nowhere in that snapshot.
    """
    moved_here = []  # born before the command, but new at this path
    copied_here = []  # with a new or unknown birth time but an old mtime, as after `cp -p` or `tar x`
    for file in changed:
        has_contents = stat.S_ISREG(file.after.mode) and file.after.size > 0
        if not has_contents:
            continue
        born_ns = _birth_ns(f"{root}/{file.path}")
        if born_ns is not None and born_ns < since_ns:
            if file.before.inode != file.after.inode:  # with the same inode, the file was only changed in place
                moved_here.append(file)
        elif file.after.modified_ns < since_ns:
            copied_here.append(file)
    if not moved_here and not copied_here:
        return
    old_files = list(old.all_files())
    # `version.content` is a hash if the file has a stored copy, and otherwise its identity: inode, mtime and size.
    old_contents = {state.version.content for state in old_files}
    old_inodes = {state.inode for state in old_files if state.version.is_stored}
    old_sizes_and_times = {(state.size, state.modified_ns) for state in old_files}

    def has_old_contents(state: FileState) -> bool:
        # The identity is tried too, since a file that has a hash now may have had none in the old snapshot.
        return state.version.content in old_contents or str(state.identity) in old_contents

    for path, _, state in moved_here:
        moved_within_project = has_old_contents(state) or state.inode in old_inodes
        if not moved_within_project:
            yield path
    for path, _, state in copied_here:
        # Without a hash to compare, the same size and mtime are taken to mean a copy of a project file.
        looks_copied = state.version.is_unstored and (state.size, state.modified_ns) in old_sizes_and_times
        if not has_old_contents(state) and not looks_copied:
            yield path


def _birth_ns(path: str) -> int | None:
    """When the file was created, or None if that is unknown. On Linux `os.stat` lacks it, so statx(2) is called."""
    if sys.platform != "linux":
        return int(os.lstat(path).st_birthtime * 1e9) if os.path.lexists(path) else None
    statx = getattr(_libc(), "statx", None)  # not every libc has it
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
