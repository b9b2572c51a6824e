"""The changes to files that Codex records. `details` is its event about a call."""

from shortlog_core import events as ev
from shortlog_core.errors import ToolError
from shortlog_core.formats.peers.reader import Reader
from shortlog_core.tools import patches
from shortlog_core.tools.calls.registry import spec_of, use_of


def changes_by(reader: Reader, call: ev.ToolCall, details: ev.Json) -> list[ev.FileChange]:
    """The call's file changes: as Codex reported them, or else as parsed from the call's patch."""
    if details.get("changes"):
        return [_reported_change(reader, path, change) for path, change in details["changes"].items()]
    if spec_of(call.name).kind != "edit":
        return []
    try:
        return [_patched_change(reader, file) for file in patches.parse(use_of(call).text("patch"))]
    except ToolError:
        return []


def _reported_change(reader: Reader, path: str, change: ev.Json) -> ev.FileChange:
    if change.get("type") == "add":
        return reader.whole_change(path, before=None, after=change.get("content", ""))
    if change.get("type") == "delete":
        return reader.whole_change(path, before=change.get("content", ""), after=None)
    if change.get("move_path"):  # the file was renamed, so the hunks do not describe this path
        return reader.partial_change(path, patch="")
    return reader.partial_change(path, change.get("unified_diff", ""))


def _patched_change(reader: Reader, file: patches.FilePatch) -> ev.FileChange:
    if file.action == "Add":
        return reader.whole_change(file.path, before=None, after=file.content)
    lines: list[str] = []
    for hunk in file.hunks:
        lines += ["@@", *hunk.lines]
    return reader.partial_change(file.path, "\n".join(lines))
