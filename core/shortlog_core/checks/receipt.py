"""What code saw of a turn. The model's closing words are only a claim."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.bash import sequence
from shortlog_core.bash.marks import CUT_SHORT, checks_by_text
from shortlog_core.bash.verdicts import Outcome
from shortlog_core.changes.log import LoggedStep
from shortlog_core.changes.net_diff import IsIgnored, Load, NetDiff
from shortlog_core.checks.log import CommandRun, FinishedTurn, lacks_checks
from shortlog_core.tools.calls.registry import use_of


class _Checking(NamedTuple):
    """A command's checks, as they count for the receipt."""

    run: CommandRun
    checks: tuple[ev.Check, ...]
    folders: tuple[str, ...]  # in which each check ran
    changes_last: bool = False  # the command may have changed files after its checks


def receipt_of(turn: FinishedTurn, load: Load, is_ignored: IsIgnored) -> ev.Receipt | None:
    """The turn's receipt, or None if it neither changed nor checked anything."""
    files = _net_files(NetDiff(turn.steps, load, is_ignored))
    checkings = [_checking(run, turn.root) for run in turn.runs]
    checkings = [checking for checking in checkings if checking.checks]
    if not files and not checkings:
        return None
    return ev.Receipt(
        files=files,
        checks=_last_runs(checkings),
        unchecked_since=_unchecked_since(turn.steps, checkings),
        seconds=max(0.0, turn.ended - turn.began) if turn.began else 0.0,
    )


def _net_files(net: NetDiff) -> tuple[ev.NetFile, ...]:
    """Another agent's hunks cannot be joined, so a file's counts may be a sum."""
    files: dict[str, ev.NetFile] = {}
    for change in net.counts():
        so_far = files.get(change.path, ev.NetFile(change.path, added=0, removed=0))
        files[change.path] = ev.NetFile(change.path, so_far.added + change.added, so_far.removed + change.removed)
    return tuple(files.values())


def _checking(run: CommandRun, root: str) -> _Checking:
    use = use_of(run.call) if run.call else None
    script = use.access.script if use and use.spec.kind == "execute" else None
    if use is None or script is None or run.result is None:
        return _Checking(run, run.checks, folders=(".",) * len(run.checks))
    checks = run.checks
    if lacks_checks(run.result):
        checks = checks_by_text(script, Outcome(failed=run.result.status != "ok", verdict=run.result.verdict))
    names = {check.command for check in checks}
    if sequence.checks_another_state(script, names):
        return _Checking(run, checks=(), folders=())
    folders = sequence.places(script, checks, root, use.access.folder)
    return _Checking(run, checks, folders, bool(run.result.changes) and sequence.may_write_after(script, names))


def _last_runs(checkings: Sequence[_Checking]) -> tuple[ev.LastRun, ...]:
    latest: dict[tuple[str, str], ev.LastRun] = {}
    for checking in checkings:
        batch = checking.run.batch
        for check, folder in zip(checking.checks, checking.folders, strict=True):
            earlier = latest.get((check.command, folder))
            # In a loop, the same words check something else each time, so a failure stands.
            in_loop = "$" in check.command + folder
            if earlier and not earlier.ok and earlier.batch == batch and in_loop:
                continue
            passed = check.ok and check.outcome != CUT_SHORT
            latest[check.command, folder] = ev.LastRun(check.command, passed, check.outcome, batch)
    folders_of = Counter(command for command, _ in latest)
    named = []
    for (command, folder), run in latest.items():
        name = f"{command} (in {folder})" if folders_of[command] > 1 else command
        named.append(run._replace(command=name))
    return tuple(sorted(named, key=lambda run: run.batch))


def _unchecked_since(steps: Sequence[LoggedStep], checkings: Sequence[_Checking]) -> int:
    """The first batch that changed a file after the last check; 0 if none did."""
    if checkings:
        last = checkings[-1]
        if last.changes_last:
            return last.run.batch
        steps = steps[last.run.steps_before :]
    return next((step.batch for step in steps if _changes_source(step)), 0)


def _changes_source(step: LoggedStep) -> bool:
    """Commands write to ignored files all the time. An edit of one is meant."""
    meant = step.record.by == "edit"
    return any(change.is_plain and (meant or not change.ignored) for change in step.changes)
