"""A diff's lines with their numbers, and the words in them that changed."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import chain, groupby, pairwise
from typing import Literal, NamedTuple

_LEAST_LIKENESS = 0.5  # below it, marking the changed words would not help
_LONGEST_COMPARED = 400  # characters of a line
_BEFORE_FILE_HEADING = re.compile(r"(?m)^(?=# )")
_HUNK_HEADING = re.compile(r"@@(?: -(?P<old>\d{1,9})\S* \+(?P<new>\d{1,9}))?")
_WORD = re.compile(r"\w+|\s+|.")


class DiffLine(NamedTuple):
    """A line to draw. An "omission" stands for what is left out, and a "heading" names a file."""

    kind: Literal["added", "removed", "context", "heading", "omission"]
    text: str
    number: int = 0  # 0 where the diff does not say
    path: str = ""
    changed: tuple[range, ...] = ()  # the characters that differ from the line's other version


def diff_lines(diff: str, path: str, most_of_new_file: int | None) -> Iterator[DiffLine]:
    """The lines of a diff of `path`, or of several files that each begin with `# path`."""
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
                removed[place], added[place] = _marked(removed[place], added[place])
    return list(chain.from_iterable(runs))


def _marked(old: DiffLine, new: DiffLine) -> tuple[DiffLine, DiffLine]:
    """The two lines with their changed words marked, if they have enough in common."""
    old_words = _WORD.findall(old.text[:_LONGEST_COMPARED])
    new_words = _WORD.findall(new.text[:_LONGEST_COMPARED])
    matcher = SequenceMatcher(a=old_words, b=new_words, autojunk=False)
    if matcher.ratio() < _LEAST_LIKENESS:
        return old, new
    in_old = []
    in_new = []
    for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if operation != "equal":
            in_old.append(_characters(old_words, old_start, old_end))
            in_new.append(_characters(new_words, new_start, new_end))
    return old._replace(changed=tuple(in_old)), new._replace(changed=tuple(in_new))


def _characters(words: list[str], start: int, end: int) -> range:
    """Where `words[start:end]` lie in their line."""
    return range(len("".join(words[:start])), len("".join(words[:end])))
