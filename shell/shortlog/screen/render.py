"""Rendering the screen's blocks as rows of text with ANSI styles, ready to write to the terminal."""

import os
from collections.abc import Iterable, Iterator

from rich.color import ColorSystem
from rich.style import Style
from rich.text import Text

from shortlog.screen import calls, diffs, groups, markdown
from shortlog.screen.layout import BAR, INDENT, assembled, console, cut, hang, more_lines, plain
from shortlog_core.screen import blocks
from shortlog_core.screen.blocks import Block, gap_between
from shortlog_core.screen.rows import Row, Span
from shortlog_core.text import revealed

_NOTE_MARKS = {"info": ("", "dim"), "warning": ("! ", "yellow"), "error": ("✗ ", "red")}
_LEAST_WIDTH = 12
_DIVIDER_WIDTH = 60
_MESSAGE_ROWS = 12  # the most that is shown of a user's message
_COMMAND_LINES = 200  # the most that is shown of a `!command`'s output
_CACHED_BLOCKS = 64
_TOO_TALL_TO_CACHE = 200  # rows


class Painter:
    def __init__(self, colour: bool = True) -> None:
        self._styled = colour and not os.environ.get("NO_COLOR")
        # An LRU cache of rows by (block, width), since the blocks at the bottom of the screen are painted again in
        # every frame.
        self._cache: dict[tuple[Block, int], list[str]] = {}

    def paint(self, stacked: Iterable[Block], width: int, above: type[Block] | None = None) -> list[str]:
        """The rows of the blocks, one below the other. `above` is the type of the block printed before them."""
        rows: list[str] = []
        for block in stacked:
            if gap_between(above, block):
                rows.append("")
            rows += self._rows_of(block, width)
            above = type(block)
        return rows

    def line(self, width: int, *spans: Span) -> str:
        """Styled text, cut to one row."""
        return self._ansi(cut(assembled(spans), width))

    def wrapped(self, width: int, *spans: Span) -> list[str]:
        """Styled text, on as many rows as it needs."""
        return [self._ansi(row) for row in hang(Text(), assembled(spans), width)]

    def _rows_of(self, block: Block, width: int) -> list[str]:
        rows = self._cache.pop((block, width), None)  # reinserted below, which makes it the newest entry
        if rows is None:
            rows = [self._ansi(row) for row in _draw(block, max(_LEAST_WIDTH, width))]
        if len(rows) < _TOO_TALL_TO_CACHE:
            self._cache[block, width] = rows
        if len(self._cache) > _CACHED_BLOCKS:
            oldest = next(iter(self._cache))
            del self._cache[oldest]
        return rows

    def _ansi(self, row: Text) -> str:
        row.rstrip()
        if not self._styled:
            return row.plain
        if not row.spans:  # the whole row has one style, so Rich's slower rendering is not needed
            return _in_style(row.plain, console.get_style(row.style or Style.null()))
        return "".join(_in_style(segment.text, segment.style) for segment in row.render(console))


def _in_style(text: str, style: Style | None) -> str:
    if not style:
        return text
    return style.render(text, color_system=ColorSystem.STANDARD)


def _draw(block: Block, width: int) -> Iterable[Text]:
    """The block's rows. `hang(prefix, text, width)` wraps the text with a hanging indent."""
    match block:
        case blocks.UserText():
            return _user_text(block, width)
        case blocks.Prose():
            return markdown.prose(block.text, width)
        case blocks.Code():
            return hang(INDENT, markdown.code(block), width)
        case blocks.Table():
            return markdown.table(block, width)
        case blocks.Thought():
            return _thought(block, width)
        case blocks.Group():
            return groups.draw(block, width)
        case blocks.Calls():
            return calls.draw(block, width)
        case blocks.LabelLine():
            return hang(Text("● ", "dim"), plain(block.text, "dim"), width)
        case Row():
            return hang(assembled(block.lead), assembled(block.spans), width)
        case blocks.Output():
            return _output(block, width)
        case blocks.Preview():
            return _preview(block, width)
        case blocks.Note():
            marker, style = _NOTE_MARKS[block.level]
            return hang(Text(marker, style), plain(block.text, style), width)
        case blocks.Divider():
            rule = f"── {block.text} ──".ljust(min(width, _DIVIDER_WIDTH), "─")
            return [cut(plain(rule, "dim"), width)]


def _user_text(block: blocks.UserText, width: int) -> Iterator[Text]:
    # Wrapping all of a huge paste would be slow, so first cut it to twice the characters that can be shown.
    most_chars = 2 * _MESSAGE_ROWS * width
    text = plain(block.text[:most_chars], "bold")
    yield from hang(Text("> ", "bold cyan"), text, width, most_rows=_MESSAGE_ROWS)
    if block.attached:
        yield from hang(INDENT, plain("attached " + ", ".join(block.attached), "dim"), width)


def _thought(block: blocks.Thought, width: int) -> list[Text]:
    """The model's reasoning: all of it, or else as many of its last words as fit on one row."""
    marker = "∴ "
    if block.whole:
        return hang(Text(marker, "dim"), plain(block.text, "dim italic"), width)
    words = " ".join(block.text.split())
    room = width - len(marker) - 1  # the last cell stays free
    if len(words) > room:
        words = "…" + words[-(room - 1) :]
    return [cut(plain(marker + words, "dim italic"), width)]


def _preview(block: blocks.Preview, width: int) -> Iterator[Text]:
    """A diff, a command or other quoted text, with a vertical bar down its left side."""
    if block.title:
        yield from hang(Text(), plain(block.title, "bold"), width)
    bar = Text(BAR, "dim")
    if block.diff:
        for gutter, line in diffs.drawn(block.text, block.path, new_file_limit=None):
            for row in hang(gutter, line, width - len(BAR)):
                yield Text.assemble(bar, row)
    elif block.text:  # `revealed` shows control characters as escapes, where `plain` would remove them
        yield from hang(bar, Text(revealed(block.text).expandtabs(4), "cyan"), width)


def _output(block: blocks.Output, width: int) -> Iterator[Text]:
    """A `!command` that the user ran, with the end of its output."""
    yield from hang(Text("! ", "bold cyan"), plain(block.command, "bold"), width)
    if block.text:
        lines = block.text.split("\n")
        yield from more_lines(len(lines) - _COMMAND_LINES)
        for line in lines[-_COMMAND_LINES:]:
            yield from hang(INDENT, plain(line), width)
    if block.exit_code:
        yield Text(f"  exit {block.exit_code}", "red")
