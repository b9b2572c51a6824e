"""Three-way merges: making the change from `base` to `theirs` in `ours`, which has also changed since `base`.

Unlike in git, changes to neighbouring lines do not conflict. Two requests often add an import or a test side by side.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from shortlog_core.changes.line_diff import replacements, split_lines
from shortlog_core.changes.pool import VersionPool
from shortlog_core.file_version import Version
from shortlog_core.tools.file_edits import is_binary


class MergedText(NamedTuple):
    data: bytes  # where there is a conflict, it has `ours`
    is_clean: bool


class MergedVersion(NamedTuple):
    version: Version  # where there is a conflict, it has `ours`
    is_clean: bool


class _Splice(NamedTuple):
    """The base's lines from `start` up to `stop` give way to `lines`."""

    start: int
    stop: int
    lines: tuple[bytes, ...]

    @property
    def size(self) -> int:
        return self.stop - self.start + len(self.lines)


def merge_versions(
    base: Version, ours: Version, theirs: Version, pool: VersionPool, later: Sequence[Version] = ()
) -> MergedVersion:
    """Merges a file's mode and contents. Raises OSError if contents that it needs are no longer kept.

    `later` are versions that followed `theirs`. It is no conflict if `ours` already has what one of them made of it.
    """
    deletes_the_same_contents = not theirs.exists and ours.content == base.content  # whatever the mode
    if ours in (base, theirs) or deletes_the_same_contents:
        return MergedVersion(theirs, is_clean=True)
    if base == theirs or ours in later:
        return MergedVersion(ours, is_clean=True)
    if not all(map(_is_regular_file, (base, ours, theirs))):
        return MergedVersion(ours, is_clean=False)
    mode = theirs.mode if ours.mode == base.mode else ours.mode
    if ours.content in (base.content, theirs.content):
        return MergedVersion(Version.stored(mode, theirs.content), is_clean=True)
    if base.content == theirs.content:
        return MergedVersion(Version.stored(mode, ours.content), is_clean=True)
    base_data, our_data, their_data = map(pool.load, (base, ours, theirs))
    if any(map(is_binary, (base_data, our_data, their_data))):
        return MergedVersion(ours, is_clean=False)
    merged = merge_text(base_data, our_data, their_data)
    if later and not merged.is_clean:
        merged = merge_text(base_data, our_data, their_data, map(pool.load, filter(_is_regular_file, later)))
    return MergedVersion(pool.put(mode, merged.data), merged.is_clean)


def has_change(version: Version, base: Version, changed: Version, pool: VersionPool) -> bool:
    """Whether the version has all of the change from `base` to `changed`."""
    merged = merge_versions(base, version, changed, pool)
    return merged.is_clean and merged.version == version


def has_nothing_of_change(version: Version, base: Version, changed: Version, pool: VersionPool) -> bool:
    """Whether the version is as `base` wherever `changed` differs from that."""
    if version == base:
        return True
    if not all(map(_is_regular_file, (version, base, changed))) or base.mode != changed.mode:
        return False
    base_lines = split_lines(pool.load(base))
    own_splices = _splices(base_lines, pool.load(version))
    splices = _splices(base_lines, pool.load(changed))
    return not any(_near(splice, own_splices, base_lines) for splice in splices)


def _is_regular_file(version: Version) -> bool:
    return version.is_stored and not version.is_link and not version.is_hunks


def merge_text(base: bytes, ours: bytes, theirs: bytes, later: Iterable[bytes] = ()) -> MergedText:
    base_lines = split_lines(base)
    our_splices = _splices(base_lines, ours)
    their_splices = _splices(base_lines, theirs)
    # Sizes, unlike places, do not depend on how a diff lines up repeated lines. If going from `base` to `ours` by way
    # of `theirs` changes no more lines than going there directly, then `ours` already has their whole change.
    size_by_way_of_theirs = _size(their_splices) + _size(_splices(split_lines(theirs), ours))
    if size_by_way_of_theirs == _size(our_splices):
        return MergedText(ours, is_clean=True)
    taken = []
    conflicts = {}  # for each splice of theirs that cannot be made, our splices at its place
    for splice in their_splices:
        near = _near(splice, our_splices, base_lines)
        if splice in near:
            continue
        if any(_conflict(splice, other, base_lines) for other in near):
            conflicts[splice] = near
        else:
            taken.append(splice)
    for text in later:  # a conflict is settled if a later version has just what `ours` has at that place
        later_splices = _splices(base_lines, text)
        conflicts = {
            splice: near for splice, near in conflicts.items() if near != _near(splice, later_splices, base_lines)
        }
        if not conflicts:
            break
    return MergedText(_spliced(base_lines, sorted([*our_splices, *taken])), is_clean=not conflicts)


def _size(splices: Sequence[_Splice]) -> int:
    return sum(splice.size for splice in splices)


def _splices(base: Sequence[bytes], changed: bytes) -> list[_Splice]:
    """The changes, each as far down as it can stand, so that two diffs put the same change in the same place."""
    lines = split_lines(changed)
    splices: list[_Splice] = []
    for old, new in reversed(replacements(base, lines)):
        limit = splices[-1].start if splices else len(base)
        is_replacement = bool(old and new)
        while not is_replacement and old.stop < limit and base[old.start] == lines[new.start]:
            old = range(old.start + 1, old.stop + 1)
            new = range(new.start + 1, new.stop + 1)
        splice = _Splice(old.start, old.stop, tuple(lines[new.start : new.stop]))
        if splices and splice.stop == limit:
            below = splices.pop()
            splice = _Splice(splice.start, below.stop, splice.lines + below.lines)
        splices.append(splice)
    return splices[::-1]


def _near(splice: _Splice, others: Sequence[_Splice], base: Sequence[bytes]) -> Sequence[_Splice]:
    """Those of the sorted `others` that overlap the splice, or have only blank lines between them and it."""
    start = splice.start
    while start > 0 and not base[start - 1].strip():
        start -= 1
    stop = splice.stop
    while stop < len(base) and not base[stop].strip():
        stop += 1
    first = bisect_left(others, start, key=lambda other: other.stop)
    end = bisect_right(others, stop, key=lambda other: other.start)
    return others[first:end]


def _conflict(one: _Splice, other: _Splice, base: Sequence[bytes]) -> bool:
    """Whether two splices that are near each other cannot both be made."""
    upper, lower = sorted((one, other))
    insert_at_one_place = upper.start == lower.stop
    if upper.stop > lower.start or insert_at_one_place:
        return True
    lacks_line_end = bool(upper.lines) and not upper.lines[-1].endswith(b"\n")
    would_double_a_line = any(line.strip() for line in set(upper.lines) & set(lower.lines))
    return lacks_line_end or would_double_a_line or _continues_removed_block(upper, lower, base)


def _continues_removed_block(upper: _Splice, lower: _Splice, base: Sequence[bytes]) -> bool:
    """Whether the lower lines belong, by their indentation, inside a block that the upper splice removes."""
    removed = _indents(base[upper.start : upper.stop])
    added = _indents(lower.lines)
    return bool(removed and added) and not upper.lines and added[0] > min(removed)


def _indents(lines: Sequence[bytes]) -> list[int]:
    return [len(line) - len(line.lstrip()) for line in lines if line.strip()]


def _spliced(base: Sequence[bytes], splices: Sequence[_Splice]) -> bytes:
    lines: list[bytes] = []
    done = 0
    for splice in splices:
        lines += base[done : splice.start]
        lines += splice.lines
        done = splice.stop
    lines += base[done:]
    return b"".join(lines)
