"""The rows of `--sessions`: a table that fits the terminal, under a line that sums it up."""

import posixpath
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from unicodedata import combining, east_asian_width

from shortlog_core.events import Receipt
from shortlog_core.screen.log import When
from shortlog_core.screen.receipt import CHECK_NAMES
from shortlog_core.screen.rows import MARKS, Row, Span, coloured_counts
from shortlog_core.session.choosing import short_ids
from shortlog_core.session.headers import line_counts
from shortlog_core.session.overview import SessionOverview
from shortlog_core.text import count, one_line

_Cell = list[Span]
_GAP = ("  ", "")
_NARROWEST_TITLE = 20  # with less room, a session takes two rows
_WIDEST_TITLE = 72
_WIDEST_PROJECT = 16


class _Cells(NamedTuple):
    before: list[_Cell]  # the columns to the left of the title
    title: str
    after: list[_Cell]


def session_rows(overviews: Sequence[SessionOverview], when: When, width: int, *, with_projects: bool) -> Iterator[Row]:
    ids = short_ids([overview.id for overview in overviews])
    table = [_cells(overview, ids[overview.id], when, with_project=with_projects) for overview in overviews]
    before = _aligned([cells.before for cells in table])
    after = _aligned([cells.after for cells in table])
    room = width - _width_of(before[0]) - _width_of(after[0])
    yield Row(lead=(), spans=((_totals(overviews), "dim"),))
    if room >= _NARROWEST_TITLE:
        title_width = min(room, _WIDEST_TITLE, max(_columns(cells.title) for cells in table))
        for left, cells, right in zip(before, table, after, strict=True):
            yield _row([*left, *_title_cell(cells.title, title_width), _GAP, *right])
    else:
        for left, cells in zip(before, table, strict=True):
            change, checks = cells.after
            yield _row([*left, *checks])
            title_width = width - _width_of([_GAP, _GAP, *change])
            yield _row([_GAP, *_title_cell(cells.title, title_width), _GAP, *change])


def _cells(overview: SessionOverview, short_id: str, when: When, *, with_project: bool) -> _Cells:
    before = [[(one_line(short_id), "yellow")], [(overview.agent, "cyan")], [(when(overview.time), "dim")]]
    if with_project:
        project = one_line(posixpath.basename(overview.folder.replace("\\", "/"))) or "?"
        before.append([(_cut(project, _WIDEST_PROJECT), "bold")])
    title = overview.title or "(empty)"
    if overview.name:
        title = f"[{overview.name}] {title}"
    return _Cells(before, title, [_change(overview.receipt), _checks(overview.receipt)])


def _title_cell(title: str, width: int) -> _Cell:
    return _padded([(_cut(title, width), "")], width)


def _change(receipt: Receipt) -> _Cell:
    if not receipt.files:
        return []
    return [(count(len(receipt.files), "file"), ""), *coloured_counts(line_counts(receipt.files))]


def _checks(receipt: Receipt) -> _Cell:
    """Each kind that failed, and where the tests stand. Another kind is named only if there is nothing else to say."""
    shown = [one for one in receipt.standing if one.kind == "test" or one.state == "failed"]
    cell: _Cell = []
    for one in shown or receipt.standing[:1]:
        name = CHECK_NAMES[one.kind]
        if one.state == "failed":
            cell += [MARKS["failed"], (f" {name} ", "red")]
        elif one.state == "passed":
            cell += [MARKS["ok"], (f" {name} ", "")]
        else:
            cell += [("?", "yellow"), (f" {name} ", "")]
    if any(not claim.backed for claim in receipt.claims):
        cell.append(("! claim", "yellow"))
    return _stripped(cell)


def _totals(overviews: Sequence[SessionOverview]) -> str:
    receipts = [overview.receipt for overview in overviews]
    failed_kinds = [{one.kind for one in receipt.standing if one.state == "failed"} for receipt in receipts]
    parts = [count(len(overviews), "session")]
    failing = sum("test" in kinds for kinds in failed_kinds)
    parts.append(f"{failing or 'none'} left tests failing")
    unbacked = sum(not claim.backed for receipt in receipts for claim in receipt.claims)
    if unbacked:
        parts.append(count(unbacked, "unbacked claim"))
    return " · ".join(parts)


# Layout


def _aligned(table: Sequence[Sequence[_Cell]]) -> list[_Cell]:
    """Each row's cells as one, padded into columns. A gap follows each column, and an empty column is left out."""
    widths = [max(map(_width_of, column)) for column in zip(*table, strict=True)]
    rows = []
    for cells in table:
        spans: _Cell = []
        for cell, width in zip(cells, widths, strict=True):
            if width:
                spans += [*_padded(cell, width), _GAP]
        rows.append(spans)
    return rows


def _row(spans: _Cell) -> Row:
    return Row(lead=(), spans=tuple(_stripped(spans)))


def _stripped(spans: _Cell) -> _Cell:
    """The spans without spaces at their end."""
    kept = list(spans)
    while kept and not kept[-1][0].strip():
        kept.pop()
    if kept:
        text, style = kept.pop()
        kept.append((text.rstrip(), style))
    return kept


def _padded(cell: _Cell, width: int) -> _Cell:
    return [*cell, (" " * (width - _width_of(cell)), "")]


def _width_of(cell: _Cell) -> int:
    return sum(_columns(text) for text, _ in cell)


def _columns(text: str) -> int:
    """How many of a terminal's columns the text takes."""
    if text.isascii():
        return len(text)
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text if not combining(character))


def _cut(text: str, width: int) -> str:
    if _columns(text) <= width:
        return text
    kept = text[: max(0, width - 1)]
    while kept and _columns(kept) >= width:
        kept = kept[:-1]
    return kept.rstrip() + "…"
