"""Parsing a unified diff into numbered lines, and finding the words that changed within each line."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import chain, groupby, pairwise
from typing import Literal, NamedTuple

_LEAST_SIMILARITY = 0.5  # for two lines less similar than this, highlighting the changed words would not help
_LONGEST_COMPARED = 400  # characters of a line
_BEFORE_FILE_HEADING = re.compile(r"(?m)^(?=# )")
_HUNK_HEADING = re.compile(r"@@(?: -(?P<old>\d{1,9})\S* \+(?P<new>\d{1,9}))?")  # `@@ -12,3 +12,4 @@`, or a bare `@@`
_WORD = re.compile(r"\w+|\s+|.")


class DiffLine(NamedTuple):
    """A line to draw. An "omission" shows where lines are left out, and a "heading" names a file."""

    kind: Literal["added", "removed", "context", "heading", "omission"]
    text: str
    number: int = 0  # the line number in the file; 0 if the diff gives none
    path: str = ""
    changed: tuple[range, ...] = ()  # the columns that differ between a removed line and its added counterpart


def diff_lines(diff: str, path: str, most_of_new_file: int | None) -> Iterator[DiffLine]:
    """The lines of a diff of `path`, or of a diff of several files in which each file begins with `# path`.

    Of a newly created file, only the first `most_of_new_file` lines are returned, or all if that is None.
    """
    for section in _BEFORE_FILE_HEADING.split(diff.replace("\t", "    ")):
        hunks = section
        if section.startswith("# "):
            heading, _, hunks = section.partition("\n")
            path = heading.removeprefix("# ")
            yield DiffLine("heading", path)
        if hunks:
            yield from _file_lines(hunks.removesuffix("\n"), path, most_of_new_file)


def _file_lines(hunks: str, path: str, most_of_new_file: int | None) -> list[DiffLine]:
    lines = list(_numbered(hunks, path))
    is_new_file = all(line.kind == "added" for line in lines)
    if is_new_file and most_of_new_file:
        left_out = len(lines) - most_of_new_file
        if left_out > 1:  # a single line takes no more room than the remark
            remark = DiffLine("omission", f"{left_out:,} more; a new file of {len(lines):,} lines")
            return [*lines[:most_of_new_file], remark]
    return _with_changed_words(lines)


def _numbered(hunks: str, path: str) -> Iterator[DiffLine]:
    old_number = new_number = 0
    for place, line in enumerate(hunks.split("\n")):
        if heading := _HUNK_HEADING.match(line):
            old_number = int(heading["old"] or 0)
            new_number = int(heading["new"] or 0)
            # The lines between two hunks are left out.
            if place > 0:
                yield DiffLine("omission", text="")
        elif line.startswith("-"):
            yield DiffLine("removed", line[1:], old_number, path)
            old_number = _next_number(old_number)
        elif line.startswith("+"):
            yield DiffLine("added", line[1:], new_number, path)
            new_number = _next_number(new_number)
        elif line.startswith(" "):
            yield DiffLine("context", line[1:], new_number, path)
            old_number = _next_number(old_number)
            new_number = _next_number(new_number)
        else:
            yield DiffLine("omission", line)


def _next_number(number: int) -> int:
    """The following line's number. A hunk that gives no numbers stays at 0."""
    return number + 1 if number else 0


def _with_changed_words(lines: list[DiffLine]) -> list[DiffLine]:
    """Pairs each run of removed lines with the added lines right after it, and marks what differs in each pair."""
    runs = [list(run) for _, run in groupby(lines, key=lambda line: line.kind)]
    for removed, added in pairwise(runs):
        if removed[0].kind == "removed" and added[0].kind == "added":
            for place in range(min(len(removed), len(added))):
                removed[place], added[place] = _compare_words(removed[place], added[place])
    return list(chain.from_iterable(runs))


def _compare_words(old: DiffLine, new: DiffLine) -> tuple[DiffLine, DiffLine]:
    """The two lines with `changed` filled in, or unchanged if they have too little in common."""
    old_words = _WORD.findall(old.text[:_LONGEST_COMPARED])
    new_words = _WORD.findall(new.text[:_LONGEST_COMPARED])
    matcher = SequenceMatcher(a=old_words, b=new_words, autojunk=False)
    if matcher.ratio() < _LEAST_SIMILARITY:
        return old, new
    in_old = []
    in_new = []
    for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if operation != "equal":
            in_old.append(_columns_of(old_words, old_start, old_end))
            in_new.append(_columns_of(new_words, new_start, new_end))
    return old._replace(changed=tuple(in_old)), new._replace(changed=tuple(in_new))


def _columns_of(words: list[str], start: int, end: int) -> range:
    """The range of characters that `words[start:end]` occupy in the line."""
    return range(len("".join(words[:start])), len("".join(words[:end])))
