"""Drawing a diff."""

from collections.abc import Iterator
from functools import cache

from rich.text import Text

from shortlog.screen.markdown import code
from shortlog_core.screen.blocks import Code
from shortlog_core.screen.diffs import DiffLine, diff_lines
from shortlog_core.text import revealed

_SIGNS = {"added": "+", "removed": "-", "context": " "}
_COLOURS = {"added": "green", "removed": "red", "context": "dim"}
_MOST_HIGHLIGHTED = 1_000  # only this many lines get syntax highlighting, since lexing is slow


def drawn(diff: str, path: str, new_file_limit: int | None) -> Iterator[tuple[Text, Text]]:
    """For each line of the diff, its gutter (line number and sign) and its styled text.

    A newly created file is cut off after `new_file_limit` lines. None means no limit.
    """
    lines = list(diff_lines(diff, path, new_file_limit))
    digits = max((len(_number(line)) for line in lines), default=0)
    for index, line in enumerate(lines):
        if line.kind == "heading":
            yield Text(), Text(revealed(line.text), "bold")
        elif line.kind == "omission":
            yield Text("…".rjust(digits) + " ", "dim"), Text(revealed(line.text), "dim")
        else:
            gutter = Text(f"{_number(line).rjust(digits)} {_SIGNS[line.kind]}", _COLOURS[line.kind])
            yield gutter, _text(line, highlighted=index < _MOST_HIGHLIGHTED)


def _number(line: DiffLine) -> str:
    return str(line.number) if line.number else ""


def _text(line: DiffLine, highlighted: bool) -> Text:
    source = revealed(line.text)  # with control characters escaped
    colour = _COLOURS[line.kind]
    if highlighted and line.kind != "removed" and _language(line.path):
        text = code(Code(source, _language(line.path)))
    else:
        text = Text(source, colour)
    if line.kind == "context":
        text.stylize("dim")
    # Show the changed words in reverse video. Their columns are wrong if any character was escaped.
    was_escaped = source != line.text
    if not was_escaped:
        for columns in line.changed:
            text.stylize(f"reverse {colour}", columns.start, columns.stop)
    return text


@cache
def _language(path: str) -> str:
    """The name of the lexer for a file, or "" if it is plain text."""
    from rich.syntax import Syntax

    name = Syntax.guess_lexer(path)
    return "" if name in ("default", "text") else name
