"""Which batch wrote each line of a file. A line that cannot be traced to one is nobody's."""

import re
from collections import OrderedDict, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from shortlog_core.changes.authorship import TELLING_CHARS, Authorship, authorship_of, is_telling
from shortlog_core.changes.line_diff import replacements
from shortlog_core.changes.log import LoggedStep
from shortlog_core.changes.net_diff import Load
from shortlog_core.events import FileChange
from shortlog_core.tools.file_edits import as_text

_MOST_SOURCES = 3  # of the files that were deleted as another was made, how many are searched for its lines


class Origin(NamedTuple):
    session: str
    label: str
    step: LoggedStep


class OwnedLines(NamedTuple):
    lines: list[str]
    owners: list[Origin | None]  # one for each line


class Revision(NamedTuple):
    """One change in a file's history."""

    origin: Origin
    change: FileChange
    sources: list[FileChange]  # of a new file: the deletions that it may have been moved from


_NO_LINES = OwnedLines(lines=[], owners=[])


def history_of(path: str, origins: Sequence[Origin]) -> list[Revision]:
    """The changes that led to the file, under any of its names. Like `origins`, they are in the order of time."""
    names = {path}
    revisions = []
    for origin in reversed(origins):
        changes = [change for change in origin.step.changes if change.is_plain]
        of_the_file = [change for change in changes if change.path in names]
        of_the_file.sort(key=lambda change: change.is_deletion)  # a file is deleted only after it was moved
        for change in reversed(of_the_file):
            sources = _sources_of(change, changes)
            names.update(source.path for source in sources)
            revisions.append(Revision(origin, change, sources))
    return revisions[::-1]


def _sources_of(change: FileChange, beside: Sequence[FileChange]) -> list[FileChange]:
    if not change.is_creation:
        return []
    deletions = [other for other in beside if other.is_deletion]
    same = [deletion for deletion in deletions if deletion.before.content == change.after.content]
    return same[:1] or deletions[:_MOST_SOURCES]


def blame(path: str, now: bytes, history: Sequence[Revision], load: Load) -> OwnedLines:
    replay = _Replay(history, load)
    for revision in history:
        if not revision.change.after.is_hunks:
            with suppress(OSError):  # without its contents, a change's lines count as nobody's
                replay.take(revision)
    owned = _carried_over(replay.files[path], _lines_of(now))
    for revision in history:
        if revision.change.after.is_hunks:
            with suppress(OSError):
                _claim_hunks(owned, as_text(load(revision.change.after)), revision.origin)
    return owned


class _Replay:
    """Goes through a file's history, and keeps the owners of its lines."""

    def __init__(self, history: Sequence[Revision], load: Load) -> None:
        self.files: dict[str, OwnedLines] = defaultdict(lambda: _NO_LINES)
        self._load = load
        self._contents: dict[str, str] = {}  # what `files` holds for each path
        # Contents that an undo or git brings back have their old owners. Only those are remembered, to save memory.
        self._returning = {
            revision.change.after.content for revision in history if not authorship_of(revision.origin.step).is_whole
        }
        self._remembered: dict[str, OwnedLines] = {}

    def take(self, revision: Revision) -> None:
        change = revision.change
        new_lines = _lines_of(self._load(change.after))
        old = OwnedLines(lines=[], owners=[])
        for earlier in (*revision.sources, change):
            lines, owners = self._before(earlier)
            old.lines.extend(lines)
            old.owners.extend(owners)
        authorship = authorship_of(revision.origin.step)
        owned = _carried_over(old, new_lines, revision.origin, authorship)
        if not authorship.is_whole and change.after.content in self._remembered:
            for place, earlier_owner in enumerate(self._remembered[change.after.content].owners):
                if owned.owners[place] is not revision.origin:
                    owned.owners[place] = earlier_owner
        self._keep(change.path, change.after.content, owned)

    def _before(self, change: FileChange) -> OwnedLines:
        """The file as the change found it. Someone else may have edited it since the last one."""
        if change.is_creation:
            return _NO_LINES
        content = change.before.content
        if self._contents.get(change.path) != content:
            last_known = self.files[change.path]
            if not last_known.lines:  # it was deleted, and may have been put back
                last_known = self._remembered.get(content, _NO_LINES)
            self._keep(change.path, content, _carried_over(last_known, _lines_of(self._load(change.before))))
        return self.files[change.path]

    def _keep(self, path: str, content: str, owned: OwnedLines) -> None:
        self.files[path] = owned
        self._contents[path] = content
        if content in self._returning:
            self._remembered[content] = owned


def _lines_of(data: bytes) -> list[str]:
    return as_text(data).removesuffix("\n").split("\n") if data else []


def _carried_over(
    old: OwnedLines, lines: list[str], author: Origin | None = None, authorship: Authorship | None = None
) -> OwnedLines:
    """The lines with the owners that they have in `old`, also where they have moved. The rest may be the author's."""
    changes = replacements(old.lines, lines)
    removed: dict[str, OrderedDict[int, None]] = defaultdict(
        OrderedDict
    )  # each removed line's places, as an ordered set
    for change in changes:
        for place in change.old:
            removed[old.lines[place]][place] = None
    owners: list[Origin | None] = []
    old_done = 0
    for change in changes:
        owners += old.owners[old_done : change.old.start]
        source = None
        for place in change.new:
            line = lines[place]
            source = _take_source(line, removed[line], previous=source)
            if source is not None:
                owners.append(old.owners[source])
            elif authorship and authorship.covers(line):
                owners.append(author)
            else:
                owners.append(None)
        old_done = change.old.stop
    return OwnedLines(lines, owners + old.owners[old_done:])


def _take_source(line: str, places: OrderedDict[int, None], previous: int | None) -> int | None:
    """The place that an added line was moved from, if any. A short line counts only behind another that moved."""
    if previous is not None and previous + 1 in places:
        source = previous + 1
    elif places and is_telling(line):
        source = next(iter(places))
    else:
        return None
    del places[source]
    return source


def _claim_hunks(owned: OwnedLines, hunks: str, origin: Origin) -> None:
    """Where only a change's own lines are known, they are claimed if they stand in the file just once."""
    for hunk in re.split(r"(?m)^@@.*\n", hunks):
        signed = hunk.split("\n")
        removed = {line[1:] for line in signed if line.startswith("-")}
        with_context = [line for line in signed if line.startswith((" ", "+"))]
        added = [line for line in signed if line.startswith("+")]
        for run in (with_context, added):
            starts = list(_starts_of([line[1:] for line in run], owned.lines))
            if len(starts) == 1:
                for place, line in enumerate(run, starts[0]):
                    if line.startswith("+") and line[1:] not in removed:
                        owned.owners[place] = origin
                break


def _starts_of(run: list[str], lines: list[str]) -> Iterator[int]:
    if len("".join(run).strip()) < TELLING_CHARS:
        return
    for place, line in enumerate(lines):
        if line == run[0] and lines[place : place + len(run)] == run:
            yield place
