"""Reading git's reflog of HEAD straight from its file. A project without one has no moves of HEAD."""

import os

from shortlog import disk
from shortlog_core.changes.reflog import HeadMove, head_moves


class Reflog:
    def __init__(self, root: str) -> None:
        self._root = root
        self._path = ""  # looked up again on each use, until the project is in a repository

    def size(self) -> int:
        """The reflog's size in bytes, or 0 if there is none."""
        if not self._path:
            folders = disk.git_folders(self._root)
            self._path = str(folders[0] / "logs/HEAD") if folders else ""
        try:
            return os.path.getsize(self._path)
        except OSError:
            return 0

    def moves_after(self, size: int = 0) -> list[HeadMove]:
        """The moves of HEAD since the reflog had this size."""
        if self.size() <= size:
            return []
        try:
            with open(self._path, "rb") as file:
                file.seek(size)
                return head_moves(file.read().decode(errors="replace"))
        except OSError:
            return []
