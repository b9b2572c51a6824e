"""The Agent Client Protocol: what an editor shows inside a tool call or a question."""

from shortlog_core.events import Json
from shortlog_core.tools.file_edits import is_binary


def fenced(text: str) -> str:
    """The text as a fenced code block, so that the editor does not render it as Markdown."""
    fence = "```"
    while fence in text:  # a fence must be longer than any run of backticks inside it
        fence += "`"
    return f"{fence}\n{text}\n{fence}"


def code(text: str) -> Json:
    return _markdown(fenced(text))


def file_diff(path: str, old: bytes | None, new: bytes | None) -> Json:
    """A change to a file. `old` is None for a created file, and `new` is None for a deleted file."""
    if is_binary(old or b"") or is_binary(new or b""):
        return _markdown(f"{path} is binary.")
    # A null `oldText` means a new file. The protocol cannot express deletion, so a deleted file is shown as emptied.
    return {"type": "diff", "path": path, "oldText": _decoded(old), "newText": _decoded(new) or ""}


def _markdown(text: str) -> Json:
    return {"type": "content", "content": {"type": "text", "text": text}}


def _decoded(contents: bytes | None) -> str | None:
    return None if contents is None else contents.decode(errors="replace")
