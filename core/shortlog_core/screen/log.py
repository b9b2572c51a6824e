"""The session's log (the user's requests, each with a line per batch), as rows of styled text."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from shortlog_core.screen.receipt import receipt_rows
from shortlog_core.screen.rows import MARKS, Row, Span, coloured_counts
from shortlog_core.session.choosing import FoundSession
from shortlog_core.session.log_entries import REQUEST_CHARS, LoggedBatch, LoggedRequest, MidTurnMessage
from shortlog_core.text import count, duration, one_line

When = Callable[[float], str]  # formats a timestamp; passed in, since only the shell knows the time zone
_DOT = (" · ", "dim")


def log_rows(requests: Sequence[LoggedRequest], when: When) -> Iterator[Row]:
    numbers = (line.number for request in requests for line in request.batches)
    number_width = len(f"#{max(numbers, default=0)}")
    for request in requests:
        yield request_row(request, when)
        yield from _excerpt_rows(request.excerpt, request.text, indent=0)
        for entry in request.shown_entries:
            row = entry_row(entry, number_width)
            yield row
            yield from _excerpt_rows(entry.excerpt, row.text, indent=number_width + 1)
        if request.answer:
            yield answer_row(request.answer)
        if request.receipt:
            yield from receipt_rows(request.receipt, gap=False)
    summary = totals(requests)
    if summary:
        yield Row(lead=(), spans=((summary, "dim"),), gap=True)


def session_heading(session: FoundSession, session_id: str, *, with_folder: bool) -> Row:
    """The row above each session's part, where several are listed."""
    spans = [(f"session {one_line(session_id)}", "yellow")]
    if not session.ours:
        spans += [_DOT, (session.agent, "cyan")]
    if with_folder and session.folder:
        spans += [_DOT, (one_line(session.folder), "bold")]
    return Row(lead=(), spans=tuple(spans), gap=True)


def request_row(request: LoggedRequest, when: When) -> Row:
    lead = ("> ", "bold cyan")
    spans = [(one_line(request.text, REQUEST_CHARS), "bold")]
    if request.woken:  # the user wrote nothing here
        lead = ("· ", "cyan")
        spans = [(request.woken, "cyan")]
    if request.time:
        spans.append((f"  {when(request.time)}", "dim"))
    return Row(lead=(lead,), spans=tuple(spans), gap=True)


def entry_row(entry: LoggedBatch | MidTurnMessage, number_width: int = 0) -> Row:
    if isinstance(entry, LoggedBatch):
        return line_row(entry, f"#{entry.number}".rjust(number_width))
    marker = " " * number_width + " > "  # in the column of the marks
    return Row(lead=((marker, "bold cyan"),), spans=((one_line(entry.text, REQUEST_CHARS), "bold"),))


def line_row(line: LoggedBatch, number: str) -> Row:
    """A batch's row in the log, such as `#3 ✓ Fixed the parser · 12 passed +2 -1`."""
    symbol, colour = MARKS[line.mark]
    spans: list[Span] = [(line.title, "dim" if line.undone == "undone" else "")]
    if line.facts:
        spans += [_DOT, (line.facts, "dim" if line.mark == "ok" else colour)]
    if line.counts:
        spans += [(" ", ""), *coloured_counts(line.counts)]
    if line.undone:
        spans += [_DOT, (line.undone, "yellow")]
    if line.committed_in:
        spans += [_DOT, (line.committed_in, "yellow")]
    return Row(lead=((f"{number} ", "dim"), (symbol, colour), (" ", "")), spans=tuple(spans))


def answer_row(answer: str) -> Row:
    return Row(lead=(("< ", "cyan"),), spans=((answer, ""),))


def _excerpt_rows(excerpt: str, row_above: str, indent: int) -> Iterator[Row]:
    """The text that a search found, unless the row above has all of it."""
    if excerpt.strip("…") not in row_above:
        yield Row(lead=((" " * indent + "│ ", "dim"),), spans=((excerpt, "dim"),))


def totals(requests: Sequence[LoggedRequest]) -> str:
    """A session in one line: `In all: 2 requests · 9 batches, 1 failed · 3 files touched · 1 commit · 4m 2s`.

    It is "" for a search's results, and for a session with no batch.
    """
    lines = [line for request in requests for line in request.batches]
    if not lines or requests[0].is_found:
        return ""
    batches = count(len(lines), "batch", "batches")
    failed = sum(line.mark == "failed" and not line.is_quiet for line in lines)
    if failed:
        batches += f", {failed:,} failed"
    parts = [count(sum(not (request.is_undo or request.woken) for request in requests), "request"), batches]
    paths = {path for line in lines for path in line.paths}
    if paths:
        parts.append(f"{count(len(paths), 'file')} touched")
    commits = sum(line.commits for line in lines) + len({line.committed_in for line in lines if line.committed_in})
    if commits:
        parts.append(count(commits, "commit"))
    seconds = sum(request.seconds for request in requests)
    if seconds >= 1:
        parts.append(duration(seconds))
    return f"In all: {' · '.join(parts)}"
