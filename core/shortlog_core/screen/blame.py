"""The rows of /blame: each run of a file's lines, under a heading for the batch that wrote them."""

from collections.abc import Iterator, Mapping
from itertools import groupby

from shortlog_core.changes.blame import Origin, OwnedLines
from shortlog_core.changes.git_blame import HoldingCommit
from shortlog_core.errors import UserError
from shortlog_core.screen.log import When
from shortlog_core.screen.rows import Row
from shortlog_core.session.log_entries import SHORT_HASH
from shortlog_core.text import count, one_line, revealed

_LONGEST_LINE = 400


def blame_rows(
    path: str, owned: OwnedLines, line: int | None, commits: Mapping[int, HoldingCommit], when: When
) -> Iterator[Row]:
    """The rows for line number `line` (counted from 1), or for the whole file if `line` is None.

    `owned` has the file's lines and, for each line, its owner: the batch that wrote it, or None if that is unknown.
    `commits` has git's commit for each committed line, by its number.
    """
    total = len(owned.lines)
    if line is not None and not 1 <= line <= total:
        raise UserError(f"{path} has {count(total, 'line')}, so there is no line {line}.")
    indexes = [line - 1] if line else range(total)
    if not any(owned.owners[index] for index in indexes):
        what = f"line {line} of {path}" if line else f"any line of {path}"
        yield Row(lead=(), spans=((f"No batch is known to have written {what}.", "dim"),), gap=True)
        if line and line in commits:
            yield _commit_row(commits[line])
    number_width = len(str(total)) + 2
    for (origin, commit), run in groupby(indexes, key=lambda index: (owned.owners[index], commits.get(index + 1))):
        if origin is None:  # no known batch wrote these lines, so they are not listed
            continue
        yield from _heading(origin, when)
        if commit:
            yield _commit_row(commit)
        for index in run:
            number = f"{index + 1:>{number_width}} │ "
            text = revealed(owned.lines[index][:_LONGEST_LINE])  # with control characters escaped
            yield Row(lead=((number, "dim"),), spans=((text, ""),))


def _heading(origin: Origin, when: When) -> Iterator[Row]:
    """Two rows: the batch with its label and time, and the user's request that led to it."""
    step = origin.step
    time = f"  {when(step.record.time)}" if step.record.time else ""
    agent = f"{origin.agent} " if origin.agent else ""
    session_and_batch = ((f"{origin.session[:8]} ", "yellow"), (agent, "cyan"), (f"#{step.batch} ", "dim"))
    yield Row(lead=session_and_batch, spans=((origin.label, "bold"), (time, "dim")), gap=True)
    yield Row(lead=(("> ", "cyan"),), spans=((one_line(step.request), ""),))


def _commit_row(commit: HoldingCommit) -> Row:
    lead = (("in commit ", "dim"), (f"{commit.hash[:SHORT_HASH]} ", "yellow"))
    return Row(lead=lead, spans=((one_line(commit.subject), ""),))
