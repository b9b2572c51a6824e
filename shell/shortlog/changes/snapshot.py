"""A picture of the project: every file, link and folder, with its version. Only what has changed is read again."""

import hashlib
import json
import os
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from shortlog.changes.ignored import Ignored
from shortlog.changes.versions import Versions, contents
from shortlog_core import limits
from shortlog_core.changes.undo import FOLDER, content, is_folder, is_stored

CLOCK_SLACK_NS = 20_000_000  # file times come from a coarser clock
_STAMP = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size", "st_ino", "st_mode")


class Unavailable(Exception):
    """Commands' changes cannot be tracked here. The message says why."""


class FileState(NamedTuple):
    changed: int  # 0 if it is so recent that another change could leave the same time
    modified: int
    size: int
    inode: int
    mode: int
    version: str

    @property
    def identity(self) -> str:
        """Stands for contents that are not stored. A move keeps it."""
        return f"~{self.inode}-{self.modified}-{self.size}"


@dataclass
class Folder:
    changed: int
    files: dict[str, FileState]
    folders: dict[str, "Folder"]
    mode: int
    bulky: bool = False  # ignored, and too large to store
    digest: str = ""  # of its stored listing

    @cached_property
    def stamps(self) -> list[tuple[int, ...]]:
        return [entry[:5] for entry in self.files.values()]

    @property
    def entry(self) -> FileState:
        return FileState(0, 0, 0, 0, self.mode, f"{stat.S_IMODE(self.mode):o}:{FOLDER}")

    def walk(self, path: str = "") -> Iterator[tuple[str, "Folder"]]:
        yield path, self
        for name, folder in self.folders.items():
            yield from folder.walk(f"{path}{name}/")

    def digests(self) -> set[str]:
        versions = (entry.version for _, folder in self.walk() for entry in folder.files.values())
        return {content(each) for each in versions if is_stored(each)} | {each.digest for _, each in self.walk()}


NOTHING = FileState(0, 0, 0, 0, 0, "")
_EMPTY = Folder(0, {}, {}, 0)


def entry_of(state: os.stat_result) -> FileState:
    entry = FileState._make((*_STAMP(state), ""))
    name = FOLDER if stat.S_ISDIR(state.st_mode) else entry.identity
    return entry._replace(version=f"{stat.S_IMODE(state.st_mode):o}:{name}")


