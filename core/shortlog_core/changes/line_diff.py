"""Comparing two files line by line: the one diff behind the screen, patches, counts and blame."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import compress, count, islice
from operator import ne
from typing import NamedTuple

from shortlog_core.tools.file_edits import is_binary

_CONTEXT = 3
# The library's time grows with the product of the lengths, and no other thread runs meanwhile. This takes about 0.1 s.
_MOST_PAIRS = 20_000 * 20_000
_ANCHOR_CANDIDATES = 101
_RUN_LINES = 16


class Match(NamedTuple):
    """A run of lines that both files have."""

    old: int
    new: int
    size: int


class Replacement(NamedTuple):
    """The old lines give way to the new ones. Either may be empty."""

    old: range
    new: range


class DiffHunk(NamedTuple):
    old: range
    new: range
    lines: list[bytes]  # each starts with its sign: a space, - or +


class Diff(NamedTuple):
    text: str
    added: int
    removed: int


def split_lines(data: bytes) -> list[bytes]:
    """Splits as git does: only a newline ends a line, and it stays on it."""
    if b"\r" not in data:
        return data.splitlines(keepends=True)
    *ended, rest = data.split(b"\n")
    lines = [line + b"\n" for line in ended]
    if rest:
        lines.append(rest)
    return lines


def replacements(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Replacement]:
    """What turns `old` into `new`, in order."""
    found = []
    old_done = 0
    new_done = 0
    for match in (*_matches(old, new), Match(len(old), len(new), size=0)):
        if match.old > old_done or match.new > new_done:
            found.append(Replacement(range(old_done, match.old), range(new_done, match.new)))
        old_done = match.old + match.size
        new_done = match.new + match.size
    return found


def _matches(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[Match]:
    """The runs that stay, in order. Most edits have one changed stretch, and need no more than the two ends."""
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    old_end = len(old) - tail
    new_end = len(new) - tail
    if head:
        yield Match(old=0, new=0, size=head)
    for match in _matches_of_shared_lines(old[head:old_end], new[head:new_end]):
        yield Match(head + match.old, head + match.new, match.size)
    if tail:
        yield Match(old_end, new_end, tail)


def _shared_start(old: Sequence[Hashable], new: Sequence[Hashable]) -> int:
    differing_places = compress(count(), map(ne, old, new))
    return next(differing_places, min(len(old), len(new)))


def _matches_of_shared_lines(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[Match]:
    """A line that only one file has can match nothing, so the search leaves it out."""
    in_new = set(new)
    numbers = {line: number for number, line in enumerate(old) if line in in_new}
    if not numbers:
        return
    old_places = [place for place, line in enumerate(old) if line in numbers]
    new_places = [place for place, line in enumerate(new) if line in numbers]
    old_numbers = [numbers[old[place]] for place in old_places]
    new_numbers = [numbers[new[place]] for place in new_places]
    for match in _longest_common(old_numbers, new_numbers):
        for step in range(match.size):
            yield Match(old_places[match.old + step], new_places[match.new + step], size=1)


def _longest_common(old: list[int], new: list[int]) -> Iterator[Match]:
    """The longest common subsequence or, of very long files, nearly that: they are cut in two first."""
    if old == new:
        yield Match(old=0, new=0, size=len(old))
    elif len(old) * len(new) <= _MOST_PAIRS:
        from rapidfuzz.distance import Indel

        for block in Indel.editops(old, new).as_matching_blocks():
            yield Match(block.a, block.b, block.size)
    else:
        old_cut, new_cut = _cut(old, new)
        yield from _longest_common(old[:old_cut], new[:new_cut])
        for match in _longest_common(old[old_cut:], new[new_cut:]):
            yield Match(old_cut + match.old, new_cut + match.new, match.size)


def _cut(old: list[int], new: list[int]) -> tuple[int, int]:
    """A place near the middle of `old`, and the matching place in `new`."""
    return _anchor(old, new) or _anchor(_runs(old), _runs(new)) or (len(old) // 2, len(new) // 2)


def _runs(lines: list[int]) -> list[int]:
    """A number for the run of lines that starts at each place. Where every line recurs, a run may still be unique."""
    shifted = (islice(lines, offset, None) for offset in range(_RUN_LINES))
    return [hash(run) for run in zip(*shifted, strict=False)]


def _anchor(old: list[int], new: list[int]) -> tuple[int, int] | None:
    """The two places of an item that occurs once in each list, just past the middle of `old`."""
    times_in_old = Counter(old)
    times_in_new = Counter(new)
    place_in_new = {item: place for place, item in enumerate(new)}
    anchors = []
    for place in range(len(old) // 2, len(old) * 3 // 4):
        item = old[place]
        if place > 0 and times_in_old[item] == times_in_new[item] == 1:
            anchors.append((place, place_in_new[item]))
            if len(anchors) == _ANCHOR_CANDIDATES:
                break
    anchors.sort(key=lambda anchor: anchor[1] - anchor[0])
    return anchors[len(anchors) // 2] if anchors else None  # the median shift, since a few lines may have moved far


def hunks(before: bytes, after: bytes) -> Iterator[DiffHunk]:
    old = split_lines(before)
    new = split_lines(after)
    for group in _near_each_other(replacements(old, new)):
        first = group[0]
        last = group[-1]
        lead = min(_CONTEXT, first.old.start)
        trail = min(_CONTEXT, len(old) - last.old.stop)
        old_range = range(first.old.start - lead, last.old.stop + trail)
        new_range = range(first.new.start - lead, last.new.stop + trail)
        lines = []
        done = old_range.start
        for replacement in group:
            lines += [b" " + line for line in old[done : replacement.old.start]]
            lines += [b"-" + old[place] for place in replacement.old]
            lines += [b"+" + new[place] for place in replacement.new]
            done = replacement.old.stop
        lines += [b" " + line for line in old[done : old_range.stop]]
        yield DiffHunk(old_range, new_range, lines)


def _near_each_other(changes: list[Replacement]) -> list[list[Replacement]]:
    """Groups the changes whose context lines would touch."""
    groups: list[list[Replacement]] = []
    for change in changes:
        if groups and change.old.start - groups[-1][-1].old.stop <= 2 * _CONTEXT:
            groups[-1].append(change)
        else:
            groups.append([change])
    return groups


def changed_lines(before: bytes, after: bytes) -> tuple[int, int]:
    """How many lines were added, and how many removed."""
    if is_binary(before) or is_binary(after):
        return 0, 0
    changes = replacements(split_lines(before), split_lines(after))
    added = sum(len(change.new) for change in changes)
    removed = sum(len(change.old) for change in changes)
    return added, removed


def diff(before: bytes, after: bytes) -> Diff:
    """Unified hunks to show, without the lines that name the file."""
    if is_binary(before) or is_binary(after):
        return Diff("(binary file)", added=0, removed=0)
    lines = []
    for hunk in hunks(before, after):
        lines.append(b"@@ -%d +%d @@" % (hunk.old.start + 1, hunk.new.start + 1))
        lines += [line.removesuffix(b"\n").removesuffix(b"\r") for line in hunk.lines]
    text = b"\n".join(lines).decode(errors="replace").replace("\ufeff", "")
    signs = [line[:1] for line in lines]
    return Diff(text, added=signs.count(b"+"), removed=signs.count(b"-"))
