"""The fold of a session's commands and turns, from which each receipt is worked out.

Nothing is parsed here, so a session in which nothing is checked or changed pays almost nothing for it.
"""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.changes.log import ChangeLog
from shortlog_core.changes.steps import LoggedStep

OwnChecks = Mapping[str, ev.CheckKind]  # the setting `receipt.checks`: a command's first words, and its kind
# Every claim that claims.py finds has one of these. Looking for them first spares most turns its import.
_WORDS_OF_A_CLAIM = ("pass", "green", "clean", "succe", "compiles", "issues", "errors", "✅", "✓")
# A receipt looks back only so far, so that its cost does not grow with the session. It always has its own turn, and
# the last run of each kind.
_RECENT_CHECKS = 60
_RECENT_COMMANDS = 600


@dataclass(frozen=True, eq=False)
class CommandRun:
    """A command that ran, in a call, in the background or by the user's `!`. It is compared by identity."""

    batch: int
    steps_so_far: int  # how many of the session's file-changing steps came before its checks; its own step is counted
    call: ev.ToolCall | None = None  # None for the user's command, and for a job that came from another session
    command: str = ""  # set where there is no call
    checks: tuple[ev.Check, ...] = ()
    status: ev.Status | None = None  # None while it runs in the background
    verdict: str = ""
    output: str = ""  # kept only for the user's command, whose checks were not worked out when it ran
    lists_checks: bool = True  # False if `checks` has to be inferred
    changed_files: bool = False
    unwatched: bool = False  # it may have changed files that no step records
    in_background: bool = False

    @property
    def is_unfinished(self) -> bool:
        """Whether it is a job that still runs, or that was stopped."""
        return self.in_background and self.status in (None, "interrupted")

    @property
    def is_settled(self) -> bool:
        """Whether `checks` and the session's steps say all about it, so that its text need not be read."""
        return self.lists_checks and not self.in_background and not self.unwatched


class LatestTurn(NamedTuple):
    """The latest turn."""

    number: int = 0  # counted from 1
    request: str = ""  # the message that began it, or for which its job was started
    began: float = 0.0  # Unix time; 0 if it is not known
    ended: float = 0.0
    first_step: int = 0  # an index into the session's steps
    first_run: int = 0  # an index into the session's runs
    answer: str = ""  # its closing message
    ended_earlier_job: bool = False  # a background check of an earlier turn ended in it


class RecentSteps(NamedTuple):
    """The latest of a session's file-changing steps."""

    steps: Sequence[LoggedStep]
    left_out: int  # how many came before them

    @property
    def total(self) -> int:
        return self.left_out + len(self.steps)

    def at(self, index: int) -> LoggedStep:
        """`index` counts from the session's first step, as it does in `since`."""
        return self.steps[index - self.left_out]

    def since(self, index: int) -> Sequence[LoggedStep]:
        return self.steps[index - self.left_out :]


class SessionSoFar(NamedTuple):
    """All that a receipt is made of."""

    root: str
    recent: RecentSteps
    earlier_runs: Sequence[CommandRun]
    turn_runs: Sequence[CommandRun]
    turn: LatestTurn

    @property
    def runs(self) -> list[CommandRun]:
        return [*self.earlier_runs, *self.turn_runs]


