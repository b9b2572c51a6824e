"""Reading git's reflog of HEAD straight from its file. Each entry is a "move" of HEAD, such as a commit or checkout."""

import os

from shortlog import disk
from shortlog_core.changes.reflog import HeadMove, head_moves


class Reflog:
    def __init__(self, root: str) -> None:
        self._root = root
        self._path = ""  # set by `size`; it stays "" for as long as the project is not in a repository

    def size(self) -> int:
        """The reflog's size in bytes, or 0 if there is none."""
        if not self._path:
            folders = disk.git_folders(self._root)
            if folders:  # a linked worktree has two git folders, and the first is its own
                self._path = str(folders[0] / "logs/HEAD")
        try:
            return os.path.getsize(self._path)
        except OSError:
            return 0

    def moves_after(self, size: int = 0) -> list[HeadMove]:
        """The entries appended since the reflog was `size` bytes long. By default, that is all of them."""
        if self.size() <= size:
            return []
        try:
            with open(self._path, "rb") as file:
                file.seek(size)
                return head_moves(file.read().decode(errors="replace"))
        except OSError:
            return []
