"""The changes to files that Claude Code records. `details` is the `toolUseResult` beside a call's result."""

import re
import zlib

from shortlog_core import events as ev
from shortlog_core.changes import line_diff
from shortlog_core.changes.net_diff import GUESSED_INDENTATION
from shortlog_core.formats.peers.claude_tabs import RestoredPatch, SeenTexts, restored
from shortlog_core.formats.peers.reader import Reader

# A line as the Read tool shows it, after its number.
_NUMBERED_LINE = re.compile(r"^ *\d+[\t→](.*)", re.MULTILINE)
_MOST_LINES_READ = 2_000  # the Read tool stops there


def without_line_numbers(output: str) -> str:
    return _NUMBERED_LINE.sub(r"\1", output)


def edit_change(reader: Reader, details: ev.Json, seen: SeenTexts) -> ev.FileChange:
    """The change that an edit made: with full contents if the record allows, or else only as hunks."""
    path = details["filePath"]
    if details.get("type") == "create":
        seen.set_whole(path, details["content"])
        return reader.whole_change(path, before=None, after=details["content"])
    before = details.get("originalFile", details.get("originalFileContents"))
    after = details.get("content")
    # Replay the edits to get the new contents. That is not possible if the user modified the proposed edits.
    if after is None and before is not None and not details.get("userModified"):
        after = _edited(before, _edits(details))
    if before is not None and after is not None:
        seen.set_whole(path, after)
        return reader.whole_change(path, before=before, after=after)
    if before is not None:
        seen.set_whole(path, before)
    patch = _patch_with_tabs(details, seen)
    change = reader.partial_change(path, patch.text)
    return change._replace(before=GUESSED_INDENTATION) if patch.is_guessed else change


def _patch_with_tabs(details: ev.Json, seen: SeenTexts) -> RestoredPatch:
    """An edit's patch with the file's real indentation. What the edit wrote is added to `seen`."""
    path = details["filePath"]
    patch = _unified(details["structuredPatch"])
    edits = _edits(details)
    replaced = "\n".join(edit["old_string"] or "" for edit in edits)
    written = details.get("content") or "\n".join(edit["new_string"] or "" for edit in edits)
    earlier = seen.with_tabs(path)
    seen.add_part(path, replaced)
    seen.add_part(path, written)
    if seen.has_only_spaces(path):
        return RestoredPatch(patch, is_guessed=False)
    # An edit's own strings may begin or end in mid-line. Replayed on a longer text, they give those lines whole.
    replayed = next(filter(None, (_edited(text, edits) for text in earlier)), "")
    seen.add_part(path, replayed)
    return restored(patch, before=[replaced, *earlier], after=[written, replayed, *earlier])


def command_changes(reader: Reader, diff: ev.Json) -> list[ev.FileChange]:
    """The changes in a command's `bashEditDiff`. Past its first few files, it gives only their names."""
    with_hunks = {file["filePath"]: file for file in diff.get("files", ())}
    changes = [_change_by_command(reader, file) for file in with_hunks.values()]
    only_named = [path for path in diff.get("changedFiles", ()) if path not in with_hunks]
    return changes + [reader.partial_change(path, patch="") for path in only_named]


def is_whole(diff: ev.Json) -> bool:
    """Whether a `bashEditDiff` has all that its command changed."""
    return not (diff.get("unavailable") or diff.get("skipped") or diff.get("moreFiles"))


def _change_by_command(reader: Reader, file: ev.Json) -> ev.FileChange:
    path = file["filePath"]
    hunks = file.get("hunks") or []
    if hunks and file.get("created"):
        return reader.whole_change(path, before=None, after=_contents(hunks))
    if hunks and file.get("deleted"):
        return reader.whole_change(path, before=_contents(hunks), after=None)
    return reader.partial_change(path, _unified(hunks))


def _contents(hunks: list[ev.Json]) -> str:
    """The text of a file that the hunks add or remove whole."""
    return "".join(f"{line[1:]}\n" for hunk in hunks for line in hunk["lines"])


class ChangesFromCalls:
    """Works out a subagent's edits, whose results have no details, from its calls and the files that it has read."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._known: dict[str, bytes] = {}  # each file's contents as the subagent last saw them, compressed

    def of(self, call: ev.ToolCall, output: str) -> list[ev.FileChange]:
        """The changes of a call that succeeded."""
        args = call.args
        if "file_path" not in args:
            return []
        match call.name:
            case "Read" if "offset" not in args and "limit" not in args:
                self._note_read(args["file_path"], output)
            case "Write":
                return [self._write(args["file_path"], args["content"], created=output.startswith("File created"))]
            case "Edit" | "MultiEdit":
                return [self._edit(args["file_path"], args.get("edits") or [args])]
        return []

    def _note_read(self, path: str, output: str) -> None:
        lines = _NUMBERED_LINE.findall(output)
        reaches_the_end = lines[-1:] == [""]  # a file's final newline shows as an empty line
        if reaches_the_end and len(lines) < _MOST_LINES_READ:
            self._remember(path, "\n".join(lines))

    def _write(self, path: str, after: str, *, created: bool) -> ev.FileChange:
        before = None if created else self._take(path)
        self._remember(path, after)
        if created or before is not None:
            return self._reader.whole_change(path, before=before, after=after)
        return self._reader.partial_change(path, _without_numbers(old="", new=after))

    def _edit(self, path: str, edits: list[ev.Json]) -> ev.FileChange:
        before = self._take(path)
        after = None if before is None else _edited(before, edits)
        if after is None:
            hunks = [_without_numbers(edit["old_string"], edit["new_string"]) for edit in edits]
            return self._reader.partial_change(path, "\n".join(hunks))
        self._remember(path, after)
        return self._reader.whole_change(path, before=before, after=after)

    def _remember(self, path: str, text: str) -> None:
        self._known[path] = zlib.compress(text.encode(errors="replace"), level=1)

    def _take(self, path: str) -> str | None:
        """The file's known contents, which are then forgotten."""
        compressed = self._known.pop(path, None)
        return zlib.decompress(compressed).decode() if compressed else None


def _without_numbers(old: str, new: str) -> str:
    """A replacement as hunks that lack line numbers, since its place in the file is not known."""
    lines = []
    for hunk in line_diff.hunks(_as_lines(old), _as_lines(new)):
        lines.append("@@")
        lines += (line.decode().removesuffix("\n") for line in hunk.lines)
    return "\n".join(lines)


def _as_lines(text: str) -> bytes:
    return (text.removesuffix("\n") + "\n").encode(errors="replace") if text else b""


def _edits(details: ev.Json) -> list[ev.Json]:
    """The replacements that an Edit or a MultiEdit made, in MultiEdit's form."""
    single = {
        "old_string": details.get("oldString"),
        "new_string": details.get("newString"),
        "replace_all": details.get("replaceAll"),
    }
    return details.get("edits") or [single]


def _edited(text: str, edits: list[ev.Json]) -> str | None:
    """The text after the edits, or None if one of them does not apply."""
    for edit in edits:
        old = edit["old_string"]
        if old is None or old not in text:
            return None
        if edit.get("replace_all"):
            text = text.replace(old, edit["new_string"])
        else:
            text = text.replace(old, edit["new_string"], 1)
    return text


def _unified(hunks: list[ev.Json]) -> str:
    """Claude Code's `structuredPatch` as the text of a unified diff."""
    lines = []
    for hunk in hunks:
        lines.append("@@ -{oldStart},{oldLines} +{newStart},{newLines} @@".format(**hunk))
        lines.extend(hunk["lines"])
    return "\n".join(lines)
