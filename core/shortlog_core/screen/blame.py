"""Blame, as rows: each run of lines under the batch that wrote it."""

from collections.abc import Iterator
from itertools import groupby

from shortlog_core.changes.blame import Origin, OwnedLines
from shortlog_core.errors import UserError
from shortlog_core.screen.log import When
from shortlog_core.screen.rows import Row
from shortlog_core.text import count, one_line, revealed

_LONGEST_LINE = 400


def blame_rows(path: str, owned: OwnedLines, line: int | None, when: When) -> Iterator[Row]:
    """The rows for one `line`, counted from 1, or for all."""
    total = len(owned.lines)
    if line is not None and not 1 <= line <= total:
        raise UserError(f"{path} has {count(total, 'line')}, so there is no line {line}.")
    places = [line - 1] if line else range(total)
    if not any(owned.owners[place] for place in places):
        what = f"line {line} of {path}" if line else f"any line of {path}"
        yield Row(lead=(), spans=((f"No batch is known to have written {what}.", "dim"),), gap=True)
    number_width = len(str(total)) + 2
    for origin, run in groupby(places, key=lambda place: owned.owners[place]):
        if origin is None:
            continue
        yield from _heading(origin, when)
        for place in run:
            number = f"{place + 1:>{number_width}} │ "
            text = revealed(owned.lines[place][:_LONGEST_LINE])
            yield Row(lead=((number, "dim"),), spans=((text, ""),))


def _heading(origin: Origin, when: When) -> Iterator[Row]:
    step = origin.step
    time = f"  {when(step.record.time)}" if step.record.time else ""
    place = ((f"{origin.session[:8]} ", "yellow"), (f"#{step.batch} ", "dim"))
    yield Row(lead=place, spans=((origin.label, "bold"), (time, "dim")), gap=True)
    yield Row(lead=(("> ", "cyan"),), spans=((one_line(step.request), ""),))
