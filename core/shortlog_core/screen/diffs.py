"""A diff's lines with their numbers, and the words in them that changed."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import groupby, pairwise
from typing import NamedTuple

_ALIKE = 0.5
_LONGEST_COMPARED = 400


class DiffLine(NamedTuple):
    sign: str  # +, - or a space; # for a file's name, and … for what is left out
    text: str
    number: int = 0
    path: str = ""
    changed: tuple[tuple[int, int], ...] = ()


def diff_lines(diff: str, path: str, most_of_new_file: int | None) -> Iterator[DiffLine]:
    for part in re.split(r"(?m)^(?=# )", diff.replace("\t", "    ")):
        if named := re.match(r"# (.*)\n?", part):
            yield DiffLine("#", path := named[1])
            part = part[named.end() :]
        lines = list(_numbered(part.removesuffix("\n"), path)) if part else []
        new_file = all(line.sign == "+" for line in lines)
        if new_file and most_of_new_file and lines[most_of_new_file + 1 :]:
            more = f"{len(lines) - most_of_new_file:,} more; a new file of {len(lines):,} lines"
            yield from (*lines[:most_of_new_file], DiffLine("…", more))
        else:
            yield from _with_changed_words(lines)


def _numbered(hunks: str, path: str) -> Iterator[DiffLine]:
    old = new = 0
    for at, line in enumerate(hunks.split("\n")):
        sign = line[:1]
        if start := re.match(r"@@(?: -(\d{1,9})\S* \+(\d{1,9}))?", line):
            old, new = int(start[1] or 0), int(start[2] or 0)
            yield from [DiffLine("…", "")] if at else []
        elif sign in ("+", "-", " "):
            yield DiffLine(sign, line[1:], old if sign == "-" else new, path)
            old, new = old + (sign != "+" and old > 0), new + (sign != "-" and new > 0)
        else:
            yield DiffLine("…", line)


def _with_changed_words(lines: list[DiffLine]) -> list[DiffLine]:
    runs = [list(run) for _, run in groupby(lines, lambda line: line.sign)]
    for removed, added in pairwise(runs):
        if (removed[0].sign, added[0].sign) == ("-", "+"):
            for at, (old, new) in enumerate(zip(removed, added, strict=False)):
                was, now = _differences(old.text, new.text)
                removed[at], added[at] = old._replace(changed=was), new._replace(changed=now)
    return [line for run in runs for line in run]


def _differences(old: str, new: str) -> tuple[tuple[tuple[int, int], ...], tuple[tuple[int, int], ...]]:
    """None where the lines have too little in common for it to help."""
    first, second = (re.findall(r"\w+|\s+|.", text[:_LONGEST_COMPARED]) for text in (old, new))
    matcher = SequenceMatcher(None, first, second, autojunk=False)
    changes = [each for each in matcher.get_opcodes() if each[0] != "equal"] if matcher.ratio() >= _ALIKE else []

    def span(words: list[str], start: int, end: int) -> tuple[int, int]:
        return len("".join(words[:start])), len("".join(words[:end]))

    return tuple(span(first, *each[1:3]) for each in changes), tuple(span(second, *each[3:]) for each in changes)
