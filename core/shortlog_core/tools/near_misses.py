"""Telling the model why the text that it wants to replace is not in a file, by quoting the line that is there."""

import json
import re
from collections import Counter
from difflib import get_close_matches
from itertools import zip_longest

from shortlog_core.text import common_start

_LINE_NUMBER = r" *\d+(?:[\t→]|$)"  # the prefix that read_file gives each line
_QUOTED_CHARS = 200
_MOST_COMPARED_LINES = 5_000
_READ_AGAIN = "Read the file again and copy the text exactly."


def hint(text: str, old: str, *, whole_lines: bool = False) -> str:
    """A sentence or two for the model on why `old` was not found in `text`.

    Without `whole_lines`, as in an edit, `old` may begin and end in the middle of a line.
    """
    if _has_line_numbers(old):
        return "It has the line numbers that read_file shows. They are not in the file: leave them out, with their tab."
    lines = text.split("\n")
    wanted = old.split("\n")
    if _single_spaced(old) in _single_spaced(text):
        return f"It matches but for white space. {_white_space_difference(text, old, whole_lines) or _READ_AGAIN}"
    return _first_difference(lines, wanted, whole_lines) or _closest_line(lines, wanted)


def _single_spaced(text: str) -> str:
    return " ".join(text.split())


def _has_line_numbers(text: str) -> bool:
    lines = [line for line in text.split("\n") if line]
    if len(lines) > 1:
        del lines[0]  # the model may have copied from just after the first line's number
    return bool(lines) and all(re.match(_LINE_NUMBER, line) for line in lines)


def _white_space_difference(text: str, old: str, whole_lines: bool) -> str:
    """Describes the first line that differs, where `old` is in `text` but for white space. May return ""."""
    match = re.search(r"\s+".join(map(re.escape, old.split())), text)
    if match is None or not old.strip():
        return ""
    blank_lines_above = old.removesuffix(old.lstrip()).count("\n")
    start = max(0, text.count("\n", 0, match.start()) - blank_lines_above)
    wanted = old.split("\n")
    lines = text.split("\n")[start : start + len(wanted)]
    for offset, (have, want) in enumerate(zip_longest(lines, wanted)):
        if have is None:
            return f"The file ends with line {start + offset}, which has no line break after it."
        if not _fits(have, want, offset, len(wanted), whole_lines):
            have, want = _around_difference(have, want)
            return (
                f"Its line {offset + 1} is {_with_visible_spaces(want)}, "
                f"where line {start + offset + 1} of the file is {_with_visible_spaces(have)}."
            )
    return ""


def _fits(have: str, want: str, offset: int, line_count: int, whole_lines: bool) -> bool:
    """Whether the wanted text's line at `offset` fits the file's line."""
    if whole_lines:
        return have.rstrip() == want.rstrip()
    is_first = offset == 0
    is_last = offset == line_count - 1
    if is_first and is_last:
        return want in have
    if is_first:
        return have.endswith(want)
    if is_last:
        return have.startswith(want)
    return have == want


def _with_visible_spaces(line: str) -> str:
    """The line as a JSON string, in which any white space but a plain space is escaped."""
    quoted = json.dumps(line, ensure_ascii=False)
    return re.sub(r"[^\S ]", lambda space: f"\\u{ord(space[0]):04x}", quoted)


def _around_difference(have: str, want: str) -> tuple[str, str]:
    """Both lines, cut so that the place where they first differ is still in them."""
    start = max(0, common_start(have, want) - _QUOTED_CHARS // 2)
    if max(len(have), len(want)) <= _QUOTED_CHARS:
        start = 0
    return _part_of(have, start), _part_of(want, start)


def _part_of(line: str, start: int) -> str:
    end = start + _QUOTED_CHARS
    part = line[start:end]
    if start:
        part = f"…{part}"
    if end < len(line):
        part += "…"
    return part


def _first_difference(lines: list[str], wanted: list[str], whole_lines: bool) -> str:
    """Describes the first line that differs in more than its indentation, where the most lines agree. May return ""."""
    start = _likeliest_start(lines, wanted)
    if start is None:
        return ""
    for offset, (have, want) in enumerate(zip(lines[start:], wanted, strict=False)):
        if not _fits(have.strip(), want.strip(), offset, len(wanted), whole_lines):
            have, want = _around_difference(have, want)
            return f"Its line {offset + 1} is `{want}`, where line {start + offset + 1} of the file is `{have}`."
    return ""


def _likeliest_start(lines: list[str], wanted: list[str]) -> int | None:
    """Each line of the file that is also in `wanted` votes for the position at which `wanted` would then start."""
    offsets = {line.strip(): offset for offset, line in enumerate(wanted) if line.strip()}
    votes: Counter[int] = Counter()
    for index, line in enumerate(lines):
        offset = offsets.get(line.strip())
        if offset is not None and index >= offset:
            votes[index - offset] += 1
    if not votes:
        return None
    [(start, _)] = votes.most_common(1)
    return start


def _closest_line(lines: list[str], wanted: list[str]) -> str:
    first_wanted = next(line for line in wanted if line.strip())
    candidates = [line.strip()[:_QUOTED_CHARS] for line in lines[:_MOST_COMPARED_LINES]]
    close = get_close_matches(first_wanted.strip()[:_QUOTED_CHARS], candidates, n=1, cutoff=0.7)
    if not close:
        return _READ_AGAIN
    index = candidates.index(close[0])
    have, _ = _around_difference(lines[index], first_wanted)
    return f"The closest to its first line is line {index + 1} of the file, `{have}`."
