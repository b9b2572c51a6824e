"""Noticing changes to the rest of the repository, in a session that began in a subfolder. No snapshot covers them."""

import os

from shortlog import disk
from shortlog_core import limits

_STATUS_ELSEWHERE = ("--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "--", ":/", ":!.")


def changed_beyond(root: str, since: float) -> list[str]:
    """The files outside `root` that git shows as changed, and that were written since then. Paths start at `root`."""
    top = str(next(disk.up_to_repository(root)))
    if top == root:
        return []
    import subprocess  # a session that began at the top must not wait for this

    try:
        status = subprocess.run(
            ["git", *_STATUS_ELSEWHERE],
            cwd=root,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=limits.GIT_STATUS_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise TimeoutError("git status was too slow") from error
    paths = [os.path.join(top, os.fsdecode(entry[3:])) for entry in status.stdout.split(b"\0") if entry]
    return [os.path.relpath(path, root) for path in paths if changed_at(path) >= since]


def changed_at(path: str) -> float:
    """For a path that is gone, this is when the nearest folder above it last changed."""
    while not os.path.lexists(path):
        path = os.path.dirname(path)
    return os.lstat(path).st_ctime
