"""Versions that were worked out, such as the result of a merge, beside those that a session has stored."""

import hashlib

from shortlog_core.changes.net_diff import Load
from shortlog_core.file_version import Version


class VersionPool:
    def __init__(self, load_stored: Load) -> None:
        self._load_stored = load_stored
        self._added: dict[str, bytes] = {}  # by hash

    def put(self, mode: str, data: bytes) -> Version:
        digest = hashlib.sha256(data).hexdigest()
        self._added[digest] = data
        return Version.stored(mode, digest)

    def load(self, version: Version) -> bytes:
        """Raises OSError if the contents are no longer kept."""
        if version.content in self._added:
            return self._added[version.content]
        return self._load_stored(version)
