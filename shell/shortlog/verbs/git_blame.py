"""Asking git which commit holds each line of a file."""

import os
import subprocess
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from shortlog import disk
from shortlog_core.changes.git_blame import HoldingCommit, commits_by_line

_PATIENCE_SECONDS = 20


class GitBlame(AbstractContextManager["GitBlame"]):
    """Starts git at once, so that it works while the sessions are read."""

    def __init__(self, path: Path, line: int | None) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        if not disk.git_folders(str(path.parent)):
            return
        lines = [f"-L{line},{line}"] if line else []
        # A conversion of the text would number its lines differently.
        command = ["git", "-c", "core.fsmonitor=false", "blame", "--porcelain", "--no-textconv", *lines]
        with suppress(OSError):  # git is not installed
            self._process = subprocess.Popen(
                [*command, "--", path.name],
                cwd=path.parent,
                env={**os.environ, "GIT_NO_LAZY_FETCH": "1"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )

    def commits(self) -> dict[int, HoldingCommit]:
        """By line number. It is empty if git does not track the file, or cannot tell."""
        if self._process is None:
            return {}
        try:
            output, _ = self._process.communicate(timeout=_PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            return {}
        return commits_by_line(output.decode(errors="replace"))

    def __exit__(self, *_: object) -> None:
        if self._process:
            with self._process:
                self._process.kill()
