"""Carrying out an undo, in an order in which neither a failure nor a kill loses anything. Every call here blocks.

In a planned change, `before` is what the path holds now and `after` is the old version to restore. A "stored" version
has a copy in the checkpoint store. An "unstored" one, such as a very large file, can only be moved back from where it
is now. To move a file "aside" is to put it in the undo's backup folder.
"""

import os
import shutil
import stat
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from shortlog import disk
from shortlog.changes.aside import Aside, move_file
from shortlog.changes.present import is_symlink_free, version_at, versions_at
from shortlog.changes.snapshot import FileState
from shortlog.changes.threads import Haste
from shortlog.changes.versions import Versions
from shortlog_core.changes.net_diff import moves_in
from shortlog_core.changes.paths import parents
from shortlog_core.changes.undo_plan import UndoPlan
from shortlog_core.events import FileChange
from shortlog_core.file_version import ABSENT, Identity


class _Refused(OSError):
    """A path is not safe to touch. It is an OSError so that it is reported like any other failure."""

    def __init__(self, reason: str) -> None:
        super().__init__(0, reason)


class HeldFiles:
    """Temporary hard links to the unstored files that an undo moves back.

    They keep each file alive while its present path is cleared or overwritten, as when two files were swapped.
    """

    def __init__(self, root: str, aside: Aside) -> None:
        self._folder = os.path.join(root, f".shortlog-undo-{aside.name}")
        self._aside = aside
        self._root = root
        self._held: dict[str, str] = {}  # maps the path that a file goes back to, to its temporary link

    def hold(self, source: str, path: str, *, source_stays: bool) -> None:
        """Keeps the file at `source` ready to be moved to `path`.

        If `source_stays`, the file is copied, since a hard link would leave both paths sharing one inode.
        """
        held = os.path.join(self._folder, str(len(self._held)), source)
        os.makedirs(os.path.dirname(held), mode=0o700)
        self._held[path] = held
        if not source_stays:
            with suppress(OSError):  # some filesystems have no hard links
                os.link(os.path.join(self._root, source), held)
                return
        shutil.copy2(os.path.join(self._root, source), held)

    def held_for(self, path: str) -> str | None:
        return self._held.get(path)

    def release(self) -> None:
        """Removes the temporary links. A file's last link is moved aside instead, where the next undo finds it."""
        with suppress(OSError):
            for numbered in Path(self._folder).iterdir():
                for held in [path for path in numbered.rglob("*") if not path.is_dir()]:
                    if held.lstat().st_nlink == 1:
                        self._aside.move(str(held), str(held.relative_to(numbered)))
                    else:
                        held.unlink()
            shutil.rmtree(self._folder)


