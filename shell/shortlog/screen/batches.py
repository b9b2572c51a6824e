"""The parts of drawing a batch that the compact view and the full view share."""

from collections.abc import Iterable, Iterator, Sequence

from rich.text import Text

from shortlog.screen.layout import cut, plain
from shortlog_core.events import Status
from shortlog_core.screen.blocks import ProgressLine
from shortlog_core.screen.rows import MARKS

_SUBJECT_MARGIN = 4  # cells of a row that are kept for a mark or an indent


def went_wrong(status: Status | None) -> bool:
    """Whether a call failed, was refused or was interrupted. A status of None means that it is still running."""
    return status not in ("ok", None)


def mark(status: Status | None) -> Text:
    return Text.assemble(MARKS[status], " ")


def styled_facts(facts: Sequence[str], status: Status | None) -> Text:
    """A call's outcome, such as `exit 1 · 2 failed`: dim, or in the colour of its mark if the call went wrong."""
    _, colour = MARKS[status]
    return plain(" · ".join(facts), colour if went_wrong(status) else "dim")


def cut_to_two_rows(subject: Text, width: int) -> Text:
    """Truncates a call's file or command to a length that wraps onto about two rows."""
    return cut(subject, 2 * (width - _SUBJECT_MARGIN))


def progress_rows(progress: Iterable[ProgressLine], call_id: str, width: int) -> Iterator[Text]:
    """The latest output lines of one running call."""
    for line in progress:
        if line.call_id == call_id:
            yield cut(plain(f"  │ {line.text}", "dim"), width)
