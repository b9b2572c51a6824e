"""Where each kind of check stands, over a whole session. docs/receipt.md gives the five states."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, get_args

from shortlog_core import events as ev
from shortlog_core.bash.tallies import NO_TESTS_RAN, counts_tests
from shortlog_core.changes.log import LoggedStep
from shortlog_core.checks.code import code_changes
from shortlog_core.checks.runs import Meaning
from shortlog_core.checks.scope import Scope
from shortlog_core.file_version import Version

_MOST_NAMED_FILES = 3
# A failure of this kind says nothing about the code: the command was wrong, or was run in the wrong place.
_DID_NOT_RUN = (
    rf"(?i){NO_TESTS_RAN}|not found|(?:could not|cannot|can't) find|no such file|no module"
    r"|no.script|missing script|unknown|exit 12[67]"
)


class Since(NamedTuple):
    """What has happened to the code since a run."""

    changed: tuple[str, ...] = ()  # some of the files that are known to differ now
    changed_in: int = 0  # the first batch that changed one of them
    may_have_changed_in: int = 0  # the first batch that may have changed code with no record of it


class _Run(NamedTuple):
    check: ev.Check
    scope: Scope
    batch: int
    since: Since

    @property
    def passed(self) -> bool:
        return self.check.certain and self.check.ok

    @property
    def failed(self) -> bool:
        return self.check.certain and not self.check.ok

    def standing(self, kind: ev.CheckKind, state: ev.CheckState, since: int = 0) -> ev.Standing:
        return ev.Standing(kind, state, self.check.command, self.check.outcome, self.batch, since)


def standing_of(steps: Sequence[LoggedStep], meanings: Sequence[Meaning]) -> tuple[ev.Standing, ...]:
    """The standing of each kind that has run."""
    runs: dict[ev.CheckKind, list[_Run]] = {kind: [] for kind in get_args(ev.CheckKind)}
    for meaning, since in reversed(list(_latest_first(steps, meanings))):
        for placed in meaning.checks:
            run = _Run(placed.check, placed.scope, meaning.run.batch, since)
            runs[run.check.kind].append(run)
            if run.check.kind == "check" and counts_tests(run.check.outcome):  # as when `make check` runs the tests
                runs["test"].append(run)
    return tuple(_standing(kind, of_kind) for kind, of_kind in runs.items() if of_kind)


def _standing(kind: ev.CheckKind, runs: Sequence[_Run]) -> ev.Standing:
    runs = _without_runs_on_undone_code(runs)
    failure = _unmended_failure(runs)
    last = runs[-1]
    if failure:
        passes_on_present_code = [run for run in runs if run.passed and not run.since.changed]
        passed_in = passes_on_present_code[-1].batch if passes_on_present_code else 0
        is_narrower_pass = last in passes_on_present_code and last.scope.is_narrower_than(failure.scope)
        return failure.standing(kind, "partial" if is_narrower_pass else "failed", since=passed_in)
    if not last.check.certain and not last.since.changed:
        return last.standing(kind, "unknown")
    if last.since.changed:
        return last.standing(kind, "stale", since=last.since.changed_in)._replace(changed=last.since.changed)
    if last.since.may_have_changed_in:
        return last.standing(kind, "unknown", since=last.since.may_have_changed_in)
    return _broadest_pass(runs).standing(kind, "passed")


def _without_runs_on_undone_code(runs: Sequence[_Run]) -> Sequence[_Run]:
    """The runs up to the last one on the present code. If the code has changed since every run, all of them."""
    for index in reversed(range(len(runs))):
        if not runs[index].since.changed:
            return runs[: index + 1]
    return runs


def _unmended_failure(runs: Sequence[_Run]) -> _Run | None:
    """The latest failure after which no run as broad has passed."""
    failures: list[_Run] = []
    for run in runs:
        if run.check.certain:  # a run that fails again takes the place of the failures that it covers
            # Checks that share a batch and an outcome were all blamed for one failure, so they are settled together.
            settled = {(failure.batch, failure.check.outcome) for failure in failures if _supersedes(run, failure)}
            failures = [failure for failure in failures if (failure.batch, failure.check.outcome) not in settled]
        if run.failed:
            failures.append(run)
    return failures[-1] if failures else None


def _supersedes(run: _Run, failure: _Run) -> bool:
    # With a variable, as in `pytest $dir` in a loop, the same command checks something else each time.
    has_variable = "$" in failure.check.command or any("$" in path for path in failure.scope.paths)
    if has_variable and run.batch == failure.batch:
        return False
    return run.scope.covers(failure.scope) or re.search(_DID_NOT_RUN, failure.check.outcome) is not None


def _broadest_pass(runs: Sequence[_Run]) -> _Run:
    """The last run or, if a broader one has also passed on the present code, that one."""
    best = runs[-1]
    for run in reversed(runs):
        if run.passed and run.since == Since() and best.scope.is_narrower_than(run.scope):
            best = run
    return best


def _latest_first(steps: Sequence[LoggedStep], meanings: Sequence[Meaning]) -> Iterator[tuple[Meaning, Since]]:
    """Each command that ran checks, with what has happened since. It walks back from the present."""
    past = _Past(steps)
    for meaning in reversed(meanings):
        run = meaning.run
        if meaning.checks:
            own_step = int(meaning.wrote_after_checks)
            past.go_back_to(run.steps_so_far - own_step)
            past.note_unrecorded(run.batch, *meaning.unrecorded_after_checks)
            yield meaning, past.since()
        past.note_unrecorded(run.batch, *meaning.unrecorded)


class _Past:
    """The code at an earlier moment, compared with the code now. So a change that was taken back is no change."""

    def __init__(self, steps: Sequence[LoggedStep]) -> None:
        self._steps = steps
        self._position = len(steps)
        self._now: dict[str, Version] = {}
        self._differing: dict[str, int] = {}  # each path that differs from now, and the batch that next changed it
        self._written: dict[str, int] = {}  # the same for writes that only a command's text shows
        self._may_have_changed_in = 0

    def go_back_to(self, position: int) -> None:
        """Goes to the moment when this many steps had been made."""
        while self._position > max(position, 0):
            self._position -= 1
            step = self._steps[self._position]
            if step.record.gap:
                self._may_have_changed_in = step.batch
            for change in reversed(code_changes(step)):
                now = self._now.setdefault(change.path, change.after)
                if change.before == now:
                    self._differing.pop(change.path, None)
                else:
                    self._differing[change.path] = step.batch

    def note_unrecorded(self, batch: int, written: Sequence[str], may_write: bool) -> None:
        self._written |= dict.fromkeys(written, batch)
        if may_write:
            self._may_have_changed_in = batch

    def since(self) -> Since:
        batches = {**self._written, **self._differing}
        first_files = sorted(batches, key=batches.__getitem__)[:_MOST_NAMED_FILES]
        return Since(tuple(first_files), min(batches.values(), default=0), self._may_have_changed_in)
