"""The changes that another agent made to files, with the contents that its session file gives for them."""

import hashlib
import re
import zlib

from shortlog_core import events as ev
from shortlog_core.changes.line_diff import changed_lines
from shortlog_core.file_version import ABSENT, Version

_PLAIN_FILE = "644"  # the mode assumed for every file, since no agent records one
_HUNK_HEADING = re.compile(r"^@@", re.MULTILINE)


class PeerChanges:
    """Builds a session's FileChange records, and keeps the contents of their versions in memory."""

    def __init__(self) -> None:
        self._compressed: dict[str, bytes] = {}  # by hash

    def whole(self, path: str, before: str | None, after: str | None) -> ev.FileChange:
        """A change whose full old and new contents are known.

        `before` is None for a created file, and `after` is None for a deleted file.
        """
        old = self._file_version(before)
        new = self._file_version(after)
        added, removed = changed_lines(self.load(old), self.load(new))
        return ev.FileChange(path, before=old, after=new, added=added, removed=removed)

    def partial(self, path: str, patch: str) -> ev.FileChange:
        """A change that is known only as the hunks of a unified diff.

        Hunks that lack line numbers still show which batch wrote a line, but cannot be exported as a patch.
        """
        hunks = _hunks_in(patch)
        signs = [line[:1] for line in hunks.split("\n")]
        # The hunks are stored as the "after" version. The "before" version is an empty placeholder.
        after = Version.hunks(self._store(hunks))
        return ev.FileChange(path, Version.hunks(), after, added=signs.count("+"), removed=signs.count("-"))

    def load(self, version: Version) -> bytes:
        if version == ABSENT:
            return b""
        digest = version.content
        if digest not in self._compressed:
            raise FileNotFoundError(version)
        return zlib.decompress(self._compressed[digest])

    def _file_version(self, text: str | None) -> Version:
        if text is None:
            return ABSENT
        return Version.stored(_PLAIN_FILE, self._store(text))

    def _store(self, text: str) -> str:
        data = text.encode(errors="replace")
        digest = hashlib.sha256(data).hexdigest()
        self._compressed[digest] = zlib.compress(data, level=1)
        return digest


def _hunks_in(patch: str) -> str:
    """The patch without its `---` and `+++` header lines, and with a final newline."""
    first_hunk = _HUNK_HEADING.search(patch)
    if first_hunk:
        patch = patch[first_hunk.start() :]
    return patch.removesuffix("\n") + "\n"
