"""Which batch wrote each line of a file: the line's "owner". A line that cannot be traced has the owner None."""

import re
from collections import OrderedDict, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from shortlog_core.changes.authorship import DISTINCTIVE_CHARS, Authorship, authorship_of, is_distinctive
from shortlog_core.changes.line_diff import replacements
from shortlog_core.changes.net_diff import Load
from shortlog_core.changes.steps import LoggedStep
from shortlog_core.events import FileChange
from shortlog_core.file_version import Version
from shortlog_core.tools.file_edits import as_text

_MOST_SOURCES = 3  # how many of a step's deleted files are searched for the lines of a file that the step created


class Origin(NamedTuple):
    """A step, with the id of its session and the label of its batch."""

    session: str
    label: str
    step: LoggedStep
    agent: str = ""  # set only for another agent's session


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
        # `is_plain` means that the old and new contents are both stored, and so can be compared.
        changes = [change for change in origin.step.changes if change.is_plain]
        of_the_file = [change for change in changes if change.path in names]
        # Sort the step's deletions last. If a file was moved, the new path takes over its lines' owners, and this must
        # be replayed before the old path's deletion discards them.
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
    for deletion in deletions:
        if deletion.before.content == change.after.content:
            return [deletion]
    return deletions[:_MOST_SOURCES]  # the file may have been moved and edited in the same step


def blame(path: str, now: bytes, history: Sequence[Revision], load: Load) -> OwnedLines:
    """The lines of the file's present contents, `now`, with their owners."""
    replay = _Replay(history, load)
    # Another agent's session may have only the diff of an edit (`is_hunks`). Such an edit cannot be replayed, so
    # its lines are searched for in the present file afterwards.
    for revision in history:
        if not revision.change.after.is_hunks:
            with suppress(OSError):  # the contents are no longer stored, so the change's lines get no owner
                replay.apply(revision)
    owned = _assign_owners(replay.files[path], _lines_of(now))  # lines added since the last revision get no owner
    for revision in history:
        if revision.change.after.is_hunks:
            with suppress(OSError):
                _claim_hunks(owned, as_text(load(revision.change.after)), revision.origin)
    return owned


class _Replay:
    """Applies a file's revisions in order, and tracks the owners of its lines.

    If a step restores earlier contents, as an undo does, the lines get their earlier owners back.
    """

    def __init__(self, history: Sequence[Revision], load: Load) -> None:
        self.files: dict[str, OwnedLines] = defaultdict(lambda: _NO_LINES)  # by path
        self._load = load
        self._content_hashes: dict[str, str] = {}  # for each path, the hash of the contents that `files` has
        # The owners that earlier contents had. To save memory, only the `_restorable_hashes` get an entry.
        self._owners_by_hash: dict[str, OwnedLines] = {}
        self._restorable_hashes = {
            revision.change.after.content
            for revision in history
            if authorship_of(revision.origin.step).may_restore_contents
        }

    def apply(self, revision: Revision) -> None:
        change = revision.change
        new_lines = _lines_of(self._load(change.after))
        # An existing file is compared with its own old lines. A new file is compared with the lines of the deleted
        # files that it may have been moved from, joined together.
        old = OwnedLines(lines=[], owners=[])
        for compared in (*revision.sources, change):
            if compared.before.exists:
                self._apply_outside_edits(compared.path, found=compared.before)
                old.lines.extend(self.files[compared.path].lines)
                old.owners.extend(self.files[compared.path].owners)
        authorship = authorship_of(revision.origin.step)
        owned = _assign_owners(old, new_lines, revision.origin, authorship)
        new_hash = change.after.content
        if authorship.may_restore_contents and new_hash in self._owners_by_hash:
            _restore_owners(owned, earlier=self._owners_by_hash[new_hash], restorer=revision.origin)
        self._set_file(change.path, new_hash, owned)

    def _apply_outside_edits(self, path: str, found: Version) -> None:
        """Brings `files[path]` up to date with `found`, the version that a step found at the path.

        Someone else may have edited the file since the previous revision. The lines that they added get no owner.
        """
        found_hash = found.content
        if self._content_hashes.get(path) == found_hash:
            return
        last_known = self.files[path]
        if not last_known.lines:  # if the file was deleted, someone may have put earlier contents back
            last_known = self._owners_by_hash.get(found_hash, _NO_LINES)
        found_lines = _lines_of(self._load(found))
        self._set_file(path, found_hash, _assign_owners(last_known, found_lines))

    def _set_file(self, path: str, content_hash: str, owned: OwnedLines) -> None:
        self.files[path] = owned
        self._content_hashes[path] = content_hash
        if content_hash in self._restorable_hashes:
            self._owners_by_hash[content_hash] = owned