class Restoring:
    """One run of an undo plan. `haste` becomes due when the user interrupts, and the run then stops."""

    def __init__(self, plan: UndoPlan, root: str, versions: Versions, aside: Aside, haste: Haste) -> None:
        self.problems: dict[str, str] = {}  # an error message for each path that failed
        self._plan = plan
        self._root = root
        self._versions = versions
        self._aside = aside
        self._haste = haste
        self._held = HeldFiles(root, aside)
        self._planned_paths = {change.path for change in plan.restore}
        self._moves = moves_in(plan.restore)  # for a path to create, the planned deletion with the same contents
        self._identities: dict[str, Identity] = {}  # each file's inode, mtime and size when it was prepared
        self._shared_inodes: set[int] = set()  # the inodes with several hard links that this undo writes to
        self._done: dict[str, FileChange] = {}  # what has really become of each path so far

    def run(self) -> list[FileChange]:
        """Returns the changes that were made. If any change cannot be prepared, none is made."""
        changes = sorted(self._plan.restore)
        try:
            self._for_each(changes, self._prepare)
            if not self.problems:
                self._carry_out(changes)
        finally:
            self._held.release()
        return sorted(change for change in self._done.values() if change.before != change.after)

    def _carry_out(self, changes: Sequence[FileChange]) -> None:
        """Makes the changes. Deletions come last, and only if nothing has failed.

        The exception is whatever is in the way where a file becomes a folder, or a folder a file: that is removed
        first.
        """
        # `changes` is sorted by path, so `reversed` puts a folder's contents before the folder.
        swapped = {change.path for change in changes if _swaps_file_and_folder(change)}
        in_the_way = [
            change
            for change in changes
            if change.before and not swapped.isdisjoint((change.path, *parents(change.path)))
        ]
        folders = [change for change in changes if change.after.is_folder]
        self._for_each((change for change in changes if change.before.is_folder), self._unlock)
        self._for_each(reversed(in_the_way), self._remove)
        self._for_each(folders, self._make_folder)
        self._for_each((change for change in changes if change.after.is_file), self._write)
        if not self.problems:
            removals = (change for change in reversed(changes) if change.is_deletion and change.path not in self._done)
            self._for_each(removals, self._remove)
        self._for_each(reversed(folders), self._set_mode)

    def _for_each(self, changes: Iterable[FileChange], action: Callable[[FileChange], None]) -> None:
        """Applies the action to each path that has not failed yet, and notes failures. An interrupt stops it."""
        for change in changes:
            if self._haste.is_due:
                return
            if change.path not in self.problems:
                try:
                    action(change)
                except OSError as error:
                    self.problems[change.path] = error.strerror or str(error)

    def _full_path(self, change: FileChange) -> str:
        return os.path.join(self._root, change.path)

    def _prepare(self, change: FileChange) -> None:
        """Checks that the path is still as planned, and that both its present and its old contents are safe."""
        path = self._full_path(change)
        if change.before.is_file:
            self._identities[change.path] = _identity_at(path)
        if change.before.is_stored:
            found = self._versions.keep_verified(path)
        else:
            found = versions_at(self._root, {change.path: change.before})[change.path]
        if found != change.before:
            raise _Refused("it has just changed")
        if change.after.is_stored:
            self._versions.load(change.after)  # called only to raise if the stored copy is gone or damaged
            self._versions.touch(change.after.content)  # so that it is not pruned meanwhile
        source = self._plan.sources.get(change.path)
        # A source with an absolute path is normally an earlier undo's backup, which this undo does not overwrite.
        if source and not os.path.isabs(source):
            self._held.hold(source, change.path, source_stays=source not in self._planned_paths)

    def _check_untouched(self, change: FileChange) -> None:
        """Raises if someone else has written the file since it was prepared, which a long undo leaves time for."""
        path = self._full_path(change)
        if not is_symlink_free(os.path.dirname(path)):
            raise _Refused("a folder on its way has become a link")
        # None: the path should be free.
        expected = None if change.path in self._done else self._identities.get(change.path)
        found = _identity_at(path) if os.path.lexists(path) else None
        written_by_us = found is not None and found.inode in self._shared_inodes  # through another hard link
        if found != expected and not written_by_us:
            raise _Refused("it has just changed")

    def _unlock(self, change: FileChange) -> None:
        """Gives the owner full access to a folder, since the command may have taken that away."""
        with suppress(OSError):
            os.chmod(self._full_path(change), os.lstat(self._full_path(change)).st_mode | stat.S_IRWXU)

    def _remove(self, change: FileChange) -> None:
        path = self._full_path(change)
        if change.before.is_folder:
            os.rmdir(path)
        else:
            self._check_untouched(change)
            if change.path in self._plan.aside:
                self._aside.move(path, change.path)
            else:
                os.unlink(path)
        self._done[change.path] = change if change.is_deletion else _as_deletion(change)

    def _make_folder(self, change: FileChange) -> None:
        os.makedirs(self._full_path(change), mode=0o700, exist_ok=True)
        self._done[change.path] = change._replace(after=version_at(self._full_path(change)))

    def _set_mode(self, change: FileChange) -> None:
        os.chmod(self._full_path(change), change.after.permissions)
        self._done[change.path] = change

    def _write(self, change: FileChange) -> None:
        self._check_untouched(change)
        path = self._full_path(change)
        folders = disk.missing_folders(path)
        if change.before.content == change.after.content and not (change.before.is_link or change.after.is_link):
            os.chmod(path, change.after.permissions)  # only the mode differs
        elif source := self._renamable_source_of(change):
            self._check_untouched(source)
            os.makedirs(os.path.dirname(path), exist_ok=True)
            move_file(self._full_path(source), path)
            self._done[source.path] = source
            os.chmod(path, change.after.permissions)
        elif change.after.is_stored:
            self._make_way(change)
            self._versions.restore(path, change.after)
        else:  # there is no stored copy, so the file itself is moved back
            self._make_way(change)
            os.makedirs(os.path.dirname(path), exist_ok=True)
            move_file(self._held.held_for(change.path) or self._plan.sources[change.path], path)
            os.chmod(path, change.after.permissions)
            change = change._replace(after=version_at(path, change.after))  # a copy has a new inode
        self._done[change.path] = change._replace(folders=folders)

    def _renamable_source_of(self, change: FileChange) -> FileChange | None:
        """The planned deletion of a file that can simply be renamed to make this change, or None.

        Renaming is quick, and keeps the file's mtime.
        """
        source = self._moves.get(change.path)
        if source is None or source.path in self._done:
            return None
        return source if os.lstat(self._full_path(source)).st_nlink == 1 else None

    def _make_way(self, change: FileChange) -> None:
        """Prepares to overwrite a file: backs it up if the plan says so, and removes it where necessary."""
        path = self._full_path(change)
        if not os.path.lexists(path):
            return
        status = os.lstat(path)
        is_shared = status.st_nlink > 1
        # Writing to a file also changes its other hard links. That is right only if the change being undone was written
        # in place too, as opposed to replacing the inode.
        must_break_links = is_shared and change.path in self._plan.replaced
        if change.before.is_unstored or change.after.is_unstored or change.before.is_link or must_break_links:
            self._remove(change)
            return
        if change.path in self._plan.aside:
            self._aside.copy(path, change.path)
        if is_shared:
            self._shared_inodes.add(status.st_ino)
            os.chmod(path, status.st_mode | stat.S_IWUSR)  # it will be written in place


def _swaps_file_and_folder(change: FileChange) -> bool:
    """Whether a folder becomes a file, or a file a folder."""
    return bool(change.before and change.after) and change.before.is_folder != change.after.is_folder


def _as_deletion(change: FileChange) -> FileChange:
    return FileChange(change.path, change.before, ABSENT, ignored=change.ignored)


def _identity_at(path: str) -> Identity:
    return FileState.unread(os.lstat(path)).identity
