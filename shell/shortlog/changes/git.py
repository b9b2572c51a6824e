"""Reading the project's reflog. No git process is started, and with no reflog there are no moves."""

from pathlib import Path

from shortlog import disk
from shortlog_core.changes.reflog import HeadMove, head_moves


def _reflog(root: str) -> Path | None:
    folders = disk.git_folders(root)
    return folders[0] / "logs/HEAD" if folders else None


def reflog_size(root: str) -> int:
    path = _reflog(root)
    try:
        return path.stat().st_size if path else 0
    except OSError:
        return 0


def head_moves_after(root: str, size: int = 0) -> list[HeadMove]:
    """The moves of HEAD since the reflog had this size."""
    path = _reflog(root)
    if path is None:
        return []
    try:
        with path.open("rb") as file:
            file.seek(size)
            return head_moves(file.read().decode(errors="replace"))
    except OSError:
        return []
