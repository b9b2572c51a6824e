"""The words that describe a tool call on screen: verbs, and short forms of paths and texts."""

import posixpath
from typing import NamedTuple

from shortlog_core.text import clip, one_line, revealed, short_path


class Verb(NamedTuple):
    """A verb's forms, as in "write", "writing" and "wrote"."""

    base: str
    running: str  # the -ing form
    past: str
    many: str = "{} files"  # the object for several calls at once, as in "read 3 files"


READ = Verb("read", "reading", "read")
SEARCH = Verb("search for", "searching for", "searched for", many="{} patterns")
LIST = Verb("list", "listing", "listed", many="{} folders")
FIND = Verb("look for", "looking for", "looked for", many="{} file patterns")
WRITE = Verb("write", "writing", "wrote")
EDIT = Verb("edit", "editing", "edited")
RUN = Verb("run", "running", "ran", many="{} commands")
START = Verb("start", "starting", "started", many="{} commands")
COMMIT = Verb("commit", "committing", "committed", many="{} times")
DELETE = Verb("delete", "deleting", "deleted", many="{} paths")
DELEGATE = Verb("delegate", "delegating", "delegated", many="{} tasks")
CALL = Verb("call", "calling", "called", many="{} tools")
FETCH = Verb("fetch", "fetching", "fetched", many="{} pages")
UPDATE = Verb("update", "updating", "updated")
ASK = Verb("ask", "asking", "asked", many="{} questions")
PROPOSE = Verb("propose", "proposing", "proposed", many="{} plans")
UNDO = Verb("restore", "restoring", "restored")


def shown(text: str) -> str:
    """The start of a text on one line, with its control characters and line breaks made visible."""
    start = revealed(text[:400])
    return clip(start.replace("\n", " ⏎ ").replace("\t", " "), 300)


def file_name(path: str) -> str:
    return shown(posixpath.basename(path.rstrip("/")))


def folder_name(path: str, root: str) -> str:
    return shown(short_path(path or ".", root).rstrip("/") + "/")


def in_path(path: str, root: str) -> str:
    """The words " in PATH", or "" if `path` is the project root."""
    if path in ("", ".", root):
        return ""
    return f" in {shown(short_path(path, root))}"


def quoted(text: str, limit: int = 40) -> str:
    return f'"{one_line(text, limit)}"'
