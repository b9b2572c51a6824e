"""A turn's receipt, as rows of styled text."""

from collections.abc import Iterator

from shortlog_core.events import Receipt
from shortlog_core.screen.rows import MARKS, Row, Span, coloured_counts
from shortlog_core.session.headers import line_counts
from shortlog_core.text import count, duration, one_line

_DOT = (" · ", "dim")
_CHECK_CHARS = 60


def receipt_text(receipt: Receipt) -> str:
    return "\n".join(row.text for row in receipt_rows(receipt))


def receipt_rows(receipt: Receipt, *, gap: bool = True) -> list[Row]:
    """A turn's receipt, such as `── 2 files +9 -3 · ✓ pytest: 12 passed (#4) · 42s`."""
    spans: list[Span] = []
    for part in _receipt_parts(receipt):
        if spans:
            spans.append(_DOT)
        spans += part
    return [Row(lead=(("── ", "dim"),), spans=tuple(spans), gap=gap)]


def _receipt_parts(receipt: Receipt) -> Iterator[list[Span]]:
    if receipt.files:
        yield [(count(len(receipt.files), "file"), ""), *coloured_counts(line_counts(receipt.files))]
    for check in receipt.checks:
        text = f" {one_line(check.command, _CHECK_CHARS)}"
        if check.outcome:
            text += f": {one_line(check.outcome, _CHECK_CHARS)}"
        batch = (f" (#{check.batch})", "dim")
        if check.ok:
            yield [MARKS["ok"], (text, ""), batch]
        else:
            yield [MARKS["failed"], (text, "red"), batch]
    # `unchecked_since` is the number of the first batch that changed a file after the last check, or 0 if none did.
    if receipt.unchecked_since and receipt.checks:
        yield [(f"not checked since #{receipt.unchecked_since}", "yellow")]
    elif receipt.unchecked_since:
        yield [("not checked", "yellow")]
    if receipt.seconds >= 1:
        yield [(duration(receipt.seconds), "dim")]
