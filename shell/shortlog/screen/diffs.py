"""Drawing a diff."""

from collections.abc import Iterator
from functools import cache

from rich.text import Text

from shortlog.screen.markdown import code
from shortlog_core.screen.blocks import Code
from shortlog_core.screen.diffs import DiffLine, diff_lines
from shortlog_core.text import revealed

_COLOURS = {"+": "green", "-": "red", " ": "dim"}
_MOST_COLOURED = 1_000  # lines; lexing is slow


def drawn(diff: str, path: str, most_of_new_file: int | None) -> Iterator[tuple[Text, Text]]:
    """Each line's gutter and text."""
    lines = list(diff_lines(diff, path, most_of_new_file))
    digits = len(str(max((line.number for line in lines), default=0) or ""))
    for at, line in enumerate(lines):
        if line.sign == "#":
            yield Text(), Text(revealed(line.text), "bold")
        elif line.sign == "…":
            yield Text(f"{'…':>{digits}} ", "dim"), Text(revealed(line.text), "dim")
        else:
            gutter = Text(f"{line.number or '':>{digits}} {line.sign}", _COLOURS[line.sign])
            yield gutter, _text(line, coloured=at < _MOST_COLOURED)


def _text(line: DiffLine, coloured: bool) -> Text:
    source = revealed(line.text)
    language = _language(line.path) if coloured and line.sign != "-" else ""
    text = code(Code(source, language)) if language else Text(source, _COLOURS[line.sign])
    text.stylize("dim" if line.sign == " " else "")
    for start, end in line.changed if source == line.text else ():
        text.stylize(f"reverse {_COLOURS[line.sign]}", start, end)
    return text


@cache
def _language(path: str) -> str:
    from rich.syntax import Syntax

    return "" if (name := Syntax.guess_lexer(path)) in ("default", "text") else name
