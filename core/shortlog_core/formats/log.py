"""A session's log as Markdown or JSON, for `--log -o markdown` and `--log -o json`."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from shortlog_core.events import Json
from shortlog_core.screen.receipt import receipt_rows
from shortlog_core.screen.rows import MARKS
from shortlog_core.session.log_lines import LoggedBatch, LoggedRequest
from shortlog_core.text import one_line

# The characters that Markdown treats as markup. An underscore between two letters or digits is not markup.
_LETTER_OR_DIGIT = r"[^\W_]"
_MARKUP = re.compile(
    r"[\\`*\[\]<>&~|]"
    rf"|(?<!{_LETTER_OR_DIGIT})_"  # an underscore at the start of a word
    rf"|_(?!{_LETTER_OR_DIGIT})"  # an underscore at the end of a word
)
_MENTION = re.compile(r"#\d+|(?<!\w)@[\w-]+")  # "#3" or "@name"
_LINE_CHARS = 300
_RECEIPT_CHARS = 2_000


def as_json(requests: Sequence[LoggedRequest]) -> list[Json]:
    """One object for each batch. A "request" is a user's message, with the batches that followed it."""
    return [_batch_json(batch, request) for request in requests for batch in request.batches]


def _batch_json(batch: LoggedBatch, request: LoggedRequest) -> Json:
    return {
        "number": batch.number,
        "ok": batch.status == "ok",
        "label": batch.label or None,
        "header": batch.header,
        "request": request.text,
        "time": datetime.fromtimestamp(batch.time, UTC).isoformat(timespec="seconds") if batch.time else None,
        "calls": batch.calls,
    }


def as_markdown(requests: Sequence[LoggedRequest]) -> Iterator[str]:
    for request in requests:
        yield f"### {_escaped(request.text)}"
        yield ""
        for batch in request.batches:
            symbol, _ = MARKS[batch.status]
            parts = (batch.label or batch.header, batch.outcome, batch.counts)
            text = " · ".join(part for part in parts if part)
            yield f"{batch.number}. {symbol} {_escaped(text)}"
        if request.batches:
            yield ""
        if request.receipt:
            rows = [row.text.lstrip("─ ") for row in receipt_rows(request.receipt)]  # without the terminal's rule
            yield "  \n".join(f"> {_escaped(row, _RECEIPT_CHARS)}" for row in rows)  # two spaces break a line
            yield ""


def _escaped(text: str, limit: int = _LINE_CHARS) -> str:
    """The text on one line, with Markdown's markup escaped.

    `#3` and `@name` are put in backticks: in a pull request they would link to an issue or notify someone.
    """
    text = _MARKUP.sub(r"\\\g<0>", one_line(text, limit))  # a backslash before each match
    return _MENTION.sub(r"`\g<0>`", text)
