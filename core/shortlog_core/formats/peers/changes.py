"""The changes that another agent made to files, with the contents that its session file gives for them."""

import hashlib
import re
import zlib

from shortlog_core import events as ev
from shortlog_core.changes.log import HUNKS
from shortlog_core.tools.file_edits import diff

_PLAIN_FILE = "644:"  # no agent records a file's mode
_HUNK_HEADING = re.compile(r"^@@", re.MULTILINE)


class PeerChanges:
    """Makes a session's file changes, and keeps in memory the versions that they name."""

    def __init__(self) -> None:
        self._compressed: dict[str, bytes] = {}  # by version

    def whole(self, path: str, before: str | None, after: str | None) -> ev.FileChange:
        """A change of which both sides are known. None stands for a file that does not exist."""
        old = self._file_version(before)
        new = self._file_version(after)
        difference = diff(self.load(old), self.load(new))
        return ev.FileChange(path, before=old, after=new, added=difference.added, removed=difference.removed)

    def partial(self, path: str, patch: str) -> ev.FileChange:
        """A change of which only unified hunks are known. Without line numbers they serve blame, but make no patch."""
        hunks = _hunks_in(patch)
        signs = [line[:1] for line in hunks.split("\n")]
        version = self._store(hunks, kind=HUNKS)
        return ev.FileChange(path, before=HUNKS, after=version, added=signs.count("+"), removed=signs.count("-"))

    def load(self, version: str) -> bytes:
        if not version:
            return b""
        if version not in self._compressed:
            raise FileNotFoundError(version)
        return zlib.decompress(self._compressed[version])

    def _file_version(self, text: str | None) -> str:
        if text is None:
            return ""
        return self._store(text, kind=_PLAIN_FILE)

    def _store(self, text: str, kind: str) -> str:
        data = text.encode(errors="replace")
        version = kind + hashlib.sha256(data).hexdigest()
        self._compressed[version] = zlib.compress(data, level=1)
        return version


def _hunks_in(patch: str) -> str:
    """The patch without the lines that name its file, and with a newline at its end."""
    first_hunk = _HUNK_HEADING.search(patch)
    if first_hunk:
        patch = patch[first_hunk.start() :]
    return patch.removesuffix("\n") + "\n"
