"""Where each kind of check stands, over a whole session. docs/receipt.md gives the five states."""

import re
from collections.abc import Sequence
from typing import NamedTuple, get_args

from shortlog_core import events as ev
from shortlog_core.bash.tallies import NO_TESTS_RAN, counts_tests
from shortlog_core.changes.log import LoggedStep
from shortlog_core.checks.code import code_changes
from shortlog_core.checks.runs import Meaning
from shortlog_core.checks.scope import Scope
from shortlog_core.checks.since import Since, past_checks

_MOST_OPEN_FAILURES = 20  # of one kind; older ones are forgotten, so that a long session stays quick
# A failure of this kind says nothing about the code: the command was wrong, or was run in the wrong place.
_DID_NOT_RUN = (
    rf"(?i)^{NO_TESTS_RAN}|^exit 12[67]|: (?:command )?not found|command not found|no such file or directory"
    r"|: no module named \w+$|could not find `|no.script|missing script|(?:unknown|unrecognized) (?:option|flag|arg)"
)
_COMPILES_TO_TEST = r"(?:^|[ /])(?:go|cargo|mvnw?|gradlew?|dotnet|swift|mix|zig|sbt|bazel) "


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

    def standing(self, kind: ev.CheckKind, state: ev.CheckState) -> ev.Standing:
        return ev.Standing(kind, state, self.check.command, self.check.outcome, self.batch)


def standing_of(steps: Sequence[LoggedStep], meanings: Sequence[Meaning], root: str) -> tuple[ev.Standing, ...]:
    """The standing of each kind that has run."""
    runs: dict[ev.CheckKind, list[_Run]] = {kind: [] for kind in get_args(ev.CheckKind)}
    changed_only_the_project = _changed_only_the_project(steps)
    for placed, batch, since in past_checks(steps, meanings):
        run = _Run(placed.check, placed.scope, batch, since)
        tested_nothing = run.passed and run.check.outcome == NO_TESTS_RAN
        tested_another_checkout = changed_only_the_project and _is_elsewhere(placed.folder, root)
        if not tested_nothing and not tested_another_checkout:
            for kind in _kinds_of(run, builds=runs["build"]):
                runs[kind].append(run)
    return tuple(_standing(kind, of_kind) for kind, of_kind in runs.items() if of_kind)


def _kinds_of(run: _Run, builds: Sequence[_Run]) -> list[ev.CheckKind]:
    """The kinds that a run counts for. `builds` are the runs of that kind before it."""
    kinds = [run.check.kind]
    if run.check.kind == "check" and counts_tests(run.check.outcome):  # as when `make check` runs the tests
        kinds.append("test")
    if "test" in kinds and run.passed and builds and re.search(_COMPILES_TO_TEST, builds[0].check.command):
        kinds.append("build")
    return kinds


def _changed_only_the_project(steps: Sequence[LoggedStep]) -> bool:
    is_outside = {change.path.startswith("/") for step in steps for change in code_changes(step)}
    return is_outside == {False}


def _is_elsewhere(folder: str, root: str) -> bool:
    """Whether the folder is neither in the project nor above it. Paths of Windows cannot be compared."""
    return root.startswith("/") and folder.startswith("/") and not root.startswith(folder.rstrip("/") + "/")


def _standing(kind: ev.CheckKind, runs: Sequence[_Run]) -> ev.Standing:
    runs = _without_runs_on_undone_code(runs)
    failure = _unmended_failure(runs)
    if failure:
        return _standing_of_failure(kind, failure, runs)
    last = runs[-1]
    since = last.since
    if since.changed:
        return last.standing(kind, "stale")._replace(changed_in=since.changed_in, changed=since.changed)
    if not last.check.certain:
        return last.standing(kind, "unknown")
    if since.may_have_changed_in:
        return last.standing(kind, "unknown")._replace(changed_in=since.may_have_changed_in)
    return _broadest_pass(runs).standing(kind, "passed")


def _standing_of_failure(kind: ev.CheckKind, failure: _Run, runs: Sequence[_Run]) -> ev.Standing:
    passes_on_present_code = [run for run in runs if run.passed and not run.since.changed]
    if not passes_on_present_code:
        return failure.standing(kind, "failed")
    last_pass = passes_on_present_code[-1]
    is_partial = last_pass is runs[-1] and last_pass.scope.is_narrower_than(failure.scope)
    return failure.standing(kind, "partial" if is_partial else "failed")._replace(passed_in=last_pass.batch)


def _without_runs_on_undone_code(runs: Sequence[_Run]) -> Sequence[_Run]:
    """The runs up to the last one on the present code. If the code has changed since every run, all of them."""
    for index in reversed(range(len(runs))):
        if not runs[index].since.changed:
            return runs[: index + 1]
    return runs


def _unmended_failure(runs: Sequence[_Run]) -> _Run | None:
    """The latest failure after which no run as broad has ended."""
    failures: list[_Run] = []
    for run in runs:
        if not run.check.certain:
            continue
        for superseded in [failure for failure in failures if _supersedes(run, failure)]:
            failures = [failure for failure in failures if not _is_same_failure(failure, superseded)]
        if run.failed:
            failures = [*failures, run][-_MOST_OPEN_FAILURES:]
    return failures[-1] if failures else None


def _is_same_failure(one: _Run, other: _Run) -> bool:
    """Where one command ran several checks and there was no telling which failed, each was given that failure."""
    return one.batch == other.batch and one.check.outcome == other.check.outcome


def _supersedes(run: _Run, failure: _Run) -> bool:
    # With a variable, as in `pytest $dir` in a loop, the same command checks something else each time.
    has_variable = "$" in failure.check.command or any("$" in path for path in failure.scope.paths)
    if has_variable and run.batch == failure.batch:
        return False
    if re.search(_DID_NOT_RUN, failure.check.outcome):
        return True
    return run.scope.covers(failure.scope) or _passed_as_many(run, failure)


def _passed_as_many(run: _Run, failure: _Run) -> bool:
    """Whether a run that seems narrower has passed as many tests as the failed one ran, like `pytest src/tests`."""
    ran = re.match(r"(\d+) failed, (\d+) passed", failure.check.outcome)
    passed = re.match(r"(\d+) passed", run.check.outcome)
    if not ran or not passed or not run.scope.is_narrower_than(failure.scope):
        return False
    return int(passed[1]) >= int(ran[1]) + int(ran[2])


def _broadest_pass(runs: Sequence[_Run]) -> _Run:
    """The last run or, if a broader one has also passed on the present code, that one."""
    best = runs[-1]
    for run in reversed(runs):
        if run.passed and run.since == Since() and best.scope.is_narrower_than(run.scope):
            best = run
    return best
