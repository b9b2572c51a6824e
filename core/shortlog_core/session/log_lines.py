"""Folding a session's events into the entries of the log: the user's requests, each with one line per batch.

Only the latest few batches are kept whole. Of older ones only the line is kept, without the calls' output, so even a
huge session needs little memory.
"""

from collections import deque
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.session import headers
from shortlog_core.session.batch import Batch, Step
from shortlog_core.text import one_line

# How many of the latest batches are kept whole. Waiting gives a batch's label time to arrive, and a batch with a label
# usually needs no header computed.
_MOST_KEPT_WHOLE = 8
_REQUEST_CHARS = 300


@dataclass(slots=True, kw_only=True)
class LoggedBatch:
    number: int
    status: ev.Status
    time: float = 0.0
    label: str = ""
    header: str = ""
    outcome: str = ""
    counts: str = ""  # added and removed lines, such as "+2 -1"
    calls: list[ev.Json] | None = None  # only in a detailed log
    matches: bool = True  # the batch contains the text that is searched for
    awaits_label: bool = False
    batch: Batch | None = None  # the whole batch; None once the header, outcome and counts have been computed

    @staticmethod
    def of(batch: Batch) -> "LoggedBatch":
        return LoggedBatch(
            number=batch.number,
            status=batch.status or "interrupted",
            header=headers.header([batch]),
            outcome=headers.outcome(batch),
            counts=headers.line_counts(batch.changes),
        )


@dataclass(slots=True)
class LoggedRequest:
    text: str
    time: float
    matches: bool  # the request contains the text that is searched for
    batches: list[LoggedBatch] = field(default_factory=list)
    receipt: ev.Receipt | None = None


class _JobStart(NamedTuple):
    first_call: str  # the id of the first call in the batch that started the job
    call_id: str  # the id of the call that started the job


