"""Cleaning the fast model's reply into a label: one line, with no reasoning, prefix or quotes."""

import re
from typing import NamedTuple

from shortlog_core.text import clip, printable

MOST_CHARS = 100
_MOST_REPLY_CHARS = 20_000
_MOST_QUOTE_LAYERS = 10


class _QuotePair(NamedTuple):
    """An opening and a closing quotation mark."""

    opening: str
    closing: str


_QUOTES = [
    *(_QuotePair(mark, mark) for mark in ('"', "'", "`", "”", "＂", "**", '\\"')),
    *(_QuotePair(*pair) for pair in ("‘’", "“”", "„“", "„”", "‚‘", "「」", "『』", "«»", "»«", "‹›")),
]
_QUOTE_CHARS = "".join(quotes.opening + quotes.closing for quotes in _QUOTES)
_APOSTROPHES = ("'", "’")
_FULL_STOPS_AND_SPACE = ".。 "  # these may follow a closing quote

_THOUGHT_TAG = r"(?:think|thinking|thought|reasoning)"
_THOUGHT = rf"(?is)<({_THOUGHT_TAG})>.*?(?:</\1>|\Z)"
_THOUGHT_END = rf"(?i)</{_THOUGHT_TAG}>"
_FENCE = r"```[\w-]*"
_FULL_STOP = r"(?<=[\w)])[.。]$"  # after a word, so not the end of "..."
_PREFIX = r"""(?ix) ^(?:
      [-*•] (?:\s+|$) | •   # a bullet
    | \#+ \s+               # a heading
    | \d\. \s+              # a numbered item
    | (?:\*\*)? (?:label|summary|result|output|标签|摘要) \s* [:：] (?:\*\*)? \s*   # "Label:", perhaps in bold
)"""
# How an error or a refusal begins.
_REFUSAL = (
    r"(?i)(?:api )?error\s*[:：]"
    r"|i (?:cannot|can['’]?t|can not|am unable|am sorry|apologi[sz]e|don['’]t|do not)\b"
    r"|i['’]m (?:sorry|unable|not able)|unable to\b|sorry\b|as an ai\b"
    r"|我无法|我不能|我無法|很?抱歉|对不起|无法|無法|错误[:：]"
    r"|申し訳|すみません|エラー[:：]"
    r"|죄송|오류:"
    r"|lo siento|no puedo|desculpe|não posso|mi dispiace|non posso"
    r"|désolé|je suis désolé|je ne peux pas|erreur ?:"
    r"|es tut mir leid|ich kann (?:\w+ )*nicht|fehler:"
    r"|извините|к сожалению|я не могу|ошибка:"
)


def clean_label(reply: str) -> str:
    """The label in a reply, or "" if the reply has none, or is an error or a refusal.

    Cleaning a label a second time changes nothing.
    """
    label = _first_line(reply[:_MOST_REPLY_CHARS])
    for _ in range(_MOST_QUOTE_LAYERS + 1):
        stripped = _fully_stripped(label)
        label = _unquoted(stripped)
        if label == stripped:  # no layer of quotes was left
            return label if _is_label(label) else ""
    return ""  # too many layers of quotes


def _is_label(text: str) -> bool:
    return any(char.isalnum() for char in text) and not re.match(_REFUSAL, text)


def _without_thoughts(text: str) -> str:
    text = re.sub(_THOUGHT, "", text)
    # Some chat templates put the opening tag in the prompt. So also drop everything up to a lone closing tag.
    return re.split(_THOUGHT_END, text)[-1]


def _first_line(reply: str) -> str:
    text = _without_thoughts(printable(reply.replace("\r", "\n")))
    lines = [line.strip() for line in text.split("\n")]
    lines = [line for line in lines if line and not re.fullmatch(_FENCE, line)]
    if len(lines) > 1 and lines[0].rstrip("*").endswith((":", "：")):
        del lines[0]  # "Here is the label:"
    return lines[0] if lines else ""


def _fully_stripped(label: str) -> str:
    """The label after `_stripped_once` has removed all that it can. Outer quotes are left to the caller.

    An unquoted label is also clipped to length. A quoted one is not, since clipping would cut off its closing quote.
    """
    while True:  # removing one thing can expose another, as in "- Label: …"
        shorter = _stripped_once(label)
        if shorter == label and not _is_quoted(label):
            shorter = clip(label, MOST_CHARS)
        if shorter == label:
            return label
        label = shorter


def _stripped_once(label: str) -> str:
    """The label without reasoning blocks, extra whitespace, one prefix, and a final full stop."""
    label = " ".join(_without_thoughts(label).split())
    label = re.sub(_PREFIX, "", label)
    if re.fullmatch(_FENCE, label):
        return ""
    return re.sub(_FULL_STOP, "", label)


def _is_quoted(label: str) -> bool:
    return _unquoted(label) != label


def _unquoted(label: str) -> str:
    """The label without its outer layer of quotes."""
    text = label.rstrip(_FULL_STOPS_AND_SPACE)
    for quotes in _QUOTES:
        has_room_for_both = len(text) >= len(quotes.opening + quotes.closing)  # a lone quotation mark is not a pair
        if has_room_for_both and _is_enclosed(text, quotes):
            inner = text.removeprefix(quotes.opening).removesuffix(quotes.closing).strip()
            if _outer_quotes_are_a_pair(inner, quotes):
                return inner
    return label


def _is_enclosed(text: str, quotes: _QuotePair) -> bool:
    return text.startswith(quotes.opening) and text.rstrip(_FULL_STOPS_AND_SPACE).endswith(quotes.closing)


def _outer_quotes_are_a_pair(inner: str, quotes: _QuotePair) -> bool:
    """Whether the quotes that surrounded `inner` belong together. In "`a` and `b`" the first and last do not."""
    if not _has_closing_quote(inner, quotes):
        return True
    has_nested_quotation = 0 <= inner.find(quotes.opening) < inner.find(quotes.closing)  # as in “Read “a” again”
    is_another_layer = _is_enclosed(inner, quotes)  # as in ““Read a””
    return has_nested_quotation or is_another_layer or _inner_quotes_are_balanced(inner, quotes)


def _has_closing_quote(text: str, quotes: _QuotePair) -> bool:
    if quotes.closing in _APOSTROPHES:  # an apostrophe inside a word, as in "don't", is not a closing quote
        return re.search(rf"{quotes.closing}(?!\w)", text) is not None
    return quotes.closing in text


def _inner_quotes_are_balanced(inner: str, quotes: _QuotePair) -> bool:
    """Whether every closing quote in `inner` ends a quotation that also starts in `inner`."""
    opening = re.escape(quotes.opening)
    closing = re.escape(quotes.closing)
    quotation = rf"(?<=\s){opening}\w.*?(?:{closing}|$)"  # `$`, because a final quote is stripped below
    apostrophe = r"(?<=\w)['’]\w"
    words = inner.strip(_QUOTE_CHARS + _FULL_STOPS_AND_SPACE)
    outside_quotations = re.sub(f"{quotation}|{apostrophe}", "", words)
    return quotes.closing not in outside_quotations
