"""Folding a session's events into the entries of the log: the user's requests, each with one line per batch.

Only the latest few batches are kept whole, and those whose command or subagent may still be at work. Of the others only
the line is kept, without the calls' output, so even a huge session needs little memory.
"""

from collections import deque
from dataclasses import replace

from shortlog_core import events as ev
from shortlog_core.session.batch import Batch, Step
from shortlog_core.session.log_entries import (
    REQUEST_CHARS,
    SHORT_HASH,
    LoggedBatch,
    LoggedRequest,
    MidTurnMessage,
    first_line_of,
    mark_undone,
)
from shortlog_core.session.mentions import EveryText, Mentions
from shortlog_core.session.targets import facts
from shortlog_core.text import one_line
from shortlog_core.tools.builtin import job

# How many of the latest batches are kept whole. Waiting gives a batch's label time to arrive, and a batch with a label
# usually needs no header computed.
_MOST_KEPT_WHOLE = 8


class LogLines:
    def __init__(self, root: str, wanted: str | EveryText = "", *, detailed: bool = False) -> None:
        """`wanted` is text to search for, or "" for all. A `detailed` log has every call and the full requests."""
        self._root = root
        self._mentions = Mentions(wanted) if isinstance(wanted, str) else wanted
        self._is_search = self._mentions.is_search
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
        self._unfinished: dict[str, Batch] = {}  # by the id of each call whose command or subagent may still be at work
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
                line.matches = line.matches or bool(self._mentions.in_text(event.text))
            case ev.UserMessage():
                self._add_message(event)
            case ev.Woken():
                self._begin_turn(LoggedRequest(self._shown(event.request), event.time, woken=job.why_woken(event)))
            case ev.TurnEnded():
                self._end_turn(event)
            case ev.Receipt() if self._turn:
                self._turn.receipt = event
            case ev.Undone():
                self._add_undo(event)
            case ev.Committed():
                self._add_commit(event)
            case ev.JobStarted():
                self._job_calls[event.job] = event.call_id
                self._started_now.add(event.call_id)
            case ev.JobEnded() if self._reply:  # that reply may be the one that started the job
                self._ended_early.append(event)
            case ev.JobEnded():
                self._end_job(event)
            case ev.Nested():
                self._add_subagents_event(event)
            case ev.SessionStarted():
                self._root = event.cwd

    # Turns

    def _add_message(self, message: ev.UserMessage) -> None:
        text = message.typed or message.text
        shown = self._shown(text)
        found = self._mentions.in_text(text)
        if self._turn and self._in_turn:
            self._turn.entries.append(MidTurnMessage(shown, excerpt=found))
            return
        self._begin_turn(LoggedRequest(shown, message.time, excerpt=found))

    def _shown(self, message: str) -> str:
        return message if self._detailed else one_line(message, REQUEST_CHARS)

    def _begin_turn(self, request: LoggedRequest) -> None:
        self._turn = request
        self._requests.append(request)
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
        self._requests.append(LoggedRequest(undone.request, undone.time, is_undo=True))
        line = self._add(Batch.of_undo(undone, self._root), awaits_label=False)
        line.takes_back = undone.takes_back

    def _add_commit(self, commit: ev.Committed) -> None:
        batches = set(commit.batches)
        for line in self._by_first_call.values():
            if line.number in batches:
                line.committed_in = commit.hash[:SHORT_HASH]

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
            if self._turn:
                self._turn.answer_excerpt = self._mentions.in_answers(self._turn.answer_excerpt, reply.text)

    def _end_batch(self, reply: ev.AssistantMessage, *, awaits_label: bool) -> None:
        self._reply = None
        steps = tuple(Step(call, self._result_of(call)) for call in reply.calls)
        batch = Batch(steps, reply.batch, self._root, reply.time)
        self._add(batch, awaits_label=awaits_label)
        for step in steps:
            if step.call.id in self._started_now or step.spec.kind == "delegate":
                self._unfinished[step.call.id] = batch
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
            mark=None,
            ok=batch.status == "ok",
            time=batch.time,
            is_quiet=all(self._needs_no_line(step) for step in batch.steps),
            matches=not self._is_search,
            awaits_label=awaits_label,
        )
        self._update(line, batch)
        if not self._requests:  # no user message came before this batch
            self._turn = LoggedRequest(text="", time=batch.time)
            self._requests.append(self._turn)
        self._requests[-1].entries.append(line)
        self._by_first_call[batch.steps[0].call.id] = line
        self._kept_whole.append((line, batch))
        if len(self._kept_whole) > _MOST_KEPT_WHOLE:
            self._describe(*self._kept_whole.popleft())
        return line

    def _update(self, line: LoggedBatch, batch: Batch) -> None:
        """Sets the fields that every line needs at once, and that later news of the batch may change."""
        line.mark = self._mark_of(batch)
        line.paths = tuple(change.path for change in batch.changes)
        line.excerpt = self._mentions.in_batch(batch)
        if line.excerpt:
            line.matches = True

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

    # News of a batch that has ended

    def _end_job(self, ending: ev.JobEnded) -> None:
        """Shows how a background job ended on the line of the batch that started it."""
        call_id = self._job_calls.get(ending.job, "")
        result = self._unfinished_result(call_id)
        if result is None:
            return
        line = self._revise(job.concluded(result, ending))
        line.ok = line.ok and not ending.failed
        del self._unfinished[call_id]

    def _add_subagents_event(self, nested: ev.Nested) -> None:
        """Adds the work of a subagent that has outlived its call. Until the call ends, its result will tell of it."""
        matching_result = self._unfinished_result(self._mentions.search_subagent(nested))
        if matching_result:
            self._revise(matching_result)
        result = self._unfinished_result(nested.parent_id)
        if result and isinstance(nested.event, ev.ToolResult) and nested.event.changes:
            self._revise(replace(result, changes=result.changes + nested.event.changes))

    def _unfinished_result(self, call_id: str) -> ev.ToolResult | None:
        batch = self._unfinished.get(call_id)
        if batch is None:
            return None
        return batch.steps[batch.ids.index(call_id)].result

    def _revise(self, result: ev.ToolResult) -> LoggedBatch:
        """Replaces the result of an unfinished call, and brings its batch's line up to date."""
        batch = self._unfinished[result.call_id].with_result(result)
        for call_id in self._unfinished.keys() & batch.ids:  # one batch may have several unfinished calls
            self._unfinished[call_id] = batch
        line = self._by_first_call[batch.ids[0]]
        self._describe_kept_batches()  # if this ran later, it would overwrite the line with the older batch
        self._update(line, batch)
        self._describe(line, batch)
        return line

    def requests(self) -> list[LoggedRequest]:
        """The requests with their batches. A search keeps only the matches, each batch under its request."""
        self._describe_kept_batches()
        if self._has_undo:
            mark_undone([line for request in self._requests for line in request.batches])
        if not self._is_search:
            return self._requests
        matching_requests = []
        for request in self._requests:
            entries = [entry for entry in request.entries if entry.matches]
            if request.excerpt or entries or request.answer_excerpt:
                found = replace(request, entries=entries, answer=request.answer_excerpt, receipt=None, is_found=True)
                matching_requests.append(found)
        return matching_requests


def _as_json(step: Step, root: str) -> ev.Json:
    outcome = " · ".join(facts(step, root))
    # A job that was stopped did not fail, so the call that started it stays "ok".
    ok = step.ok or (step.result is not None and step.result.verdict == job.STOPPED)
    call = step.call.as_written
    return {"id": call.id, "name": call.name, "input": call.args, "ok": ok, "outcome": outcome}
