"""The session as /log lists it."""

from collections.abc import Iterator

from shortlog_core.screen.blocks import LogRow, Said
from shortlog_core.session.batch import Batch
from shortlog_core.session.history import History
from shortlog_core.text import one_line


def log_rows(history: History) -> Iterator[Said | LogRow]:
    digits = len(str(history.next_batch - 1))
    for item in history.timeline():
        if isinstance(item, Batch):
            yield LogRow(item, history.labels.get(item.ids[0], ""), digits)
        else:
            yield Said(one_line(item.typed or item.text, 300))
