"""Working out whole files from what another agent recorded.

Often that is only a diff, and it never has a file's mode. The versions are found by going back in time from the files
as they are now, and taking each diff out again.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from shortlog_core.changes.line_diff import split_lines
from shortlog_core.changes.net_diff import GUESSED_INDENTATION
from shortlog_core.changes.pool import VersionPool
from shortlog_core.changes.steps import LoggedStep
from shortlog_core.events import FileChange
from shortlog_core.file_version import Version

_NEW_START = re.compile(rb"@@ -\S+ \+(\d+)")
_MOST_CONTEXT = 3


@dataclass
class _RecordedHunk:
    start: int | None  # the index of its first line in the new file, if the diff has line numbers
    lines: list[bytes] = field(default_factory=list)  # each starts with its sign, and has no line end
    unended: set[bytes] = field(default_factory=set)  # the signs of the lines after which the file has no newline


def with_whole_files(
    steps: Sequence[LoggedStep], present: Callable[[str], Version], pool: VersionPool
) -> list[LoggedStep]:
    """The steps with real versions. A diff that no longer fits its file stays a diff."""
    following: dict[str, Version] = {}  # for each path, the first version that is known after the step at hand
    placed_steps = []
    for step in reversed(steps):
        changes = []
        for change in reversed(step.changes):
            if step.is_hearsay:
                known = following[change.path] if change.path in following else present(change.path)
                change = _placed(change, known, pool)
            if not change.after.is_hunks:
                following[change.path] = change.before
            changes.append(change)
        placed_steps.append(step._replace(record=replace(step.record, changes=tuple(changes[::-1]))))
    return placed_steps[::-1]


def _placed(change: FileChange, following: Version, pool: VersionPool) -> FileChange:
    if not following.is_stored or following.is_link:
        return change
    data = pool.load(following)
    if not change.after.is_hunks:
        before, after = (_like(version, following.mode, data, pool) for version in (change.before, change.after))
        return change._replace(before=before, after=after)
    if change.before == GUESSED_INDENTATION:
        return change
    earlier = without_patch(data, pool.load(change.after))
    if earlier is None:
        return change
    return change._replace(before=pool.put(following.mode, earlier), after=following)


def _like(version: Version, mode: str, real: bytes, pool: VersionPool) -> Version:
    """The version with the real file's mode and line ends. Some agents record every file with LF."""
    if not version.exists:
        return version
    if _line_end(real) == b"\n":
        return Version.stored(mode, version.content)
    data = pool.load(version)
    if b"\r" not in data:
        data = data.replace(b"\n", b"\r\n")
    return pool.put(mode, data)


def _line_end(data: bytes) -> bytes:
    has_only_crlf = data.count(b"\r\n") == data.count(b"\n") > 0
    return b"\r\n" if has_only_crlf else b"\n"


def without_patch(data: bytes, patch: bytes) -> bytes | None:
    """The file as it was before the patch. None if a hunk is not in it, or may be in several places."""
    hunks = list(_hunks_in(patch))
    if not hunks:
        return None
    line_end = _line_end(data)
    is_ended = data.endswith(b"\n") or not data
    lines = split_lines(data if is_ended else data + line_end)
    for hunk in reversed(hunks):
        start = _start_of(hunk, [line.rstrip(b"\r\n") for line in lines])
        if start is None:
            return None
        _take_out(hunk, lines, start, line_end)
        if hunk.unended:
            is_ended = hunk.unended == {b"+"}
    earlier = b"".join(lines)
    return earlier if is_ended else earlier.removesuffix(line_end)


def _hunks_in(patch: bytes) -> Iterator[_RecordedHunk]:
    hunks: list[_RecordedHunk] = []
    for line in patch.removesuffix(b"\n").split(b"\n"):
        if line.startswith(b"@@"):
            numbered = _NEW_START.match(line)
            hunks.append(_RecordedHunk(start=int(numbered[1]) - 1 if numbered else None))
        elif hunks and hunks[-1].lines and line.startswith(b"\\"):
            hunks[-1].unended.add(hunks[-1].lines[-1][:1])
        elif hunks:
            hunks[-1].lines.append(line.removesuffix(b"\r") or b" ")
    return (hunk for hunk in hunks if _changed_indexes(hunk))


def _changed_indexes(hunk: _RecordedHunk) -> list[int]:
    return [index for index, line in enumerate(hunk.lines) if line.startswith((b"+", b"-"))]


def _start_of(hunk: _RecordedHunk, lines: list[bytes]) -> int | None:
    """The index in the file of the hunk's first change. Less context is tried, since the user may have edited it."""
    changed = _changed_indexes(hunk)
    for context in range(_MOST_CONTEXT, 0, -1):
        first = max(0, changed[0] - context)
        wanted = [line[1:] for line in hunk.lines[first : changed[-1] + 1 + context] if not line.startswith(b"-")]
        starts = _occurrences(wanted, lines)
        if len(starts) > 1 and hunk.start is not None:
            starts = [start for start in starts if start == hunk.start + first]
        if len(starts) == 1:
            return starts[0] + changed[0] - first
    return None


def _occurrences(wanted: list[bytes], lines: list[bytes]) -> list[int]:
    if not wanted:
        return [] if lines else [0]
    size = len(wanted)
    return [index for index, line in enumerate(lines) if line == wanted[0] and lines[index : index + size] == wanted]


def _take_out(hunk: _RecordedHunk, lines: list[bytes], start: int, line_end: bytes) -> None:
    changed = _changed_indexes(hunk)
    index = start
    for line in hunk.lines[changed[0] : changed[-1] + 1]:
        if line.startswith(b"+"):
            del lines[index]
            continue
        if line.startswith(b"-"):
            lines.insert(index, line[1:] + line_end)
        index += 1
