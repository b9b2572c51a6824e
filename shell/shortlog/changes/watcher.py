"""Finding what has changed in the project, by comparing a new snapshot with the last one. Every call here blocks.

A "stored" file has a copy in the checkpoint store, and its version has the hash of its contents. Any other file, such
as a very large one, is known only by its "identity": its inode, mtime and size.

What only a change needs is imported once one is found, since a hook of another agent's imports this at each command.
"""

import os
import threading
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from shortlog import disk
from shortlog.changes import snapshot
from shortlog.changes.git import Reflog
from shortlog.changes.gitignore import GITIGNORE
from shortlog.changes.haste import Haste
from shortlog.changes.head_start import HeadStart
from shortlog.changes.ignored import Ignored
from shortlog.changes.scan import Scan, TooLarge
from shortlog.changes.snapshot import Difference, Folder
from shortlog.changes.versions import Versions, has_expired, store_folder
from shortlog_core import events as ev
from shortlog_core.changes.paths import parents
from shortlog_core.file_version import ABSENT


class SnapshotMark(NamedTuple):
    """A saved snapshot, with what another process needs to compare with it."""

    digest: str
    since_ns: int
    claims_since: float
    reflog_size: int | None = None  # None if it is not known


class Watcher:
    def __init__(self, root: str, data: Path, *, tidies: bool = True, head_start: HeadStart | None = None) -> None:
        """Unless it `tidies`, it neither prunes the store nor looks for what others have pruned. Both take a while."""
        self.versions = Versions(store_folder(data), in_use=self._digests_in_use, prunes=tidies)
        self._tidies = tidies
        self._head_start = head_start  # for the first scan only
        self.scan_error = ""  # why the last scan gave no snapshot
        self.store_error = ""  # why some contents could not be stored; it is kept until the next `catch_up`
        self._root = root
        self._real_data = os.path.realpath(data)
        self._log_folders = (disk.sessions_folder(data, root), disk.attached_folder(data, root))
        self._latest_file = snapshot.latest_file(data, root)
        self._snapshot: Folder | None = None
        self.is_too_large = False
        self._since_ns = 0  # when the last scan began, to compare with files' times
        self._claims_since = 0.0  # when the last scan began, in seconds, to compare with the times of logged events
        self._reflog_size = 0  # the size of git's reflog when the last scan began
        self._reflog = Reflog(root)
        self._lock = threading.Lock()  # an interrupted scan may still be running in its thread when the next starts

    @property
    def begun(self) -> bool:
        """Whether the slow first scan is over: it gave a snapshot, or found the project too large for one."""
        return self._snapshot is not None or self.is_too_large

    def _digests_in_use(self) -> set[str]:
        return self._snapshot.digests() if self._snapshot else set()

    def snapshot_event(self) -> ev.Watching | None:
        """An event with the last snapshot's hash (`picture`), so that a resume can reload it. None if none is saved."""
        if self._snapshot is None or not self._snapshot.digest:
            return None
        return ev.Watching(picture=self._snapshot.digest, root=self._root, since=self._since_ns)

    @property
    def mark(self) -> SnapshotMark | None:
        """None if no snapshot is saved."""
        if self._snapshot is None or not self._snapshot.digest:
            return None
        return SnapshotMark(self._snapshot.digest, self._since_ns, self._claims_since, self._reflog_size)

    def go_back_to(self, mark: SnapshotMark) -> None:
        """Raises OSError if the snapshot is gone."""
        if self._snapshot is None or self._snapshot.digest != mark.digest:
            self._snapshot = snapshot.load(mark.digest, self.versions)
        self._since_ns = mark.since_ns
        self._claims_since = mark.claims_since
        self._reflog_size = self._reflog.size() if mark.reflog_size is None else mark.reflog_size

    def catch_up(self) -> tuple[ev.Hashed, ...]:
        """Takes a snapshot to compare with later, without reporting the changes since the last one.

        Returns the hashes of the files that were known only by their identity, and have now been stored.
        """
        with self._lock:
            if self._snapshot is None and not self.is_too_large:
                _remove_expired(self._latest_file.parent)
                self._snapshot = self._load_latest()
            old = self._snapshot
            missing = self._lost_from_store() if self._tidies else set()
            self.store_error = ""
            scan = self._scan(missing, Haste())
            self._store_snapshot()
            if scan is None or old is None or self._snapshot is None:
                return ()
            return _new_hashes(list(snapshot.differences(old, self._snapshot)))

    def changes(
        self, by: ev.Maker, haste: Haste, edited: Collection[str] = (), *, more_follow: bool = False
    ) -> ev.Changed:
        """Takes a snapshot after a command or hook, and returns the changes that it made since the last snapshot.

        `edited` has the paths that edit tools wrote in the meantime, which happens when subagents run in parallel.
        `more_follow` says that a command is still running, so that a resume may need the new snapshot.
        """
        with self._lock:
            # `_scan` overwrites all of these attributes, so they are read first.
            old = self._snapshot
            since_ns = self._since_ns
            since = self._claims_since
            head_moves = self._reflog.moves_after(self._reflog_size)
            scan = None if old is None else self._scan(missing=set(), haste=haste)
            if scan is None or old is None or self._snapshot is None:
                return ev.Changed(by=by, gap=self.scan_error)
            if more_follow:
                self._store_snapshot()
            found = list(snapshot.differences(old, self._snapshot))
            # This leaves out the files that only got a new inode.
            changed = [file for file in found if file.before.version != file.after.version]
            ignored_before = self._ignored_earlier(old, changed) or scan.ignored
            changes = _as_changes(changed, scan.ignored, ignored_before)
            changes += _reverted_edits(edited, changed, self._snapshot, scan.ignored)
            own_changes: tuple[ev.FileChange, ...] = ()
            if changes:
                own_changes = self._touch_and_count(self._unclaimed(changes, since), haste)
            return ev.Changed(
                by=by,
                changes=own_changes,
                brought_in=self._brought_in(old, changed, since_ns),
                replaced=tuple(file.path for file in found if _was_replaced(file)),
                hashes=_new_hashes(found),
                bulky=_not_fully_checked(self._snapshot, scan),
                gap=f"{', '.join(scan.locked)} could not be read" if scan.locked else "",
                from_git=any(move.brings_files for move in head_moves),  # such as a checkout or a merge
            )

    def _unclaimed(self, changes: Sequence[ev.FileChange], since: float) -> list[ev.FileChange]:
        """Drops the changes that edits or other sessions have "claimed", by logging them as their own."""
        from shortlog.changes.claims import claims_since
        from shortlog_core.changes.reconcile import commands_own_changes

        return commands_own_changes(changes, claims_since(self._log_folders, since))

    def _brought_in(self, old: Folder, changed: Sequence[Difference], since_ns: int) -> tuple[str, ...]:
        if not changed:
            return ()
        from shortlog.changes.birth_time import brought_in

        return tuple(brought_in(self._root, old, changed, since_ns))

    def _ignored_earlier(self, old: Folder, changed: Sequence[Difference]) -> Ignored | None:
        """The ignore rules as of the old snapshot, or None if no `.gitignore` has changed since."""
        if not any(os.path.basename(file.path) == GITIGNORE for file in changed):
            return None

        def read_gitignore(folder: str) -> bytes:
            with suppress(OSError):
                return self.versions.load(old.state_at(folder + GITIGNORE).version)
            return b""

        return Ignored(self._root, read_gitignore)

    def _scan(self, missing: set[str], haste: Haste) -> Scan | None:
        """Takes a new snapshot. On failure it returns None, drops the old snapshot and sets `scan_error`.

        `missing` has the hashes that the store has lost, whose files must be stored again.
        """
        if self.is_too_large:
            return None
        self._reflog_size = self._reflog.size()
        scan = Scan(self._root, self._real_data, self.versions, missing, haste, self._head_start)
        self._head_start = None
        self._claims_since = scan.began
        try:
            new = scan.project(self._snapshot or snapshot.EMPTY)
        except (TooLarge, OSError, RecursionError) as error:
            self._snapshot = None
            self.is_too_large = isinstance(error, TooLarge)
            self.scan_error = getattr(error, "strerror", None) or str(error)
            return None
        self._snapshot = new
        self._since_ns = scan.began_ns
        self.scan_error = ""
        self.store_error = scan.store_error or self.store_error
        return scan

    def _store_snapshot(self) -> None:
        if self._snapshot is None:
            return
        try:
            snapshot.save(self._snapshot, self.versions)
        except OSError as error:
            self.store_error = str(error.strerror)

    def _lost_from_store(self) -> set[str]:
        """The snapshot's hashes that the store lacks, because the disk was full or another shortlog pruned them."""
        changed_by_others = self.versions.poll_outside_changes()
        if self._snapshot and (self.store_error or changed_by_others):
            return self._snapshot.digests() - self.versions.digests()
        return set()

    def _touch_and_count(self, changes: Sequence[ev.FileChange], haste: Haste) -> tuple[ev.FileChange, ...]:
        """Adds line counts to the changes, and marks their old contents as just used, so that they are pruned last."""
        from shortlog_core.changes.net_diff import moved_paths, with_line_counts

        moved = moved_paths(change for change in changes if not change.ignored)
        finished = []
        for change in changes:
            if change.before.is_stored:
                self.versions.touch(change.before.content)
            if change.is_source and change.path not in moved and not haste.is_due:
                finished.append(with_line_counts(change, self.versions.load))
            else:
                finished.append(change)
        return tuple(finished)

    def _load_latest(self) -> Folder | None:
        """The snapshot that an earlier run left for this project, or None."""
        with suppress(OSError, ValueError):
            return snapshot.load(self._latest_file.read_text(), self.versions)
        return None

    def save_latest(self) -> None:
        self._store_snapshot()
        if self._snapshot and self._snapshot.digest:
            with suppress(OSError):
                disk.write_private(self._latest_file, self._snapshot.digest.encode())


