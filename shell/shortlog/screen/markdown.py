"""Drawing the assistant's Markdown, a line at a time.

Rich's own Markdown class is not used: it needs the whole text, and it drops text that looks like HTML, such as `<T>`.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import zip_longest
from typing import TYPE_CHECKING

from markdown_it import MarkdownIt
from rich import box
from rich.table import Table as RichTable
from rich.text import Text

from shortlog.screen.layout import BAR, console, hang
from shortlog_core.screen.blocks import Code, Table
from shortlog_core.text import printable

if TYPE_CHECKING:
    from rich.syntax import Syntax

_STYLES = {"strong_open": "bold", "em_open": "italic", "s_open": "strike", "link_open": "underline"}
_MARKERS = {"-": "• ", "*": "• ", "+": "• ", ">": BAR}  # what is drawn for each Markdown marker
_LONGEST_STYLED = 10_000  # characters; a longer line of prose is drawn unstyled
_LONGEST_HIGHLIGHTED = 1_000  # characters; a longer line of code is not highlighted
_DEEPEST_INDENT = 16
_RULE_WIDTH = 12

_INLINE_MARKUP = re.compile(r"[`*_~\[\\]")
_HEADING = re.compile(r" {0,3}#{1,6} +(?P<title>.*)")
_RULE = re.compile(r" {0,3}(?:-{3,}|\*{3,}|_{3,}) *")
_LINE_START = re.compile(
    r"""
    (?P<indent> [ ]* )
    (?P<marker>
        [-*+] [ ]+           # a bullet
      | \d{1,3} [.)] [ ]+    # a number
      | > [ ]?               # a quotation
      |                      # or none
    )
    """,
    re.VERBOSE,
)
_NUMERIC_CELL = re.compile(r"[\d,.$-]*")


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("zero").enable(["backticks", "emphasis", "strikethrough", "link", "escape"])


def inline(source: str) -> Text:
    """Text with its emphasis, code and links styled."""
    source = printable(source)
    if len(source) > _LONGEST_STYLED or not _INLINE_MARKUP.search(source):
        return Text(source)
    text = Text()
    styles: list[str] = []  # a stack of the styles that are open
    link_url = ""
    for token in _parser().parseInline(source)[0].children or ():
        if token.markup == "__":  # more likely __init__.py than bold
            text.append("__", " ".join(styles))
        elif token.type.endswith("_open"):
            styles.append(_STYLES[token.type])
            if "href" in token.attrs:
                link_url = str(token.attrs["href"])
        elif token.type.endswith("_close"):
            styles.pop()
            # A link's URL is added after the link's text, unless the text already ends with the URL.
            if token.type == "link_close" and not text.plain.endswith(link_url):
                text.append(f" ({printable(link_url)})", "dim")
        elif token.type == "code_inline":
            text.append(token.content, " ".join([*styles, "cyan"]))
        else:
            text.append(token.content, " ".join(styles))
    return text


def prose(source: str, width: int) -> list[Text]:
    """The rows of a heading, a rule, a list's item, a quotation or a plain line."""
    source = printable(source).expandtabs(4)
    if heading := _HEADING.match(source):
        title = inline(heading["title"])
        title.stylize("bold")
        return hang(Text(), title, width)
    if _RULE.fullmatch(source):
        return hang(Text(), Text("─" * _RULE_WIDTH, "dim"), width)
    start = _LINE_START.match(source)
    assert start  # the pattern also matches the empty string
    indent = start["indent"][:_DEEPEST_INDENT]
    written_marker = start["marker"]
    marker = _MARKERS.get(written_marker[:1], written_marker)  # a number, such as "1. ", is drawn as written
    style = "dim" if marker else ""
    return hang(Text(indent + marker, style), inline(source[start.end() :]), width)


@cache
def _highlighter(language: str) -> "Syntax":
    from rich.syntax import Syntax

    # Resolve the name to a lexer object once. Given only the name, Syntax would look the lexer up again for each line.
    lexer = Syntax(code="", lexer=language).lexer
    return Syntax(code="", lexer=lexer or "text", theme="ansi_dark", background_color="default")


def code(line: Code) -> Text:
    source = printable(line.text).expandtabs(4)
    if not line.language or len(source) > _LONGEST_HIGHLIGHTED:
        return Text(source)
    # The lexer sees only this line. If the line starts inside a multi-line string, the opening quotes are put in front
    # of it for highlighting, and sliced off afterwards.
    text = _highlighter(line.language).highlight(line.open_quotes + source)
    text.justify = None  # drop the alignment that Syntax sets; the caller lays the line out
    start = len(line.open_quotes)
    return text[start : start + len(source)]


def table(block: Table, width: int) -> Iterator[Text]:
    options = console.options.update_width(width)
    for segments in console.render_lines(_rich_table(block), options, pad=False):
        yield Text.assemble(*((segment.text, segment.style or "") for segment in segments))


def _rich_table(block: Table) -> RichTable:
    def cell(source: str) -> Text:
        if block.markdown:
            return inline(source)
        return Text(printable(source))

    heading, *rows = block.rows
    drawn = RichTable(
        box=box.SIMPLE_HEAD if block.markdown else None,
        border_style="dim",
        show_edge=False,
        pad_edge=False,
        show_header=any(heading),
        header_style="bold" if block.markdown else "dim",
    )
    columns = zip_longest(*block.rows, fillvalue="")
    for title, *column in columns:
        is_numeric = all(_NUMERIC_CELL.fullmatch(source) for source in column)
        drawn.add_column(cell(title), justify="right" if is_numeric else "left", overflow="fold")
    for row in rows:
        drawn.add_row(*map(cell, row))
    return drawn
