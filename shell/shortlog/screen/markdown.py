"""Drawing the assistant's Markdown, a line at a time. Rich's own Markdown needs the whole text, and drops `<T>`."""

import re
from functools import cache
from typing import TYPE_CHECKING

from markdown_it import MarkdownIt
from rich import box
from rich.table import Table as RichTable
from rich.text import Text

from shortlog_core.screen.blocks import Code, Table
from shortlog_core.text import printable

if TYPE_CHECKING:
    from rich.syntax import Syntax

_STYLES = {"strong": "bold", "em": "italic", "s": "strike", "link": "underline"}
_LONGEST_STYLED = 10_000


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("zero").enable(["backticks", "emphasis", "strikethrough", "link", "escape"])


def inline(source: str) -> Text:
    source = printable(source)
    if len(source) > _LONGEST_STYLED or not re.search(r"[`*_~\[\\]", source):
        return Text(source)
    text = Text()
    styles: list[str] = []
    address = ""
    for token in _parser().parseInline(source)[0].children or ():
        kind = token.type.rpartition("_")[0]
        if token.markup == "__":  # more likely __init__.py than bold
            text.append("__", " ".join(styles))
        elif token.nesting > 0:
            styles.append(_STYLES[kind])
            address = str(token.attrs.get("href", address))
        elif token.nesting < 0:
            styles.pop()
            if kind == "link" and not text.plain.endswith(address):
                text.append(f" ({printable(address)})", "dim")
        else:
            text.append(token.content, " ".join([*styles, "cyan"] if token.type == "code_inline" else styles))
    return text


def prose(source: str) -> tuple[Text, Text]:
    """The marker that the line hangs from, and the line."""
    source = printable(source).expandtabs(4)
    if heading := re.match(r" {0,3}#{1,6} +(.*)", source):
        text = inline(heading[1])
        text.stylize("bold")
        return Text(), text
    if re.fullmatch(r" {0,3}(?:-{3,}|\*{3,}|_{3,}) *", source):
        return Text(), Text("─" * 12, "dim")
    indent, marker, rest = re.split(r"(?s)\A( *)([-*+] +|\d{1,3}[.)] +|> ?|)", source, maxsplit=1)[1:]
    marker = {"-": "• ", "*": "• ", "+": "• ", ">": "│ "}.get(marker[:1], marker)
    return Text(indent[:16] + marker, "dim" if marker else ""), inline(rest)


@cache
def _highlighter(language: str) -> "Syntax":
    from rich.syntax import Syntax

    return Syntax("", Syntax("", language).lexer or "text", theme="ansi_dark", background_color="default")


def code(line: Code) -> Text:
    source = printable(line.text).expandtabs(4)
    if not line.language or len(source) > 1000:
        return Text(source)
    text = _highlighter(line.language).highlight(line.opened + source)
    text.justify = None
    return text[len(line.opened) : len(line.opened + source)]


def table(block: Table) -> RichTable:
    def cell(source: str) -> Text:
        return inline(source) if block.markdown else Text(printable(source))

    heading, *rows = block.rows
    drawn = RichTable(
        box=box.SIMPLE_HEAD if block.markdown else None,
        border_style="dim",
        show_edge=False,
        pad_edge=False,
        show_header=any(heading),
        header_style="bold" if block.markdown else "dim",
    )
    for at in range(max(map(len, block.rows))):
        numbers = all(re.fullmatch(r"[\d,.$-]*", "".join(row[at : at + 1])) for row in rows)
        drawn.add_column(cell("".join(heading[at : at + 1])), justify="right" if numbers else "left", overflow="fold")
    for row in rows:
        drawn.add_row(*map(cell, row))
    return drawn
