"""One pass over the project, which makes a snapshot. Only what has changed since the last snapshot is read again.

A "bulky" folder is one that git ignores and that is too large to store, such as node_modules. Its files are only
listed, with their `lstat` data.
"""

import os
import stat
import time
from contextlib import suppress

from shortlog.changes.haste import Haste
from shortlog.changes.head_start import HeadStart
from shortlog.changes.ignored import Ignored
from shortlog.changes.snapshot import EMPTY, NO_FILE, UNSETTLED, FileState, Folder, stamp_of, stamps_unchanged
from shortlog.changes.versions import Versions, read_contents
from shortlog_core import limits

_CLOCK_SLACK_NS = 20_000_000  # file times come from a coarser clock


class TooLarge(Exception):
    """The project is too large for commands' changes to be tracked. The message says which limit it exceeds."""


class Scan:
    """Paths here are relative to the project's folder, and a folder's path ends in a slash."""

    def __init__(
        self, root: str, data: str, versions: Versions, missing: set[str], haste: Haste, head_start: HeadStart | None
    ) -> None:
        """`versions` is the store of file contents, and `data` is shortlog's data folder.

        `missing` has the hashes that the last snapshot needs but the store has lost. Those files are stored again.
        After an interrupt, `haste.is_due` becomes true, and then no more files are stored.
        """
        self.began = head_start.began if head_start else time.time()
        self.began_ns = int(self.began * 1e9) - _CLOCK_SLACK_NS
        self.ignored = Ignored(root)
        self.store_error = ""  # why something could not be stored
        self.unchecked: set[str] = set()  # bulky folders whose files were not checked one by one
        self.locked: list[str] = []  # folders that have become unreadable
        self._root = root
        self._data = data
        self._versions = versions
        self._missing = missing
        self._haste = haste
        self._head_start = head_start
        self._deadline = time.monotonic() + limits.CHECKPOINT_SECONDS
        self._bulky_files = 0
        self._read_files = 0
        self._read_bytes = 0
        self._ignored_bytes = 0

    def project(self, old: Folder) -> Folder:
        if self._head_start:
            self._load_rules_if_needed(old)
        return self.folder(old)

    def _load_rules_if_needed(self, old: Folder, path: str = "") -> None:
        """A new file needs the ignore rules. They are slow to load, so that is done while the head start still runs."""
        if old.bulky or path == ".git/":
            return
        with suppress(OSError):
            if new_names := self._new_names(path, old):
                self.ignored.matches_rule(path + min(new_names))
        for name, folder in old.folders.items():
            self._load_rules_if_needed(folder, f"{path}{name}/")

    def _new_names(self, path: str, old: Folder) -> set[str]:
        full_path = f"{self._root}/{path}"
        if os.lstat(full_path).st_ctime_ns == old.changed_ns:
            return set()
        return set(os.listdir(full_path)).difference(old.files, old.folders)

    def folder(self, old: Folder = EMPTY, path: str = "", *, in_bulky: bool = False) -> Folder:
        """The folder as it is now, given its snapshot `old`. If nothing in it has changed, `old` itself is returned."""
        if time.monotonic() > self._deadline:
            raise TooLarge(f"it took over {limits.CHECKPOINT_SECONDS} s to look through the folder")
        full_path = f"{self._root}/{path}"
        status = os.lstat(full_path)
        if path == ".git/" or full_path == f"{self._data}/":  # their contents are never scanned
            return old if old.mode == status.st_mode else Folder.empty(status.st_mode)
        try:
            # If its parent has become bulky, a folder is listed again, so that it becomes bulky too.
            becomes_bulky = in_bulky and not old.bulky
            if self._can_reuse_files(path, old, status) and not becomes_bulky:
                bulky = old.bulky
                files = old.files
                subfolder_names = list(old.folders)
            else:
                bulky = in_bulky or self._is_top_of_bulky(path, old)
                files, subfolder_names = self._list(path, old, bulky=bulky)
        except PermissionError:
            # An unreadable folder keeps its last known contents, and UNSETTLED makes the next scan try it again.
            # It is reported only once, when its mode changes.
            if old.mode != status.st_mode:
                self.locked.append(path or "./")
            return Folder(UNSETTLED, old.files, old.folders, status.st_mode, old.bulky)
        folders = {}
        for name in subfolder_names:
            with suppress(FileNotFoundError, NotADirectoryError):
                folders[name] = self.folder(old.folders.get(name, EMPTY), f"{path}{name}/", in_bulky=bulky)
        same_subfolders = all(folders.get(name) is known for name, known in old.folders.items())
        if files is old.files and same_subfolders:
            return old
        return Folder(self._trusted_ctime(status.st_ctime_ns), files, folders, status.st_mode, bulky)

    def _can_reuse_files(self, path: str, old: Folder, status: os.stat_result) -> bool:
        """Whether the snapshot's list of this folder's files can be reused."""
        if old.changed_ns != status.st_ctime_ns:  # an entry may have been added, renamed or removed
            return False
        if self._missing:  # any folder may have a file that must be stored again
            return False
        if old.bulky and old.files:
            # Past a limit, only a bulky folder's own ctime is checked. That shows files that were added, moved or
            # removed, but not writes to existing files.
            self._bulky_files += len(old.files)
            if self._bulky_files > limits.CHECKPOINT_UNSTORED_FILES:
                self.unchecked.add(path)
                return True
        if self._head_start and self._head_start.found_unchanged(path, old):
            return True
        return stamps_unchanged(f"{self._root}/{path}", old)

    def _is_top_of_bulky(self, path: str, old: Folder) -> bool:
        """Whether this is a topmost ignored folder, and too large to store."""
        some_file = next(iter(old.files), None)
        if not path or (some_file and self.ignored.is_surely_tracked(path + some_file)):  # this needs no rules
            return False
        parent = os.path.join(os.path.dirname(path.rstrip("/")), "")  # "a/" for "a/b/", and "" for "a/"
        return self.ignored(path) and not self.ignored(parent) and _is_bulky(f"{self._root}/{path}")

    def _trusted_ctime(self, changed_ns: int) -> int:
        """The ctime to record, or UNSETTLED if it is so recent that a further change could get the same ctime.

        UNSETTLED makes the next scan look again. Git calls this the "racily clean" problem.
        """
        return changed_ns if changed_ns < self.began_ns else UNSETTLED

    def _list(self, path: str, old: Folder, *, bulky: bool) -> tuple[dict[str, FileState], list[str]]:
        """The folder's files, and the names of its subfolders."""
        files = {}
        subfolder_names = []
        no_longer_bulky = old.bulky and not bulky  # then even unchanged files are read, to store their contents
        for name in sorted(os.listdir(f"{self._root}/{path}")):
            with suppress(FileNotFoundError):
                status = os.lstat(f"{self._root}/{path}{name}")
                known = old.files.get(name, NO_FILE)
                is_up_to_date = known.stamp == stamp_of(status) and known.version.content not in self._missing
                if stat.S_ISDIR(status.st_mode):
                    subfolder_names.append(name)
                elif is_up_to_date and not no_longer_bulky:
                    files[name] = known
                else:
                    # In a bulky folder, only a file that was stored before is stored again.
                    skip_contents = bulky and not known.version.is_stored
                    files[name] = self._read(path + name, status, skip_contents=skip_contents)
        return files, subfolder_names

    def _read(self, path: str, status: os.stat_result, *, skip_contents: bool) -> FileState:
        """Returns the file's state, and stores its contents if it can. A symlink's target is stored without limits."""
        state = FileState.unread(status)._replace(changed_ns=self._trusted_ctime(status.st_ctime_ns))
        full_path = f"{self._root}/{path}"
        if not stat.S_ISLNK(state.mode):
            if skip_contents or not is_storable(full_path, state) or not self._count_against_limits(path, state.size):
                return state
            if self._haste.is_due:
                return state._replace(changed_ns=UNSETTLED)  # the next scan stores it
        contents = read_contents(full_path)
        if contents is None:
            return state
        try:
            return state._replace(version=self._versions.put(contents))
        except OSError as error:
            self.store_error = str(error.strerror)
            return state._replace(version=contents.version)  # a later scan finds this hash missing, and tries again

    def _count_against_limits(self, path: str, size: int) -> bool:
        """Adds the file to the totals, and returns whether it may be stored.

        Past the limits, an ignored file gives False, and any other raises TooLarge.
        """
        if self.ignored(path):
            self._ignored_bytes += size
            limit_for_ignored = limits.CHECKPOINT_BYTES // 5  # a separate, smaller allowance
            return self._ignored_bytes <= limit_for_ignored
        self._read_files += 1
        self._read_bytes += size
        if self._read_files > limits.CHECKPOINT_FILES or self._read_bytes > limits.CHECKPOINT_BYTES:
            most = f"{limits.CHECKPOINT_FILES:,} files or {limits.size(limits.CHECKPOINT_BYTES)}"
            raise TooLarge(f"the folder holds over {most} that .gitignore does not name")
        return True


def is_storable(path: str, state: FileState) -> bool:
    """Whether it is a readable regular file that is small enough. The size limit is the same as for edits."""
    return stat.S_ISREG(state.mode) and state.size <= limits.EDIT_BYTES and os.access(path, os.R_OK)


def _is_bulky(path: str) -> bool:
    files = 0
    storable_bytes = 0
    for folder, _, names in os.walk(path):
        files += len(names)
        if files > limits.CHECKPOINT_IGNORED_FILES:
            return True
        with suppress(OSError):
            sizes = (os.lstat(f"{folder}/{name}").st_size for name in names)
            storable_bytes += sum(size for size in sizes if size <= limits.EDIT_BYTES)
    return storable_bytes > limits.CHECKPOINT_IGNORED_BYTES
