"""The log of a session that is still being written, for `--follow`."""

from collections.abc import Hashable, Iterator, Sequence

from shortlog_core.screen.log import When, answer_row, entry_row, request_row
from shortlog_core.screen.receipt import receipt_rows
from shortlog_core.screen.rows import Row
from shortlog_core.session.log_entries import LoggedBatch, LoggedRequest, MidTurnMessage


class Following:
    """Knows which rows are printed. A printed row cannot be changed, so one whose news changes is printed again."""

    def __init__(self, when: When) -> None:
        self._when = when
        self._printed: dict[Hashable, object] = {}  # what each place in the log held when it was last printed
        self.is_waiting = False  # some rows are held back, behind a batch whose label has not arrived

    def new_rows(self, requests: Sequence[LoggedRequest], *, waits_for_labels: bool) -> Iterator[Row]:
        self.is_waiting = False
        for index, request in enumerate(requests):
            if self._is_news((index, "request"), request.text):
                yield request_row(request, self._when)
            for position, entry in enumerate(request.shown_entries):
                place = (index, position)
                if waits_for_labels and _awaits_label(entry) and place not in self._printed:
                    self.is_waiting = True
                    return
                if self._is_news(place, _news_of(entry)):
                    yield entry_row(entry)
            if request.answer and self._is_news((index, "answer"), request.answer):
                yield answer_row(request.answer)
            if request.receipt and self._is_news((index, "receipt"), request.receipt):
                yield from receipt_rows(request.receipt, gap=False)

    def _is_news(self, place: Hashable, content: object) -> bool:
        """Whether the content differs from what was printed for this place. From now on it counts as printed."""
        is_printed = place in self._printed and self._printed[place] == content
        self._printed[place] = content
        return not is_printed


def _awaits_label(entry: LoggedBatch | MidTurnMessage) -> bool:
    return isinstance(entry, LoggedBatch) and entry.awaits_label


def _news_of(entry: LoggedBatch | MidTurnMessage) -> object:
    """A batch is printed again only for a new mark, which it gets when its background command ends."""
    return entry.mark if isinstance(entry, LoggedBatch) else entry.text
