"""Running one git command."""

import subprocess
from collections.abc import Mapping, Sequence
from functools import cached_property

from shortlog_core.errors import UserError
from shortlog_core.text import one_line


class GitRun:
    """A git command that has been started. Several may run at once, which saves most of their time."""

    def __init__(self, words: Sequence[str], folder: str, environment: Mapping[str, str], stdin: bytes = b"") -> None:
        self._name = words[0]
        self._stdin = stdin
        pipe = subprocess.PIPE
        try:
            self._process = subprocess.Popen(
                ["git", "--literal-pathspecs", *words],
                cwd=folder,
                env=environment,
                stdin=pipe if stdin else subprocess.DEVNULL,
                stdout=pipe,
                stderr=pipe,
            )
        except FileNotFoundError as error:
            raise UserError("Nothing can be committed: git is not installed.") from error

    @cached_property
    def _printed(self) -> tuple[bytes, bytes]:
        return self._process.communicate(self._stdin)

    @property
    def failure(self) -> str:
        """Git's words for why the command failed, or ""."""
        _, stderr = self._printed
        if self._process.returncode == 0:
            return ""
        return _fatal_line(stderr) or "it gave no reason"

    @property
    def output(self) -> bytes:
        """Raises UserError if the command failed."""
        if self.failure:
            raise UserError(f"git {self._name} failed: {self.failure}.")
        return self._printed[0]

    @property
    def text(self) -> str:
        """The output, or "" if the command failed."""
        return "" if self.failure else self.output.decode(errors="replace").strip()


def _fatal_line(stderr: bytes) -> str:
    lines = stderr.decode(errors="replace").strip().split("\n")
    fatal = next((line for line in lines if line.startswith("fatal: ")), lines[-1])
    return one_line(fatal.removeprefix("fatal: ").rstrip("."), 300)