class Scan:
    """One pass over the project. Folders in which nothing has changed are shared with the picture before."""

    def __init__(self, root: str, data: str, versions: Versions, missing: set[str]) -> None:
        self.began = time.time_ns() - CLOCK_SLACK_NS
        self.ignored = Ignored(root)
        self.problem = ""  # why something could not be stored
        self.unseen: set[str] = set()  # bulky folders in which a write in place would have been missed
        self.locked: list[str] = []  # folders that have become unreadable
        self._unstored = 0
        self._root, self._data, self._versions, self._missing = root, data, versions, missing
        self._deadline = time.monotonic() + limits.CHECKPOINT_SECONDS
        self._files = self._bytes = self._ignored_bytes = 0

    def at(self, old: Folder | None, path: str = "", bulky: bool = False) -> Folder:
        if time.monotonic() > self._deadline:
            raise Unavailable(f"it took over {limits.CHECKPOINT_SECONDS} s to look through the folder")
        full, old = f"{self._root}/{path}", old or _EMPTY
        state = os.lstat(full)
        if path == ".git/" or full == f"{self._data}/":
            return old if old.mode == state.st_mode else Folder(0, {}, {}, state.st_mode)
        try:
            same = (
                old.changed == state.st_ctime_ns
                and not self._missing
                and (self._passes(path, old) or _unchanged(full, old))
            )
            if same and (old.bulky or not bulky):
                files, names, bulky = old.files, list(old.folders), old.bulky
            else:
                bulky = bulky or (self.ignored(path) and not self._inside_ignored(path) and _is_bulky(full))
                files, names = self._list(path, old, bulky)
        except PermissionError:
            self.locked += [path or "./"] if old.mode != state.st_mode else []
            return Folder(0, old.files, old.folders, state.st_mode, old.bulky)
        folders = {}
        for name in names:
            with suppress(FileNotFoundError, NotADirectoryError):
                folders[name] = self.at(old.folders.get(name), f"{path}{name}/", bulky)
        if files is old.files and all(folders.get(name) is each for name, each in old.folders.items()):
            return old
        return Folder(self._settled(state.st_ctime_ns), files, folders, state.st_mode, bulky)

    def _passes(self, path: str, folder: Folder) -> bool:
        """Past a limit, a bulky folder's files are looked at only when one is added, moved or removed."""
        if not folder.bulky or not folder.files:
            return False
        self._unstored += len(folder.files)
        if over := self._unstored > limits.CHECKPOINT_UNSTORED_FILES:
            self.unseen.add(path)
        return over

    def _inside_ignored(self, path: str) -> bool:
        return self.ignored("".join(path[:-1].rpartition("/")[:2]))

    def _settled(self, changed: int) -> int:
        return changed if changed < self.began else 0

    def _list(self, path: str, old: Folder, bulky: bool) -> tuple[dict[str, FileState], list[str]]:
        files, folders = {}, []
        for name in sorted(os.listdir(f"{self._root}/{path}")):
            with suppress(FileNotFoundError):
                state, known = os.lstat(f"{self._root}/{path}{name}"), old.files.get(name, NOTHING)
                if stat.S_ISDIR(state.st_mode):
                    folders.append(name)
                elif (
                    known[:5] == _STAMP(state)
                    and content(known.version) not in self._missing
                    and (bulky or not old.bulky)
                ):
                    files[name] = known
                else:
                    files[name] = self._read(path + name, state, bulky and not is_stored(known.version))
        return files, folders

    def _read(self, path: str, state: os.stat_result, bulky: bool) -> FileState:
        entry, full = entry_of(state)._replace(changed=self._settled(state.st_ctime_ns)), f"{self._root}/{path}"
        if not stat.S_ISLNK(entry.mode):
            if bulky or not stat.S_ISREG(entry.mode) or entry.size > limits.EDIT_BYTES or not os.access(full, os.R_OK):
                return entry
            if not self._fits(path, entry.size):
                return entry
        mode, data = contents(full)
        try:
            digest = self._versions.store(data)
        except OSError as error:
            self.problem, digest = str(error.strerror), hashlib.sha256(data).hexdigest()
        return entry._replace(version=f"{mode}:{digest}") if mode else entry

    def _fits(self, path: str, size: int) -> bool:
        if self.ignored(path):
            self._ignored_bytes += size
            return self._ignored_bytes <= limits.CHECKPOINT_BYTES // 5
        self._files, self._bytes = self._files + 1, self._bytes + size
        if self._files > limits.CHECKPOINT_FILES or self._bytes > limits.CHECKPOINT_BYTES:
            most = f"{limits.CHECKPOINT_FILES:,} files or {limits.size(limits.CHECKPOINT_BYTES)}"
            raise Unavailable(f"the folder holds over {most} that .gitignore does not name")
        return True


def _unchanged(path: str, folder: Folder) -> bool:
    """Nearly all of a checkpoint's time is spent here."""
    at = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        return [_STAMP(os.lstat(name, dir_fd=at)) for name in folder.files] == folder.stamps
    except FileNotFoundError:
        return False
    finally:
        os.close(at)


def _is_bulky(path: str) -> bool:
    count = size = 0
    for folder, _, names in os.walk(path):
        count += len(names)
        if count > limits.CHECKPOINT_IGNORED_FILES:
            return True
        with suppress(OSError):
            sizes = (os.lstat(f"{folder}/{name}").st_size for name in names)
            size += sum(each for each in sizes if each <= limits.EDIT_BYTES)
    return size > limits.CHECKPOINT_IGNORED_BYTES


def differences(old: Folder, new: Folder, path: str = "") -> Iterator[tuple[str, FileState, FileState]]:
    """Also files that were only replaced by their like."""
    if old is new:
        return
    for name in sorted({*old.files, *new.files, *old.folders, *new.folders}):
        before, after = (
            side.folders[name].entry if name in side.folders else side.files.get(name, NOTHING) for side in (old, new)
        )
        if (before.version, before.inode) != (after.version, after.inode):
            yield path + name, before, after
        if is_folder(before.version) or is_folder(after.version):
            yield from differences(old.folders.get(name, _EMPTY), new.folders.get(name, _EMPTY), f"{path}{name}/")


def save(folder: Folder, versions: Versions) -> str:
    """Each folder's listing is stored like a file, so only those that have changed are written."""
    if not folder.digest:
        below = {name: save(each, versions) for name, each in folder.folders.items()}
        listing = [folder.changed, folder.files, below, folder.mode, folder.bulky]
        folder.digest = versions.store(json.dumps(listing).encode())
    return folder.digest


def load(digest: str, versions: Versions) -> Folder:
    """Raises FileNotFoundError if a part has been pruned."""
    changed, files, below, mode, bulky = json.loads(versions.load(f":{digest}"))
    folders = {name: load(each, versions) for name, each in below.items()}
    return Folder(changed, {name: FileState(*entry) for name, entry in files.items()}, folders, mode, bulky, digest)
