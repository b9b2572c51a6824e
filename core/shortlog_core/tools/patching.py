"""Applying a patch's hunks to a file's bytes. Lines are indexed, so that large files and patches stay fast."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice

from shortlog_core.errors import ToolError
from shortlog_core.tools.file_edits import BOM, REPLACEMENT_CHAR, as_text, encoded_like, is_binary
from shortlog_core.tools.near_misses import hint
from shortlog_core.tools.patches import Hunk

_MOST_PROBLEMS = 10
_MOST_REPORTED_MATCHES = 10


def patched(data: bytes, hunks: Sequence[Hunk], name: str) -> bytes:
    """The file's bytes with the hunks applied. Unchanged lines are kept byte for byte. `name` is for errors."""
    hunks = [hunk for hunk in hunks if hunk.lines]
    if not hunks:
        return data
    if is_binary(data):
        raise ToolError(f"{name} is binary or UTF-16, so it cannot be patched as text.")
    body = data.removeprefix(BOM)
    lacks_last_newline = bool(body) and not body.endswith(b"\n")
    if lacks_last_newline:  # add one while patching, so that every line has an ending
        body += encoded_like(body, "\n")  # LF or CRLF, whichever the file mostly uses
    result = b"".join(_patched_lines(re.findall(rb"[^\n]*\n", body), hunks, name))
    if lacks_last_newline and result.endswith(b"\n"):
        result = result.removesuffix(b"\n").removesuffix(b"\r")  # take the added line ending off again
    return BOM + result if data.startswith(BOM) else result


def _patched_lines(old: list[bytes], hunks: Sequence[Hunk], name: str) -> list[bytes]:
    locator = _HunkLocator([as_text(line).removesuffix("\n") for line in old], name)
    new: list[bytes] = []
    problems = []
    consumed = 0  # how many old lines have been copied or replaced
    for hunk in hunks:
        try:
            start = locator.locate(hunk, consumed, is_only_hunk=len(hunks) == 1)
        except ToolError as error:
            problems.append(str(error))
            if len(problems) == _MOST_PROBLEMS:
                break
            continue
        new += old[consumed:start]
        new += _lines_of_hunk(hunk, old, start, name)
        consumed = start + len(hunk.old_lines)
    if problems:
        raise ToolError("\n".join(problems))
    return new + old[consumed:]


def _lines_of_hunk(hunk: Hunk, old: list[bytes], start: int, name: str) -> Iterator[bytes]:
    """The lines that replace the hunk's old lines, which begin at `old[start]`."""
    adds_replacement_chars = any(REPLACEMENT_CHAR in line for line in hunk.added_lines)
    position = start
    for line in hunk.lines:
        if line.startswith("+"):
            # An added line gets the line ending (LF or CRLF) of the next old line, or else of the file's last line.
            neighbour = old[min(position, len(old) - 1)] if old else None
            yield encoded_like(neighbour, line[1:] + "\n")
            continue
        is_removed = line.startswith("-")
        if not is_removed:
            yield old[position]
        elif adds_replacement_chars and _is_invalid_utf8(old[position]):
            # The model reads invalid bytes as U+FFFD. Writing that character back would destroy the real bytes.
            raise ToolError(
                f"{name} is not UTF-8, and this would damage it. Use edit, around the {REPLACEMENT_CHAR} characters."
            )
        position += 1


def _is_invalid_utf8(line: bytes) -> bool:
    return line.decode(errors="replace").encode() != line


class _LineIndex:
    """Maps each line of a file to its positions. Lines are compared after `normalise`, such as `str.strip`."""

    def __init__(self, lines: Sequence[str], normalise: Callable[[str], str]) -> None:
        self.lines = [normalise(line) for line in lines]
        self._normalise = normalise
        self._positions: dict[str, list[int]] = defaultdict(list)
        for position, line in enumerate(self.lines):
            self._positions[line].append(position)

    def starts_of(self, run: Sequence[str], start: int) -> Iterator[int]:
        """Each position, from `start` on, at which the consecutive lines `run` occur."""
        wanted = [self._normalise(line) for line in run]
        # For speed, look only around the occurrences of the rarest wanted line.
        rarest = min(wanted, key=lambda line: len(self._positions[line]))
        lines_before_rarest = wanted.index(rarest)
        positions = self._positions[rarest]
        first_in_range = bisect_left(positions, start + lines_before_rarest)
        for index in range(first_in_range, len(positions)):
            first = positions[index] - lines_before_rarest
            if self.lines[first : first + len(wanted)] == wanted:
                yield first


