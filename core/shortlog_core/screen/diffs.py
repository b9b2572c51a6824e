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
    """A line to draw. A "heading" names a file. An "omission" is a gap or a remark in place of lines not shown."""

    kind: Literal["added", "removed", "context", "heading", "omission"]
    text: str
    number: int = 0  # the line number in the file; 0 if the diff gives none
    path: str = ""
    changed: tuple[range, ...] = ()  # the columns that differ between a removed line and its added counterpart


def diff_lines(diff: str, path: str, new_file_limit: int | None) -> Iterator[DiffLine]:
    """The lines of a diff of `path`, or of a diff of several files in which each file begins with `# path`.

    A newly created file is cut off after `new_file_limit` lines. None means no limit.
    """
    for section in _BEFORE_FILE_HEADING.split(diff.replace("\t", "    ")):
        hunks = section
        if section.startswith("# "):
            heading, _, hunks = section.partition("\n")
            path = heading.removeprefix("# ")
            yield DiffLine("heading", path)
        if hunks:
            yield from _file_lines(hunks.removesuffix("\n"), path, new_file_limit)


def _file_lines(hunks: str, path: str, new_file_limit: int | None) -> list[DiffLine]:
    lines = list(_numbered(hunks, path))
    is_new_file = all(line.kind == "added" for line in lines)
    if is_new_file and new_file_limit:
        left_out = len(lines) - new_file_limit
        if left_out > 1:  # replacing just one line with the remark would save no room
            remark = DiffLine("omission", f"{left_out:,} more; a new file of {len(lines):,} lines")
            return [*lines[:new_file_limit], remark]
    return _with_changed_words(lines)


def _numbered(hunks: str, path: str) -> Iterator[DiffLine]:
    old_number = new_number = 0  # 0 means that the hunk gives no line numbers
    for index, line in enumerate(hunks.split("\n")):
        if heading := _HUNK_HEADING.match(line):
            old_number = int(heading["old"] or 0)
            new_number = int(heading["new"] or 0)
            if index > 0:  # not the first hunk, so show the gap since the previous hunk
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
        else:  # a remark, such as "(binary file)"
            yield DiffLine("omission", line)


def _next_number(number: int) -> int:
    """The following line's number. A hunk that gives no numbers stays at 0."""
    return number + 1 if number else 0


def _with_changed_words(lines: list[DiffLine]) -> list[DiffLine]:
    """Pairs each run of removed lines with the added lines right after it, and marks what differs in each pair."""
    runs = [list(run) for _, run in groupby(lines, key=lambda line: line.kind)]
    for run, next_run in pairwise(runs):
        if run[0].kind == "removed" and next_run[0].kind == "added":
            for index in range(min(len(run), len(next_run))):  # updates the lists in `runs` in place
                run[index], next_run[index] = _compare_words(run[index], next_run[index])
    return list(chain.from_iterable(runs))


def _compare_words(old: DiffLine, new: DiffLine) -> tuple[DiffLine, DiffLine]:
    """The two lines with their field `changed` filled in. It stays empty if the lines have too little in common."""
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
