"""`write_file`, which creates a file or replaces all of one."""

from shortlog_core import limits
from shortlog_core.errors import ToolError
from shortlog_core.tools import wording
from shortlog_core.tools.file_edits import encoded_like, is_binary
from shortlog_core.tools.spec import FileSpec, Use, parameters
from shortlog_core.values import Json


class WriteFile(FileSpec):
    name = "write_file"
    title = "WriteFile"
    description = "Create a file, or replace all of one that you have read."
    parameters = parameters(file_path="string", content="string")
    aliases = ("Write", "WriteFile")
    free_text = ("content",)  # may contain NUL
    kind = "edit"
    rule = "Edit"
    verb = wording.WRITE

    def old_and_new(self, use: Use) -> tuple[str, str]:
        return "", use.text("content")


def written(before: bytes | None, args: Json, name: str, was_read: bool) -> bytes:
    """The file's content after the write. `before` is its current content, or None if it does not exist.

    Raises ToolError if that would overwrite content which the model has not read.
    """
    if len(args["content"]) > limits.EDIT_BYTES:
        raise ToolError(f"{name} is larger than the limit of {limits.size(limits.EDIT_BYTES)} for edits.")
    if before and not was_read:  # a missing or empty file need not be read first
        problem = f"{name} exists, and you have not read it to its end, so it was not overwritten."
        if is_binary(before):
            raise ToolError(f"{problem} It is not text, so delete it first if you mean to.")
        raise ToolError(f"{problem} Read it first, or change only a part of it.")
    return encoded_like(before, args["content"])  # keeps the file's BOM and line endings
