"""A turn's receipt: the files that changed and the checks that ran, from the log and not from the model's words."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.bash import sequence
from shortlog_core.bash.marks import CUT_SHORT, checks_by_text
from shortlog_core.bash.verdicts import Outcome
from shortlog_core.changes.log import LoggedStep
from shortlog_core.changes.net_diff import IsIgnored, Load, NetDiff
from shortlog_core.checks.log import CommandRun, FinishedTurn, predates_checks
from shortlog_core.tools.calls.registry import use_of


class _CheckedRun(NamedTuple):
    """A command's checks, as they count for the receipt."""

    run: CommandRun
    checks: tuple[ev.Check, ...]
    folders: tuple[str, ...]  # for each check, the folder in which it ran
    wrote_after_checks: bool = False  # the command may have changed files after its checks


def receipt_of(turn: FinishedTurn, load: Load, is_ignored: IsIgnored) -> ev.Receipt | None:
    """The turn's receipt, or None if it neither changed nor checked anything."""
    files = _net_files(NetDiff(turn.steps, load, is_ignored))
    checked_runs = [_checked_run(run, turn.root) for run in turn.runs]
    checked_runs = [checked for checked in checked_runs if checked.checks]
    if not files and not checked_runs:
        return None
    return ev.Receipt(
        files=files,
        checks=_last_runs(checked_runs),
        unchecked_since=_unchecked_since(turn.steps, checked_runs),
        seconds=max(0.0, turn.ended - turn.began) if turn.began else 0.0,
    )


def _net_files(net: NetDiff) -> tuple[ev.NetFile, ...]:
    """One entry for each file. Another agent's edits may be known only as separate diffs, whose counts are summed."""
    files: dict[str, ev.NetFile] = {}
    for change in net.counts():
        so_far = files.get(change.path, ev.NetFile(change.path, added=0, removed=0))
        files[change.path] = ev.NetFile(change.path, so_far.added + change.added, so_far.removed + change.removed)
    return tuple(files.values())


def _checked_run(run: CommandRun, root: str) -> _CheckedRun:
    use = use_of(run.call) if run.call else None
    script = use.access.script if use and use.spec.kind == "execute" else None
    if use is None or script is None or run.result is None:  # a background job, or no shell script to analyse
        return _CheckedRun(run, run.checks, folders=(".",) * len(run.checks))
    checks = run.checks
    if predates_checks(run.result):  # an old session, so the checks are inferred from the script
        checks = checks_by_text(script, Outcome(failed=run.result.status != "ok", verdict=run.result.verdict))
    names = {check.command for check in checks}
    # In `git stash && pytest; git stash pop`, the checks did not run on the present files, so they do not count.
    if sequence.checks_another_state(script, names):
        return _CheckedRun(run, checks=(), folders=())
    folders = sequence.places(script, checks, root, use.access.folder)
    wrote_after_checks = bool(run.result.changes) and sequence.may_write_after(script, names)
    return _CheckedRun(run, checks, folders, wrote_after_checks)


def _last_runs(checked_runs: Sequence[_CheckedRun]) -> tuple[ev.LastRun, ...]:
    """The last run of each check in each folder. The folder is named only if the check ran in several."""
    latest: dict[tuple[str, str], ev.LastRun] = {}  # by command and folder
    for checked in checked_runs:
        batch = checked.run.batch
        for check, folder in zip(checked.checks, checked.folders, strict=True):
            earlier = latest.get((check.command, folder))
            # With a variable, as in `pytest $dir` in a loop, the same command checks something else each time. So a
            # later pass in the same batch does not cancel a failure.
            has_variable = "$" in check.command or "$" in folder
            failed_in_this_batch = earlier is not None and not earlier.ok and earlier.batch == batch
            if has_variable and failed_in_this_batch:
                continue
            # A check that was cut short, as by `| head`, has `ok` set although it never finished.
            passed = check.ok and check.outcome != CUT_SHORT
            latest[check.command, folder] = ev.LastRun(check.command, passed, check.outcome, batch)
    folder_count = Counter(command for command, _ in latest)
    named = []
    for (command, folder), run in latest.items():
        name = f"{command} (in {folder})" if folder_count[command] > 1 else command
        named.append(run._replace(command=name))
    return tuple(sorted(named, key=lambda run: run.batch))


def _unchecked_since(steps: Sequence[LoggedStep], checked_runs: Sequence[_CheckedRun]) -> int:
    """The first batch that changed a file after the last check; 0 if none did."""
    if checked_runs:
        last = checked_runs[-1]
        if last.wrote_after_checks:
            return last.run.batch
        steps = steps[last.run.steps_so_far :]  # the steps after the last check
    return next((step.batch for step in steps if _changes_source(step)), 0)


def _changes_source(step: LoggedStep) -> bool:
    """Whether the step changed a file that needs checking.

    Only files with stored contents (`is_plain`) count, so folders and very large files do not. A git-ignored file
    counts only if an edit changed it, since commands write to ignored files all the time.
    """
    by_edit = step.record.by == "edit"
    return any(change.is_plain and (by_edit or not change.ignored) for change in step.changes)
