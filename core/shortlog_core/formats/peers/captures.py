"""Joining the changes that shortlog's hooks captured to the calls in another agent's session."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from shortlog_core import events as ev


class Captures:
    """Captures stay in the order of time, which an undo needs. They replace what the agent itself recorded."""

    def __init__(self, captures: Iterable[ev.Changed]) -> None:
        self._waiting = deque(captures)
        self._captured_calls = {capture.call_id for capture in self._waiting}
        self._begun_calls: set[str] = set()
        # What each call of the running batch has changed so far. Its result repeats that, for the screen.
        self._changes: defaultdict[str, list[ev.FileChange]] = defaultdict(list)
        self._calls_with_gaps: set[str] = set()

    def among(self, events: Iterable[ev.Stored], *, ended: bool) -> Iterator[ev.Stored]:
        for event in events:
            if isinstance(event, ev.Nested):
                *captures, inner = self._joined(event.event)
                if isinstance(inner, ev.ToolResult):
                    self._changes[event.parent_id] += inner.changes
                yield from captures
                yield replace(event, event=inner)
                continue
            if isinstance(event, ev.BatchEnded | ev.TurnEnded | ev.UserMessage | ev.Undone):
                yield from self._take(self._count_due(event.time))
            if isinstance(event, ev.BatchEnded):
                self._changes.clear()
            yield from self._joined(event)
        if ended:
            yield from self._take(len(self._waiting))

    def _joined(self, event: ev.Stored) -> Iterator[ev.Stored]:
        if isinstance(event, ev.AssistantMessage):
            self._begun_calls.update(call.id for call in event.calls)
        if isinstance(event, ev.ToolResult):
            yield from self._with_captures(event)
        else:
            yield event

    def _with_captures(self, result: ev.ToolResult) -> Iterator[ev.Stored]:
        call_id = result.call_id
        if result.status == "refused":  # it never ran, so what changed while the user was asked is not its work
            self._waiting = deque(capture for capture in self._waiting if capture.call_id != call_id)
        yield from self._take(self._count_through(call_id))
        if call_id in self._captured_calls:
            result = replace(result, changes=(), unwatched=call_id in self._calls_with_gaps)
        if call_id in self._changes:
            result = replace(result, changes=tuple(self._changes.pop(call_id)))
        yield result

    def _count_through(self, call_id: str) -> int:
        """How many of the waiting captures come before the call's result. A job's later ones may have to wait."""
        if call_id not in self._captured_calls:
            return 0
        count = 0
        for index, capture in enumerate(self._waiting):
            if capture.call_id == call_id:
                count = index + 1
            elif count and capture.call_id not in self._begun_calls:
                break
        return count

    def _count_due(self, time: float) -> int:
        """How many of the waiting captures are of calls that have begun, or so old that their call is missing."""
        for count, capture in enumerate(self._waiting):
            if capture.call_id not in self._begun_calls and capture.time > time:
                return count
        return len(self._waiting)

    def _take(self, count: int) -> Iterator[ev.Changed]:
        for _ in range(count):
            capture = self._waiting.popleft()
            self._changes[capture.call_id] += (change for change in capture.changes if change.is_source)
            if capture.gap:
                self._calls_with_gaps.add(capture.call_id)
            yield capture
