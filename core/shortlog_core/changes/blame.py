"""Which batch wrote each line of a file: the line's "owner". A line that cannot be traced has the owner None."""

import re
from collections import OrderedDict, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from shortlog_core.changes.authorship import DISTINCTIVE_CHARS, Authorship, authorship_of, is_distinctive
from shortlog_core.changes.line_diff import replacements
from shortlog_core.changes.log import LoggedStep
from shortlog_core.changes.net_diff import Load
from shortlog_core.events import FileChange
from shortlog_core.tools.file_edits import as_text

_MOST_SOURCES = 3  # how many of a step's deleted files are searched for the lines of a file that the step created


class Origin(NamedTuple):
    """A step, with the id of its session and the label of its batch."""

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
    sources: list[FileChange]  # if the change creates the file: the deleted files that it may have been moved from


_NO_LINES = OwnedLines(lines=[], owners=[])


def history_of(path: str, origins: Sequence[Origin]) -> list[Revision]:
    """The changes that led to the file, under any of its names. `origins` and the result are oldest first."""
    names = {path}
    revisions = []
    for origin in reversed(origins):
        # Only changes whose contents are stored can be compared.
        changes = [change for change in origin.step.changes if change.is_plain]
        of_the_file = [change for change in changes if change.path in names]
        # Within a step, deletions come last: a move's source must still have its lines when the move is replayed.
        of_the_file.sort(key=lambda change: change.is_deletion)
        for change in reversed(of_the_file):
            sources = _sources_of(change, changes)
            names.update(source.path for source in sources)
            revisions.append(Revision(origin, change, sources))
    return revisions[::-1]


def _sources_of(change: FileChange, step_changes: Sequence[FileChange]) -> list[FileChange]:
    """The deletions that a new file may have been moved from: one with the same contents, or else the first few."""
    if not change.is_creation:
        return []
    deletions = [other for other in step_changes if other.is_deletion]
    same = [deletion for deletion in deletions if deletion.before.content == change.after.content]
    return same[:1] or deletions[:_MOST_SOURCES]


def blame(path: str, now: bytes, history: Sequence[Revision], load: Load) -> OwnedLines:
    """The lines of the file's present contents, `now`, with their owners."""
    replay = _Replay(history, load)
    # Another agent's session may have only the diff of an edit (`is_hunks`). Such an edit cannot be replayed, so
    # its lines are searched for in the present file afterwards.
    for revision in history:
        if not revision.change.after.is_hunks:
            with suppress(OSError):  # the contents are no longer stored, so the change's lines get no owner
                replay.apply(revision)
    owned = _assign_owners(replay.files[path], _lines_of(now))
    for revision in history:
        if revision.change.after.is_hunks:
            with suppress(OSError):
                _claim_hunks(owned, as_text(load(revision.change.after)), revision.origin)
    return owned


class _Replay:
    """Applies a file's revisions in order, and tracks the owners of its lines."""

    def __init__(self, history: Sequence[Revision], load: Load) -> None:
        self.files: dict[str, OwnedLines] = defaultdict(lambda: _NO_LINES)
        self._load = load
        self._content_hashes: dict[str, str] = {}  # for each path, the hash of the contents that `files` has
        # When an undo or git restores earlier contents, the lines get their earlier owners back. To save memory, owners
        # are remembered only for the contents that such a step produces.
        self._may_be_restored = {
            revision.change.after.content for revision in history if not authorship_of(revision.origin.step).wrote_all
        }
        self._remembered: dict[str, OwnedLines] = {}  # by content hash

    def apply(self, revision: Revision) -> None:
        change = revision.change
        new_lines = _lines_of(self._load(change.after))
        old = OwnedLines(lines=[], owners=[])
        for earlier in (*revision.sources, change):
            lines, owners = self._before(earlier)
            old.lines.extend(lines)
            old.owners.extend(owners)
        authorship = authorship_of(revision.origin.step)
        owned = _assign_owners(old, new_lines, revision.origin, authorship)
        if not authorship.wrote_all and change.after.content in self._remembered:
            for index, earlier_owner in enumerate(self._remembered[change.after.content].owners):
                if owned.owners[index] is not revision.origin:
                    owned.owners[index] = earlier_owner
        self._keep(change.path, change.after.content, owned)

    def _before(self, change: FileChange) -> OwnedLines:
        """The file just before the change. Someone else may have edited it since the previous revision."""
        if change.is_creation:
            return _NO_LINES
        content = change.before.content
        if self._content_hashes.get(change.path) != content:
            last_known = self.files[change.path]
            if not last_known.lines:  # it was deleted, and may have been put back
                last_known = self._remembered.get(content, _NO_LINES)
            self._keep(change.path, content, _assign_owners(last_known, _lines_of(self._load(change.before))))
        return self.files[change.path]

    def _keep(self, path: str, content: str, owned: OwnedLines) -> None:
        self.files[path] = owned
        self._content_hashes[path] = content
        if content in self._may_be_restored:
            self._remembered[content] = owned