def _restore_owners(owned: OwnedLines, earlier: OwnedLines, restorer: Origin) -> None:
    """Gives each line the owner that it had in `earlier`, when the file last had exactly the same lines.

    A line that is already credited to `restorer`, the step that brought these lines back, stays credited to it.
    """
    for index, earlier_owner in enumerate(earlier.owners):
        if owned.owners[index] is not restorer:
            owned.owners[index] = earlier_owner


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
    old_done = 0  # how many of the old lines have been dealt with
    for change in changes:
        owners += old.owners[old_done : change.old.start]  # the unchanged lines before this change
        moved_from = None
        for index in change.new:
            line = lines[index]
            moved_from = _pop_moved_from(line, removed[line], above_moved_from=moved_from)
            if moved_from is not None:
                owners.append(old.owners[moved_from])
            elif authorship and authorship.covers(line):
                owners.append(author)
            else:
                owners.append(None)
        old_done = change.old.stop
    return OwnedLines(lines, owners + old.owners[old_done:])


def _pop_moved_from(line: str, indexes: OrderedDict[int, None], above_moved_from: int | None) -> int | None:
    """The old index that an added line was moved from, or None if the line is new. The index is removed from `indexes`.

    `indexes` has the old index of each removed line with the same text. `above_moved_from` is the old index of the line
    above, if that line moved too. A short line, such as a brace, counts as moved only together with the line above.
    """
    if above_moved_from is not None and above_moved_from + 1 in indexes:  # the two lines moved together
        source = above_moved_from + 1
    elif indexes and is_distinctive(line):
        source = next(iter(indexes))
    else:
        return None
    del indexes[source]
    return source


def _claim_hunks(owned: OwnedLines, hunks: str, origin: Origin) -> None:
    """Makes `origin` the owner of the lines that a unified diff adds, for each hunk that matches the file just once."""
    for hunk in re.split(r"(?m)^@@.*\n", hunks):
        diff_lines = hunk.split("\n")  # each starts with " ", "-" or "+", so `line[1:]` is its text
        removed_texts = {line[1:] for line in diff_lines if line.startswith("-")}
        added_with_context = [line for line in diff_lines if line.startswith((" ", "+"))]
        added = [line for line in diff_lines if line.startswith("+")]
        # The context lines may have been edited since. If the search with them fails, search for the added lines alone.
        for run in (added_with_context, added):
            starts = list(_starts_of([line[1:] for line in run], owned.lines))
            if len(starts) == 1:
                for index, line in enumerate(run, start=starts[0]):
                    # A line that the hunk both removes and adds is not new.
                    if line.startswith("+") and line[1:] not in removed_texts:
                        owned.owners[index] = origin
                break


def _starts_of(run: list[str], lines: list[str]) -> Iterator[int]:
    """Each index at which `run` occurs in `lines`. A run with too little text to be recognised matches nowhere."""
    if len("".join(run).strip()) < DISTINCTIVE_CHARS:
        return
    for index, line in enumerate(lines):
        if line == run[0] and lines[index : index + len(run)] == run:
            yield index
