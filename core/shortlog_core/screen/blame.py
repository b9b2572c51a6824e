"""Blame, as rows: each run of lines under the batch that wrote it."""

from collections.abc import Iterator
from itertools import groupby

from shortlog_core.changes.blame import Owned
from shortlog_core.errors import UserError
from shortlog_core.screen.log import When
from shortlog_core.screen.rows import Row
from shortlog_core.text import count, one_line, revealed


def blame_rows(path: str, owned: Owned, line: int | None, when: When) -> Iterator[Row]:
    if line is not None and not 0 < line <= len(owned):
        raise UserError(f"{path} has {count(len(owned), 'line')}, so there is no line {line}.")
    wanted = [(number, *each) for number, each in enumerate(owned, 1) if line in (None, number)]
    if not any(origin for _, _, origin in wanted):
        what = f"line {line} of {path}" if line else f"any line of {path}"
        yield Row((), ((f"No batch is known to have written {what}.", "dim"),), gap=True)
    for origin, run in groupby(wanted, lambda each: each[2]):
        if origin:
            entry = origin.entry
            time = f"  {when(entry.time)}" if entry.time else ""
            yield Row(
                ((f"{origin.session[:8]} ", "yellow"), (f"#{entry.batch} ", "dim")),
                ((origin.label, "bold"), (time, "dim")),
                gap=True,
            )
            yield Row((("> ", "cyan"),), ((one_line(entry.request), ""),))
            for number, text, _ in run:
                yield Row(((f"{number:>{len(str(len(owned))) + 2}} │ ", "dim"),), ((revealed(text[:400]), ""),))
