"""A session's log as Markdown or JSON, for `--log -o markdown` and `--log -o json`."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from shortlog_core.events import Json
from shortlog_core.formats.markdown import as_paragraph, escaped
from shortlog_core.screen.log import totals
from shortlog_core.screen.receipt import receipt_rows
from shortlog_core.screen.rows import MARKS
from shortlog_core.session.log_entries import LoggedBatch, LoggedRequest, MidTurnMessage

_OTHER_DELIMITER = {".": ")", ")": "."}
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
        "commit": batch.commit or batch.committed_in or None,
    }


def as_markdown(requests: Sequence[LoggedRequest]) -> Iterator[str]:
    for request in requests:
        if request.woken:
            yield f"*{request.woken}*"
        else:
            yield f"### {escaped(request.text)}"
        yield ""
        yield from _entries_as_markdown(request.shown_entries)
        if request.answer:
            yield as_paragraph(escaped(request.answer))
            yield ""
        if request.receipt:
            rows = [row.text.lstrip("─ ") for row in receipt_rows(request.receipt)]  # without the terminal's rule
            yield "  \n".join(f"> {escaped(row, _RECEIPT_CHARS)}" for row in rows)  # two spaces break a line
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
            yield f"#### {escaped(entry.text)}"
            yield ""
            previous_number = 0
            continue
        if previous_number and entry.number != previous_number + 1:
            delimiter = _OTHER_DELIMITER[delimiter]  # only a change of delimiter parts two lists
            yield ""
        symbol, _ = MARKS[entry.mark]
        parts = (entry.title, entry.facts, entry.counts, entry.undone, entry.committed_in)
        text = " · ".join(part for part in parts if part)
        yield f"{entry.number}{delimiter} {symbol} {escaped(text)}"
        previous_number = entry.number
    if previous_number:
        yield ""
