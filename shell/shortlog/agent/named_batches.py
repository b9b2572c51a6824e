"""Telling the model what the batches are that a message names by their numbers."""

from collections.abc import Callable

from shortlog.changes.ignored import Ignored
from shortlog.session.log import Session
from shortlog_core import events as ev
from shortlog_core.changes.net_diff import Load, NetDiff
from shortlog_core.changes.quoting import quoted_diff
from shortlog_core.context.named_batches import DIFF_CHARS, note_on_batches, ranges_named_in


def notes_on_batches(typed: str, session: Session, load: Load, may_quote: Callable[[str], bool]) -> list[ev.Attachment]:
    """It blocks while it compares files."""
    history = session.history
    ranges = ranges_named_in(typed, last_batch=history.next_batch - 1)
    notes = []
    for numbers in ranges:
        net = NetDiff(session.changes.steps(numbers[0], numbers[-1]), load, Ignored(history.root))
        diff = quoted_diff(net, may_quote, DIFF_CHARS // len(ranges))
        notes.append(note_on_batches(numbers, history.batches, session.conversation.log_line, diff))
    return notes
