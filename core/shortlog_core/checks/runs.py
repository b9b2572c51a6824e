"""What each command of a session means for the verdict: the checks that it ran, and what it may have changed unseen."""

from collections.abc import Sequence
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.bash import programs, sequence
from shortlog_core.bash.check_commands import name_of, named_check
from shortlog_core.bash.inferred_checks import inferred_checks
from shortlog_core.bash.marks import CUT_SHORT, untraced_mark
from shortlog_core.bash.script import Command, Script
from shortlog_core.bash.syntax import parse
from shortlog_core.bash.tallies import Outcome
from shortlog_core.checks.log import CommandRun, OwnChecks
from shortlog_core.checks.scope import Scope, scope_of
from shortlog_core.checks.unrecorded import Unrecorded, unrecorded
from shortlog_core.tools.calls.registry import spec_for, use_of

STILL_RUNNING = "has not ended"


class PlacedCheck(NamedTuple):
    check: ev.Check
    folder: str  # where it ran, relative to the project
    scope: Scope


class Meaning(NamedTuple):
    run: CommandRun
    checks: tuple[PlacedCheck, ...] = ()
    wrote_after_checks: bool = False  # its recorded changes may have come after its checks
    unrecorded: Unrecorded = Unrecorded()  # as seen from an earlier command's checks
    unrecorded_after_checks: Unrecorded = Unrecorded()  # as seen from its own
    is_unseen_subagent: bool = False  # it may have changed and checked anything


class Meanings:
    """Works out each run's meaning once, however many receipts ask for it."""

    def __init__(self, own_checks: OwnChecks) -> None:
        self._own_checks = own_checks
        self._known: dict[CommandRun, Meaning] = {}

    def of(self, runs: Sequence[CommandRun], root: str) -> list[Meaning]:
        for run in runs:
            if run not in self._known:
                self._known[run] = self._meaning(run, root)
        return [self._known[run] for run in runs]

    def _meaning(self, run: CommandRun, root: str) -> Meaning:
        if run.is_settled and not run.checks and not self._own_checks:
            return Meaning(run)
        script, folder = _script_and_folder(run)
        if script is None:
            is_subagent = run.unwatched and run.call is not None and spec_for(run.call).kind == "delegate"
            return Meaning(run, unrecorded=Unrecorded(may_write=run.unwatched), is_unseen_subagent=is_subagent)
        checks = _with_own_checks(_checks_of(run, script), run, script, self._own_checks)
        names = {check.command for check in checks}
        # In `git stash && pytest; git stash pop`, the checks did not run on the present files, so they do not count.
        if sequence.checks_another_state(script, names):
            return Meaning(run)
        meaning = Meaning(
            run,
            checks=_placed(checks, script, root, folder),
            wrote_after_checks=bool(checks) and run.changed_files and sequence.may_write_after(script, names),
        )
        if not run.unwatched:
            return meaning
        return meaning._replace(
            unrecorded=_if_it_ran(run, unrecorded(script, script.commands, root, folder)),
            unrecorded_after_checks=_if_it_ran(run, unrecorded(script, sequence.after(script, names), root, folder)),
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
    if run.in_background and run.status in (None, "interrupted"):
        why = STILL_RUNNING if run.status is None else CUT_SHORT
        unfinished = inferred_checks(script, Outcome(failed=True, verdict=why))
        return tuple(check._replace(certain=False) for check in unfinished)
    if run.lists_checks:
        return run.checks
    if run.output:
        return untraced_mark(script, int(run.status != "ok"), run.output).checks
    return inferred_checks(script, Outcome(failed=run.status != "ok", verdict=run.verdict))


def _with_own_checks(
    checks: tuple[ev.Check, ...], run: CommandRun, script: Script, own_checks: OwnChecks
) -> tuple[ev.Check, ...]:
    """The checks, with the kinds that the user has set, and with the commands that only the user knows to be checks."""
    for command in script.commands:
        kind = _own_kind(command, own_checks)
        if kind is None:
            continue
        name = name_of(command)
        if any(check.command == name for check in checks):
            checks = tuple(check._replace(kind=kind) if check.command == name else check for check in checks)
        else:
            has_ended = run.status in ("ok", "failed")
            checks += (ev.Check(name, run.status == "ok", run.verdict, kind, certain=has_ended),)
    return checks


def _own_kind(command: Command, own_checks: OwnChecks) -> ev.CheckKind | None:
    spellings = [command.words, command.core]  # with and without a wrapper such as `timeout 60`
    if programs.is_interpreter(command):
        spellings.append(command.arguments)
    for start, kind in own_checks.items():
        wanted = start.removeprefix("./").split()
        for words in spellings:
            if wanted and [word.removeprefix("./") for word in words[: len(wanted)]] == wanted:
                return kind
    return None


def _placed(checks: Sequence[ev.Check], script: Script, root: str, start: str) -> tuple[PlacedCheck, ...]:
    commands = {name_of(command): command for command in script.commands}
    placed = []
    for check, folder in zip(checks, sequence.places(script, checks, root, start), strict=True):
        command = commands.get(check.command)
        named = named_check(command) if command else None
        if check.kind == "check" and named:  # release 0.2.0 stored no kinds
            check = check._replace(kind=named.kind)
        if check.outcome == CUT_SHORT:  # nor did it store `certain`
            check = check._replace(certain=False)
        placed.append(PlacedCheck(check, folder, scope_of(named, folder)))
    return tuple(placed)
