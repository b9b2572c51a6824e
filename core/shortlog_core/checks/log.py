"""The fold of the latest turn's checks: which tests, lints and builds ran, and after which file changes."""

from collections.abc import Sequence
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.changes.log import ChangeLog, LoggedStep


class CommandRun(NamedTuple):
    """A command that may have run checks."""

    batch: int
    steps_so_far: int  # how many of the turn's file-changing steps came before its checks; its own step is counted
    checks: tuple[ev.Check, ...] = ()
    call: ev.ToolCall | None = None  # `call` and `result` are both None for a background job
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
                # Results in old sessions list no checks. They are kept, so that the receipt can infer the checks.
                if call and (event.checks or predates_checks(event)):
                    self._runs.append(self._new_run()._replace(checks=event.checks, call=call, result=event))
            case ev.JobStarted():
                # A job's checks cover only the changes made before the job started. So its run is added now, and its
                # checks are filled in when it ends.
                self._jobs[event.job] = len(self._runs)
                self._runs.append(self._new_run())
            case ev.JobEnded() if event.job in self._jobs:
                index = self._jobs.pop(event.job)
                self._runs[index] = self._runs[index]._replace(checks=event.checks)

    def finished_turn(self, ended: float) -> FinishedTurn | None:
        """The latest turn, or None if it neither changed nor checked anything."""
        steps = self._changes.last_turn()
        if not steps and not self._runs:
            return None
        return FinishedTurn(steps, tuple(self._runs), self._root, self.turn_began, ended)

    def _new_run(self) -> CommandRun:
        return CommandRun(self._changes.batch, self._changes.steps_in_turn)


def predates_checks(result: ev.ToolResult) -> bool:
    """Whether this is a command's result from session format 1, which recorded neither times nor checks."""
    may_be_from_command = result.exit_code is not None or bool(result.changes)
    return may_be_from_command and not result.time and not result.checks
