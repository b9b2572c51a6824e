"""The events that /log and `--log` show: the session file's own, plus the receipts and labels that the file lacks."""

from collections.abc import Iterator

from shortlog.session.saved import SavedSession
from shortlog_core import events as ev
from shortlog_core.changes.log import ChangeLog
from shortlog_core.checks.log import CheckLog


class ListedEvents:
    """A saved session's events, with labels and receipts inserted.

    The labels are those that `--label` made afterwards, which are kept in a separate file. Receipts are computed for
    files that have none: other agents' files, and shortlog's files in format 1.
    """

    def __init__(self, session: SavedSession, root: str) -> None:
        self._session = session
        self._root = root
        self._kept_labels = {label.call_ids[0]: label for label in session.kept_labels()}  # by first call id
        self._first_call = ""  # the id of the latest batch's first call
        self._lacks_receipts = not session.has_receipts
        self._changes = ChangeLog()
        self._checks = CheckLog(self._changes)

    def new(self, *, ended: bool = True) -> Iterator[ev.Stored]:
        """The events that this method has not yielded yet. Pass `ended=False` if the file is still being written."""
        for event in self._session.events(ended=ended):
            yield event
            if self._kept_labels:
                yield from self._label_after(event)
            if self._lacks_receipts:
                yield from self._receipt_after(event)

    def _label_after(self, event: ev.Stored) -> Iterator[ev.Label]:
        if isinstance(event, ev.AssistantMessage) and event.calls:
            self._first_call = event.calls[0].id
        elif isinstance(event, ev.BatchEnded) and self._first_call in self._kept_labels:
            yield self._kept_labels[self._first_call]

    def _receipt_after(self, event: ev.Stored) -> Iterator[ev.Receipt]:
        # From this event on, the file was written by a later release, which logs its own receipts.
        if isinstance(event, ev.FormatChanged):
            self._lacks_receipts = False
        self._changes.apply(event)
        self._checks.apply(event)
        if not isinstance(event, ev.TurnEnded):
            return
        turn = self._checks.finished_turn(event.time)
        if turn is None:  # the turn neither changed nor checked anything
            return
        from shortlog.verbs.receipt import compute_receipt

        receipt = compute_receipt(turn, self._root, self._session.load)
        if receipt:
            yield receipt
