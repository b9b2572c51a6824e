"""Carrying out an undo. The work is ordered so that no data is lost if it fails or is killed. Every call here blocks.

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
from shortlog.changes.haste import Haste
from shortlog.changes.present import is_symlink_free, version_at, versions_at
from shortlog.changes.snapshot import FileState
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
        """Makes a temporary link to the file at `source`, which the undo will later move to `path`.

        If `source_stays`, the file is copied, since a hard link would leave both paths sharing one inode.
        """
        # The link is at FOLDER/NUMBER/SOURCE. The number makes it unique, and `release` reads SOURCE back from it.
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
        """Removes the temporary links and their folder.

        If a link is the only one left to its file, removing it would destroy the file. So it is moved aside instead,
        where the next undo finds it.
        """
        with suppress(OSError):
            for numbered in Path(self._folder).iterdir():
                for held in [path for path in numbered.rglob("*") if not path.is_dir()]:
                    if held.lstat().st_nlink == 1:
                        source = held.relative_to(numbered)
                        self._aside.move(str(held), str(source))
                    else:
                        held.unlink()
            shutil.rmtree(self._folder)


class Restoring:
    """One run of an undo plan. When the user interrupts, `haste.is_due` becomes true and the run stops."""

    def __init__(self, plan: UndoPlan, root: str, versions: Versions, aside: Aside, haste: Haste) -> None:
        self.problems: dict[str, str] = {}  # an error message for each path that failed
        self._plan = plan
        self._root = root
        self._versions = versions
        self._aside = aside
        self._haste = haste
        self._held = HeldFiles(root, aside)
        self._planned_paths = {change.path for change in plan.restore}
        # Maps a path that the undo creates to the planned deletion of a file with the same contents, if there is one.
        self._moves = moves_in(plan.restore)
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
        """Makes the changes. Deletions come last, and only if nothing has failed, unless they are in a write's way.

        `changes` is sorted by path, so `reversed` puts a folder's contents before the folder.
        """
        folders = [change for change in changes if change.after.is_folder]
        self._for_each((change for change in changes if change.before.is_folder), self._unlock)
        self._for_each(reversed(_in_the_way(changes)), self._remove)
        self._for_each(folders, self._make_folder)
        self._for_each((change for change in changes if change.after.is_file), self._write)
        if not self.problems:
            removals = (change for change in reversed(changes) if change.is_deletion and change.path not in self._done)
            self._for_each(removals, self._remove)
        self._for_each(reversed(folders), self._set_mode)  # last, since a folder's old mode may forbid writing in it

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
        """Checks that the path still holds `change.before`, and that neither version can be lost during the undo."""
        path = self._full_path(change)
        if change.before.is_file:
            self._identities[change.path] = _identity_at(path)
        if change.before.is_stored:
            found = self._versions.keep_verified(path)  # also makes sure that the store's copy is intact
        else:
            found = versions_at(self._root, {change.path: change.before})[change.path]
        if found != change.before:
            raise _Refused("it has just changed")
        if change.after.is_stored:
            self._versions.load(change.after)  # called only to raise if the stored copy is gone or damaged
            self._versions.touch(change.after.content)  # so that it is not pruned meanwhile
        # If the version to restore is unstored, `source` is where that file is now. A source in the project is held,
        # since this undo may overwrite it. A source with an absolute path is normally an earlier undo's backup.
        source = self._plan.sources.get(change.path)
        if source and not os.path.isabs(source):
            self._held.hold(source, change.path, source_stays=source not in self._planned_paths)

    def _check_untouched(self, change: FileChange) -> None:
        """Raises if someone else has written the file since `_prepare` saw it. In a long undo, that can happen."""
        path = self._full_path(change)
        if not is_symlink_free(os.path.dirname(path)):
            raise _Refused("a folder on its way has become a link")
        # In `expected` and `found`, None means that nothing is at the path.
        already_removed = change.path in self._done
        expected = None if already_removed else self._identities.get(change.path)
        found = _identity_at(path) if os.path.lexists(path) else None
        written_by_us = found is not None and found.inode in self._shared_inodes  # through another hard link
        if found != expected and not written_by_us:
            raise _Refused("it has just changed")

    def _unlock(self, change: FileChange) -> None:
        """Gives the owner full access to a folder, since the command being undone may have restricted its mode."""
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
        # If the path is only being cleared for a replacement, then all that has happened so far is a deletion.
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
        new_folder_count = disk.missing_folders(path)
        if _only_permissions_differ(change):
            os.chmod(path, change.after.permissions)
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
            # An unstored version includes the inode, which is new if the file had to be copied. So it is read again.
            change = change._replace(after=version_at(path, change.after))
        self._done[change.path] = change._replace(folders=new_folder_count)

    def _renamable_source_of(self, change: FileChange) -> FileChange | None:
        """Finds a file that the undo would delete, and that has the contents that this change needs.

        Returns that file's planned deletion, or None. Renaming the file is quicker than writing, and keeps its mtime.
        """
        source = self._moves.get(change.path)
        if source is None or source.path in self._done:
            return None
        has_other_hard_links = os.lstat(self._full_path(source)).st_nlink != 1
        return None if has_other_hard_links else source

    def _make_way(self, change: FileChange) -> None:
        """Prepares to overwrite a file: backs it up if the plan says so, and removes it where necessary."""
        path = self._full_path(change)
        if not os.path.lexists(path):
            return
        status = os.lstat(path)
        has_other_hard_links = status.st_nlink > 1
        # Writing to a file also changes its other hard links. That is right only if the change being undone wrote in
        # place too. `plan.replaced` has the paths where that change put a new inode instead.
        must_break_links = has_other_hard_links and change.path in self._plan.replaced
        # Unstored files are moved, whether out or in, and never written.
        involves_move = change.before.is_unstored or change.after.is_unstored
        if involves_move or change.before.is_link or must_break_links:
            self._remove(change)
            return
        if change.path in self._plan.aside:
            self._aside.copy(path, change.path)
        if has_other_hard_links:
            self._shared_inodes.add(status.st_ino)
            os.chmod(path, status.st_mode | stat.S_IWUSR)  # it will be written in place


def _in_the_way(changes: Sequence[FileChange]) -> list[FileChange]:
    """The changes whose paths must be cleared first.

    These are each file that becomes a folder, and each folder that becomes a file, together with its contents.
    """
    swapped = {change.path for change in changes if _swaps_file_and_folder(change)}
    existing = (change for change in changes if not change.is_creation)
    return [change for change in existing if any(path in swapped for path in (change.path, *parents(change.path)))]


def _swaps_file_and_folder(change: FileChange) -> bool:
    if change.is_creation or change.is_deletion:
        return False
    return change.before.is_folder != change.after.is_folder


def _only_permissions_differ(change: FileChange) -> bool:
    if change.before.is_link or change.after.is_link:  # a symlink's target may equal a regular file's contents
        return False
    return change.before.content == change.after.content


def _as_deletion(change: FileChange) -> FileChange:
    return FileChange(change.path, change.before, ABSENT, ignored=change.ignored)


def _identity_at(path: str) -> Identity:
    return FileState.unread(os.lstat(path)).identity
