"""Working out whole files for another agent's changes, from the project as it is now."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from shortlog.changes.versions import Versions, read_contents, store_folder
from shortlog.session.saved import SavedSession
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.changes.log import ChangeLog
from shortlog_core.changes.pool import VersionPool
from shortlog_core.changes.steps import LoggedStep
from shortlog_core.file_version import ABSENT, Version


def present_version(path: str, pool: VersionPool) -> Version:
    """The file or link at the path, which is put in the pool. ABSENT for anything else."""
    contents = read_contents(path)
    return pool.put(contents.mode, contents.data) if contents else ABSENT


def whole_steps(steps: Sequence[LoggedStep], root: str, pool: VersionPool) -> list[LoggedStep]:
    from shortlog_core.changes.placing import with_whole_files

    def present(path: str) -> Version:
        with suppress(OSError):
            if os.lstat(os.path.join(root, path)).st_size <= limits.EDIT_BYTES:
                return present_version(os.path.join(root, path), pool)
        return ABSENT

    return with_whole_files(steps, present, pool)


def with_stored_files(events: Iterable[ev.Stored], session: SavedSession, root: str, data: Path) -> list[ev.Stored]:
    """The events of another agent's `session`, with whole files. Their contents are put in the checkpoint store."""
    from shortlog_core.formats.peers.completing import with_changes_of

    events = list(events)
    log = ChangeLog()
    for event in events:
        log.apply(event)
    recorded = log.steps()
    pool = VersionPool(session.load)
    whole = whole_steps(recorded, root, pool)
    store_contents((change for step in whole for change in step.changes), pool, Versions(store_folder(data)))
    return list(with_changes_of(events, recorded, whole))


def store_contents(changes: Iterable[ev.FileChange], pool: VersionPool, store: Versions) -> None:
    """Stores the versions that only the pool has."""
    for version in {version for change in changes for version in (change.before, change.after)}:
        if version.is_stored and version.content and not store.touch(version.content):
            with suppress(FileNotFoundError):  # it is no longer kept
                store.store(pool.load(version))