class LogLines:
    def __init__(self, root: str, wanted: str = "", *, detailed: bool = False) -> None:
        """`wanted` is text to search for, or "" for all. A `detailed` log has every call and the full requests."""
        self._root = root
        self._wanted = wanted.casefold()
        self._detailed = detailed
        self._requests: list[LoggedRequest] = []
        self._by_first_call: dict[str, LoggedBatch] = {}  # every ended batch, by the id of its first call
        self._kept_whole: deque[LoggedBatch] = deque()
        self._reply: ev.AssistantMessage | None = None  # the reply whose batch has not ended yet
        self._results: dict[str, ev.ToolResult] = {}
        self._jobs: dict[int, _JobStart] = {}
        self._failed_early: list[ev.JobEnded] = []  # jobs that failed before their batch had ended

    def apply(self, event: ev.Stored) -> None:
        match event:
            case ev.ToolResult():
                self._results[event.call_id] = event
            case ev.AssistantMessage():
                self._reply = event
                self._results = {}
            case ev.BatchEnded() if self._reply:
                self._end_batch(self._reply, awaits_label=event.labelling)
            case ev.Label() if event.call_ids[0] in self._by_first_call:
                line = self._by_first_call[event.call_ids[0]]
                line.label = event.text or line.label
                line.awaits_label = False
                line.matches = line.matches or self._is_wanted(event.text)
            case ev.UserMessage():
                text = event.typed or event.text
                shown = text if self._detailed else one_line(text, _REQUEST_CHARS)
                self._requests.append(LoggedRequest(shown, event.time, matches=self._is_wanted(text)))
            case ev.Receipt() if self._requests:
                self._requests[-1].receipt = event
            case ev.Undone():
                # In a search, the word "/undo" never matches, though the undo's batch may.
                self._requests.append(LoggedRequest("/undo", event.time, matches=not self._wanted))
                self._add(Batch.of_undo(event, self._root), awaits_label=False)
            case ev.JobStarted() if self._reply and self._reply.calls:
                self._jobs[event.job] = _JobStart(self._reply.calls[0].id, event.call_id)
            case ev.JobEnded(failed=True) if event.job in self._jobs:
                starting_batch_has_ended = self._jobs[event.job].first_call in self._by_first_call
                if starting_batch_has_ended:
                    self._mark_starting_batch_failed(event)
                else:
                    self._failed_early.append(event)
            case ev.SessionStarted():
                self._root = event.cwd

    def _is_wanted(self, text: str) -> bool:
        return self._wanted in text.casefold()

    def _end_batch(self, reply: ev.AssistantMessage, *, awaits_label: bool) -> None:
        self._reply = None
        steps = tuple(Step(call, self._results.get(call.id)) for call in reply.calls)
        if steps:
            self._add(Batch(steps, reply.batch, self._root, reply.time), awaits_label=awaits_label)
        while self._failed_early:
            self._mark_starting_batch_failed(self._failed_early.pop())

    def _add(self, batch: Batch, *, awaits_label: bool) -> None:
        line = LoggedBatch(
            number=batch.number,
            status=batch.status or "interrupted",
            time=batch.time,
            matches=not self._wanted or any(self._is_wanted(_text_of(step)) for step in batch.steps),
            awaits_label=awaits_label,
            batch=batch,
        )
        if not self._requests:  # no user message came before this batch
            self._requests.append(LoggedRequest(text="", time=batch.time, matches=False))
        self._requests[-1].batches.append(line)
        self._by_first_call[batch.steps[0].call.id] = line
        self._kept_whole.append(line)
        if len(self._kept_whole) > _MOST_KEPT_WHOLE:
            self._reduce_to_line(self._kept_whole.popleft())

    def _reduce_to_line(self, line: LoggedBatch) -> None:
        """Computes the line's header, outcome and counts, and drops its reference to the whole batch."""
        batch = line.batch
        line.batch = None
        may_be_shown = line.matches or line.awaits_label  # the label may yet contain the wanted text
        if batch is None or not may_be_shown:
            return
        if self._detailed or not line.label:
            line.header = headers.header([batch])
        line.outcome = headers.outcome(batch)
        line.counts = headers.line_counts(batch.changes)
        if self._detailed:
            line.calls = [_as_json(step, batch.root) for step in batch.steps]

    def _mark_starting_batch_failed(self, failed: ev.JobEnded) -> None:
        """Shows a background job's failure on the line of the batch that started the job."""
        start = self._jobs.pop(failed.job)
        line = self._by_first_call.get(start.first_call)
        if line is None:
            return
        self._reduce_to_line(line)  # if this ran later, it would overwrite the outcome that is set below
        how = f"exited {failed.exit_code}" if failed.exit_code else "failed"
        line.status = "failed"
        line.outcome = f"job {failed.job} {how}"
        if failed.verdict:
            line.outcome += f" · {failed.verdict}"
        for call in line.calls or ():
            if call["id"] == start.call_id:
                call.update(ok=False, outcome=line.outcome)

    def requests(self) -> list[LoggedRequest]:
        """The requests with their batches. A search keeps only the matches, each batch under its request."""
        while self._kept_whole:
            self._reduce_to_line(self._kept_whole.popleft())
        if not self._wanted:
            return self._requests
        matching_requests = []
        for request in self._requests:
            batches = [line for line in request.batches if line.matches]
            if request.matches or batches:
                matching_requests.append(replace(request, batches=batches, receipt=None))
        return matching_requests


def _text_of(step: Step) -> str:
    """A call's searchable text: its arguments, its output and the paths that it changed."""
    parts = [str(value) for value in step.call.args.values()]
    if step.result:
        parts.append(step.result.output)
        parts += (change.path for change in step.result.changes)
    return "\n".join(parts)


def _as_json(step: Step, root: str) -> ev.Json:
    outcome = " · ".join(headers.facts(step, root))
    return {"id": step.call.id, "name": step.call.name, "input": step.call.args, "ok": step.ok, "outcome": outcome}
