"""What each command of a session means for the verdict: the checks that it ran, and what it may have changed unseen."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.bash import sequence
from shortlog_core.bash.check_commands import named_check
from shortlog_core.bash.inferred_checks import inferred_checks, unfinished_checks
from shortlog_core.bash.marks import CUT_SHORT, untraced_mark
from shortlog_core.bash.script import Script
from shortlog_core.bash.syntax import parse
from shortlog_core.bash.tallies import Outcome
from shortlog_core.checks.log import CommandRun, OwnChecks
from shortlog_core.checks.own_checks import with_own_checks
from shortlog_core.checks.scope import Scope, scope_of
from shortlog_core.checks.unrecorded import Unrecorded, unrecorded
from shortlog_core.tools.calls.registry import spec_for, use_of

_STILL_RUNNING = "has not ended"


class PlacedCheck(NamedTuple):
    """A check, with its place in the project and in its command."""

    check: ev.Check
    folder: str  # where it ran, relative to the project
    scope: Scope
    precedes_changes: bool = False  # the changes that are recorded for its command came after it
    unrecorded_after: Unrecorded = Unrecorded()  # what else the rest of its command may have written


class Meaning(NamedTuple):
    run: CommandRun
    checks: tuple[PlacedCheck, ...] = ()
    wrote_after_checks: bool = False  # its recorded changes may have come after its last check
    unrecorded: Unrecorded = Unrecorded()  # what it may have written besides its recorded changes
    is_unseen_subagent: bool = False  # it may have changed and checked anything


class _Placing(NamedTuple):
    """A run with its parsed command, and the folders that its paths start from."""

    run: CommandRun
    script: Script
    root: str
    start: str  # the folder in which the script starts, relative to `root`


class Meanings:
    """Works out each run's meaning once, however many receipts ask for it."""

    def __init__(self, own_checks: OwnChecks) -> None:
        self._own_checks = own_checks
        self._known: dict[CommandRun, Meaning] = {}

    def of(self, runs: Sequence[CommandRun], root: str) -> list[Meaning]:
        known = {run: self._known.get(run) or self._meaning(run, root) for run in runs}
        self._known = known  # those of older runs are let go
        return list(known.values())

    def _meaning(self, run: CommandRun, root: str) -> Meaning:
        if run.is_settled and not run.checks and not self._own_checks:
            return Meaning(run)
        script, start = _script_and_folder(run)
        if script is None:
            is_subagent = run.unwatched and run.call is not None and spec_for(run.call).kind == "delegate"
            return Meaning(run, unrecorded=Unrecorded(may_write=run.unwatched), is_unseen_subagent=is_subagent)
        checks = with_own_checks(_checks_of(run, script), run, script, self._own_checks)
        placed = tuple(_placed(checks, _Placing(run, script, root, start)))
        names = {one.check.command for one in placed}
        meaning = Meaning(run, placed, bool(placed) and run.changed_files and sequence.may_write_after(script, names))
        if not run.unwatched:
            return meaning
        return meaning._replace(
            unrecorded=_if_it_ran(run, unrecorded(script, script.commands, root, start, redirects=True))
        )


def _script_and_folder(run: CommandRun) -> tuple[Script | None, str]:
    if run.call is None:
        return parse(run.command), ""
    access = use_of(run.call).access
    return access.script, access.folder


def _if_it_ran(run: CommandRun, found: Unrecorded) -> Unrecorded:
    """A command that failed may have stopped before it wrote what its text says."""
    failed_for_no_known_reason = run.status != "ok" and all(check.ok for check in run.checks)
    return found._replace(written=()) if failed_for_no_known_reason else found


def _checks_of(run: CommandRun, script: Script) -> tuple[ev.Check, ...]:
    if run.is_unfinished:
        why = _STILL_RUNNING if run.status is None else CUT_SHORT
        return unfinished_checks(script, why)
    if run.lists_checks:
        return run.checks
    if run.output:
        exit_code = 0 if run.status == "ok" else 1
        return untraced_mark(script, exit_code, run.output).checks
    return inferred_checks(script, Outcome(failed=run.status != "ok", verdict=run.verdict))


def _placed(checks: Sequence[ev.Check], placing: _Placing) -> Iterator[PlacedCheck]:
    script = placing.script
    folders = sequence.places(script, checks, placing.root, placing.start)
    for check, folder, index in zip(checks, folders, sequence.positions(script, checks), strict=True):
        if index is None:
            yield PlacedCheck(check, folder, scope_of(None, folder))
        elif not sequence.sees_another_state(script, index):
            named = named_check(script.commands[index])
            if check.kind == "check" and named:  # release 0.2.0 stored no kinds
                check = check._replace(kind=named.kind)
            if check.outcome == CUT_SHORT:  # nor did it store `certain`
                check = check._replace(certain=False)
            yield _with_later_writes(PlacedCheck(check, folder, scope_of(named, folder, placing.root)), index, placing)


def _with_later_writes(placed: PlacedCheck, index: int, placing: _Placing) -> PlacedCheck:
    """The check, with what the rest of its command has done to the code. `index` is its place among the commands."""
    run, script, root, start = placing
    # `pytest; git stash; pytest; git stash pop` leaves the files as they were.
    rest = sequence.without_temporary_swaps(script.commands[index + 1 :])
    redirects_after = sequence.redirects_after(script, index)
    after = unrecorded(script, rest, root, start, redirects=redirects_after)
    if run.unwatched:
        return placed._replace(unrecorded_after=_if_it_ran(run, after))
    if not run.changed_files or not after.may_write:
        return placed
    before = unrecorded(script, script.commands[:index], root, start, redirects=not redirects_after)
    if after.written or not before.may_write:
        return placed._replace(precedes_changes=True)
    if before.written:  # that explains the changes
        return placed
    return placed._replace(unrecorded_after=Unrecorded(may_write=True))  # they may have come before it or after
