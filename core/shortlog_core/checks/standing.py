"""Where each kind of check stands, over a whole session. docs/receipt.md gives the five states."""

import re
from collections.abc import Sequence
from typing import NamedTuple, get_args

from shortlog_core import events as ev
from shortlog_core.bash.tallies import NO_TESTS_RAN, counts_tests
from shortlog_core.changes.steps import LoggedStep
from shortlog_core.checks.code import code_changes
from shortlog_core.checks.failures import ScopedRun, latest_open_failure
from shortlog_core.checks.log import RecentSteps
from shortlog_core.checks.runs import Meaning
from shortlog_core.checks.since import Since, past_checks

_KINDS: tuple[ev.CheckKind, ...] = get_args(ev.CheckKind)
_COMPILES_TO_TEST = r"(?:^|[ /])(?:go|cargo|mvnw?|gradlew?|dotnet|swift|mix|zig|sbt|bazel) "


class _RunThen(NamedTuple):
    """A run, and what has happened to the code since."""

    run: ScopedRun
    since: Since

    @property
    def passed_on_present_code(self) -> bool:
        return self.run.passed and not self.since.changed


def standing_of(recent: RecentSteps, meanings: Sequence[Meaning], root: str) -> tuple[ev.Standing, ...]:
    """The standing of each kind that has run."""
    by_kind = _runs_by_kind(recent, meanings, root)
    return tuple(_standing(kind, pasts) for kind, pasts in by_kind.items() if pasts)


def _standing(kind: ev.CheckKind, pasts: Sequence[_RunThen]) -> ev.Standing:
    pasts = _without_runs_on_undone_code(pasts)
    failure = latest_open_failure([past.run for past in pasts])
    if failure:
        return _standing_of_failure(kind, failure, pasts)
    run, since = pasts[-1]
    if since.changed:
        return _decided_by(run, kind, "stale")._replace(changed_in=since.changed_in, changed=since.changed)
    if not run.check.certain:
        return _decided_by(run, kind, "unknown")
    if since.may_have_changed_in:
        return _decided_by(run, kind, "unknown")._replace(changed_in=since.may_have_changed_in)
    return _decided_by(_broadest_pass(pasts), kind, "passed")


def _decided_by(run: ScopedRun, kind: ev.CheckKind, state: ev.CheckState) -> ev.Standing:
    return ev.Standing(kind, state, run.check.command, run.check.outcome, run.batch)


def _runs_by_kind(recent: RecentSteps, meanings: Sequence[Meaning], root: str) -> dict[ev.CheckKind, list[_RunThen]]:
    by_kind: dict[ev.CheckKind, list[_RunThen]] = {kind: [] for kind in _KINDS}
    changed_only_the_project = _changed_only_the_project(recent.steps)
    for placed, batch, since in past_checks(recent, meanings):
        run = ScopedRun(placed.check, placed.scope, batch)
        tested_nothing = run.passed and run.check.outcome == NO_TESTS_RAN
        tested_another_checkout = changed_only_the_project and _is_elsewhere(placed.folder, root)
        if not tested_nothing and not tested_another_checkout:
            for kind in _kinds_of(run, builds=by_kind["build"]):
                by_kind[kind].append(_RunThen(run, since))
    return by_kind


def _kinds_of(run: ScopedRun, builds: Sequence[_RunThen]) -> list[ev.CheckKind]:
    """The kinds that a run counts for. `builds` are the runs of that kind before it."""
    kinds = [run.check.kind]
    if run.check.kind == "check" and counts_tests(run.check.outcome):  # as when `make check` runs the tests
        kinds.append("test")
    if "test" in kinds and run.passed and builds and re.search(_COMPILES_TO_TEST, builds[0].run.check.command):
        kinds.append("build")
    return kinds


def _changed_only_the_project(steps: Sequence[LoggedStep]) -> bool:
    is_outside = {change.path.startswith("/") for step in steps for change in code_changes(step)}
    return is_outside == {False}


def _is_elsewhere(folder: str, root: str) -> bool:
    """Whether the folder is neither in the project nor above it. Paths of Windows cannot be compared."""
    return root.startswith("/") and folder.startswith("/") and not root.startswith(folder.rstrip("/") + "/")


def _standing_of_failure(kind: ev.CheckKind, failure: ScopedRun, pasts: Sequence[_RunThen]) -> ev.Standing:
    passes = [past for past in pasts if past.passed_on_present_code]
    if not passes:
        return _decided_by(failure, kind, "failed")
    last_pass = passes[-1]
    is_partial = last_pass is pasts[-1] and last_pass.run.scope.is_narrower_than(failure.scope)
    return _decided_by(failure, kind, "partial" if is_partial else "failed")._replace(passed_in=last_pass.run.batch)


def _without_runs_on_undone_code(pasts: Sequence[_RunThen]) -> Sequence[_RunThen]:
    """The runs up to the last one on the present code. If the code has changed since every run, all of them."""
    for index in reversed(range(len(pasts))):
        if not pasts[index].since.changed:
            return pasts[: index + 1]
    return pasts


def _broadest_pass(pasts: Sequence[_RunThen]) -> ScopedRun:
    """The last run or, if a broader one has also passed on the present code, that one."""
    best = pasts[-1].run
    for past in reversed(pasts):
        is_sure = past.passed_on_present_code and not past.since.may_have_changed_in
        if is_sure and best.scope.is_narrower_than(past.run.scope):
            best = past.run
    return best
