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
_MOST_HIGHLIGHTED = 1_000  # lines; lexing is slow


def drawn(diff: str, path: str, most_of_new_file: int | None) -> Iterator[tuple[Text, Text]]:
    """For each line of the diff, its gutter (line number and sign) and its styled text.

    Of a newly created file, only the first `most_of_new_file` lines are drawn, or all if that is None.
    """
    lines = list(diff_lines(diff, path, most_of_new_file))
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
    if source == line.text:  # escaping would have shifted the columns in `line.changed`
        for characters in line.changed:
            text.stylize(f"reverse {colour}", characters.start, characters.stop)
    return text


@cache
def _language(path: str) -> str:
    """The name of the lexer for a file, or "" if it is plain text."""
    from rich.syntax import Syntax

    name = Syntax.guess_lexer(path)
    return "" if name in ("default", "text") else name
