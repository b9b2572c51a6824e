"""A session as the log lists it. A batch is kept only as its line, so a file of any size can pass through."""

from collections import deque
from dataclasses import dataclass, field

from shortlog_core import events as ev
from shortlog_core.session import headers
from shortlog_core.session.batch import Batch, Step
from shortlog_core.text import one_line

_UNSETTLED = 8  # batches that are kept whole, in case a label makes their header needless


@dataclass(slots=True)
class LoggedBatch:
    number: int
    time: float
    status: ev.Status
    matches: bool
    batch: Batch | None  # until it is settled
    label: str = ""
    header: str = ""
    outcome: str = ""
    counts: str = ""
    awaits_label: bool = False
    calls: list[ev.Json] | None = None


@dataclass(slots=True)
class LoggedRequest:
    request: str
    time: float
    matches: bool
    lines: list[LoggedBatch] = field(default_factory=list)
    receipt: ev.Receipt | None = None


class LogLines:
    def __init__(self, root: str, wanted: str = "", detailed: bool = False) -> None:
        """`wanted` is text to look for. `detailed` keeps every call, and whole requests."""
        self.root = root
        self._wanted = wanted.casefold()
        self._detailed = detailed
        self._chapters: list[LoggedRequest] = []
        self._lines: dict[str, LoggedBatch] = {}  # by the id of the first call
        self._unsettled: deque[LoggedBatch] = deque()
        self._reply: ev.AssistantMessage | None = None
        self._results: dict[str, ev.ToolResult] = {}
        self._jobs: dict[int, tuple[str, str]] = {}  # the first call of the batch that started each, and the call
        self._failed_early: list[ev.JobEnded] = []

    def apply(self, event: ev.Stored) -> None:
        match event:
            case ev.ToolResult():
                self._results[event.call_id] = event
            case ev.AssistantMessage():
                self._reply, self._results = event, {}
            case ev.BatchEnded() if reply := self._reply:
                steps = tuple(Step(call, self._results.get(call.id)) for call in reply.calls)
                self._reply = None
                self._add(Batch(steps, reply.batch, self.root), reply.time, event.labelling)
                while self._failed_early:
                    self._job_failed(self._failed_early.pop())
            case ev.Label() if line := self._lines.get(event.call_ids[0]):
                line.label, line.awaits_label = event.text or line.label, False
                line.matches |= self._wanted in event.text.casefold()
            case ev.UserMessage():
                text = event.typed or event.text
                matches = self._wanted in text.casefold()
                self._chapters.append(
                    LoggedRequest(text if self._detailed else one_line(text, 300), event.time, matches)
                )
            case ev.Receipt() if self._chapters:
                self._chapters[-1].receipt = event
            case ev.Undone():
                self._chapters.append(LoggedRequest("/undo", event.time, not self._wanted))
                self._add(Batch.of_undo(event, self.root), event.time, False)
            case ev.JobStarted() if self._reply and self._reply.calls:
                self._jobs[event.job] = self._reply.calls[0].id, event.call_id
            case ev.JobEnded(failed=True) if event.job in self._jobs:
                self._job_failed(event) if self._jobs[event.job][0] in self._lines else self._failed_early.append(event)
            case ev.SessionStarted():
                self.root = event.cwd

    def _add(self, batch: Batch, time: float, awaits_label: bool) -> None:
        if not batch.steps:
            return
        matches = not self._wanted or any(self._wanted in _text_of(step).casefold() for step in batch.steps)
        line = LoggedBatch(batch.number, time, batch.status or "interrupted", matches, batch, awaits_label=awaits_label)
        self._chapters = self._chapters or [LoggedRequest("", time, False)]
        self._chapters[-1].lines.append(line)
        self._lines[batch.steps[0].call.id] = line
        self._unsettled.append(line)
        if len(self._unsettled) > _UNSETTLED:
            self._settle(self._unsettled.popleft())

    def _settle(self, line: LoggedBatch) -> None:
        batch, line.batch = line.batch, None
        if batch and (line.matches or line.awaits_label):
            line.header = headers.header([batch]) if self._detailed or not line.label else ""
            line.outcome, line.counts = headers.outcome(batch), headers.line_counts(batch.changes)
            line.calls = [_call(step, batch.root) for step in batch.steps] if self._detailed else None

    def _job_failed(self, ending: ev.JobEnded) -> None:
        """The batch that started a job answers for it."""
        first, call_id = self._jobs.pop(ending.job)
        if line := self._lines.get(first):
            self._settle(line)
            line.status, how = "failed", f"exited {ending.exit_code}" if ending.exit_code else "failed"
            line.outcome = " · ".join(filter(None, (f"job {ending.job} {how}", ending.verdict)))
            for call in (each for each in line.calls or () if each["id"] == call_id):
                call |= {"ok": False, "outcome": line.outcome}

    def chapters(self) -> list[LoggedRequest]:
        """With only what was wanted."""
        while self._unsettled:
            self._settle(self._unsettled.popleft())
        if not self._wanted:
            return self._chapters
        cut = (
            LoggedRequest(c.request, c.time, c.matches, [line for line in c.lines if line.matches])
            for c in self._chapters
        )
        return [chapter for chapter in cut if chapter.matches or chapter.lines]


def _text_of(step: Step) -> str:
    changed = (change.path for change in step.result.changes) if step.result else ()
    return "\n".join([*map(str, step.call.args.values()), step.output, *changed])


def _call(step: Step, root: str) -> ev.Json:
    call, facts = step.call, headers.facts(step, root)
    return {"id": call.id, "name": call.name, "input": call.args, "ok": step.ok, "outcome": " · ".join(facts)}
