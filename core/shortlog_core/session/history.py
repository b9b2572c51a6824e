"""The session as the user looks back on it: turns, numbered batches and their labels."""

from collections.abc import Iterator
from dataclasses import replace

from shortlog_core import events as ev
from shortlog_core.errors import UserError
from shortlog_core.models.model import Model
from shortlog_core.session.batch import Batch

_CRASHED = "The program ended before this call finished. It may or may not have taken effect."


class History:
    def __init__(self, root: str) -> None:
        self.root = root
        self.batches: dict[int, Batch] = {}
        self.labels: dict[str, str] = {}  # by the id of the batch's first call; "" if it settled without one
        self.running: Batch | None = None
        self.in_turn = False
        self.request = ""  # the user's latest message
        self.answer = ""  # the assistant's latest text
        self.intent = ""  # the assistant's latest text since then
        self.subagents: dict[str, History] = {}  # by the id of the call that started each
        self.jobs: dict[int, ev.JobStarted] = {}  # those still running
        self.next_job = 1
        self.unheard: dict[int, ev.JobEnded] = {}  # the model has not been told of these yet
        self.todos: tuple[ev.Todo, ...] = ()
        self.mode: ev.ModeSet | None = None
        self.models: ev.ModelsSet | None = None
        self.text_only: set[str] = set()  # models that have refused images
        self.trail: list[tuple[int, ev.Watched]] = []  # all that an undo goes by, in order, with the batch's number
        self.watching: ev.Watching | None = None
        self._events: list[ev.Stored] = []
        self._turn_start = 0
        self._streamed: list[str] = []
        self._awaiting_label: set[tuple[str, ...]] = set()

    @property
    def next_batch(self) -> int:
        return next(reversed(self.batches), 0) + 1

    @property
    def streamed(self) -> str:
        return "".join(self._streamed)

    def apply(self, event: ev.Stored) -> None:
        self._trace(event)
        for job in event.ended_jobs if isinstance(event, ev.ToolResult | ev.Told) else ():
            self.unheard.pop(job, None)
        match event:
            case ev.TextDelta():
                self._streamed.append(event.text)
                return
            case ev.Retrying():
                self._streamed.clear()
                return
            case ev.RequestEnded() | ev.Watching() | ev.Watched():
                return
            case ev.Nested():
                if event.parent_id not in self.subagents:
                    self.subagents[event.parent_id] = History(self.root)
                self.subagents[event.parent_id].apply(event.event)
                return
            case ev.Label():
                self.labels[event.call_ids[0]] = event.text
                self._awaiting_label.discard(event.call_ids)
                return
            case ev.UserMessage():
                self._turn_start = self._turn_start if self.in_turn else len(self._events)
                self.in_turn, self.request, self.intent = True, event.text, ""
            case ev.AssistantMessage():
                self._streamed.clear()
                self.answer = event.text.strip() or self.answer
                self.intent = event.updates or event.text.strip() or self.intent
                self.running = Batch.begun_by(event, self.root) if event.calls else None
            case ev.ToolResult() if self.running:
                self.running = self.running.with_result(event)
            case ev.BatchEnded() if self.running:
                self.batches[self.running.number] = self.running
                self._awaiting_label.update([self.running.ids] if event.labelling else [])
                self.running = None
            case ev.Undone():
                self.batches[event.batch] = Batch.of_undo(event, self.root)
            case ev.TurnEnded():
                self.in_turn = False
            case ev.JobStarted():
                self.jobs[event.job], self.next_job = event, event.job + 1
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
        self._events.append(event)

    def _trace(self, event: ev.Stored) -> None:
        number = self.running.number if self.running else self.next_batch
        match event:
            case ev.Watching():
                self.watching = event
            case ev.Watched():
                self.watching = None
                self.trail.append((self.next_batch - 1 if event.by_hook and not self.running else number, event))
            case ev.BatchEnded():
                self.watching = None
            case ev.Nested(event=ev.ToolResult()):
                self._trace(event.event)
            case ev.ToolResult() if event.call_id in self.subagents:
                pass  # it repeats the subagent's own results
            case ev.ToolResult() | ev.Undone() if event.changes:
                by_edit = isinstance(event, ev.ToolResult) and bool(event.diff)
                self.trail.append((number, ev.Watched(changes=event.changes, by_edit=by_edit)))

    def takes_images(self, model: Model | None) -> bool:
        """True also where it is not known: the provider's answer then tells."""
        return model is None or (model.images is not False and model.name not in self.text_only)

    def changes(self, since: int = 0) -> tuple[ev.FileChange, ...]:
        """What batch `since` and those after it changed."""
        batches = (*self.batches.values(), *([self.running] if self.running else []))
        return tuple(change for batch in batches if batch.number >= since for change in batch.changes)

    def closing_events(self, outcome: ev.TurnOutcome, error: str = "", why: str = _CRASHED) -> list[ev.Stored]:
        """What ends the turn validly from any point: streamed text is kept, and every call gets a result."""
        closing: list[ev.Stored] = [ev.AssistantMessage.of(self.streamed)] if self._streamed else []
        closing += self.closing_batch(why)
        return closing + ([ev.TurnEnded(outcome=outcome, error=error)] if self.in_turn else [])

    def closing_batch(self, why: str) -> list[ev.Stored]:
        if not self.running:
            return []
        closing: list[ev.Stored] = []
        for call in (step.call for step in self.running.steps if step.result is None):
            inner = self.subagents.get(call.id) or History(self.root)
            closing += (ev.Nested(parent_id=call.id, event=e) for e in inner.closing_events("interrupted", why=why))
            closing.append(ev.ToolResult(call_id=call.id, status="interrupted", output=why, changes=inner.changes()))
        return [*closing, ev.BatchEnded()]

    def left_open(self, error: str = "The program ended during this turn.") -> list[ev.Stored]:
        """What a program that ended without warning never got to write."""
        return [
            *self.closing_events("interrupted", error),
            *(ev.Label(call_ids=ids, outcome="cancelled") for ids in sorted(self._awaiting_label)),
            *(ev.JobEnded(job=each.job, command=each.command) for each in self.jobs.values()),
        ]

    def current_turn(self) -> list[ev.Stored]:
        return [*self._events[self._turn_start :], *([ev.TextDelta(text=self.streamed)] if self._streamed else [])]

    def recent(self, most: int) -> tuple[list[ev.Stored], int]:
        """The events of the last `most` replies and messages, and the number of batches before them."""
        start = len(self._events)
        while start and most:
            start -= 1
            most -= isinstance(self._events[start], ev.UserMessage | ev.AssistantMessage)
        return self._events[start:], sum(isinstance(e, ev.BatchEnded | ev.Undone) for e in self._events[:start])

    def since(self, count: int) -> list[ev.Stored]:
        """The main agent's events after the first so many."""
        return self._events[count:]

    def past(self) -> Iterator[ev.Stored]:
        """The main agent's events, with the labels last."""
        yield from self._events
        yield from (ev.Label(call_ids=(first,), outcome="shown", text=text) for first, text in self.labels.items())

    def request_before(self, number: int | None) -> tuple[int, ev.UserMessage, int]:
        """The message that led to this batch, or the last one: its place among them, itself, and its first batch."""
        found, place, following = None, 0, 1
        for event in self._events:
            if isinstance(event, ev.UserMessage) and (number is None or following <= number):
                found, place = (place, event, following), place + 1
            elif isinstance(event, ev.AssistantMessage | ev.Undone) and event.batch in self.batches:
                following = event.batch + 1
        if number is not None and number not in self.batches:
            raise UserError(f"There is no batch #{number}. /log lists them.")
        if found is None:
            raise UserError("There is no request to go back to.")
        return found

    def inner_batches(self, batch: Batch) -> list[Batch]:
        """Those of the subagents that it started, numbered through."""
        inner = (each for call in batch.ids if call in self.subagents for each in self.subagents[call].batches.values())
        return [replace(each, number=number) for number, each in enumerate(inner, 1)]
