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


def is_real(folder: str) -> bool:
    """Whether no link is on the way to the folder. What lies behind a link is not what the log means by a path."""
    return os.path.realpath(folder) == folder


def version_at(path: str, expected: Version = ABSENT) -> Version:
    """What is there now. A file that the `expected` version knows by its identity is named that way too."""
    try:
        state = FileState.unread(os.lstat(path))
    except OSError:
        return ABSENT
    by_hash = is_storable(path, state) and expected.content != state.version.content
    contents = read_contents(path) if by_hash or stat.S_ISLNK(state.mode) else None
    return contents.version if contents else state.version


def versions_at(root: str, expected: Mapping[str, Version]) -> dict[str, Version]:
    is_real_folder = cache(is_real)
    versions = {}
    for path, version in expected.items():
        full_path = os.path.join(root, path)
        versions[path] = version_at(full_path, version) if is_real_folder(os.path.dirname(full_path)) else ABSENT
    return versions


def changes_on_disk(writing: ev.Writing) -> tuple[ev.FileChange, ...]:
    """Of the changes that were about to be made, those that were."""
    expected = {change.path: change.after for change in reconcile.planned_changes(writing)}
    return tuple(reconcile.changes_made(writing, versions_at(writing.root, expected)))


def present_for(steps: Sequence[LoggedStep], root: str, data: Path, store: Versions) -> Present:
    """All that a plan to undo these steps must know."""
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
    return Present(
        versions=versions,
        sizes=sizes,
        inside=inside,
        stored=store.digests(),
        aside=aside.unstored_files(steps, data),
        room_aside=aside.room(data) if sizes else 0,
    )
