"""From a model's reply to one bare line."""

import re
from typing import NamedTuple

from shortlog_core.text import clip, printable

MOST_CHARS = 100
_MOST_REPLY_CHARS = 20_000
_MOST_QUOTE_LAYERS = 10


class _Marks(NamedTuple):
    """A pair of quotation marks."""

    opening: str
    closing: str


_QUOTES = [
    *(_Marks(mark, mark) for mark in ('"', "'", "`", "”", "＂", "**", '\\"')),
    *(_Marks(*pair) for pair in ("‘’", "“”", "„“", "„”", "‚‘", "「」", "『』", "«»", "»«", "‹›")),
]
_QUOTE_CHARS = "".join(marks.opening + marks.closing for marks in _QUOTES)
_APOSTROPHES = ("'", "’")
_STOPS = ".。 "  # what may follow a closing mark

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
    """The label in a reply, or "" if it holds none or is an error or a refusal. Cleaning twice changes nothing."""
    label = _first_line(reply[:_MOST_REPLY_CHARS])
    for _ in range(_MOST_QUOTE_LAYERS + 1):
        settled = _settled(label)
        label = _unquoted(settled)
        if label == settled:
            return label if _is_label(label) else ""
    return ""


def _is_label(text: str) -> bool:
    return any(char.isalnum() for char in text) and not re.match(_REFUSAL, text)


def _without_thoughts(text: str) -> str:
    text = re.sub(_THOUGHT, "", text)
    return re.split(_THOUGHT_END, text)[-1]  # some chat templates open the block themselves


def _first_line(reply: str) -> str:
    text = _without_thoughts(printable(reply.replace("\r", "\n")))
    lines = [line.strip() for line in text.split("\n")]
    lines = [line for line in lines if line and not re.fullmatch(_FENCE, line)]
    if len(lines) > 1 and lines[0].rstrip("*").endswith((":", "：")):
        del lines[0]  # "Here is the label:"
    return lines[0] if lines else ""


def _settled(label: str) -> str:
    """The label with nothing more to peel off but quotes, and cut to length once those have gone too."""
    while True:  # each step can uncover work for another
        peeled = _peeled(label)
        if peeled == label and _unquoted(label) == label:
            peeled = clip(label, MOST_CHARS)
        if peeled == label:
            return label
        label = peeled


def _peeled(label: str) -> str:
    label = " ".join(_without_thoughts(label).split())
    label = re.sub(_PREFIX, "", label)
    if re.fullmatch(_FENCE, label):
        return ""
    return re.sub(_FULL_STOP, "", label)


def _unquoted(label: str) -> str:
    """The label without its outer layer of quotes."""
    text = label.rstrip(_STOPS)
    for marks in _QUOTES:
        if len(text) >= len(marks.opening + marks.closing) and _is_between(text, marks):
            inner = text.removeprefix(marks.opening).removesuffix(marks.closing).strip()
            if _outer_marks_pair(inner, marks):
                return inner
    return label


def _is_between(text: str, marks: _Marks) -> bool:
    return text.startswith(marks.opening) and text.rstrip(_STOPS).endswith(marks.closing)


def _outer_marks_pair(inner: str, marks: _Marks) -> bool:
    """Whether the marks around this text belong together. In "`a` and `b`" they do not."""
    if not _has_closing_mark(inner, marks):
        return True
    opens_again_first = 0 <= inner.find(marks.opening) < inner.find(marks.closing)
    is_another_layer = _is_between(inner, marks)
    return opens_again_first or is_another_layer or _inner_marks_pair(inner, marks)


def _has_closing_mark(text: str, marks: _Marks) -> bool:
    if marks.closing in _APOSTROPHES:  # one within a word closes nothing
        return re.search(rf"{marks.closing}(?!\w)", text) is not None
    return marks.closing in text


def _inner_marks_pair(inner: str, marks: _Marks) -> bool:
    """Whether each closing mark in this text ends a quotation that began in it."""
    quotation = rf"(?<=\s){re.escape(marks.opening)}\w.*?(?:{re.escape(marks.closing)}|$)"
    apostrophe = r"(?<=\w)['’]\w"
    words = inner.strip(_QUOTE_CHARS + _STOPS)
    return marks.closing not in re.sub(f"{quotation}|{apostrophe}", "", words)
