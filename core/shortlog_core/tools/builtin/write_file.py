"""`write_file`."""

import re

from shortlog_core import limits
from shortlog_core.errors import ToolError
from shortlog_core.tools import wording
from shortlog_core.tools.file_edits import is_binary, overwritten
from shortlog_core.tools.spec import FileSpec, Quote, Use, parameters
from shortlog_core.values import Json

_READ_FIRST = "Read it first, or change only a part of it"


class WriteFile(FileSpec):
    name = "write_file"
    title = "WriteFile"
    description = "Create a file, or replace all of one that you have read."
    parameters = parameters(file_path="string", content="string")
    aliases = ("Write", "WriteFile")
    free_text = ("content",)
    kind = "edit"
    rule = "Edit"
    verb = wording.WRITE

    def evidence(self, use: Use, quote: Quote, worked: bool) -> str:
        line = f"{'Wrote' if worked else 'Tried to write'} {quote.path(use.text('file_path'))}"
        return line if quote.hidden else f"{line}\nContent: {quote(_gist(quote.masked(use.text('content'))), 125)}"


def _gist(content: str) -> str:
    """A new file from its first line that is not boilerplate."""
    lines = content.split("\n")
    return " ".join(line for line in lines if not re.match(r"""\s*(import |from |#!|use |['"]use )""", line))


def written(before: bytes | None, args: Json, name: str, was_read: bool) -> bytes:
    if len(args["content"]) > limits.EDIT_BYTES:
        raise ToolError(f"{name} is larger than the limit of {limits.size(limits.EDIT_BYTES)} for edits.")
    if before and not was_read:
        way = "It is not text, so delete it first if you mean to" if is_binary(before) else _READ_FIRST
        raise ToolError(f"{name} exists, and you have not read it to its end, so it was not overwritten. {way}.")
    return overwritten(before, args["content"])
