"""The changes to files that Claude Code records. `details` is the `toolUseResult` beside a call's result."""

from shortlog_core import events as ev
from shortlog_core.formats.peers.reader import Reader

_NO_NEWLINE = "\\"  # starts the line of a diff that says "No newline at end of file"


def edit_change(reader: Reader, details: ev.Json) -> ev.FileChange:
    """The change that an edit made: with full contents if the record allows, or else only as hunks."""
    path = details["filePath"]
    if details.get("type") == "create":
        return reader.whole_change(path, before=None, after=details["content"])
    before = details.get("originalFile", details.get("originalFileContents"))
    if before is not None and "content" in details:
        return reader.whole_change(path, before=before, after=details["content"])
    # Replay the edits to get the new contents. That is not possible if the user modified the proposed edits.
    if before is not None and not details.get("userModified"):
        after = _edited(before, _edits(details))
        if after is not None:
            return reader.whole_change(path, before=before, after=after)
    return reader.partial_change(path, _unified(details["structuredPatch"]))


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
    lines = [line for hunk in hunks for line in hunk["lines"]]
    text = "".join(f"{line[1:]}\n" for line in lines if not line.startswith(_NO_NEWLINE))
    if lines and lines[-1].startswith(_NO_NEWLINE):
        return text.removesuffix("\n")
    return text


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
