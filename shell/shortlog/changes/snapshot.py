"""A snapshot of the project: every file, link and folder, with its version."""

import json
import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from shortlog import disk
from shortlog.changes.versions import Versions
from shortlog_core.file_version import ABSENT, Identity, Version

# A placeholder for a ctime. It equals no real ctime, so it makes the next scan read the path again.
UNSETTLED = 0
# A "stamp" is the part of an `lstat` result that shows whether a file has changed.
stamp_of = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size", "st_ino", "st_mode")


class FileState(NamedTuple):
    """A file's stamp and version. Saved snapshots have the fields in this order, so it must not change."""

    changed_ns: int = UNSETTLED  # the ctime
    modified_ns: int = 0  # the mtime
    size: int = 0
    inode: int = 0
    mode: int = 0
    version: Version = ABSENT

    @staticmethod
    def unread(status: os.stat_result) -> "FileState":
        """The state from `lstat` alone. The contents are not read, so a file's version has no hash."""
        state = FileState(*stamp_of(status))
        permissions = stat.S_IMODE(state.mode)
        if stat.S_ISDIR(state.mode):
            return state._replace(version=Version.folder(permissions))
        return state._replace(version=Version.unstored(permissions, state.identity))

    @property
    def stamp(self) -> tuple[int, ...]:
        """The recorded stamp, to compare with `stamp_of` of a new `lstat`."""
        return self.changed_ns, self.modified_ns, self.size, self.inode, self.mode

    @property
    def identity(self) -> Identity:
        return Identity(self.inode, self.modified_ns, self.size)


NO_FILE = FileState()


def fingerprint_of(stamps: Iterable[tuple[int, ...]]) -> int:
    """Python hashes integers alike in every process. If a new Python differs, each folder is only listed again."""
    return hash(tuple(stamps))


class _SavedFiles(Mapping[str, FileState]):
    """A saved folder's files. A scan mostly needs only their names, so their states are decoded on first use."""

    def __init__(self, names: list[str], fingerprint: int, encoded_states: bytes) -> None:
        self.fingerprint = fingerprint
        self._names = names
        self._encoded_states = encoded_states

    @cached_property
    def _states(self) -> dict[str, FileState]:
        return dict(zip(self._names, map(_state_from, json.loads(self._encoded_states)), strict=True))

    def __getitem__(self, name: str) -> FileState:
        return self._states[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def _state_from(row: list[Any]) -> FileState:
    *stamp, version = row
    return FileState._make((*stamp, Version(version)))


class Folder:
    """A folder and all that is below it. A snapshot is the Folder of the project's root."""

    def __init__(
        self,
        changed_ns: int,
        files: Mapping[str, FileState],
        folders: dict[str, "Folder"],
        mode: int,
        bulky: bool = False,
        digest: str = "",
    ) -> None:
        self.changed_ns = changed_ns  # the ctime
        self.files = files
        self.folders = folders
        self.mode = mode
        self.bulky = bulky  # git-ignored and too large to store, like node_modules
        self.digest = digest  # the hash under which `save` stored the folder's listing; "" until then

    @staticmethod
    def empty(mode: int = 0) -> "Folder":
        return Folder(UNSETTLED, files={}, folders={}, mode=mode)

    @cached_property
    def fingerprint(self) -> int:
        """Of its files' stamps."""
        if isinstance(self.files, _SavedFiles):
            return self.files.fingerprint
        return fingerprint_of(state.stamp for state in self.files.values())

    def state_of(self, name: str) -> FileState:
        if name not in self.folders:
            return self.files.get(name, NO_FILE)
        mode = self.folders[name].mode
        return FileState(mode=mode, version=Version.folder(stat.S_IMODE(mode)))

    def state_at(self, path: str) -> FileState:
        """The state of a path below this folder."""
        *above, name = path.split("/")
        folder = self
        for folder_name in above:
            folder = folder.folders.get(folder_name, EMPTY)
        return folder.state_of(name)

    def all_folders(self) -> Iterator["Folder"]:
        yield self
        for folder in self.folders.values():
            yield from folder.all_folders()

    def all_files(self) -> Iterator[FileState]:
        for folder in self.all_folders():
            yield from folder.files.values()

    def digests(self) -> set[str]:
        """The hashes of all the file contents and folder listings that the snapshot needs from the store."""
        file_digests = {state.version.content for state in self.all_files() if state.version.is_stored}
        return file_digests | {folder.digest for folder in self.all_folders() if folder.digest}

    def bulky_folders(self, path: str = "") -> Iterator[str]:
        """The paths of the topmost bulky folders, except `.git`."""
        for name, folder in self.folders.items():
            if name == ".git":
                continue
            if folder.bulky:
                yield f"{path}{name}/"
            else:
                yield from folder.bulky_folders(f"{path}{name}/")


EMPTY = Folder.empty()


def stamps_unchanged(path: str, folder: Folder) -> bool:
    """Whether every file's `lstat` data (its "stamp") is as recorded. Nearly all of a scan's time is spent here."""
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        stamps = [stamp_of(os.lstat(name, dir_fd=descriptor)) for name in folder.files]
        return fingerprint_of(stamps) == folder.fingerprint
    except FileNotFoundError:
        return False
    finally:
        os.close(descriptor)


class Difference(NamedTuple):
    path: str
    before: FileState
    after: FileState


def differences(old: Folder, new: Folder, path: str = "") -> Iterator[Difference]:
    """Each path whose version or inode differs, with its old and new state."""
    if old is new:
        return
    for name in sorted({*old.files, *new.files, *old.folders, *new.folders}):
        before = old.state_of(name)
        after = new.state_of(name)
        if before.version != after.version or before.inode != after.inode:
            yield Difference(path + name, before, after)
        if name in old.folders or name in new.folders:
            yield from differences(old.folders.get(name, EMPTY), new.folders.get(name, EMPTY), f"{path}{name}/")


def save(folder: Folder, versions: Versions) -> str:
    """Stores the snapshot and returns its hash.

    As with git's trees, each folder's listing is stored under its own hash, so only changed folders are written.
    A listing's first line has all that a scan needs of an unchanged folder, and its second has the files' states.
    """
    if not folder.digest:
        subfolder_digests = {name: save(subfolder, versions) for name, subfolder in folder.folders.items()}
        files = [list(folder.files), folder.fingerprint]
        first_line = json.dumps([folder.changed_ns, files, subfolder_digests, folder.mode, folder.bulky])
        second_line = json.dumps(list(folder.files.values()))
        folder.digest = versions.store(f"{first_line}\n{second_line}".encode())
    return folder.digest


def load(digest: str, versions: Versions) -> Folder:
    """Loads a snapshot that `save` stored. Raises FileNotFoundError if the store has pruned any folder's listing."""
    first_line, _, second_line = versions.read(digest).partition(b"\n")
    changed_ns, listed_files, subfolder_digests, mode, bulky = json.loads(first_line)
    files: Mapping[str, FileState]
    if second_line:
        names, fingerprint = listed_files
        files = _SavedFiles(names, fingerprint, second_line)
    else:  # release 0.2.0 wrote one line
        files = {name: _state_from(row) for name, row in listed_files.items()}
    folders = {name: load(subfolder_digest, versions) for name, subfolder_digest in subfolder_digests.items()}
    return Folder(changed_ns, files, folders, mode, bulky, digest)


def latest_file(data: Path, root: str) -> Path:
    """It holds the hash of the project's latest snapshot, from which the next run starts."""
    return data / "checkpoints/trees" / disk.project_key(root)
