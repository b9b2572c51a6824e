"""A session's log as Markdown or JSON, for `--log -o markdown` and `--log -o json`."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from shortlog_core.events import Json
from shortlog_core.screen.log import receipt_row
from shortlog_core.screen.rows import MARKS
from shortlog_core.session.log_lines import LoggedBatch, LoggedRequest
from shortlog_core.text import one_line

# The characters that Markdown treats as markup. An underscore between two letters or digits is not markup.
_MARKUP = re.compile(r"[\\`*\[\]<>&~|]|(?<![^\W_])_|_(?![^\W_])")
_MENTION = re.compile(r"#\d+|(?<!\w)@[\w-]+")  # "#3" or "@name"
_LINE_CHARS = 300
_RECEIPT_CHARS = 2_000


def as_json(requests: Sequence[LoggedRequest]) -> list[Json]:
    return [_batch_json(line, request) for request in requests for line in request.batches]


def _batch_json(line: LoggedBatch, request: LoggedRequest) -> Json:
    return {
        "number": line.number,
        "ok": line.status == "ok",
        "label": line.label or None,
        "header": line.header,
        "request": request.text,
        "time": datetime.fromtimestamp(line.time, UTC).isoformat(timespec="seconds") if line.time else None,
        "calls": line.calls,
    }


def as_markdown(requests: Sequence[LoggedRequest]) -> Iterator[str]:
    for request in requests:
        yield f"### {_escaped(request.text)}"
        yield ""
        for line in request.batches:
            symbol, _ = MARKS[line.status]
            parts = (line.label or line.header, line.outcome, line.counts)
            text = " · ".join(part for part in parts if part)
            yield f"{line.number}. {symbol} {_escaped(text)}"
        if request.batches:
            yield ""
        if request.receipt:
            text = receipt_row(request.receipt).text.lstrip("─ ")  # without the rule that the terminal draws
            yield f"> {_escaped(text, _RECEIPT_CHARS)}"
            yield ""


def _escaped(text: str, limit: int = _LINE_CHARS) -> str:
    """The text on one line, with Markdown's markup escaped.

    `#3` and `@name` are put in backticks: in a pull request they would link to an issue or notify someone.
    """
    text = _MARKUP.sub(r"\\\g<0>", one_line(text, limit))
    return _MENTION.sub(r"`\g<0>`", text)
