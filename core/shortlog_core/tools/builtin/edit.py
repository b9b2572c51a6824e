"""`edit`, which replaces text in a file."""

from shortlog_core.errors import ToolError
from shortlog_core.tools import wording
from shortlog_core.tools.builtin.apply_patch import knows_patches
from shortlog_core.tools.file_edits import apply_edit, encoded_like
from shortlog_core.tools.spec import FileSpec, Use, parameters
from shortlog_core.values import Json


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

    def old_and_new(self, use: Use) -> tuple[str, str]:
        return use.text("old_string"), use.text("new_string")


def edited(before: bytes | None, args: Json, name: str) -> bytes:
    """The file's content after the edit. `before` is None if the file does not exist."""
    if not before and not args["old_string"]:  # an empty old_string creates a file, or fills an empty one
        return encoded_like(before, args["new_string"])
    if before is None:
        raise ToolError(f"{name} does not exist. Use write_file to create it.")
    return apply_edit(before, args["old_string"], args["new_string"], bool(args.get("replace_all")), name)
