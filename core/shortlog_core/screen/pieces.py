"""Splitting long output into pieces that are quick to draw, so that key presses are handled between them."""

import re
from collections.abc import Iterable, Iterator

from shortlog_core.screen.blocks import Block, Preview

_LINES_IN_A_PIECE = 300
_HIGHLIGHTED_LINES = 900  # only this many lines of a diff get syntax highlighting, since lexing is slow
_HUNK_HEADING = re.compile(r"@@ -(?P<old>\d+)\S* \+(?P<new>\d+)")


def pieces(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    """Groups the blocks into pieces of about _LINES_IN_A_PIECE lines. A longer diff is split into several blocks."""
    piece: list[Block] = []
    lines = 0
    for whole in blocks:
        parts: Iterable[Block] = [whole]
        if isinstance(whole, Preview) and whole.diff:
            parts = _parts_of_diff(whole)
        for block in parts:
            piece.append(block)
            lines += _estimated_lines(block)
            if lines >= _LINES_IN_A_PIECE:
                yield piece
                piece = []
                lines = 0
    if piece:
        yield piece


def _estimated_lines(block: Block) -> int:
    if isinstance(block, Preview):
        return block.text.count("\n") + 2  # + 1 for the last line, which has no newline, and + 1 for the title
    return 1


def _parts_of_diff(diff: Preview) -> Iterator[Preview]:
    """Splits a diff. Each later part gets a hunk header of its own, so that the line numbers continue."""
    lines = diff.text.split("\n")
    old_number = 0
    new_number = 0
    for start in range(0, len(lines), _LINES_IN_A_PIECE):
        part = lines[start : start + _LINES_IN_A_PIECE]
        if start == 0:
            yield diff._replace(text="\n".join(part))
        else:
            text = "\n".join([f"@@ -{old_number} +{new_number} @@", *part])
            path = diff.path if start < _HIGHLIGHTED_LINES else ""  # without a path, there is no syntax highlighting
            yield Preview(text, diff=True, path=path, continues=True)
        # Advance the line numbers to where the next part begins.
        for line in part:
            if heading := _HUNK_HEADING.match(line):
                old_number = int(heading["old"])
                new_number = int(heading["new"])
            if line.startswith((" ", "-")):
                old_number += 1
            if line.startswith((" ", "+")):
                new_number += 1
