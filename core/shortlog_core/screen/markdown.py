"""Splitting streamed Markdown into lines, each of which can be printed permanently as soon as it is complete."""

import re
from typing import NamedTuple

from shortlog_core.screen.blocks import Code, MarkdownLine, Prose, Table

_LONGEST_TABLE = 200  # rows; a longer one is printed in parts
# The most that is shown of a table, and of a line, while it is still arriving.
_LIVE_TABLE_ROWS = 40
_LIVE_CHARS = 3_000
_TRIPLE_QUOTES = '"""'
_OPENING_FENCE = re.compile(r"(?P<indent>\s*)(?P<delimiter>`{3,}|~{3,})\s*(?P<language>[^\s`]*)[^`]*")
_DELIMITER_ROW = re.compile(r"[\s|:-]+")  # `|---|:-:|`, under a table's heading
_UNESCAPED_PIPE = re.compile(r"(?<!\\)\|")


class _Fence(NamedTuple):
    """The line that opened a code block."""

    indent: str
    delimiter: str  # the run of backticks or tildes
    language: str

    def is_closed_by(self, source: str) -> bool:
        """Whether the line consists only of the fence's character, repeated at least as often as in the opening."""
        line = source.strip()
        return line.startswith(self.delimiter) and set(line) == set(self.delimiter)


class MarkdownLines:
    """Takes a reply's text piece by piece, and gives back each line once nothing can change it."""

    def __init__(self) -> None:
        self._partial = ""  # the text after the last newline
        self._gap = True  # whether a blank line goes above the next line
        self._fence: _Fence | None = None  # set while inside a code block
        self._in_multiline_string = False  # within a code block; the highlighter needs to know
        self._table_rows: list[str] = []  # held until the table ends, since any row can widen a column

    def feed(self, text: str) -> list[MarkdownLine]:
        """The lines that this piece completes."""
        self._partial += text
        if "\n" not in text:
            return []
        *complete, self._partial = self._partial.split("\n")
        lines = []
        for source in complete:
            lines += self._take_line(source.rstrip("\r"))
        return lines

    def finish(self) -> list[MarkdownLine]:
        """The lines that are left when the text has ended."""
        lines = []
        if self._partial:
            lines += self.feed("\n")
        return lines + self._end_table()

    def unfinished(self) -> list[MarkdownLine]:
        """The table and the line that are still arriving, as they look so far."""
        partial = self._partial[-_LIVE_CHARS:]
        lines = _as_table(self._table_rows[-_LIVE_TABLE_ROWS:])
        if not partial.strip(" `~"):  # blank, or perhaps the start of a code fence
            return lines
        if self._fence:
            lines.append(self._code(partial, self._fence))
        elif not partial.lstrip().startswith(("|", "```")):  # half a table row or fence is not shown
            lines.append(Prose(partial, self._gap))
        return lines

    def _take_line(self, source: str) -> list[MarkdownLine]:
        """Consumes one complete line of source, and returns the lines that are now ready to print."""
        if self._fence:
            return self._take_code(source, self._fence)
        if source.lstrip().startswith("|"):
            return self._take_table_row(source)
        lines = self._end_table()
        if opening := _OPENING_FENCE.fullmatch(source):
            self._fence = _Fence(**opening.groupdict())
            self._in_multiline_string = False
            self._gap = True
        elif not source.strip():
            self._gap = True
        else:
            lines.append(Prose(source, self._gap))
            self._gap = False
        return lines

    def _take_code(self, source: str, fence: _Fence) -> list[MarkdownLine]:
        if fence.is_closed_by(source):
            self._fence = None
            self._gap = True
            return []
        code = self._code(source, fence)
        self._gap = False
        if source.count(_TRIPLE_QUOTES) % 2 == 1:  # the line opens or closes a multi-line string
            self._in_multiline_string = not self._in_multiline_string
        return [code]

    def _code(self, source: str, fence: _Fence) -> Code:
        open_quotes = _TRIPLE_QUOTES if self._in_multiline_string else ""
        return Code(source.removeprefix(fence.indent), fence.language, gap=self._gap, open_quotes=open_quotes)

    def _take_table_row(self, source: str) -> list[MarkdownLine]:
        self._table_rows.append(source.strip())
        if len(self._table_rows) < _LONGEST_TABLE:
            return []
        return self._end_table()

    def _end_table(self) -> list[MarkdownLine]:
        lines = _as_table(self._table_rows)
        self._table_rows = []
        if lines:
            self._gap = True
        return lines


def _as_table(sources: list[str]) -> list[MarkdownLine]:
    """Lines that start with `|`, as one table. Without a delimiter row as the second line, they are prose."""
    if len(sources) < 2 or not _DELIMITER_ROW.fullmatch(sources[1]):
        return [Prose(source, gap=index == 0) for index, source in enumerate(sources)]
    heading, _delimiter_row, *body = sources
    rows = tuple(_cells(source) for source in (heading, *body))
    return [Table(rows, markdown=True)]


def _cells(source: str) -> tuple[str, ...]:
    inside = source.removeprefix("|").removesuffix("|")
    return tuple(cell.strip().replace("\\|", "|") for cell in _UNESCAPED_PIPE.split(inside))
