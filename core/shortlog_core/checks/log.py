"""The fold of the latest turn's checks: which tests, lints and builds ran, and after which file changes."""

from collections.abc import Sequence
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.changes.log import ChangeLog, LoggedStep


class CommandRun(NamedTuple):
    """A command that may have run checks."""

    batch: int
    steps_so_far: int  # how many steps of this turn had changed files by then, this command included
    checks: tuple[ev.Check, ...] = ()
    call: ev.ToolCall | None = None  # None for a background job, as is `result`
    result: ev.ToolResult | None = None


class FinishedTurn(NamedTuple):
    """All that a receipt is made of."""

    steps: Sequence[LoggedStep]
    runs: Sequence[CommandRun]
    root: str
    began: float  # Unix time; 0 if it is not known
    ended: float


class CheckLog:
    def __init__(self, changes: ChangeLog) -> None:
        """The caller must apply each event to `changes` before it applies the event here."""
        self._runs: list[CommandRun] = []
        self.turn_began = 0.0
        self._root = ""
        self._changes = changes
        self._in_turn = False
        self._calls: dict[str, ev.ToolCall] = {}  # by id, the calls that have no result yet
        self._jobs: dict[int, int] = {}  # for each running background job's number, its index in `_runs`

    def apply(self, event: ev.Stored) -> None:
        match event:
            case ev.SessionStarted():
                self._root = event.cwd
            case ev.UserMessage() if not self._in_turn:
                self._in_turn = True
                self.turn_began = event.time
                self._runs = []
                self._jobs = {}
            case ev.TurnEnded():
                self._in_turn = False
            case ev.Nested(event=ev.AssistantMessage() | ev.ToolResult()):  # a subagent's checks count too
                self.apply(event.event)
            case ev.AssistantMessage():
                self._calls |= {call.id: call for call in event.calls}
            case ev.ToolResult():
                call = self._calls.pop(event.call_id, None)
                # A result of format 1 names no checks, so the receipt looks for them in its command.
                if call and (event.checks or predates_checks(event)):
                    self._runs.append(self._run_now()._replace(checks=event.checks, call=call, result=event))
            case ev.JobStarted():  # a job's checks cover only the changes made before its start, however late it ends
                self._jobs[event.job] = len(self._runs)
                self._runs.append(self._run_now())
            case ev.JobEnded() if event.job in self._jobs:
                index = self._jobs.pop(event.job)
                self._runs[index] = self._runs[index]._replace(checks=event.checks)

    def finished_turn(self, ended: float) -> FinishedTurn | None:
        """The latest turn, or None if it neither changed nor checked anything."""
        steps = self._changes.last_turn()
        if not steps and not self._runs:
            return None
        return FinishedTurn(steps, tuple(self._runs), self._root, self.turn_began, ended)

    def _run_now(self) -> CommandRun:
        return CommandRun(self._changes.batch, self._changes.steps_in_turn)


def predates_checks(result: ev.ToolResult) -> bool:
    """Whether this is a command's result from session format 1, which recorded neither times nor checks."""
    ran = result.exit_code is not None or bool(result.changes)
    return ran and not result.time and not result.checks
