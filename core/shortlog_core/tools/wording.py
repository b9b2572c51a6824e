"""The words and names in which a call is described."""

import posixpath
from typing import NamedTuple

from shortlog_core.text import clip, one_line, revealed, short_path


class Verb(NamedTuple):
    base: str
    running: str
    past: str
    many: str = "{} files"


READ = Verb("read", "reading", "read")
SEARCH = Verb("search for", "searching for", "searched for", "{} patterns")
LIST = Verb("list", "listing", "listed", "{} folders")
FIND = Verb("look for", "looking for", "looked for", "{} file patterns")
WRITE = Verb("write", "writing", "wrote")
EDIT = Verb("edit", "editing", "edited")
RUN = Verb("run", "running", "ran", "{} commands")
START = Verb("start", "starting", "started", "{} commands")
COMMIT = Verb("commit", "committing", "committed", "{} times")
DELETE = Verb("delete", "deleting", "deleted", "{} paths")
DELEGATE = Verb("delegate", "delegating", "delegated", "{} tasks")
CALL = Verb("call", "calling", "called", "{} tools")
FETCH = Verb("fetch", "fetching", "fetched", "{} pages")
UPDATE = Verb("update", "updating", "updated")
ASK = Verb("ask", "asking", "asked", "{} questions")
PROPOSE = Verb("propose", "proposing", "proposed", "{} plans")
UNDO = Verb("restore", "restoring", "restored")


def shown(text: str) -> str:
    return clip(revealed(text[:400]).replace("\n", " ⏎ ").replace("\t", " "), 300)


def file_name(path: str) -> str:
    return shown(posixpath.basename(path.rstrip("/")))


def folder_name(path: str, root: str) -> str:
    return shown(short_path(path or ".", root).rstrip("/") + "/")


def place(path: str, root: str) -> str:
    return "" if path in ("", ".", root) else f" in {shown(short_path(path, root))}"


def quoted(text: str, limit: int = 40) -> str:
    return f'"{one_line(text, limit)}"'
