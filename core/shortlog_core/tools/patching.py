"""Applying a patch's hunks to a file's bytes, in time that grows only with the two lengths."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice

from shortlog_core.errors import ToolError
from shortlog_core.tools.file_edits import BOM, STAND_IN, as_text, hint, is_binary, overwritten
from shortlog_core.tools.patches import Hunk

_MOST_PROBLEMS = 10
_MOST_NAMED_PLACES = 10


def patched(data: bytes, hunks: Sequence[Hunk], name: str) -> bytes:
    """The file with the hunks applied. Lines that stay keep their own bytes."""
    hunks = [hunk for hunk in hunks if hunk.lines]
    if not hunks:
        return data
    if is_binary(data):
        raise ToolError(f"{name} is binary or UTF-16, so it cannot be patched as text.")
    body = data.removeprefix(BOM)
    lacks_last_newline = bool(body) and not body.endswith(b"\n")
    if lacks_last_newline:
        body += overwritten(body, "\n")
    result = b"".join(_patched_lines(re.findall(rb"[^\n]*\n", body), hunks, name))
    if lacks_last_newline and result.endswith(b"\n"):
        result = result.removesuffix(b"\n").removesuffix(b"\r")
    return BOM + result if data.startswith(BOM) else result


def _patched_lines(old: list[bytes], hunks: Sequence[Hunk], name: str) -> list[bytes]:
    placing = _Placing([as_text(line).removesuffix("\n") for line in old], name)
    new: list[bytes] = []
    problems = []
    done = 0
    for hunk in hunks:
        try:
            start = placing.place(hunk, done, is_alone=len(hunks) == 1)
        except ToolError as error:
            problems.append(str(error))
            if len(problems) == _MOST_PROBLEMS:
                break
            continue
        new += old[done:start]
        new += _lines_of_hunk(hunk, old, start, name)
        done = start + len(hunk.side(" -"))
    if problems:
        raise ToolError("\n".join(problems))
    return new + old[done:]


def _lines_of_hunk(hunk: Hunk, old: list[bytes], place: int, name: str) -> Iterator[bytes]:
    adds_stand_ins = any(STAND_IN in line for line in hunk.side("+"))
    for line in hunk.lines:
        if line.startswith("+"):
            neighbour = old[min(place, len(old) - 1)] if old else None  # it gives the line ending
            yield overwritten(neighbour, line[1:] + "\n")
            continue
        if line.startswith(" "):
            yield old[place]
        elif adds_stand_ins and _has_stray_bytes(old[place]):
            raise ToolError(
                f"{name} is not UTF-8, and this would damage it. Use edit, around the {STAND_IN} characters."
            )
        place += 1


def _has_stray_bytes(line: bytes) -> bool:
    return STAND_IN in as_text(line) and STAND_IN.encode() not in line


class _LineIndex:
    """A file's lines in some form, such as stripped, and where each stands."""

    def __init__(self, lines: Sequence[str], form: Callable[[str], str]) -> None:
        self.lines = [form(line) for line in lines]
        self._form = form
        self._places: dict[str, list[int]] = defaultdict(list)
        for place, line in enumerate(self.lines):
            self._places[line].append(place)

    def starts_of(self, run: Sequence[str], start: int) -> Iterator[int]:
        """Each place from `start` on where these lines stand. The search goes by the rarest of them."""
        wanted = [self._form(line) for line in run]
        offset = min(range(len(wanted)), key=lambda offset: len(self._places[wanted[offset]]))
        places = self._places[wanted[offset]]
        for index in range(bisect_left(places, start + offset), len(places)):
            first = places[index] - offset
            if self.lines[first : first + len(wanted)] == wanted:
                yield first


class _Placing:
    """Finds where each hunk of a file goes, in their order."""

    def __init__(self, lines: list[str], name: str) -> None:
        self._lines = lines
        self._name = name
        self._exact = _LineIndex(lines, form=str)
        self._last_anchors: Sequence[str] = ()  # a hunk may repeat the @@ lines of the one before

    @cached_property
    def _right_stripped(self) -> _LineIndex:
        return _LineIndex(self._lines, form=str.rstrip)

    @cached_property
    def _stripped(self) -> _LineIndex:
        return _LineIndex(self._lines, form=str.strip)

    def place(self, hunk: Hunk, start: int, *, is_alone: bool) -> int:
        """The place of the hunk's first old line, from `start` on. Raises ToolError if it has none."""
        anchored = False
        for anchor in hunk.anchors:
            place = self._anchor_place(anchor, start)
            if place is not None:
                start = place
                anchored = True
        wanted = hunk.side(" -")
        if not wanted:
            place = start + 1 if anchored and not hunk.at_end else len(self._lines)
        elif hunk.at_end:
            place = self._fits(wanted, start, most=None)[-1]
        elif is_alone and not anchored:
            place = self._only_fit(wanted, start)
        else:
            place = self._fits(wanted, start, most=1)[0]
        self._last_anchors = hunk.anchors or self._last_anchors
        return place

    def _anchor_place(self, anchor: str, start: int) -> int | None:
        """The place of the line that follows @@, or None if it only repeats that of the hunk before."""
        whole_line = next(self._stripped.starts_of([anchor], start), None)
        if whole_line is not None or anchor in self._last_anchors:
            return whole_line
        lines = self._stripped.lines
        for place in range(start, len(lines)):
            if lines[place].startswith(anchor):
                return place
        if any(line.startswith(anchor) for line in lines):
            raise ToolError(
                f"`{anchor[:200]}` comes before the previous hunk. Give the hunks in the order of {self._name}."
            )
        raise ToolError(f"The line `{anchor[:200]}`, given after @@, is not in {self._name}.")

    def _matches(self, wanted: Sequence[str], start: int, most: int | None) -> list[int]:
        """The exact matches or, failing those, the ones that differ only in trailing white space."""
        exact = list(islice(self._exact.starts_of(wanted, start), most))
        return exact or list(islice(self._right_stripped.starts_of(wanted, start), most))

    def _fits(self, wanted: Sequence[str], start: int, most: int | None) -> list[int]:
        places = self._matches(wanted, start, most)
        if places:
            return places
        if self._matches(wanted, start=0, most=1):
            why = "They come earlier than the hunk or @@ line before them."
        else:
            why = hint("\n".join(self._lines), "\n".join(wanted))
        raise ToolError(f"The old lines of a hunk, from `{wanted[0][:80]}`, were not found in {self._name}. {why}")

    def _only_fit(self, wanted: Sequence[str], start: int) -> int:
        places = self._fits(wanted, start, most=_MOST_NAMED_PLACES)
        if len(places) > 1:
            numbers = ", ".join(str(place + 1) for place in places)
            raise ToolError(f"The hunk fits {self._name} at lines {numbers}. Give more context, or a line after @@.")
        return places[0]
