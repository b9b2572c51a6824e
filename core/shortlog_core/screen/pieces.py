"""Splitting long output into pieces that are quick to draw, so that key presses are handled between them."""

import re
from collections.abc import Iterable, Iterator

from shortlog_core.screen.blocks import Block, Preview

_LINES_IN_A_PIECE = 300
_HIGHLIGHTED_LINES = 900  # of one diff; lexing is slow
_HUNK_HEADING = re.compile(r"@@ -(?P<old>\d+)\S* \+(?P<new>\d+)")


def pieces(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    """The blocks in runs of a few hundred lines. A longer diff is cut into several blocks."""
    run: list[Block] = []
    lines = 0
    for whole in blocks:
        parts = _parts_of_diff(whole) if isinstance(whole, Preview) and whole.diff else [whole]
        for block in parts:
            run.append(block)
            lines += _estimated_lines(block)
            if lines >= _LINES_IN_A_PIECE:
                yield run
                run = []
                lines = 0
    if run:
        yield run


def _estimated_lines(block: Block) -> int:
    if isinstance(block, Preview):
        return block.text.count("\n") + 2  # one more for its last line, and one for its title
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
        for line in part:
            if heading := _HUNK_HEADING.match(line):
                old_number = int(heading["old"])
                new_number = int(heading["new"])
            if line.startswith((" ", "-")):
                old_number += 1
            if line.startswith((" ", "+")):
                new_number += 1
