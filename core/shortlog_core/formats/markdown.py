"""Putting text from users, tools and models into Markdown, so that it stays text, also in a pull request."""

import re

from shortlog_core.text import one_line

# The characters that Markdown treats as markup. An underscore between two letters or digits is not markup.
_LETTER_OR_DIGIT = r"[^\W_]"
_MARKUP = re.compile(
    r"[\\`*\[\]<>&~|]"
    rf"|(?<!{_LETTER_OR_DIGIT})_"  # an underscore at the start of a word
    rf"|_(?!{_LETTER_OR_DIGIT})"  # an underscore at the end of a word
)
# What a pull request would turn into a link or a notification: `#3`, `@name` or `@team/name`. Neighbours, as in `#1#2`,
# are taken together. A URL is matched only so that it can be left alone.
_URL_OR_MENTIONS = re.compile(r"(?P<url>\bhttps?://[\w./:%?=&#@+-]+)|(?:#\d+|(?<!\w)@[\w-]+(?:/[\w.-]*\w)?)+")
_BLOCK_START = re.compile(r"^(?P<number>\d*)(?P<marker>[-+#.)])(?=[\s#])")
# Code that stands apart from its neighbours. A mention right beside it would add a backtick to its own.
_CODE_SPAN = re.compile(r"(?<![^\s(\"'])`([^`]+)`(?![`#@])")
_LINE_CHARS = 300


def as_paragraph(text: str) -> str:
    """Escaped text that stays a paragraph, even if it starts as a list or a heading does."""
    return _BLOCK_START.sub(r"\g<number>\\\g<marker>", text)


def escaped(text: str, limit: int = _LINE_CHARS) -> str:
    """The text on one line, with Markdown's markup escaped.

    `#3` and `@name` are put in backticks: in a pull request they would link to an issue or notify someone.
    """
    return _escaped_line(one_line(text, limit))


def _escaped_line(text: str) -> str:
    pieces = []
    position = 0
    for match in _URL_OR_MENTIONS.finditer(text):
        if not match["url"]:
            pieces += [_without_markup(text[position : match.start()]), f"`{match[0]}`"]
            position = match.end()
    return "".join(pieces) + _without_markup(text[position:])


def _without_markup(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)  # a backslash before each match


def as_code(text: str) -> str:
    """A code span, in which nothing is markup."""
    text = one_line(text, _LINE_CHARS)
    if "`" not in text:
        return f"`{text}`"
    ticks = "`" * (max(map(len, re.findall("`+", text))) + 1)
    return f"{ticks} {text} {ticks}"


def with_code_kept(text: str, limit: int = _LINE_CHARS) -> str:
    """Like `escaped`, but what its writer put in backticks is still shown as code."""
    text = one_line(text, limit)
    pieces = _CODE_SPAN.split(text)  # prose and code by turns
    pieces[::2] = map(_escaped_line, pieces[::2])
    pieces[1::2] = map(as_code, pieces[1::2])
    return "".join(pieces)
