"""Where an undo puts the files that it removes or overwrites: plain files, in a folder for each undo."""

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


def _top(data: Path) -> Path:
    return data / "undone"


def new_name() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"


class Aside:
    """One undo's folder. It is made when the first file comes."""

    def __init__(self, data: Path, name: str) -> None:
        self.name = name
        self.folder = _top(data) / name

    def place_of(self, path: str) -> Path:
        return self.folder / path.lstrip("/")

    def move(self, file: str, path: str) -> None:
        """Moves the file here, to stand under `path`."""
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
    """From one disk to another it copies first, and a copy that fails is removed."""
    try:
        shutil.move(source, target)
    except OSError:
        if os.path.lexists(source):
            with suppress(OSError):
                os.unlink(target)
        raise


def unstored_files(steps: Sequence[LoggedStep], data: Path) -> dict[str, str]:
    """The files without a stored copy that these steps moved aside, and that are still there, by their contents."""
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
    """How many more bytes may be moved aside. Nothing is removed early to make room."""
    remove_expired(data)
    used = 0
    for folder, _, names in os.walk(_top(data)):
        with suppress(OSError):
            used += sum(os.lstat(os.path.join(folder, name)).st_size for name in names)
    return max(0, limits.ASIDE_BYTES - used)


def remove_expired(data: Path) -> None:
    for folder in _top(data).glob("*"):
        with suppress(OSError):
            if folder.stat().st_mtime < time.time() - limits.ASIDE_DAYS * DAY_SECONDS:
                shutil.rmtree(folder)
