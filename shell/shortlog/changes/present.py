"""The paths that a log names, as they are on disk now."""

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
from shortlog_core.changes.log import LoggedStep
from shortlog_core.changes.net_diff import net_changes
from shortlog_core.changes.paths import parents
from shortlog_core.changes.undo_plan import Present
from shortlog_core.file_version import ABSENT, Version


def is_symlink_free(folder: str) -> bool:
    """Whether no component of the folder's path is a symlink, through which a path could reach a different file."""
    return os.path.realpath(folder) == folder


def version_at(path: str, expected: Version = ABSENT) -> Version:
    """The version of whatever is at the path now.

    A version names a file's contents either by their hash or, if no copy was kept, by the file's identity: its inode,
    mtime and size. The result uses the hash, unless `expected` has the file's present identity.
    """
    try:
        state = FileState.unread(os.lstat(path))
    except OSError:
        return ABSENT
    is_as_expected = expected.identity == str(state.identity)
    needs_hash = stat.S_ISLNK(state.mode) or (is_storable(path, state) and not is_as_expected)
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


def changes_on_disk(writing: ev.Writing) -> tuple[ev.FileChange, ...]:
    """The changes that `writing` announced and that have really been made."""
    expected = {change.path: change.after for change in reconcile.planned_changes(writing)}
    return tuple(reconcile.changes_made(writing, versions_at(writing.root, expected)))


def read_disk_state(steps: Sequence[LoggedStep], root: str, data: Path, store: Versions) -> Present:
    """Everything on disk that planning an undo of these steps depends on."""
    expected = {path: net.after for path, net in net_changes(steps).items()}
    folders = {folder: ABSENT for path in expected for folder in parents(path)}
    versions = versions_at(root, folders | expected)
    sizes = {}
    inside = {}
    for path in expected:
        with suppress(OSError):
            if versions[path].is_folder:
                inside[path] = os.listdir(os.path.join(root, path))
            elif versions[path].is_unstored:
                sizes[path] = os.lstat(os.path.join(root, path)).st_size
    # An undo moves files "aside", into a backup folder. Files with no stored copy may fill that only up to a limit, and
    # working out how much room is left takes time, so it is skipped when there is no such file.
    room_aside = aside.room(data) if sizes else 0
    return Present(
        versions=versions,
        sizes=sizes,
        inside=inside,
        stored=store.digests(),
        aside=aside.unstored_files(steps, data),  # what earlier undos have put in their backup folders
        room_aside=room_aside,
    )
