"""Which files the model has read, and at what version, so that it cannot overwrite content it has not seen."""

import hashlib
from collections.abc import Sequence

from shortlog_core import events as ev
from shortlog_core.errors import ToolError
from shortlog_core.tools.calls.registry import spec_for

_VERSION_CHARS = 16


def version_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:_VERSION_CHARS]


class SeenFiles:
    def __init__(self) -> None:
        self._versions: dict[str, str] = {}  # by path: the content hash when the model last read or changed the file
        self._read: set[str] = set()  # the paths that the model has read, as opposed to only edited
        self._changed_by_command: set[str] = set()  # the paths that its commands have changed since it read them
        self._commands: set[str] = set()  # the ids of the running batch's calls that run a command

    def apply(self, event: ev.Stored) -> None:
        if isinstance(event, ev.AssistantMessage):
            self._commands = {call.id for call in event.calls if spec_for(call).kind == "execute"}
        # Only a Changed has the files that git ignores, and a subagent's session gets only the ToolResult.
        if isinstance(event, ev.Changed | ev.ToolResult) and event.call_id in self._commands:
            self._follow(event.changes)
        if isinstance(event, ev.ToolResult | ev.UserMessage):
            for seen in event.seen:
                self._note(seen)

    def _note(self, seen: ev.Seen) -> None:
        self._versions[seen.path] = seen.version
        if seen.read:
            self._read.add(seen.path)
            self._changed_by_command.discard(seen.path)

    def _follow(self, changes: Sequence[ev.FileChange]) -> None:
        """Takes on the changes of the model's own command, except in files that someone else had changed before."""
        for change in changes:
            before = change.before.content[:_VERSION_CHARS]
            after = change.after.content[:_VERSION_CHARS]
            if self._versions.get(change.path) == before and after != before:
                self._versions[change.path] = after
                self._changed_by_command.add(change.path)

    def was_read(self, path: str) -> bool:
        return path in self._read

    def check_unchanged(self, path: str, data: bytes) -> None:
        """Raises ToolError if `data`, the file's current content, is not as the model last saw or left it."""
        if path in self._versions and self._versions[path] != version_of(data):
            raise _changed_error(path)

    def check_may_discard(self, path: str) -> None:
        """Raises ToolError if a command has changed the file since the model read it.

        An edit replaces only text that the model quotes. Overwriting or deleting the file would also lose what the
        model has not seen, such as what the user saved while the command ran.
        """
        if path in self._changed_by_command:
            raise _changed_error(path)


def _changed_error(path: str) -> ToolError:
    return ToolError(f"{path} has changed since you read it. Read it again first.")
