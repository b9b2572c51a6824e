"""The events that a session's log lists: those of its file, and the receipts and labels that the file lacks."""

from collections.abc import Iterator

from shortlog.session.saved import SavedSession
from shortlog_core import events as ev
from shortlog_core.changes.log import ChangeLog
from shortlog_core.checks.log import CheckLog


class ListedEvents:
    """A saved session's events, with two kinds added.

    Labels that `--label` made afterwards are kept in a separate file. Receipts are computed here for sessions that have
    none: those of other agents, and of format 1.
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
        """The events that earlier calls have not yielded. Pass `ended=False` if the file is still being written."""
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
        if isinstance(event, ev.FormatChanged):  # a later release resumed the session here, and logged receipts
            self._lacks_receipts = False
        self._changes.apply(event)
        self._checks.apply(event)
        if not isinstance(event, ev.TurnEnded):
            return
        turn = self._checks.finished_turn(event.time)
        if turn is None:
            return
        from shortlog.verbs.receipt import worked_out

        receipt = worked_out(turn, self._root, self._session.load)
        if receipt:
            yield receipt
