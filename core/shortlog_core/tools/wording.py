"""The words that describe a tool call on screen: verbs, and short forms of paths and texts."""

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from shortlog_core.text import clip, common_start, one_line, revealed, short_path

_NAMED_BY_ITS_FOLDER = r"SKILL\.md|__init__\.py|mod\.rs|index\.[jt]sx?"  # alone, these names say nothing
_WINDOWS_PATH = re.compile(r"[A-Za-z]:\\")  # as in a session that another agent saved on Windows
_PLACE_CHARS = 40
_COMMIT_SUBJECT_CHARS = 60
_LONGEST_DROPPED_WORD = 12
_SHARED_START_CHARS = 16
NO_RESULT = "no result"  # the verdict on a call whose result another agent's file lacks; it may have taken effect


class Verb(NamedTuple):
    """A verb's forms, as in "write", "writing" and "wrote"."""

    base: str
    running: str  # the -ing form
    past: str


READ = Verb("read", "reading", "read")
SEARCH = Verb("search for", "searching for", "searched for")
LIST = Verb("list", "listing", "listed")
FIND = Verb("look for", "looking for", "looked for")
WRITE = Verb("write", "writing", "wrote")
EDIT = Verb("edit", "editing", "edited")
RUN = Verb("run", "running", "ran")
START = Verb("start", "starting", "started")
COMMIT = Verb("commit", "committing", "committed")
DELETE = Verb("delete", "deleting", "deleted")
DELEGATE = Verb("delegate", "delegating", "delegated")
CALL = Verb("call", "calling", "called")
FETCH = Verb("fetch", "fetching", "fetched")
UPDATE = Verb("update", "updating", "updated")
ASK = Verb("ask", "asking", "asked")
PROPOSE = Verb("propose", "proposing", "proposed")
UNDO = Verb("restore", "restoring", "restored")
REVERT = Verb("revert", "reverting", "reverted")


def shown(text: str) -> str:
    """The start of a text on one line, with its control characters and line breaks made visible."""
    start = revealed(text[:400])
    return clip(start.replace("\n", " ⏎ ").replace("\t", " "), 300)


def file_name(path: str) -> str:
    if _WINDOWS_PATH.match(path):
        path = path.replace("\\", "/")
    folder, _, name = path.rstrip("/").rpartition("/")
    if folder not in ("", ".") and re.fullmatch(_NAMED_BY_ITS_FOLDER, name):
        return shown(f"{posixpath.basename(folder)}/{name}")
    return shown(name)


def short_place(path: str, root: str) -> str:
    """A file or folder, relative to the project. Of a long path, only the last two parts are kept."""
    path = short_path(path, root)
    if len(path) > _PLACE_CHARS and path.count("/") > 2:
        path = "/".join(["…", *path.rstrip("/").split("/")[-2:]])
    return shown(path)


def folder_name(path: str, root: str) -> str:
    return shown(short_path(path or ".", root).rstrip("/") + "/")


def in_path(path: str, root: str) -> str:
    """The words " in PATH", or "" if `path` is the project root."""
    if path in ("", ".", root):
        return ""
    return f" in {shown(short_path(path, root))}"


def quoted(text: str, limit: int = 50) -> str:
    return f'"{one_line(text, limit)}"'


def quoted_subject(subject: str) -> str:
    """A commit's subject in quotes. Those inside it, as in `Revert "Fix it"`, become single ones."""
    return quoted(subject.replace('"', "'"), _COMMIT_SUBJECT_CHARS)


def shortened_apart(names: Sequence[str], limit: int) -> list[str]:
    """Each name cut to about `limit` characters. Names that differ only after the cut lose their middle instead."""
    starts = {name: _shortened(name, limit) for name in names}
    short_names = []
    for name in names:
        twins = [other for other, start in starts.items() if start == starts[name] and other != name]
        if twins:
            shared = min(common_start(name, twin) for twin in twins)
            short_names.append(_without_middle(name, shared, limit))
        else:
            short_names.append(starts[name])
    return short_names


def _without_middle(name: str, shared: int, limit: int) -> str:
    """The name's start, and then its rest from the word or folder in which its first `shared` characters end."""
    rest_begins = max(name.rfind(" ", 0, shared), name.rfind("/", 0, shared)) + 1
    if rest_begins <= _SHARED_START_CHARS:  # the shared part is mostly one long word
        rest_begins = shared
    start = _shortened(name, _SHARED_START_CHARS) + " "
    return start + _shortened(name[rest_begins:], limit - len(start))


def _shortened(name: str, limit: int) -> str:
    """The name, cut to about `limit` characters: between words if that loses little, and with its quotes closed."""
    if len(name) <= limit:
        return name
    start = name[:limit]
    whole_words = start.rpartition(" ")[0]
    if len(whole_words) >= limit - _LONGEST_DROPPED_WORD:
        start = whole_words.removesuffix(" in").rstrip(",")
    return f'{start}…"' if start.count('"') % 2 == 1 else f"{start}…"


def listed(names: Sequence[str], most: int) -> str:
    """The names as `a, b and c` or, if there are more than `most`, as `a, b and 3 more`."""
    items = list(names[:most])
    if len(names) > most:
        items.append(f"{len(names) - most:,} more")
    if len(items) == 1:
        return items[0]
    return f"{', '.join(items[:-1])} and {items[-1]}"


def tells_of_failure(verdict: str) -> bool:
    """Whether a verdict says by itself that something went wrong, so that an exit code beside it would add nothing."""
    return bool(re.search(r"(?i)fail|error|fatal|\d (?:issue|problem)", verdict))
