"""Folding a session's events into the entries of the log: the user's requests, each with one line per batch.

Only the latest few batches are kept whole, and those whose command has not ended. Of the others only the line is kept,
without the calls' output, so even a huge session needs little memory.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from shortlog_core import events as ev
from shortlog_core.session.batch import Batch, Step
from shortlog_core.session.log_entries import LoggedBatch, LoggedRequest, MidTurnMessage, first_line_of, mark_undone
from shortlog_core.session.targets import facts
from shortlog_core.text import excerpt, one_line
from shortlog_core.tools.builtin import job

# How many of the latest batches are kept whole. Waiting gives a batch's label time to arrive, and a batch with a label
# usually needs no header computed.
_MOST_KEPT_WHOLE = 8
_REQUEST_CHARS = 300


class LogLines:
    def __init__(self, root: str, wanted: str = "", *, detailed: bool = False) -> None:
        """`wanted` is text to search for, or "" for all. A `detailed` log has every call and the full requests."""
        self._root = root
        self._wanted = wanted
        self._detailed = detailed
        self._requests: list[LoggedRequest] = []
        self._turn: LoggedRequest | None = None  # the request that began the latest turn
        self._in_turn = False
        self._latest_text = ""  # of the latest reply, unless that made calls
        self._has_undo = False
        self._by_first_call: dict[str, LoggedBatch] = {}  # every ended batch, by the id of its first call
        self._kept_whole: deque[tuple[LoggedBatch, Batch]] = deque()
        self._reply: ev.AssistantMessage | None = None  # the reply whose batch has not ended yet
        self._results: dict[str, ev.ToolResult] = {}
        self._job_calls: dict[int, str] = {}  # the id of the call that started each job
        self._started_now: set[str] = set()  # those of these ids that belong to the running batch
        self._unfinished: dict[str, Batch] = {}  # by the id of each call whose command has not ended
        self._ended_early: list[ev.JobEnded] = []  # jobs that ended while a batch was running

    def apply(self, event: ev.Stored) -> None:
        match event:
            case ev.ToolResult():
                self._results[event.call_id] = event
            case ev.AssistantMessage():
                self._begin_batch(event)
            case ev.BatchEnded() if self._reply:
                self._end_batch(self._reply, awaits_label=event.labelling)
            case ev.Label() if event.call_ids[0] in self._by_first_call:
                line = self._by_first_call[event.call_ids[0]]
                line.label = event.text or line.label
                line.awaits_label = False
                line.matches = line.matches or bool(self._excerpt(event.text))
            case ev.UserMessage():
                self._add_message(event)
            case ev.TurnEnded():
                self._end_turn(event)
            case ev.Receipt() if self._turn:
                self._turn.receipt = event
            case ev.Undone():
                self._add_undo(event)
            case ev.JobStarted():
                self._job_calls[event.job] = event.call_id
                self._started_now.add(event.call_id)
            case ev.JobEnded() if self._reply:  # that reply may be the one that started the job
                self._ended_early.append(event)
            case ev.JobEnded():
                self._end_job(event)
            case ev.SessionStarted():
                self._root = event.cwd

    def _excerpt(self, text: str) -> str:
        """The words around the wanted text. "" if it does not occur, or if this is not a search."""
        return excerpt(text, self._wanted) if self._wanted else ""

    # Turns

    def _add_message(self, message: ev.UserMessage) -> None:
        text = message.typed or message.text
        shown = text if self._detailed else one_line(text, _REQUEST_CHARS)
        found = self._excerpt(text)
        if self._turn and self._in_turn:
            self._turn.entries.append(MidTurnMessage(shown, excerpt=found))
            return
        self._turn = LoggedRequest(shown, message.time, excerpt=found)
        self._requests.append(self._turn)
        self._in_turn = True
        self._latest_text = ""

    def _end_turn(self, ending: ev.TurnEnded) -> None:
        if self._turn and self._in_turn:
            if ending.outcome == "done":
                self._turn.answer = first_line_of(self._latest_text)
            if self._turn.time and ending.time:
                self._turn.seconds = max(0.0, ending.time - self._turn.time)
        self._in_turn = False

    def _add_undo(self, undone: ev.Undone) -> None:
        self._has_undo = True
        self._requests.append(LoggedRequest("/undo", undone.time, is_undo=True))
        line = self._add(Batch.of_undo(undone, self._root), awaits_label=False)
        line.back_to = undone.back_to

    # Batches

    def _begin_batch(self, reply: ev.AssistantMessage) -> None:
        self._results = {}
        self._started_now = set()
        if reply.calls:
            self._reply = reply
            self._latest_text = ""
        else:
            self._reply = None
            self._latest_text = reply.text

    def _end_batch(self, reply: ev.AssistantMessage, *, awaits_label: bool) -> None:
        self._reply = None
        steps = tuple(Step(call, self._result_of(call)) for call in reply.calls)
        batch = Batch(steps, reply.batch, self._root, reply.time)
        self._add(batch, awaits_label=awaits_label)
        for call_id in self._started_now:
            self._unfinished[call_id] = batch
        while self._ended_early:
            self._end_job(self._ended_early.pop(0))

    def _result_of(self, call: ev.ToolCall) -> ev.ToolResult | None:
        result = self._results.get(call.id)
        if result and result.status == "ok" and call.id in self._started_now:
            return job.going_on(result)
        return result

    def _add(self, batch: Batch, *, awaits_label: bool) -> LoggedBatch:
        line = LoggedBatch(
            number=batch.number,
            status=self._mark_of(batch),
            ok=batch.status == "ok",
            time=batch.time,
            paths=tuple(change.path for change in batch.changes),
            is_quiet=all(self._needs_no_line(step) for step in batch.steps),
            awaits_label=awaits_label,
        )
        if self._wanted:
            excerpts = (self._excerpt(text) for step in batch.steps for text in _texts_of(step))
            line.excerpt = next(filter(None, excerpts), "")
            line.matches = bool(line.excerpt)
        if not self._requests:  # no user message came before this batch
            self._turn = LoggedRequest(text="", time=batch.time)
            self._requests.append(self._turn)
        self._requests[-1].entries.append(line)
        self._by_first_call[batch.steps[0].call.id] = line
        self._kept_whole.append((line, batch))
        if len(self._kept_whole) > _MOST_KEPT_WHOLE:
            self._describe(*self._kept_whole.popleft())
        return line

    def _needs_no_line(self, step: Step) -> bool:
        """Whether the call is bookkeeping, or a poll whose news is on the line of the command that it asks about."""
        if step.is_bookkeeping:
            return True
        if not self._job_calls or step.spec.kind != "steer":
            return False
        has_changes = bool(step.result and step.result.changes)
        return step.spec.polled_job(step.use) in self._job_calls and not has_changes

    def _shown_part(self, batch: Batch) -> Batch:
        """The batch without the calls that need no line, unless it has no others."""
        steps = tuple(step for step in batch.steps if not self._needs_no_line(step))
        if len(steps) in (0, len(batch.steps)):
            return batch
        return replace(batch, steps=steps)

    def _mark_of(self, batch: Batch) -> ev.Status | None:
        if batch.running:  # the batch has ended, so a result is missing from the file
            return "interrupted"
        return self._shown_part(batch).mark

    def _describe(self, line: LoggedBatch, batch: Batch) -> None:
        may_be_shown = line.matches or line.awaits_label  # the label may yet contain the wanted text
        if not may_be_shown:
            return
        line.describe(self._shown_part(batch), with_header=self._detailed or not line.label)
        if self._detailed:
            line.calls = [_as_json(step, batch.root) for step in batch.steps]

    def _describe_kept_batches(self) -> None:
        while self._kept_whole:
            self._describe(*self._kept_whole.popleft())

    def _end_job(self, ending: ev.JobEnded) -> None:
        """Shows how a background job ended on the line of the batch that started it."""
        call_id = self._job_calls.get(ending.job, "")
        batch = self._unfinished.pop(call_id, None)
        if batch is None:
            return
        for step in batch.steps:
            if step.result and step.call.id == call_id:
                batch = batch.with_result(job.concluded(step.result, ending))
        for other_id in self._unfinished.keys() & batch.ids:  # one batch may start several jobs
            self._unfinished[other_id] = batch
        line = self._by_first_call[batch.ids[0]]
        line.status = self._mark_of(batch)
        line.ok = line.ok and not ending.failed
        self._describe_kept_batches()  # if this ran later, it would overwrite the line with the older batch
        self._describe(line, batch)

    def requests(self) -> list[LoggedRequest]:
        """The requests with their batches. A search keeps only the matches, each batch under its request."""
        self._describe_kept_batches()
        if self._has_undo:
            mark_undone([line for request in self._requests for line in request.batches])
        if not self._wanted:
            return self._requests
        matching_requests = []
        for request in self._requests:
            entries = [entry for entry in request.entries if entry.matches]
            if request.excerpt or entries:
                matching_requests.append(replace(request, entries=entries, answer="", receipt=None, is_found=True))
        return matching_requests


def _texts_of(step: Step) -> Iterator[str]:
    """A call's searchable texts: its arguments, its output and the paths that it changed."""
    yield from map(str, step.call.args.values())
    if step.result:
        yield step.result.output
        yield from (change.path for change in step.result.changes)


def _as_json(step: Step, root: str) -> ev.Json:
    outcome = " · ".join(facts(step, root))
    # A job that was stopped did not fail, so the call that started it stays "ok".
    ok = step.ok or (step.result is not None and step.result.verdict == job.STOPPED)
    call = step.call.as_written
    return {"id": call.id, "name": call.name, "input": call.args, "ok": ok, "outcome": outcome}
