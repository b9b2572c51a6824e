"""`edit`."""

from shortlog_core.errors import ToolError
from shortlog_core.text import common_start
from shortlog_core.tools import wording
from shortlog_core.tools.builtin.apply_patch import knows_patches
from shortlog_core.tools.file_edits import apply_edit, overwritten
from shortlog_core.tools.spec import FileSpec, Quote, Use, parameters
from shortlog_core.values import Json

_SMALL_CHARS = 200  # a label's evidence holds all of such a change


class Edit(FileSpec):
    name = "edit"
    title = "Edit"
    description = "Replace text in a file. old_string must match exactly, and only once unless replace_all is set."
    parameters = parameters(
        file_path="string",
        old_string="string",
        new_string="string",
        optional={"replace_all": "boolean"},
    )
    aliases = ("replace", "str_replace", "MultiEdit")
    argument_aliases = {
        **FileSpec.argument_aliases,
        **dict.fromkeys(("oldText", "oldString", "old_str"), "old_string"),
        **dict.fromkeys(("newText", "newString", "new_str"), "new_string"),
        **dict.fromkeys(("replaceAll", "allow_multiple"), "replace_all"),
    }
    free_text = ("old_string", "new_string")
    kind = "edit"
    rule = "Edit"
    verb = wording.EDIT

    def suits(self, model: str) -> bool:
        return not knows_patches(model)

    def evidence(self, use: Use, quote: Quote, worked: bool) -> str:
        """The lines that differ, from near the first difference: the start of an edit is mostly unchanged context."""
        path = quote.path(use.text("file_path"))
        line, room = f"{'Edited' if worked else 'Tried to edit'} {path}", 280 - len(path)
        if quote.hidden:
            return line
        removed, added = _difference(quote.masked(use.text("old_string")), quote.masked(use.text("new_string")))
        start = max(0, common_start(removed, added) - 40)
        removed = quote(removed[start:], room // 3 if added else room)
        added = quote(added[start:], room - len(removed))
        if removed and added:
            return f"{line}\nOld: {removed}\nNew: {added}"
        return f"{line}\nAdded: {added}" if added else f"{line}\nRemoved: {removed}" if removed else line

    def falls_short_of_intent(self, use: Use) -> bool:
        return sum(map(len, _difference(use.text("old_string"), use.text("new_string")))) < _SMALL_CHARS


def _difference(old: str, new: str) -> tuple[str, str]:
    """The lines removed, and those added."""
    old_lines, new_lines = (
        [" ".join(line.split()) for line in text.split("\n") if line.strip()] for text in (old, new)
    )
    in_old, in_new = set(old_lines), set(new_lines)
    removed = " ".join(line for line in old_lines if line not in in_new)
    return removed, " ".join(line for line in new_lines if line not in in_old)


def edited(before: bytes | None, args: Json, name: str) -> bytes:
    if not before and not args["old_string"]:
        return overwritten(before, args["new_string"])
    if before is None:
        raise ToolError(f"{name} does not exist. Use write_file to create it.")
    return apply_edit(before, args["old_string"], args["new_string"], bool(args.get("replace_all")), name)
