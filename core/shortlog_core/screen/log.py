"""The session's log (the user's requests, each with a line per batch), as rows of styled text."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from shortlog_core.screen.receipt import receipt_rows
from shortlog_core.screen.rows import MARKS, Row, coloured_counts
from shortlog_core.text import one_line

if TYPE_CHECKING:
    from shortlog_core.session.log_lines import LoggedBatch, LoggedRequest

When = Callable[[float], str]  # formats a timestamp; passed in, since only the shell knows the time zone
_DOT = (" · ", "dim")
_REQUEST_CHARS = 300


def log_rows(requests: Sequence[LoggedRequest], when: When) -> Iterator[Row]:
    last_numbers = (request.batches[-1].number for request in requests if request.batches)
    number_width = len(f"#{max(last_numbers, default=0)}")
    for request in requests:
        yield request_row(request, when)
        for line in request.batches:
            yield line_row(line, f"#{line.number}".rjust(number_width))
        if request.receipt:
            yield from receipt_rows(request.receipt, gap=False)


def settled_rows(requests: Sequence[LoggedRequest], when: When, start: int, *, waits_for_labels: bool) -> Iterator[Row]:
    """The log's rows after the first `start`, for following a session that is still being written.

    `start` is the number of rows printed already. With `waits_for_labels`, the rows end before the first batch whose
    label has not arrived yet.
    """
    position = 0  # the index of the next row in the whole log
    for request in requests:
        if position >= start:
            yield request_row(request, when)
        position += 1
        batches_printed = max(0, start - position)
        for line in request.batches[batches_printed:]:
            if line.awaits_label and waits_for_labels:
                return
            yield line_row(line, f"#{line.number}")
        position += len(request.batches)
        if request.receipt:
            rows = receipt_rows(request.receipt, gap=False)
            yield from rows[max(0, start - position) :]
            position += len(rows)


def request_row(request: LoggedRequest, when: When) -> Row:
    spans = [(one_line(request.text, _REQUEST_CHARS), "bold")]
    if request.time:
        spans.append((f"  {when(request.time)}", "dim"))
    return Row(lead=(("> ", "bold cyan"),), spans=tuple(spans), gap=True)


def line_row(line: LoggedBatch, number: str) -> Row:
    """A batch's row in the log, such as `#3 ✓ Fixed the parser · 12 passed +2 -1`."""
    symbol, colour = MARKS[line.status]
    spans = [(line.label or line.header, "")]
    if line.outcome:
        spans += [_DOT, (line.outcome, "dim" if line.status == "ok" else colour)]
    if line.counts:
        spans += [(" ", ""), *coloured_counts(line.counts)]
    return Row(lead=((f"{number} ", "dim"), (symbol, colour), (" ", "")), spans=tuple(spans))
