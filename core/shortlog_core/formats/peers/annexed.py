"""Putting the undos that the user has made in another agent's session among that session's own events."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from shortlog_core import events as ev


class AnnexedUndos:
    """An undo is numbered like a batch, so the agent's later batches count on from it."""

    def __init__(self, undos: Iterable[ev.Undone]) -> None:
        self._waiting = deque(undos)
        self._placed = 0
        self._last_batch = 0

    def among(self, events: Iterable[ev.Stored], *, ended: bool) -> Iterator[ev.Stored]:
        for event in events:
            while self._waiting and self._comes_before(self._waiting[0], event):
                yield self._place()
            if isinstance(event, ev.AssistantMessage) and event.calls:
                self._last_batch = event.batch + self._placed
                yield replace(event, batch=self._last_batch)
            elif isinstance(event, ev.Compacted):
                yield replace(event, keep_from=event.keep_from + self._placed)
            else:
                yield event
        while self._waiting and ended:
            yield self._place()

    def _comes_before(self, undo: ev.Undone, event: ev.Stored) -> bool:
        if isinstance(event, ev.AssistantMessage) and event.calls:
            return event.batch + self._placed >= undo.batch
        is_next = undo.batch == self._last_batch + 1
        return is_next and isinstance(event, ev.UserMessage) and event.time >= undo.time

    def _place(self) -> ev.Undone:
        undo = self._waiting.popleft()
        self._placed += 1
        self._last_batch = undo.batch
        return undo
