"""The fold that keeps a session's history: its turns, numbered batches, labels and background jobs."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.errors import UserError
from shortlog_core.models.model import Model
from shortlog_core.session.batch import Batch
from shortlog_core.session.wake_ups import WakeUps

_CRASHED = "The program ended before this call finished. It may or may not have taken effect."


class EarlierRequest(NamedTuple):
    """A message of the user's that /rewind can go back to."""

    place: int  # its index among the user's messages
    message: ev.UserMessage
    first_batch: int  # the number of the first batch after it


class History:
    def __init__(self, root: str) -> None:
        self.root = root
        self.batches: dict[int, Batch] = {}
        self.labels: dict[str, str] = {}  # by the id of the batch's first call; "" if labelling gave no text
        self.running: Batch | None = None
        self.in_turn = False
        self.request = ""  # the user's latest message
        self.answer = ""  # the assistant's latest text
        self.intent = ""  # the assistant's latest progress note or text; unlike `answer`, a user message resets it
        self.subagents: dict[str, History] = {}  # by the id of the call that started each
        self.jobs: dict[int, ev.JobStarted] = {}  # the background jobs that are still running, by number
        self.next_job = 1
        self.unheard: dict[int, ev.JobEnded] = {}  # ended jobs that the model has not been told of yet
        self.wake_ups = WakeUps()
        self.todos: tuple[ev.Todo, ...] = ()
        self.mode: ev.ModeSet | None = None
        self.models: ev.ModelsSet | None = None
        self.text_only: set[str] = set()  # models that have refused images
        # The main agent's events that are needed for a "replay", which shows the conversation again.
        self._events: list[ev.Stored] = []
        self._turn_start = 0  # the index in `_events` at which the latest turn begins
        self._streamed: list[str] = []  # the text so far of the reply that is streaming
        self._awaiting_label: set[tuple[str, ...]] = set()  # the call ids of each batch whose label has not arrived
        self._changed_by_call: dict[str, list[ev.FileChange]] = {}  # the running batch's changes so far, by call id

    @property
    def next_batch(self) -> int:
        last_number = next(reversed(self.batches), 0)
        return last_number + 1

    @property
    def streamed(self) -> str:
        return "".join(self._streamed)

    def apply(self, event: ev.Stored) -> None:
        match event:
            case ev.TextDelta():
                self._streamed.append(event.text)
            case ev.Retrying():
                self._streamed.clear()
            case ev.Nested():
                if event.parent_id not in self.subagents:
                    self.subagents[event.parent_id] = History(self.root)
                self.subagents[event.parent_id].apply(event.event)
            case ev.Label():
                self.labels[event.call_ids[0]] = event.text
                self._awaiting_label.discard(event.call_ids)
            case ev.Changed():
                # A result shows only changes to source files: files that are stored and that git does not ignore.
                shown = (change for change in event.changes if change.is_source)
                self._changed_by_call.setdefault(event.call_id, []).extend(shown)
            case ev.RequestEnded() | ev.Watching() | ev.Writing() | ev.Watched():
                pass  # bookkeeping, which a replay does not need
            case _:
                self._apply_replayed(event)
                self._events.append(event)

    def _apply_replayed(self, event: ev.Stored) -> None:
        """Updates the state for an event that is also kept for replays."""
        self.wake_ups.apply(event)
        if isinstance(event, ev.ToolResult | ev.Told):
            for job in event.ended_jobs:
                self.unheard.pop(job, None)
        match event:
            case ev.UserMessage():
                self._take_request(event.text)
            case ev.Woken():
                self._take_request(event.request)
            case ev.AssistantMessage():
                self._streamed.clear()
                self.answer = event.text.strip() or self.answer
                self.intent = event.updates or event.text.strip() or self.intent
                self.running = Batch.begun_by(event, self.root) if event.calls else None
            case ev.ToolResult() if self.running:
                self.running = self.running.with_result(event)
            case ev.BatchEnded() if self.running:
                self.batches[self.running.number] = self.running
                if event.labelling:
                    self._awaiting_label.add(self.running.ids)
                self.running = None
                self._changed_by_call.clear()
            case ev.Undone():
                self.batches[event.batch] = Batch.of_undo(event, self.root)
            case ev.TurnEnded():
                self.in_turn = False
            case ev.JobStarted():
                self.jobs[event.job] = event
                self.next_job = event.job + 1
            case ev.JobEnded():
                self.unheard[event.job] = event
                self.jobs.pop(event.job, None)
            case ev.TodosSet():
                self.todos = event.todos
            case ev.ModeSet():
                self.mode = event
            case ev.ModelsSet():
                self.models = event
            case ev.ImagesRefused():
                self.text_only.add(event.model)

    def _take_request(self, request: str) -> None:
        if not self.in_turn:
            self._turn_start = len(self._events)
        self.in_turn = True
        self.request = request
        self.intent = ""

    def takes_images(self, model: Model | None) -> bool:
        """Whether to send this model images. If support is unknown, they are sent until the provider refuses one."""
        if model is None:
            return True
        return model.images is not False and model.name not in self.text_only

    def batch(self, number: int | None) -> Batch:
        """The batch with this number, or the last batch for None. Raises UserError if there is no such batch."""
        if number is None and not self.batches:
            raise UserError("There is no batch yet.")
        if number is None:
            return self.batches[self.next_batch - 1]
        if number not in self.batches:
            raise UserError(f"There is no batch #{number}. The log lists them.")
        return self.batches[number]

    def inner_batches(self, batch: Batch) -> list[Batch]:
        """The batches of all subagents that this batch started, renumbered consecutively from 1."""
        subagents = (self.subagents[call_id] for call_id in batch.ids if call_id in self.subagents)
        inner = (inner_batch for subagent in subagents for inner_batch in subagent.batches.values())
        return [replace(inner_batch, number=number) for number, inner_batch in enumerate(inner, start=1)]

    def requests(self) -> list[EarlierRequest]:
        """The user's messages, in order."""
        requests: list[EarlierRequest] = []
        next_batch = 1  # the number of the first batch after the events so far
        for event in self._events:
            if isinstance(event, ev.UserMessage):
                requests.append(EarlierRequest(len(requests), event, next_batch))
            elif isinstance(event, ev.AssistantMessage | ev.Undone) and event.batch in self.batches:
                # Only a finished batch counts. A reply without calls has no batch.
                next_batch = event.batch + 1
        return requests

    def request_before(self, number: int) -> EarlierRequest:
        """The user's message that led to the batch with this number."""
        self.batch(number)  # called only to raise UserError for an unknown number
        earlier = [request for request in self.requests() if request.first_batch <= number]
        if not earlier:
            raise UserError("There is no request to go back to.")
        return earlier[-1]

    # Ending an unfinished turn

    def closing_events(self, outcome: ev.TurnOutcome, error: str = "", why: str = _CRASHED) -> list[ev.Stored]:
        """The events that the log still needs in order to end the current turn, wherever the turn was cut short.

        Streamed text is kept as a message. Each unfinished call gets an "interrupted" result whose output is `why`.
        """
        closing: list[ev.Stored] = []
        if self._streamed:
            closing.append(ev.AssistantMessage.of(self.streamed))
        closing += self.closing_batch(why)
        if self.in_turn:
            closing.append(ev.TurnEnded(outcome=outcome, error=error))
        return closing

    def closing_batch(self, why: str) -> list[ev.Stored]:
        """The events that end the running batch, if there is one: a result for each unfinished call, and BatchEnded."""
        if self.running is None:
            return []
        closing: list[ev.Stored] = []
        for step in self.running.steps:
            if step.result is None:
                closing += self._closing_call(step.call.id, why)
        return [*closing, ev.BatchEnded()]

    def _closing_call(self, call_id: str, why: str) -> Iterator[ev.Stored]:
        """The result of an unfinished call, with the file changes made so far.

        If the call started a subagent, the events that end the subagent's turn come first.
        """
        changes = list(self._changed_by_call.get(call_id, ()))
        subagent = self.subagents.get(call_id)
        if subagent:
            changes += subagent.shown_changes()
            for event in subagent.closing_events("interrupted", why=why):
                if isinstance(event, ev.ToolResult):
                    # The changes of a subagent's unfinished call are in this history, not in the subagent's own.
                    event = replace(event, changes=tuple(self._changed_by_call.get(event.call_id, ())))
                    changes += event.changes
                yield ev.Nested(parent_id=call_id, event=event)
        yield ev.ToolResult(call_id=call_id, status="interrupted", output=why, changes=tuple(changes))

    def left_open(self, error: str = "The program ended during this turn.") -> list[ev.Stored]:
        """The events that close what a crash or kill left open: the turn, the awaited labels and the running jobs."""
        return [
            *self.closing_events("interrupted", error),
            *(ev.Label(call_ids=ids, outcome="cancelled") for ids in sorted(self._awaiting_label)),
            *(ev.JobEnded(job=started.job, command=started.command) for started in self.jobs.values()),
        ]

    def shown_changes(self) -> tuple[ev.FileChange, ...]:
        """The file changes in the results of all calls.

        If this is a subagent's history, the call that started the subagent reports these changes in its own result.
        """
        batches = list(self.batches.values())
        if self.running:
            batches.append(self.running)
        return tuple(change for batch in batches for change in batch.changes)

    # Replays

    def current_turn(self) -> list[ev.Stored]:
        events = self._events[self._turn_start :]
        if self._streamed:
            events.append(ev.TextDelta(text=self.streamed))
        return events

    def recent(self, most: int) -> tuple[list[ev.Stored], int]:
        """The events that cover the last `most` user or assistant messages, and how many batches came before them."""
        start = len(self._events)
        while start > 0 and most > 0:
            start -= 1
            if isinstance(self._events[start], ev.UserMessage | ev.AssistantMessage):
                most -= 1
        batches_before = sum(isinstance(event, ev.BatchEnded | ev.Undone) for event in self._events[:start])
        return self._events[start:], batches_before

    def since(self, count: int) -> list[ev.Stored]:
        """The main agent's events after the first `count`."""
        return self._events[count:]

    def past(self) -> Iterator[ev.Stored]:
        """The main agent's events, followed by a Label event for each batch that was labelled."""
        yield from self._events
        for first_call, text in self.labels.items():
            yield ev.Label(call_ids=(first_call,), outcome="shown", text=text)
