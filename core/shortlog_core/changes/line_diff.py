"""Comparing two files line by line: the one diff behind the screen, patches, counts and blame."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from shortlog_core.text import common_start
from shortlog_core.tools.file_edits import is_binary

_CONTEXT_LINES = 3
# The largest len(old) * len(new) to pass to rapidfuzz in one call. The call's time grows with this product, and is
# about 0.1 s at the limit. It must stay short, because rapidfuzz holds the GIL.
_MOST_PAIRS = 20_000 * 20_000
_ANCHOR_CANDIDATES = 101  # how many unique lines are considered when choosing where to cut long files
_RUN_LINES = 16  # how many consecutive lines are hashed together if no single line is unique


class Match(NamedTuple):
    """A run of `size` lines that both files have, starting at the indexes `old` and `new`."""

    old: int
    new: int
    size: int


class Replacement(NamedTuple):
    """The lines at the indexes `old` are replaced by those at `new`. Either range may be empty."""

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
    """Splits as git does: only LF ends a line, and each line keeps its LF."""
    if b"\r" not in data:  # `splitlines` also splits at a lone CR, so it is safe only if there is no CR
        return data.splitlines(keepends=True)
    *ended, rest = data.split(b"\n")
    lines = [line + b"\n" for line in ended]
    if rest:
        lines.append(rest)
    return lines


def replacements(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Replacement]:
    """The replacements that turn `old` into `new`, in order. They are the gaps between the unchanged runs."""
    found = []
    old_done = 0
    new_done = 0
    end_of_files = Match(len(old), len(new), size=0)
    for match in (*_matches(old, new), end_of_files):
        if match.old > old_done or match.new > new_done:
            found.append(Replacement(range(old_done, match.old), range(new_done, match.new)))
        old_done = match.old + match.size
        new_done = match.new + match.size
    return found


def _matches(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[Match]:
    """The unchanged runs, in order.

    The common prefix and suffix are split off first, since after most edits they are nearly the whole file.
    """
    head = common_start(old, new)
    tail = common_start(old[head:][::-1], new[head:][::-1])
    old_end = len(old) - tail
    new_end = len(new) - tail
    if head:
        yield Match(old=0, new=0, size=head)
    for match in _matches_of_shared_lines(old[head:old_end], new[head:new_end]):
        yield Match(head + match.old, head + match.new, match.size)
    if tail:
        yield Match(old_end, new_end, tail)


def _matches_of_shared_lines(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[Match]:
    """The matching lines, one Match each. A line that only one file has cannot match, so the search leaves it out."""
    in_new = set(new)
    numbers = {line: number for number, line in enumerate(old) if line in in_new}  # an integer id for each shared line
    if not numbers:
        return
    old_indexes = [index for index, line in enumerate(old) if line in numbers]
    new_indexes = [index for index, line in enumerate(new) if line in numbers]
    old_numbers = [numbers[old[index]] for index in old_indexes]
    new_numbers = [numbers[new[index]] for index in new_indexes]
    for match in _longest_common(old_numbers, new_numbers):
        for offset in range(match.size):  # map the indexes among the shared lines back to indexes in the files
            yield Match(old_indexes[match.old + offset], new_indexes[match.new + offset], size=1)


def _longest_common(old: list[int], new: list[int]) -> Iterator[Match]:
    """The longest common subsequence. Very long lists are cut in two first, so for them it is approximate."""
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
    """Where to cut both lists: an index near the middle of `old`, and the corresponding index in `new`.

    The cut is at a unique line if there is one, else at a unique run of lines, else simply at each list's middle.
    """
    return _anchor(old, new) or _anchor(_run_hashes(old), _run_hashes(new)) or (len(old) // 2, len(new) // 2)


def _run_hashes(lines: list[int]) -> list[int]:
    """For each index, a hash of the run of lines that starts there. A run can be unique even if no line is."""
    # Zipping lines[0:], lines[1:], lines[2:] and so on gives a sliding window.
    shifted = (islice(lines, offset, None) for offset in range(_RUN_LINES))
    return [hash(run) for run in zip(*shifted, strict=False)]


def _anchor(old: list[int], new: list[int]) -> tuple[int, int] | None:
    """The indexes in `old` and `new` of an item that occurs exactly once in each list, or None if none is found.

    Only the third quarter of `old` is searched, so that a cut at the item is near the middle.
    """
    times_in_old = Counter(old)
    times_in_new = Counter(new)
    index_in_new = {item: index for index, item in enumerate(new)}
    anchors = []
    for index in range(len(old) // 2, len(old) * 3 // 4):
        item = old[index]
        is_unique = times_in_old[item] == times_in_new[item] == 1
        if is_unique and index > 0:  # a cut at index 0 would not shorten `old`
            anchors.append((index, index_in_new[item]))
            if len(anchors) == _ANCHOR_CANDIDATES:
                break
    if not anchors:
        return None
    # A line that was moved far would be a bad place to cut. So sort by new index minus old index, and take the median.
    anchors.sort(key=lambda anchor: anchor[1] - anchor[0])
    return anchors[len(anchors) // 2]


def hunks(before: bytes, after: bytes) -> Iterator[DiffHunk]:
    old = split_lines(before)
    new = split_lines(after)
    for group in _near_each_other(replacements(old, new)):
        first = group[0]
        last = group[-1]
        context_before = min(_CONTEXT_LINES, first.old.start)
        context_after = min(_CONTEXT_LINES, len(old) - last.old.stop)
        old_range = range(first.old.start - context_before, last.old.stop + context_after)
        new_range = range(first.new.start - context_before, last.new.stop + context_after)
        lines = []
        done = old_range.start
        for replacement in group:
            lines += [b" " + line for line in old[done : replacement.old.start]]
            lines += [b"-" + old[index] for index in replacement.old]
            lines += [b"+" + new[index] for index in replacement.new]
            done = replacement.old.stop
        lines += [b" " + line for line in old[done : old_range.stop]]
        yield DiffHunk(old_range, new_range, lines)


def _near_each_other(changes: list[Replacement]) -> list[list[Replacement]]:
    """Groups the changes whose context lines would touch."""
    groups: list[list[Replacement]] = []
    for change in changes:
        if groups and change.old.start - groups[-1][-1].old.stop <= 2 * _CONTEXT_LINES:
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
    """A unified diff for display: without the `---` and `+++` lines, the CR of a CRLF, or a BOM."""
    if is_binary(before) or is_binary(after):
        return Diff("(binary file)", added=0, removed=0)
    lines = []
    for hunk in hunks(before, after):
        lines.append(b"@@ -%d +%d @@" % (hunk.old.start + 1, hunk.new.start + 1))
        lines += [line.removesuffix(b"\n").removesuffix(b"\r") for line in hunk.lines]
    text = b"\n".join(lines).decode(errors="replace").replace("\ufeff", "")
    signs = [line[:1] for line in lines]
    return Diff(text, added=signs.count(b"+"), removed=signs.count(b"-"))
