"""Which batch wrote each line of a file. A line that cannot be traced to one is nobody's."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from typing import NamedTuple

from shortlog_core.changes import undo
from shortlog_core.changes.log import HUNKS, Load, LoggedStep
from shortlog_core.events import FileChange
from shortlog_core.text import common_start
from shortlog_core.tools.file_edits import as_text

_TELLING_CHARS = 4  # a shorter line, such as a brace, is too common to be recognised by itself elsewhere


class Origin(NamedTuple):
    session: str
    label: str
    entry: LoggedStep


Owned = list[tuple[str, Origin | None]]


def lines_of(data: bytes) -> list[str]:
    return as_text(data).removesuffix("\n").split("\n") if data else []


def blame(path: str, now: bytes, origins: Iterable[Origin], load: Load) -> Owned:
    """`origins` are in the order of time."""
    files: dict[str, Owned] = defaultdict(list)
    states: dict[str, Owned] = {}  # by contents, so that what comes back has its old owners
    pieces: list[tuple[Origin, str]] = []
    for origin, changes in _history_of(path, list(origins)):
        with suppress(OSError):
            if changes[-1].after.startswith(HUNKS):
                pieces.append((origin, as_text(load(changes[-1].after))))
                continue
            before: Owned = []
            for change in changes:
                known = states.get(undo.content(change.before))
                old = _carried(files[change.path] or known or [], lines_of(load(change.before)), None)
                before += old
                states[undo.content(change.before)], files[change.path] = old, []
            change = changes[-1]
            fresh = _carried(before, lines_of(load(change.after)), origin)
            files[change.path] = states.setdefault(undo.content(change.after), fresh)
    owned = _carried(files[path], lines_of(now), None)
    for origin, hunks in pieces:
        _claim(owned, hunks, origin)
    return owned


def _history_of(path: str, origins: Sequence[Origin]) -> list[tuple[Origin, list[FileChange]]]:
    """The changes that led to the file. Before one that made it stand those that it may have been moved from."""
    paths, found = {path}, []
    for origin in reversed(origins):
        changes = origin.entry.changes
        for change in [each for each in changes if each.path in paths]:
            gone = [each for each in changes if not each.after] if not change.before else []
            gone = [each for each in gone if undo.content(each.before) == undo.content(change.after)][:1] or gone[:3]
            paths |= {each.path for each in gone}
            found.append((origin, [*gone, change]))
    return found[::-1]


def _carried(old: Owned, lines: Sequence[str], author: Origin | None) -> Owned:
    """`lines` with the owners that they have in `old`, also where they have moved. The rest are `author`'s."""
    texts = [text for text, _ in old]
    start = common_start(texts, lines)
    end = common_start(texts[start:][::-1], lines[start:][::-1])
    sources = {at: at for at in range(start)} | {len(lines) - n: len(texts) - n for n in range(1, end + 1)}
    matcher = SequenceMatcher(None, texts[start : len(texts) - end], lines[start : len(lines) - end])
    for first, second, size in matcher.get_matching_blocks():
        sources |= {start + second + n: start + first + n for n in range(size)}
    loose = defaultdict(list)
    for at in sorted(set(range(len(texts))) - set(sources.values())):
        loose[texts[at]].append(at)
    for at, line in enumerate(lines):
        if at not in sources and (places := loose.get(line)):
            following = sources.get(at - 1, -2) + 1
            if following in places or len(line.strip()) >= _TELLING_CHARS:
                places.remove(sources.setdefault(at, following if following in places else places[0]))
    return [(line, old[sources[at]][1] if at in sources else _author_of(line, author)) for at, line in enumerate(lines)]


def _author_of(line: str, origin: Origin | None) -> Origin | None:
    text = origin.entry.only_from if origin else None
    return origin if text is None or (len(line.strip()) >= _TELLING_CHARS and line in text) else None


def _claim(owned: Owned, hunks: str, origin: Origin) -> None:
    """Where only a change's own lines are known, they are claimed if they stand in the file just once."""
    texts = [text for text, _ in owned]
    for hunk in re.split(r"(?m)^@@.*\n", hunks):
        kept = [line for line in hunk.split("\n") if line[:1] in (" ", "+")]
        removed = {line[1:] for line in hunk.split("\n") if line[:1] == "-"}
        for part in (kept, [line for line in kept if line[0] == "+"]):
            if len(places := list(_places([line[1:] for line in part], texts))) == 1:
                for at, line in enumerate(part, places[0]):
                    owned[at] = (line[1:], origin) if line[0] == "+" and line[1:] not in removed else owned[at]
                break


def _places(wanted: list[str], texts: list[str]) -> Iterator[int]:
    if len("".join(wanted).strip()) >= _TELLING_CHARS:
        yield from (at for at, text in enumerate(texts) if text == wanted[0] and texts[at : at + len(wanted)] == wanted)
