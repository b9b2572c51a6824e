"""The events that /log and `--log` show: the session file's own, plus the receipts and labels that the file lacks."""

from collections.abc import Callable, Iterator
from functools import partial

from shortlog.session.saved import SavedSession
from shortlog.verbs.receipt import ReceiptFold, own_checks_in_settings
from shortlog_core import events as ev
from shortlog_core.checks.log import OwnChecks


class ListedEvents:
    """A saved session's events, with labels and receipts inserted.

    The labels are those that `--label` made afterwards, which are kept in a separate file. Receipts are computed for
    files that have none: other agents' files, and shortlog's files in format 1.
    """

    def __init__(
        self,
        session: SavedSession,
        root: str,
        own_checks: Callable[[], OwnChecks] | None = None,
        is_ignored: Callable[[str], bool] | None = None,
    ) -> None:
        self._session = session
        self._kept_labels = {label.call_ids[0]: label for label in session.kept_labels()}  # by first call id
        self._first_call = ""  # the id of the latest batch's first call
        self._lacks_receipts = not session.has_receipts
        self._receipts = ReceiptFold(session, root, own_checks or partial(own_checks_in_settings, root), is_ignored)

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
        elif receipt := self._receipts.apply(event):
            yield receipt
