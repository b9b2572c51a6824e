"""From a model's reply to one bare line."""

import re

from shortlog_core.text import clip, printable

MOST_CHARS = 100
_MOST_QUOTES = 10
_QUOTES = (
    *((mark, mark) for mark in ('"', "'", "`", "”", "＂", "**", '\\"')),
    *((pair[0], pair[1]) for pair in ("‘’", "“”", "„“", "„”", "‚‘", "「」", "『』", "«»", "»«", "‹›")),
)
_THOUGHT = r"(?:think|thinking|thought|reasoning)"
_PREFIX = (
    r"(?i)^(?:[-*•](?:\s+|$)|•|#+\s+|\d\.\s+|(?:\*\*)?(?:label|summary|result|output|标签|摘要)\s*[:：](?:\*\*)?\s*)"
)
_REFUSAL = (
    r"(?i)(?:api )?error\s*[:：]|i (?:cannot|can['’]?t|can not|am unable|am sorry|apologi[sz]e|don['’]t|do not)\b"
    r"|i['’]m (?:sorry|unable|not able)|unable to\b|sorry\b|as an ai\b"
    r"|我无法|我不能|我無法|很?抱歉|对不起|无法|無法|错误[:：]|申し訳|すみません|エラー[:：]|죄송|오류:"
    r"|lo siento|no puedo|désolé|je suis désolé|je ne peux pas|es tut mir leid|ich kann (?:\w+ )*nicht"
    r"|desculpe|não posso|mi dispiace|non posso|извините|к сожалению|я не могу|ошибка:|erreur ?:|fehler:"
)


def clean_label(reply: str) -> str:
    """The label in a reply, or "" if it holds none or is an error or a refusal. Cleaning twice changes nothing."""
    label = _first_line(reply[:20_000])
    for _ in range(_MOST_QUOTES + 1):
        bare = _settled(label)
        label = _unquoted(bare)
        if label == bare:
            return "" if re.match(_REFUSAL, label) or not any(map(str.isalnum, label)) else label
    return ""


def _without_thoughts(text: str) -> str:
    text = re.sub(rf"(?is)<({_THOUGHT})>.*?(?:</\1>|\Z)", "", text)
    return re.split(rf"(?i)</{_THOUGHT}>", text)[-1]  # some chat templates open the block themselves


def _first_line(reply: str) -> str:
    lines = [line.strip() for line in _without_thoughts(printable(reply.replace("\r", "\n"))).split("\n")]
    lines = [line for line in lines if line and not re.fullmatch(r"```[\w-]*", line)]
    if len(lines) > 1 and lines[0].rstrip("*").endswith((":", "：")):
        del lines[0]  # "Here is the label:"
    return lines[0] if lines else ""


def _settled(label: str) -> str:
    """Each of these steps can uncover work for another, so they repeat until none has any."""
    while True:
        peeled = re.sub(_PREFIX, "", " ".join(_without_thoughts(label).split()))
        peeled = re.sub(r"(?<=[\w)])[.。]$|^```[\w-]*$", "", peeled)
        if _unquoted(peeled) == peeled == label:
            peeled = clip(peeled, MOST_CHARS)
        if peeled == label:
            return label
        label = peeled


def _unquoted(label: str) -> str:
    """Without its outer layer of quotes."""
    for opening, closing in _QUOTES:
        text = label.rstrip(".。 ")
        if len(text) >= len(opening + closing) and text.startswith(opening) and text.endswith(closing):
            inner = text[len(opening) : -len(closing)].strip()
            # In "`a` and `b`" the outer marks are not a pair. An apostrophe closes nothing.
            closes = re.search(rf"{closing}(?!\w)", inner) if closing in "'’" else closing in inner
            nested = opening != closing and 0 <= inner.find(opening) < inner.find(closing)
            if not closes or nested or _is_layered(inner, opening, closing):
                return inner
    return label


def _is_layered(inner: str, opening: str, closing: str) -> bool:
    """The same marks follow at once on both sides, or those inside pair with each other."""
    marks = "".join(opening + closing for opening, closing in _QUOTES)
    if inner.startswith(opening) and inner.rstrip(".。 ").endswith(closing):
        return True
    core = inner.strip(marks + ".。 ")
    return closing not in re.sub(rf"(?<=\s){re.escape(opening)}\w.*?(?:{re.escape(closing)}|$)|(?<=\w)['’]\w", "", core)
