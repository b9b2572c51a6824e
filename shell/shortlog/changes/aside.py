"""The backups that an undo makes: a file that it removes or overwrites is first "moved aside".

Each undo has its own folder of ordinary files, under `undone` in shortlog's data folder.
"""

import os
import shutil
import stat
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from shortlog import disk
from shortlog.changes.versions import DAY_SECONDS
from shortlog_core import limits
from shortlog_core.changes.steps import LoggedStep


def _backups_folder(data: Path) -> Path:
    return data / "undone"


def new_name() -> str:
    """A name for an undo's backup folder, such as "20250131-142500-9f3a"."""
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"


class Aside:
    """One undo's backup folder. It is created only when the first file is put in it."""

    def __init__(self, data: Path, name: str) -> None:
        self.name = name
        self.folder = _backups_folder(data) / name

    def place_of(self, path: str) -> Path:
        """Where a file's backup goes. `path` is relative to the project, or absolute for a file outside it."""
        return self.folder / path.lstrip("/")

    def move(self, full_path: str, path: str) -> None:
        """Moves the file at `full_path` into this folder, to `place_of(path)`."""
        mode = os.lstat(full_path).st_mode
        if stat.S_ISREG(mode) or stat.S_ISLNK(mode):
            move_file(full_path, self._prepared_place(path))
        else:
            os.unlink(full_path)  # a pipe or a socket has no contents to back up

    def copy(self, full_path: str, path: str) -> None:
        shutil.copy2(full_path, self._prepared_place(path), follow_symlinks=False)

    def _prepared_place(self, path: str) -> str:
        """Like `place_of`, but also creates the parent folders."""
        place = self.place_of(path)
        disk.private_folder(place.parent)
        return str(place)


def move_file(source: str, target: str) -> None:
    """Moves a file. Across filesystems that means a copy, and a partial copy is removed if the move fails."""
    try:
        shutil.move(source, target)
    except OSError:
        if os.path.lexists(source):  # otherwise the target is the only copy
            with suppress(OSError):
                os.unlink(target)
        raise


def unstored_files(steps: Sequence[LoggedStep], data: Path) -> dict[str, str]:
    """Finds the files that earlier undos moved aside, and that have no copy in the checkpoint store.

    Maps each file's identity (its inode, mtime and size) to the path of its backup, if the backup still exists.
    """
    files = {}
    for step in steps:
        if not step.aside:  # only an undo's step names a backup folder
            continue
        aside = Aside(data, step.aside)
        for change in step.changes:
            if change.before.is_unstored and aside.place_of(change.path).is_file():
                files[change.before.identity] = str(aside.place_of(change.path))
    return files


def room(data: Path) -> int:
    """Deletes the expired backups, and returns how many more bytes may be moved aside.

    A backup that has not expired is never deleted to make room.
    """
    remove_expired(data)
    used = 0
    for folder, _, names in os.walk(_backups_folder(data)):
        with suppress(OSError):
            used += sum(os.lstat(os.path.join(folder, name)).st_size for name in names)
    return max(0, limits.ASIDE_BYTES - used)


def remove_expired(data: Path) -> None:
    for folder in _backups_folder(data).glob("*"):
        with suppress(OSError):
            if folder.stat().st_mtime < time.time() - limits.ASIDE_DAYS * DAY_SECONDS:
                shutil.rmtree(folder)