class _HunkLocator:
    """Finds where each hunk applies in one file. The hunks must be given in order, from top to bottom."""

    def __init__(self, lines: list[str], name: str) -> None:
        self._lines = lines
        self._name = name
        self._exact = _LineIndex(lines, normalise=lambda line: line)
        self._previous_anchors: Sequence[str] = ()  # the @@ lines of the last hunk that had any

    @cached_property
    def _right_stripped(self) -> _LineIndex:
        return _LineIndex(self._lines, normalise=str.rstrip)

    @cached_property
    def _stripped(self) -> _LineIndex:
        return _LineIndex(self._lines, normalise=str.strip)

    def locate(self, hunk: Hunk, start: int, *, is_only_hunk: bool) -> int:
        """The index of the line at which the hunk applies, from `start` on. Raises ToolError if there is none."""
        anchored = False
        for anchor in hunk.anchors:
            anchor_position = self._find_anchor(anchor, start)
            if anchor_position is not None:
                start = anchor_position
                anchored = True
        wanted = hunk.old_lines
        if not wanted:
            # A pure insertion has nothing to match. It goes just below its @@ line, or else at the end of the file.
            position = start + 1 if anchored and not hunk.at_end else len(self._lines)
        elif hunk.at_end:
            # `*** End of File` asks for the last match.
            position = self._require_matches(wanted, start, most=None)[-1]
        elif is_only_hunk and not anchored:
            # No @@ line or other hunk says which match is meant, so there must be only one.
            position = self._require_unique_match(wanted, start)
        else:
            # Hunks and @@ lines come in the file's order, so the next match is the one meant.
            position = self._require_matches(wanted, start, most=1)[0]
        self._previous_anchors = hunk.anchors or self._previous_anchors
        return position

    def _find_anchor(self, anchor: str, start: int) -> int | None:
        """The index of the first line, from `start` on, that matches `anchor` (the text after @@).

        Returns None if no whole line matches and the previous hunk had the same anchor: two hunks in one function may
        both name the `def` line, which by then lies above `start`. Otherwise, raises ToolError if nothing matches.
        """
        whole_line_match = next(self._stripped.starts_of([anchor], start), None)
        if whole_line_match is not None:
            return whole_line_match
        if anchor in self._previous_anchors:
            return None
        # The anchor may be only the start of a line, such as `def main`.
        lines = self._stripped.lines
        for position in range(start, len(lines)):
            if lines[position].startswith(anchor):
                return position
        if any(line.startswith(anchor) for line in lines):
            raise ToolError(
                f"`{anchor[:200]}` comes before the previous hunk. Give the hunks in the order of {self._name}."
            )
        raise ToolError(f"The line `{anchor[:200]}`, given after @@, is not in {self._name}.")

    def _find_matches(self, wanted: Sequence[str], start: int, most: int | None) -> list[int]:
        """Up to `most` positions at which `wanted` occurs. If none is exact, trailing white space is ignored."""
        exact = list(islice(self._exact.starts_of(wanted, start), most))
        return exact or list(islice(self._right_stripped.starts_of(wanted, start), most))

    def _require_matches(self, wanted: Sequence[str], start: int, most: int | None) -> list[int]:
        """Like `_find_matches`, but if there is no match, raises a ToolError with the likely cause."""
        positions = self._find_matches(wanted, start, most)
        if positions:
            return positions
        occurs_above_start = bool(self._find_matches(wanted, start=0, most=1))
        if occurs_above_start:
            why = "They come earlier than the hunk or @@ line before them."
        else:
            why = hint("\n".join(self._lines), "\n".join(wanted), whole_lines=True)
        raise ToolError(f"The old lines of a hunk, from `{wanted[0][:80]}`, were not found in {self._name}. {why}")

    def _require_unique_match(self, wanted: Sequence[str], start: int) -> int:
        positions = self._require_matches(wanted, start, most=_MOST_REPORTED_MATCHES)
        if len(positions) > 1:
            numbers = ", ".join(str(position + 1) for position in positions)
            raise ToolError(f"The hunk fits {self._name} at lines {numbers}. Give more context, or a line after @@.")
        return positions[0]
