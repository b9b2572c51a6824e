"""Which files the model has read, and at what version, so that it cannot overwrite content it has not seen."""

import hashlib

from shortlog_core import events as ev
from shortlog_core.errors import ToolError


def version_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


class SeenFiles:
    def __init__(self) -> None:
        self._versions: dict[str, str] = {}  # by path: the content hash when the model last read or edited the file
        self._read: set[str] = set()  # the paths that the model has read, as opposed to only edited

    def apply(self, event: ev.Stored) -> None:
        if not isinstance(event, ev.ToolResult | ev.UserMessage):
            return
        for seen in event.seen:
            self._versions[seen.path] = seen.version
            if seen.read:
                self._read.add(seen.path)

    def was_read(self, path: str) -> bool:
        return path in self._read

    def check_unchanged(self, path: str, data: bytes) -> None:
        """Raises ToolError if `data`, the file's current content, differs from the version that the model last saw."""
        if path in self._versions and self._versions[path] != version_of(data):
            raise ToolError(f"{path} has changed since you read it. Read it again first.")
