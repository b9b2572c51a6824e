"""Reading the present state of files on disk, to compare it with the versions that a session's log records."""

import os
import stat
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from shortlog.changes import aside
from shortlog.changes.scan import is_storable
from shortlog.changes.snapshot import FileState
from shortlog.changes.versions import Versions, read_contents
from shortlog_core import events as ev
from shortlog_core.changes import reconcile
from shortlog_core.changes.net_diff import net_changes
from shortlog_core.changes.paths import parents
from shortlog_core.changes.steps import LoggedStep
from shortlog_core.changes.undo_plan import Present
from shortlog_core.file_version import ABSENT, Version


def is_symlink_free(folder: str) -> bool:
    """Whether no component of the folder's path is a symlink. A symlink could redirect it to a different folder."""
    return os.path.realpath(folder) == folder


def version_at(path: str, expected: Version = ABSENT) -> Version:
    """The version of whatever is at the path now.

    A version names a file's contents either by their hash or by the file's identity: its inode, mtime and size. The
    identity is used for a file that cannot be stored. It is also used if `expected` names the file by that same
    identity, so that the two versions can be compared.
    """
    try:
        state = FileState.unread(os.lstat(path))
    except OSError:
        return ABSENT
    has_expected_identity = expected.identity == str(state.identity)
    needs_hash = stat.S_ISLNK(state.mode) or (is_storable(path, state) and not has_expected_identity)
    contents = read_contents(path) if needs_hash else None
    return contents.version if contents else state.version


def versions_at(root: str, expected: Mapping[str, Version]) -> dict[str, Version]:
    """`version_at` for each path in `expected`. A path behind a symlinked folder counts as absent."""
    is_reachable = cache(is_symlink_free)
    versions = {}
    for path, version in expected.items():
        full_path = os.path.join(root, path)
        versions[path] = version_at(full_path, version) if is_reachable(os.path.dirname(full_path)) else ABSENT
    return versions


def changes_on_disk(intent: ev.Writing) -> tuple[ev.FileChange, ...]:
    """Which planned changes have really been made. `intent` is the event that an edit or undo logs before it writes."""
    expected = {change.path: change.after for change in reconcile.planned_changes(intent)}
    return tuple(reconcile.changes_made(intent, versions_at(intent.root, expected)))


def read_disk_state(steps: Sequence[LoggedStep], root: str, data: Path, store: Versions) -> Present:
    """Everything on disk that planning an undo of these steps depends on."""
    expected = {path: net.after for path, net in net_changes(steps).items()}
    # The parent folders are read too. Here ABSENT only means that no particular version is expected.
    folders = {folder: ABSENT for path in expected for folder in parents(path)}
    versions = versions_at(root, folders | expected)
    unstored_sizes = {}  # of the files that have no copy in the store
    names_in_folder = {}
    for path in expected:
        with suppress(OSError):
            if versions[path].is_folder:
                names_in_folder[path] = os.listdir(os.path.join(root, path))
            elif versions[path].is_unstored:
                unstored_sizes[path] = os.lstat(os.path.join(root, path)).st_size
    # An undo moves files "aside", into a backup folder. Measuring the room left there is slow, and its size limit
    # applies only to unstored files.
    room_aside = aside.room(data) if unstored_sizes else 0
    return Present(
        versions=versions,
        sizes=unstored_sizes,
        inside=names_in_folder,
        stored=store.digests(),
        aside=aside.unstored_files(steps, data),  # what earlier undos have put in their backup folders
        room_aside=room_aside,
    )
