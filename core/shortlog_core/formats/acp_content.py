"""The Agent Client Protocol: what an editor shows inside a tool call or a question."""

from shortlog_core.events import Json
from shortlog_core.tools.file_edits import is_binary


def fenced(text: str) -> str:
    """The text as a block of code, since an editor reads all else as Markdown."""
    fence = "```"
    while fence in text:
        fence += "`"
    return f"{fence}\n{text}\n{fence}"


def code(text: str) -> Json:
    return _markdown(fenced(text))


def file_diff(path: str, old: bytes | None, new: bytes | None) -> Json:
    """A change to a file. None stands for a file that does not exist."""
    if is_binary(old or b"") or is_binary(new or b""):
        return _markdown(f"{path} is binary.")
    # The protocol can say that a file is new, but not that it is gone.
    return {"type": "diff", "path": path, "oldText": _decoded(old), "newText": _decoded(new) or ""}


def _markdown(text: str) -> Json:
    return {"type": "content", "content": {"type": "text", "text": text}}


def _decoded(contents: bytes | None) -> str | None:
    return None if contents is None else contents.decode(errors="replace")
