"""Blocks to rows of styled text, ready to write."""

import os
from collections.abc import Iterable, Iterator

from rich.color import ColorSystem
from rich.style import Style
from rich.text import Text

from shortlog.screen import batches, diffs, markdown
from shortlog.screen.layout import console, cut, hang, plain
from shortlog_core.screen import blocks
from shortlog_core.screen.blocks import Block, gap_between
from shortlog_core.screen.rows import Row
from shortlog_core.text import count, revealed

_NOTES = {"info": ("", "dim"), "warning": ("! ", "yellow"), "error": ("✗ ", "red")}
_SAID_ROWS = 12
_COMMAND_LINES = 200
_NEW_FILE_LINES = 15
_CACHED_BLOCKS = 64


class Painter:
    def __init__(self, colour: bool = True) -> None:
        self._styled = colour and not os.environ.get("NO_COLOR")
        self._cache: dict[tuple[Block, int], list[str]] = {}  # the live part is asked for again at each frame

    def rows(
        self, some: Iterable[Block], width: int, above: type[Block] | None
    ) -> tuple[list[str], type[Block] | None]:
        """The rows, and the kind of the last block, which is the next call's `above`."""
        rows: list[str] = []
        for block in some:
            drawn = self._cache.pop((block, width), None) or [self._ansi(row) for row in _draw(block, max(12, width))]
            if len(drawn) < 200:
                self._cache[block, width] = drawn
            if len(self._cache) > _CACHED_BLOCKS:
                del self._cache[next(iter(self._cache))]
            rows += ["", *drawn] if gap_between(above, block) else drawn
            above = type(block)
        return rows, above

    def line(self, width: int, *parts: tuple[str, str]) -> str:
        return self._ansi(cut(Text.assemble(*(plain(text, style) for text, style in parts)), width))

    def wrapped(self, width: int, *parts: tuple[str, str]) -> list[str]:
        text = Text.assemble(*(plain(text, style) for text, style in parts))
        return [self._ansi(row) for row in hang(Text(), text, width)]

    def _ansi(self, row: Text) -> str:
        row.rstrip()
        if not self._styled:
            return row.plain
        if not row.spans:
            return console.get_style(row.style or Style.null()).render(row.plain, color_system=ColorSystem.STANDARD)
        segments = row.render(console)
        return "".join(
            style.render(text, color_system=ColorSystem.STANDARD) if style else text for text, style, _ in segments
        )


def _draw(block: Block, width: int) -> Iterator[Text]:
    match block:
        case blocks.UserText():
            yield from hang(
                Text("> ", "bold cyan"), plain(block.text[: 2 * _SAID_ROWS * width], "bold"), width, _SAID_ROWS
            )
            if block.attached:
                yield from hang(Text("  "), plain("attached " + ", ".join(block.attached), "dim"), width)
        case blocks.Prose():
            yield from hang(*markdown.prose(block.text), width)
        case blocks.Code():
            yield from hang(Text("  "), markdown.code(block), width)
        case blocks.Table():
            for line in console.render_lines(markdown.table(block), console.options.update_width(width), pad=False):
                yield Text.assemble(*((segment.text, segment.style or "") for segment in line))
        case blocks.Thought(whole=True):
            yield from hang(Text("∴ ", "dim"), plain(block.text, "dim italic"), width)
        case blocks.Thought():
            words = " ".join(block.text.split())
            yield cut(
                plain(f"∴ {words}" if len(words) < width - 2 else f"∴ …{words[4 - width :]}", "dim italic"), width
            )
        case blocks.Group():
            yield from batches.group(block, width)
        case blocks.Calls():
            yield from batches.calls(block, width)
        case blocks.LabelLine():
            yield from hang(Text("● ", "dim"), plain(block.text, "dim"), width)
        case Row():
            lead, rest = (Text.assemble(*(plain(*span) for span in spans)) for spans in (block.lead, block.spans))
            yield from hang(lead, rest, width)
        case blocks.Output():
            yield from _output(block, width)
        case blocks.Preview():
            yield from _preview(block, width)
        case blocks.Note():
            marker, style = _NOTES[block.level]
            yield from hang(Text(marker, style), plain(block.text, style), width)
        case blocks.Divider():
            yield cut(plain(f"── {block.text} ──".ljust(min(width, 60), "─"), "dim"), width)


def _preview(block: blocks.Preview, width: int) -> Iterator[Text]:
    yield from hang(Text(), plain(block.title, "bold"), width) if block.title else ()
    bar = Text("│ ", "dim")
    if block.diff:
        for gutter, line in diffs.drawn(block.text, block.path, _NEW_FILE_LINES if block.brief else None):
            yield from (Text.assemble(bar, row) for row in hang(gutter, line, width - 2))
    elif block.text:
        yield from hang(bar, Text(revealed(block.text).expandtabs(4), "cyan"), width)


def _output(block: blocks.Output, width: int) -> Iterator[Text]:
    yield from hang(Text("! ", "bold cyan"), plain(block.command, "bold"), width)
    lines = block.text.split("\n") if block.text else []
    if len(lines) > _COMMAND_LINES:
        yield Text(f"  … {count(len(lines) - _COMMAND_LINES, 'more line')}", "dim")
    yield from (row for line in lines[-_COMMAND_LINES:] for row in hang(Text("  "), plain(line), width))
    if block.exit_code:
        yield Text(f"  exit {block.exit_code}", "red")
