"""Putting another agent's interleaved messages, calls and results into the order of shortlog's events."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from shortlog_core import events as ev
from shortlog_core.tools.calls.registry import spec_for
from shortlog_core.tools.wording import NO_RESULT

_MOST_QUEUED = 6  # with more messages than this in the queue, stop waiting for the first reply's missing results
_MISSING_OUTPUT = "[The file has no result for this call.]"


@dataclass
class PeerReply:
    """One reply of the model, to which later records may still add text, calls and results."""

    key: object  # equal for all the records that belong to this reply
    time: float
    text: str = ""
    batch: int = 0  # 0 until its calls, or those of an earlier part of the same reply, have been yielded
    # These are keyed by the id that the other agent gave the call.
    calls: dict[str, ev.ToolCall] = field(default_factory=dict)
    results: dict[str, ev.ToolResult] = field(default_factory=dict)
    during: dict[str, list[ev.Stored]] = field(default_factory=dict)  # the events that precede a call's result

    def add_text(self, text: str) -> None:
        self.text = "\n\n".join(part for part in (self.text, text) if part)

    def subagents_changes(self, their_id: str) -> Iterator[ev.FileChange]:
        """What a subagent changed during this call. The call's result repeats that, for the screen."""
        for event in self.during.get(their_id, ()):
            match event:
                case ev.Nested(event=ev.ToolResult() as result) if event.parent_id == self.calls[their_id].id:
                    yield from result.changes

    def awaits(self, their_id: str) -> bool:
        return their_id in self.calls and their_id not in self.results


class Timeline:
    """A queue that holds each reply back until it is complete, and then yields it as events."""

    def __init__(self) -> None:
        self._queue: deque[PeerReply | ev.Stored] = deque()
        self._replies: deque[PeerReply] = deque()  # those in the queue
        self._user_messages = 0  # how many are in the queue
        self._last_added: PeerReply | ev.Stored | None = None
        # The time of the current turn's latest event, or None if no turn is open.
        self._last_time_in_turn: float | None = None
        self._batch_count = 0

    def add(self, item: PeerReply | ev.Stored) -> None:
        self._queue.append(item)
        self._last_added = item
        if isinstance(item, PeerReply):
            self._replies.append(item)
        elif isinstance(item, ev.UserMessage):
            self._user_messages += 1

    def add_first(self, event: ev.SessionStarted) -> None:
        self._queue.appendleft(event)

    def open_replies(self) -> list[PeerReply]:
        """The replies that have not yet been yielded, and so can still be added to."""
        return list(self._replies)

    def unfinished_reply(self, key: object, time: float) -> PeerReply | None:
        """The reply to which a record with this key adds, or None if the record begins a new one.

        While a file is being followed, a batch may be yielded before its reply turns out to have more calls. Those
        then make a second part with the same number, so that later batches are numbered as in the whole file.
        """
        for reply in self._replies:
            if reply.key == key:
                return reply
        yielded = self._last_added
        if not isinstance(yielded, PeerReply) or yielded.key != key:
            return None
        rest = PeerReply(key, time, batch=yielded.batch)
        self.add(rest)
        return rest

    def events(self, *, idle: bool = False, ended: bool = False) -> Iterator[ev.Stored]:
        """Removes and yields the events that are complete.

        `idle` means that the file has no more lines for now. `ended` means that no more lines will ever come.
        """
        while self._queue:
            if not ended and self._first_may_grow(idle):
                return
            yield from self._events_of(self._take_first())

    def _take_first(self) -> PeerReply | ev.Stored:
        first = self._queue.popleft()
        if isinstance(first, PeerReply):
            self._replies.popleft()
        elif isinstance(first, ev.UserMessage):
            self._user_messages -= 1
        return first

    def _first_may_grow(self, idle: bool) -> bool:
        """Whether the first item in the queue is a reply to which later records may still add something."""
        first = self._queue[0]
        if not isinstance(first, PeerReply):
            return False
        if len(first.results) < len(first.calls):
            return len(self._replies) + self._user_messages <= _MOST_QUEUED
        # No call is waiting for a result, but more text or calls could still come.
        if len(self._queue) > 1:  # a later item has begun, so this reply is over
            return False
        if first.calls:  # a finished batch is held back only while more lines are ready to be read
            return not idle
        return True

    def _events_of(self, item: PeerReply | ev.Stored) -> Iterator[ev.Stored]:
        match item:
            case PeerReply():
                yield from self._events_of_reply(item)
            case ev.UserMessage():
                self._last_time_in_turn = item.time
                yield item
            case ev.Nested():  # from a subagent that has outlived its call
                yield from self._continue_turn(item.time)
                yield item
            case ev.TurnEnded():
                yield from self._end_turn(item)
            case ev.Compacted():  # the summary replaces all the batches so far
                yield replace(item, keep_from=self._batch_count + 1)
            case _:
                yield item

    def _events_of_reply(self, reply: PeerReply) -> Iterator[ev.Stored]:
        if not reply.calls and not reply.text.strip():
            return
        yield from self._continue_turn(reply.time)
        result_times = [result.time for result in reply.results.values()]
        self._last_time_in_turn = max([reply.time, *result_times])
        if reply.calls:
            yield from self._events_of_batch(reply)
        else:
            yield replace(ev.AssistantMessage.of(reply.text), time=reply.time)

    def _events_of_batch(self, reply: PeerReply) -> Iterator[ev.Stored]:
        if not reply.batch:
            self._batch_count += 1
            reply.batch = self._batch_count
        message = ev.AssistantMessage.of(reply.text, list(reply.calls.values()), batch=reply.batch)
        yield replace(message, time=reply.time)
        for their_id, call in reply.calls.items():
            yield from reply.during.get(their_id, ())
            if their_id in reply.results:
                yield reply.results[their_id]
            else:
                yield replace(_missing_result(call), changes=tuple(reply.subagents_changes(their_id)))
        yield ev.BatchEnded()

    def _continue_turn(self, time: float) -> Iterator[ev.Stored]:
        if self._last_time_in_turn is None:  # a shortlog turn must start with a user message, so make one up
            self._last_time_in_turn = time
            yield ev.UserMessage(text="(went on)", time=time)

    def _end_turn(self, ending: ev.TurnEnded) -> Iterator[ev.Stored]:
        last_time = self._last_time_in_turn
        self._last_time_in_turn = None
        if last_time is not None:
            yield replace(ending, time=last_time)


def _missing_result(call: ev.ToolCall) -> ev.ToolResult:
    may_have_changed_files = spec_for(call).kind in ("execute", "delegate", "edit")
    return ev.ToolResult(
        call_id=call.id,
        status="interrupted",
        output=_MISSING_OUTPUT,
        verdict=NO_RESULT,
        unwatched=may_have_changed_files,
    )