class CheckLog:
    def __init__(self, changes: ChangeLog) -> None:
        """The caller must apply each event to `changes` before it applies the event here."""
        self.turn = LatestTurn()
        self.in_turn = False
        self._runs: list[CommandRun] = []
        self._recent_checks: deque[int] = deque(maxlen=_RECENT_CHECKS)  # the indexes of the last runs with checks
        self._last_of_kind: dict[ev.CheckKind, int] = {}  # the index of each kind's last run
        self._root = ""
        self._changes = changes
        self._calls: dict[str, ev.ToolCall] = {}  # by id, the calls that have no result yet
        self._jobs: dict[int, int] = {}  # for each running background job's number, its index in `_runs`
        self._job_calls: dict[str, int] = {}  # the same, by the id of the call that started it, until that call ends

    def apply(self, event: ev.Stored) -> None:
        match event:
            case ev.SessionStarted():
                self._root = event.cwd
            case ev.UserMessage() if not self.in_turn:  # a message in mid-turn begins no turn
                self._begin_turn(event.typed or event.text, event.time)
            case ev.Woken():
                self._begin_turn(event.request, event.time)
            case ev.TurnEnded() if self.in_turn:
                self.in_turn = False
                self.turn = self.turn._replace(ended=event.time)
            case ev.AssistantMessage():
                self.turn = self.turn._replace(answer="" if event.calls else event.text)
                self._take_call_event(event)
            case ev.Nested():  # a subagent's checks count too
                self._take_call_event(event.event)
            case ev.UserCommand():
                self._take_user_command(event)
            case _:
                self._take_call_event(event)

    def _begin_turn(self, request: str, time: float) -> None:
        self.in_turn = True
        self.turn = LatestTurn(
            number=self.turn.number + 1,
            request=request,
            began=time,
            first_step=self._changes.step_count,
            first_run=len(self._runs),
        )

    def _take_call_event(self, event: ev.Stored) -> None:
        match event:
            case ev.AssistantMessage():
                self._calls |= {call.id: call for call in event.calls}
            case ev.ToolResult() if event.call_id in self._calls:
                self._take_result(self._calls.pop(event.call_id), event)
            case ev.JobStarted():
                self._start_job(event)
            case ev.JobEnded() if event.job in self._jobs:
                self._end_job(self._jobs.pop(event.job), event)

    def _take_result(self, call: ev.ToolCall, result: ev.ToolResult) -> None:
        if call.id in self._job_calls:  # the result says only that the job has started
            index = self._job_calls.pop(call.id)
            self._runs[index] = replace(self._runs[index], unwatched=result.unwatched)
            return
        is_command = result.exit_code is not None or result.checks or result.unwatched
        if not is_command or result.status == "refused":
            return
        is_of_format_1 = not result.time and not result.checks  # it recorded neither times nor checks
        run = replace(
            self._new_run(),
            call=call,
            checks=result.checks,
            status=result.status,
            verdict=result.verdict,
            lists_checks=not is_of_format_1,
            changed_files=bool(result.changes),
            unwatched=result.unwatched,
        )
        self._runs.append(run)
        self._note_checks(len(self._runs) - 1)

    def _note_checks(self, index: int) -> None:
        checks = self._runs[index].checks
        if checks:
            self._recent_checks.append(index)
        for check in checks:
            self._last_of_kind[check.kind] = max(index, self._last_of_kind.get(check.kind, 0))

    def _take_user_command(self, event: ev.UserCommand) -> None:
        if event.exit_code is None:  # it was interrupted
            return
        status: ev.Status = "failed" if event.exit_code else "ok"
        run = replace(self._new_run(), command=event.command, status=status, output=event.output, lists_checks=False)
        self._runs.append(run)

    def _start_job(self, started: ev.JobStarted) -> None:
        """A job's checks cover only the changes made before it started, so its run takes its place now."""
        self._jobs[started.job] = len(self._runs)
        self._job_calls[started.call_id] = len(self._runs)
        call = self._calls.get(started.call_id)
        self._runs.append(replace(self._new_run(), call=call, command=started.command, in_background=True))

    def _end_job(self, index: int, ended: ev.JobEnded) -> None:
        status: ev.Status = "failed" if ended.failed else "ok"
        if ended.exit_code is None and not ended.checks:
            status = "interrupted"
        self._runs[index] = replace(self._runs[index], checks=ended.checks, status=status, verdict=ended.verdict)
        self._note_checks(index)
        if ended.checks and index < self.turn.first_run:
            self.turn = self.turn._replace(ended_earlier_job=True)

    def _new_run(self) -> CommandRun:
        return CommandRun(self._changes.batch, self._changes.step_count)

    def may_need_receipt(self, *, any_command: bool) -> bool:
        """Whether the latest turn may have changed, checked or claimed something. This is quick, and errs towards yes.

        With `any_command`, a command counts even if it lists no checks.
        """
        if self._changes.step_count > self.turn.first_step or self.turn.ended_earlier_job:
            return True
        return self.may_have_checked(any_command=any_command, first_run=self.turn.first_run) or self.may_have_claimed

    def may_have_checked(self, *, any_command: bool, first_run: int = 0) -> bool:
        return any(any_command or run.checks or not run.is_settled for run in self._runs[first_run:])

    @property
    def may_have_claimed(self) -> bool:
        answer = self.turn.answer.lower()
        return any(word in answer for word in _WORDS_OF_A_CLAIM)

    def so_far(self) -> SessionSoFar:
        """A copy that another thread may read while the session goes on."""
        turn = self.turn
        start = max(0, len(self._runs) - _RECENT_COMMANDS)
        if len(self._recent_checks) == _RECENT_CHECKS:
            start = max(start, self._recent_checks[0])
        old_but_last = sorted({index for index in self._last_of_kind.values() if index < min(start, turn.first_run)})
        earlier = [*(self._runs[index] for index in old_but_last), *self._runs[start : turn.first_run]]
        # A run's own step may have come after its checks, so that step is needed too.
        left_out = max(0, earlier[0].steps_so_far - 1) if earlier else turn.first_step
        recent = RecentSteps(self._changes.steps_from(left_out), left_out)
        return SessionSoFar(self._root, recent, earlier, self._runs[turn.first_run :], turn)

    def as_of(self, step_count: int) -> SessionSoFar:
        """The session as it was just before it made more than this many steps. It has no latest turn."""
        runs = [run for run in self._runs if run.steps_so_far <= step_count]
        older_checks = [run for run in runs[:-_RECENT_COMMANDS] if run.checks]
        earlier = [*older_checks[-_RECENT_CHECKS:], *runs[-_RECENT_COMMANDS:]]
        steps = RecentSteps(self._changes.steps_from(0)[:step_count], left_out=0)
        return SessionSoFar(self._root, steps, earlier, turn_runs=(), turn=LatestTurn())
