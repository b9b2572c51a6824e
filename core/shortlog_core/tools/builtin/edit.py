"""`edit`, which replaces text in a file."""

from shortlog_core.errors import ToolError
from shortlog_core.text import common_start
from shortlog_core.tools import wording
from shortlog_core.tools.builtin.apply_patch import knows_patches
from shortlog_core.tools.file_edits import apply_edit, encoded_like
from shortlog_core.tools.spec import FileSpec, Quote, Use, parameters
from shortlog_core.values import Json

_SMALL_CHARS = 200  # for a change shorter than this, the prompt for the label omits the goal
_EVIDENCE_CHARS = 280  # for the path and the change together
_LEAD_IN_CHARS = 40  # how much unchanged text `evidence` quotes before the first difference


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
    free_text = ("old_string", "new_string")  # file contents, so exempt from the check for NUL characters
    kind = "edit"
    rule = "Edit"  # permission rules such as `Edit(src/**)` cover it
    verb = wording.EDIT

    def suits(self, model: str) -> bool:
        """Whether this model is offered the tool. Models trained on patches get `apply_patch` instead."""
        return not knows_patches(model)

    def evidence(self, use: Use, quote: Quote, worked: bool) -> str:
        """A short account of the call, for the model that writes the label.

        The old and new text usually begin alike, so each is quoted from just before the first character that differs.
        """
        path = quote.path(use.text("file_path"))
        verb = "Edited" if worked else "Tried to edit"
        heading = f"{verb} {path}"
        if quote.hidden:  # a file of secrets: none of its content may be quoted
            return heading
        old = quote.masked(use.text("old_string"))
        new = quote.masked(use.text("new_string"))
        removed = _lines_only_in(old, not_in=new)
        added = _lines_only_in(new, not_in=old)
        first_difference = common_start(removed, added)
        start = max(0, first_difference - _LEAD_IN_CHARS)
        room = _EVIDENCE_CHARS - len(path)
        room_for_removed = room // 3 if added else room  # keep two thirds for the added text, if there is any
        removed = quote(removed[start:], room_for_removed)
        added = quote(added[start:], room - len(removed))
        if removed and added:
            return f"{heading}\nOld: {removed}\nNew: {added}"
        if added:
            return f"{heading}\nAdded: {added}"
        if removed:
            return f"{heading}\nRemoved: {removed}"
        return heading

    def hides_goal_from_labeller(self, use: Use) -> bool:
        """Whether the prompt for the label omits the goal that the main model stated. It does so for a small edit.

        Given the goal "I'll fix the bug", the label might say "Fixed the bug" for what is only one step of the fix.
        A small edit needs no goal to explain it, since the prompt shows the whole change.
        """
        old = use.text("old_string")
        new = use.text("new_string")
        changed = _lines_only_in(old, not_in=new) + _lines_only_in(new, not_in=old)
        return len(changed) < _SMALL_CHARS


def _lines_only_in(text: str, not_in: str) -> str:
    """The lines of `text` that do not occur in `not_in`, joined by spaces. Indentation and spacing do not count."""
    others = set(_squeezed_lines(not_in))
    return " ".join(line for line in _squeezed_lines(text) if line not in others)


def _squeezed_lines(text: str) -> list[str]:
    return [" ".join(line.split()) for line in text.split("\n") if line.strip()]


def edited(before: bytes | None, args: Json, name: str) -> bytes:
    """The file's content after the edit. `before` is None if the file does not exist."""
    if not before and not args["old_string"]:  # an empty old_string creates a file, or fills an empty one
        return encoded_like(before, args["new_string"])
    if before is None:
        raise ToolError(f"{name} does not exist. Use write_file to create it.")
    return apply_edit(before, args["old_string"], args["new_string"], bool(args.get("replace_all")), name)