def _remove_expired(folder: Path) -> None:
    """Prunes the folder in which each project has a file that names its latest snapshot."""
    for entry in folder.glob("*"):
        with suppress(OSError):
            if not has_expired(entry.stat().st_mtime):
                continue
            if entry.is_dir():  # release 0.1.0 kept a git folder for each project
                import shutil

                shutil.rmtree(entry)
            else:
                entry.unlink()


def _not_fully_checked(new: Folder, scan: Scan) -> tuple[str, ...]:
    """The "bulky" folders (large and git-ignored) in which the scan may have missed a write to an existing file."""
    return tuple(top for top in new.bulky_folders() if any(path.startswith(top) for path in scan.unchecked))


def _as_changes(changed: Sequence[Difference], ignored_now: Ignored, ignored_before: Ignored) -> list[ev.FileChange]:
    new_folders = {file.path for file in changed if file.after.version.is_folder and file.before.version == ABSENT}
    changes = []
    for path, before, after in changed:
        change = ev.FileChange(path, before.version, after.version)
        if (after.version.is_file and ignored_now(path)) or (before.version.is_file and ignored_before(path)):
            change = change._replace(ignored=True)
        if change.is_creation:  # count the parent folders that were created with it, from the nearest upwards
            new_parents = list(takewhile(lambda folder: folder in new_folders, parents(path)))
            change = change._replace(folders=len(new_parents))
        changes.append(change)
    return changes


def _reverted_edits(
    edited: Collection[str], changed: Sequence[Difference], new: Folder, ignored: Ignored
) -> list[ev.FileChange]:
    """Placeholders for edited files that are the same in both snapshots.

    If an edit made A into B and the command made it A again, the snapshots show no change. This gives "A to A", which
    `commands_own_changes` turns into "B to A" when it finds the edit in the log.
    """
    placeholders = []
    for path in sorted(set(edited) - {file.path for file in changed}):
        version = new.state_at(path).version
        placeholders.append(ev.FileChange(path, version, version, ignored=ignored(path)))
    return placeholders


def _was_replaced(file: Difference) -> bool:
    """Whether the path no longer has the file's old inode, as opposed to the file being written in place."""
    return file.before.version.is_file and file.before.inode != file.after.inode


def _new_hashes(found: Sequence[Difference]) -> tuple[ev.Hashed, ...]:
    """Pairs an identity with a hash, for each file that was known only by its identity and is stored now."""
    old_identities = {file.before.version.identity for file in found}
    return tuple(
        ev.Hashed(str(file.after.identity), file.after.version.content)
        for file in found
        if file.after.version.is_stored and str(file.after.identity) in old_identities
    )
