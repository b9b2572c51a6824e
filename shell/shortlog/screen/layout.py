"""Fitting styled text to a width, counted in cells."""

from rich.console import Console
from rich.text import Text

from shortlog_core.text import printable

console = Console(width=200, color_system="standard", force_terminal=True, legacy_windows=False)


def plain(text: str, style: str = "") -> Text:
    """Text from outside: never markup, and with nothing that a terminal would obey."""
    return Text(printable(text).expandtabs(4), style)


def cut(text: Text, width: int) -> Text:
    text = text.copy()
    text.plain = text.plain.replace("\n", " ")
    text.truncate(max(1, width), overflow="ellipsis")
    return text


def hang(marker: Text, text: Text, width: int, most: int | None = None) -> list[Text]:
    """`text` wrapped beside `marker`, in at most `most` rows."""
    room = max(4, width - marker.cell_len)
    rows = (
        [text] if text.cell_len <= room and "\n" not in text.plain else list(text.wrap(console, room, overflow="fold"))
    )
    if most is not None and len(rows) > most:
        rows = [*rows[: most - 1], cut(rows[most - 1] + "…", room)]
    indent = marker if marker.plain.endswith("│ ") else Text(" " * marker.cell_len)
    return [Text.assemble(indent if at else marker, row) for at, row in enumerate(rows)]


def with_facts(marker: Text, subject: Text, facts: Text, width: int) -> list[Text]:
    """On one row if both fit. The facts are never cut, and otherwise start a row of their own."""
    both = Text.assemble(subject, (" · ", "dim"), facts) if facts else subject
    if not facts or marker.cell_len + both.cell_len <= width:
        return hang(marker, both, width)
    return [*hang(marker, subject, width), *hang(Text(" " * marker.cell_len), facts, width)]
