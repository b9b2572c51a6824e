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
from shortlog_core.changes.log import LoggedStep


def _backups_folder(data: Path) -> Path:
    return data / "undone"


def new_name() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"


class Aside:
    """One undo's backup folder. It is created only when the first file is put in it."""

    def __init__(self, data: Path, name: str) -> None:
        self.name = name
        self.folder = _backups_folder(data) / name

    def place_of(self, path: str) -> Path:
        """Where the backup of a project path goes."""
        return self.folder / path.lstrip("/")

    def move(self, file: str, path: str) -> None:
        """Moves `file`, a full path, into this folder as the backup of the project path `path`."""
        mode = os.lstat(file).st_mode
        if stat.S_ISREG(mode) or stat.S_ISLNK(mode):
            move_file(file, self._prepared_place(path))
        else:
            os.unlink(file)  # a pipe or a socket holds nothing

    def copy(self, file: str, path: str) -> None:
        shutil.copy2(file, self._prepared_place(path), follow_symlinks=False)

    def _prepared_place(self, path: str) -> str:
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
    """The backups that the undos among these steps made of files that have no copy in the checkpoint store.

    Maps each file's `Version.content` to the backup's path, if the backup still exists.
    """
    files = {}
    for step in steps:
        if not step.aside:
            continue
        aside = Aside(data, step.aside)
        for change in step.changes:
            if change.before.is_unstored and aside.place_of(change.path).is_file():
                files[change.before.content] = str(aside.place_of(change.path))
    return files


def room(data: Path) -> int:
    """How many more bytes may be moved aside. Expired backups are removed first, but no others."""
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
