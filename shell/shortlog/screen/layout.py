"""Fitting styled text to a width, counted in terminal cells."""

from collections.abc import Iterable, Iterator

from rich.console import Console
from rich.text import Text

from shortlog_core.screen.rows import Span
from shortlog_core.text import count, printable

BAR = "│ "
INDENT = Text("  ")
_LEAST_ROOM = 4  # cells left for the text, even beside a very wide marker

# Used only to wrap and render text. Nothing is printed through it.
console = Console(width=200, color_system="standard", force_terminal=True, legacy_windows=False)


def plain(text: str, style: str = "") -> Text:
    """Makes untrusted text safe to draw, in one style. Rich markup is not interpreted; escape sequences are removed."""
    return Text(printable(text).expandtabs(4), style)


def assembled(spans: Iterable[Span]) -> Text:
    """Pieces of untrusted text joined together, each in its own style."""
    return Text.assemble(*(plain(text, style) for text, style in spans))


def cut(text: Text, width: int) -> Text:
    """The text on one row, ending in … if it is too long."""
    text = text.copy()
    text.plain = text.plain.replace("\n", " ")
    text.truncate(max(1, width), overflow="ellipsis")
    return text


def hang(marker: Text, text: Text, width: int, most_rows: int | None = None) -> list[Text]:
    """The text wrapped with a hanging indent: the first row starts with `marker`, such as a bullet."""
    room = max(_LEAST_ROOM, width - marker.cell_len)
    if text.cell_len <= room and "\n" not in text.plain:  # it fits on one row, so skip the slow wrapping
        return [Text.assemble(marker, text)]
    rows = list(text.wrap(console, room, overflow="fold"))
    if most_rows is not None and len(rows) > most_rows:
        rows = rows[:most_rows]
        rows[-1] = cut(rows[-1] + "…", room)
    indent = _indent_under(marker)
    first, *rest = rows
    return [Text.assemble(marker, first), *(Text.assemble(indent, row) for row in rest)]


def _indent_under(marker: Text) -> Text:
    if marker.plain.endswith(BAR):  # a vertical bar is repeated on every row
        return marker
    return Text(" " * marker.cell_len)


def with_facts(marker: Text, subject: Text, facts: Text, width: int) -> list[Text]:
    """A tool call's command or file (`subject`) and its outcome (`facts`), such as `pytest · exit 1`.

    They share a row if both fit. Otherwise the facts start a new row, and are never truncated.
    """
    if not facts:
        return hang(marker, subject, width)
    both = Text.assemble(subject, (" · ", "dim"), facts)
    if marker.cell_len + both.cell_len <= width:
        return hang(marker, both, width)
    return hang(marker, subject, width) + hang(_indent_under(marker), facts, width)


def more_lines(left_out: int) -> Iterator[Text]:
    """A row that says how many lines are left out, if any are."""
    if left_out > 0:
        yield Text(f"  … {count(left_out, 'more line')}", "dim")
