"""A session's log as Markdown or JSON, for `--log -o markdown` and `--log -o json`."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from shortlog_core.events import Json
from shortlog_core.screen.log import totals
from shortlog_core.screen.receipt import receipt_rows
from shortlog_core.screen.rows import MARKS
from shortlog_core.session.log_entries import LoggedBatch, LoggedRequest, MidTurnMessage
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
_OTHER_DELIMITER = {".": ")", ")": "."}
_LINE_CHARS = 300
_RECEIPT_CHARS = 2_000


def as_json(requests: Sequence[LoggedRequest]) -> list[Json]:
    """One object for each batch. Its "request" is the user's latest message before it."""
    batches = []
    for request in requests:
        message = request.text
        for entry in request.entries:
            if isinstance(entry, MidTurnMessage):
                message = entry.text
            else:
                batches.append(_batch_json(entry, message))
    return batches


def _batch_json(batch: LoggedBatch, request: str) -> Json:
    return {
        "number": batch.number,
        "ok": batch.ok,
        "label": batch.label or None,
        "header": batch.header,
        "request": request,
        "time": datetime.fromtimestamp(batch.time, UTC).isoformat(timespec="seconds") if batch.time else None,
        "calls": batch.calls,
        "undone": batch.undone == "undone",
        "commit": batch.commit or None,
    }


def as_markdown(requests: Sequence[LoggedRequest]) -> Iterator[str]:
    for request in requests:
        yield f"### {_escaped(request.text)}"
        yield ""
        yield from _entries_as_markdown(request.shown_entries)
        if request.answer:
            yield _as_paragraph(_escaped(request.answer))
            yield ""
        if request.receipt:
            rows = [row.text.lstrip("─ ") for row in receipt_rows(request.receipt)]  # without the terminal's rule
            yield "  \n".join(f"> {_escaped(row, _RECEIPT_CHARS)}" for row in rows)  # two spaces break a line
            yield ""
    summary = totals(requests)
    if summary:
        yield summary


def _entries_as_markdown(entries: Sequence[LoggedBatch | MidTurnMessage]) -> Iterator[str]:
    """A numbered list. Markdown counts on from a list's first number, so a new list starts after each gap."""
    delimiter = "."
    previous_number = 0  # 0 if no list is open
    for entry in entries:
        if isinstance(entry, MidTurnMessage):
            if previous_number:
                yield ""
            yield f"#### {_escaped(entry.text)}"
            yield ""
            previous_number = 0
            continue
        if previous_number and entry.number != previous_number + 1:
            delimiter = _OTHER_DELIMITER[delimiter]  # only a change of delimiter parts two lists
            yield ""
        symbol, _ = MARKS[entry.mark]
        parts = (entry.title, entry.facts, entry.counts, entry.undone)
        text = " · ".join(part for part in parts if part)
        yield f"{entry.number}{delimiter} {symbol} {_escaped(text)}"
        previous_number = entry.number
    if previous_number:
        yield ""


def _as_paragraph(text: str) -> str:
    """Escaped text that stays a paragraph, even if it starts as a list or a heading does."""
    return _BLOCK_START.sub(r"\g<number>\\\g<marker>", text)


def _escaped(text: str, limit: int = _LINE_CHARS) -> str:
    """The text on one line, with Markdown's markup escaped.

    `#3` and `@name` are put in backticks: in a pull request they would link to an issue or notify someone.
    """
    text = one_line(text, limit)
    pieces = []
    position = 0
    for match in _URL_OR_MENTIONS.finditer(text):
        if not match["url"]:
            pieces += [_without_markup(text[position : match.start()]), f"`{match[0]}`"]
            position = match.end()
    return "".join(pieces) + _without_markup(text[position:])


def _without_markup(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)  # a backslash before each match
