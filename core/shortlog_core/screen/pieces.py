"""Cutting long output into pieces, each of which can be drawn without holding up the keys."""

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
            lines += block.text.count("\n") + 2 if isinstance(block, Preview) else 1
            if lines >= _LINES_IN_A_PIECE:
                yield run
                run = []
                lines = 0
    if run:
        yield run


def _parts_of_diff(diff: Preview) -> Iterator[Preview]:
    lines = diff.text.split("\n")
    old_number = 0
    new_number = 0
    for start in range(0, len(lines), _LINES_IN_A_PIECE):
        part = lines[start : start + _LINES_IN_A_PIECE]
        if start == 0:
            yield diff._replace(text="\n".join(part))
        else:
            text = "\n".join([f"@@ -{old_number} +{new_number} @@", *part])
            yield Preview(text, diff=True, path=diff.path if start < _HIGHLIGHTED_LINES else "", continues=True)
        for line in part:
            if heading := _HUNK_HEADING.match(line):
                old_number = int(heading["old"])
                new_number = int(heading["new"])
            if line.startswith((" ", "-")):
                old_number += 1
            if line.startswith((" ", "+")):
                new_number += 1
