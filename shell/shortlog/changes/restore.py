"""Carrying out an undo, in an order in which a failure loses nothing."""

import os
import stat
from collections.abc import Callable
from contextlib import suppress

from shortlog import disk
from shortlog.changes.snapshot import entry_of
from shortlog.changes.versions import Versions
from shortlog_core import limits
from shortlog_core.changes.undo import content, is_folder, is_stored, parents
from shortlog_core.changes.undo_plan import RestorePlan
from shortlog_core.events import FileChange


def version_at(path: str, like: str, versions: Versions) -> str:
    """What is there now, with its contents named in the same way as in `like`. Nothing is beneath a link."""
    if os.path.realpath(os.path.dirname(path)) != os.path.dirname(path) or not os.path.lexists(path):
        return ""
    entry = entry_of(os.lstat(path))
    small = stat.S_ISREG(entry.mode) and entry.size <= limits.EDIT_BYTES and os.access(path, os.R_OK)
    by_hash = stat.S_ISLNK(entry.mode) or (small and content(like) != entry.identity)
    return versions.current(path) if by_hash else entry.version


class Restoring:
    def __init__(self, root: str, versions: Versions, plan: RestorePlan) -> None:
        self.done: list[FileChange] = []
        self.problems: list[str] = []
        self._root, self._versions, self._plan = root, versions, plan
        self._held: dict[str, str] = {}  # by the path that each file goes back to
        self._failed: set[str] = set()

    def run(self) -> None:
        changes = sorted(self._plan.restore)
        self._each(changes, self._prepare)
        if not self.problems:
            self._change(changes)
        for path, held in self._held.items():
            if self.problems and os.lstat(held).st_nlink == 1:
                self.problems.append(f"{path} (it is now {held})")
            else:
                os.unlink(held)
        self.done = sorted(change for change in self.done if change.path not in self._failed)

    def _change(self, changes: list[FileChange]) -> None:
        """Files are removed last, and only if all else came back, unless they are in the way."""
        reshaped = {c.path for c in changes if c.before and c.after and is_folder(c.before) != is_folder(c.after)}
        in_the_way = [c for c in changes if c.before and reshaped.intersection((c.path, *parents(c.path)))]
        folders = [change for change in changes if is_folder(change.after)]
        for change in changes:
            if is_folder(change.before):
                with suppress(OSError):  # the command may have locked it
                    os.chmod(self._full(change), os.lstat(self._full(change)).st_mode | stat.S_IRWXU)
        self._each(in_the_way[::-1], self._remove)
        self._each(folders, lambda change: os.makedirs(self._full(change), 0o700, exist_ok=True))
        self._each([c for c in changes if c.after and not is_folder(c.after)], self._write)
        gone = {change.path for change in in_the_way}
        self.done += [change for change in in_the_way if not change.after]
        self._each([c for c in changes[::-1] if not c.after and c.path not in gone], self._delete)
        self._each(folders[::-1], self._set_mode)

    def _each(self, changes: list[FileChange], action: Callable[[FileChange], None]) -> None:
        for change in changes:
            try:
                if change.path not in self._failed:
                    action(change)
            except OSError as error:
                self._failed.add(change.path)
                self.problems.append(f"{change.path} ({error.strerror})")

    def _full(self, change: FileChange) -> str:
        return os.path.join(self._root, change.path)

    def _prepare(self, change: FileChange) -> None:
        path = self._full(change)
        if version_at(path, change.before, self._versions) != change.before:
            raise OSError(0, "it changed while you were asked")
        if is_stored(change.after):
            self._versions.load(change.after)
            self._versions.touch(content(change.after))
        elif change.path in self._plan.sources:
            held = os.path.join(self._root, f".shortlog-{os.urandom(6).hex()}")
            os.link(os.path.join(self._root, self._plan.sources[change.path]), held)
            self._held[change.path] = held
        if is_stored(change.before):
            self._versions.keep(path)

    def _remove(self, change: FileChange) -> None:
        (os.rmdir if is_folder(change.before) else os.unlink)(self._full(change))

    def _delete(self, change: FileChange) -> None:
        if self.problems:
            raise OSError(0, "kept, since something else failed")
        self._remove(change)
        self.done.append(change)

    def _write(self, change: FileChange) -> None:
        path = self._full(change)
        if os.path.realpath(os.path.dirname(path)) != os.path.dirname(path):
            raise OSError(0, "a folder on its way has become a link")
        folders = disk.missing_folders(path)
        if is_stored(change.after):
            if os.path.lexists(path):
                state = os.lstat(path)
                if not stat.S_ISREG(state.st_mode) or (state.st_nlink > 1 and change.path in self._plan.replaced):
                    os.unlink(path)  # or the write would go to another file too
                elif state.st_nlink > 1:
                    os.chmod(path, state.st_mode | stat.S_IWUSR)
            self._versions.restore(path, change.after)
        else:
            if change.path in self._held:
                os.makedirs(os.path.dirname(path), exist_ok=True)
                os.replace(self._held[change.path], path)
                del self._held[change.path]
            os.chmod(path, int(change.after.partition(":")[0], 8))
        self.done.append(change._replace(folders=folders))

    def _set_mode(self, change: FileChange) -> None:
        os.chmod(self._full(change), int(change.after.partition(":")[0], 8))
        self.done.append(change)