def _lines_of(data: bytes) -> list[str]:
    return as_text(data).removesuffix("\n").split("\n") if data else []


def _assign_owners(
    old: OwnedLines, lines: list[str], author: Origin | None = None, authorship: Authorship | None = None
) -> OwnedLines:
    """Gives each of `lines` an owner, by a diff against `old`.

    A line that is unchanged or only moved keeps its owner. A new line goes to `author`, if `authorship` covers it.
    """
    changes = replacements(old.lines, lines)
    # For the text of each removed line, its indexes in `old`. The OrderedDict serves as an ordered set.
    removed: dict[str, OrderedDict[int, None]] = defaultdict(OrderedDict)
    for change in changes:
        for index in change.old:
            removed[old.lines[index]][index] = None
    owners: list[Origin | None] = []
    old_done = 0
    for change in changes:
        owners += old.owners[old_done : change.old.start]
        source = None
        for index in change.new:
            line = lines[index]
            source = _pop_moved_from(line, removed[line], previous=source)
            if source is not None:
                owners.append(old.owners[source])
            elif authorship and authorship.covers(line):
                owners.append(author)
            else:
                owners.append(None)
        old_done = change.old.stop
    return OwnedLines(lines, owners + old.owners[old_done:])


def _pop_moved_from(line: str, indexes: OrderedDict[int, None], previous: int | None) -> int | None:
    """The old index that an added line was moved from, or None if the line is new. The index is removed from `indexes`.

    `indexes` are those of the removed lines with the same text. `previous` is this function's result for the line
    above. A short line, such as a brace, counts as moved only if it moved together with the line above.
    """
    if previous is not None and previous + 1 in indexes:
        source = previous + 1
    elif indexes and is_distinctive(line):
        source = next(iter(indexes))
    else:
        return None
    del indexes[source]
    return source


def _claim_hunks(owned: OwnedLines, hunks: str, origin: Origin) -> None:
    """Makes `origin` the owner of the lines that a unified diff adds, for each hunk that matches the file just once."""
    for hunk in re.split(r"(?m)^@@.*\n", hunks):
        signed = hunk.split("\n")
        removed = {line[1:] for line in signed if line.startswith("-")}
        with_context = [line for line in signed if line.startswith((" ", "+"))]
        added = [line for line in signed if line.startswith("+")]
        # The context lines may have been edited since, so the added lines alone are the second try.
        for run in (with_context, added):
            starts = list(_starts_of([line[1:] for line in run], owned.lines))
            if len(starts) == 1:
                for index, line in enumerate(run, starts[0]):
                    if line.startswith("+") and line[1:] not in removed:
                        owned.owners[index] = origin
                break


def _starts_of(run: list[str], lines: list[str]) -> Iterator[int]:
    """Each index at which `run` occurs in `lines`. A run with too little text to be recognised matches nowhere."""
    if len("".join(run).strip()) < DISTINCTIVE_CHARS:
        return
    for index, line in enumerate(lines):
        if line == run[0] and lines[index : index + len(run)] == run:
            yield index
