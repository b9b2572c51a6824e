"""The log and the receipt, as rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from shortlog_core.events import Receipt
from shortlog_core.screen.rows import MARKS, Row, Span, counted
from shortlog_core.session.headers import line_counts
from shortlog_core.text import count, duration, one_line

if TYPE_CHECKING:
    from shortlog_core.session.log_lines import LoggedBatch, LoggedRequest

When = Callable[[float], str]  # the shell knows the time zone
_DOT = (" · ", "dim")


def log_rows(chapters: Sequence[LoggedRequest], when: When) -> Iterator[Row]:
    digits = len(str(max((chapter.lines[-1].number for chapter in chapters if chapter.lines), default=0)))
    for chapter in chapters:
        yield request_row(chapter, when)
        yield from (line_row(line, f"#{line.number}".rjust(digits + 1)) for line in chapter.lines)
        if chapter.receipt:
            yield receipt_row(chapter.receipt)._replace(gap=False)


def request_row(chapter: LoggedRequest, when: When) -> Row:
    time = [(f"  {when(chapter.time)}", "dim")] if chapter.time else []
    return Row((("> ", "bold cyan"),), ((one_line(chapter.request, 300), "bold"), *time), gap=True)


def line_row(line: LoggedBatch, number: str) -> Row:
    mark = MARKS[line.status]
    outcome = [_DOT, (line.outcome, "dim" if line.status == "ok" else mark[1])] if line.outcome else []
    counts = [(" ", ""), *counted(line.counts)] if line.counts else []
    return Row(((f"{number} ", "dim"), mark, (" ", "")), ((line.label or line.header, ""), *outcome, *counts))


def receipt_row(receipt: Receipt) -> Row:
    files, parts = receipt.files, list[list[Span]]()
    if files:
        parts.append([(count(len(files), "file"), ""), *counted(line_counts(files))])
    for check in receipt.checks:
        mark = MARKS["ok" if check.ok else "failed"]
        outcome = f": {one_line(check.outcome, 60)}" if check.outcome else ""
        parts.append(
            [
                mark,
                (f" {one_line(check.command, 60)}{outcome}", "" if check.ok else "red"),
                (f" (#{check.batch})", "dim"),
            ]
        )
    if receipt.unchecked_since:
        parts.append([(f"not checked since #{receipt.unchecked_since}" if receipt.checks else "not checked", "yellow")])
    if receipt.seconds >= 1:
        parts.append([(duration(receipt.seconds), "dim")])
    return Row((("── ", "dim"),), tuple(span for part in parts for span in (_DOT, *part))[1:], gap=True)
