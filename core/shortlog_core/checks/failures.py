"""Which failed runs of one kind of check are still open, because no run as broad has ended since."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.bash.tallies import NO_TESTS_RAN
from shortlog_core.checks.scope import Scope

# A failure of this kind says nothing about the code: the command was wrong, or was run in the wrong place.
_DID_NOT_RUN = re.compile(
    rf"(?i)^{NO_TESTS_RAN}|^exit 12[67]|: (?:command )?not found|command not found|no such file or directory"
    r"|: no module named \w+$|could not find `|no.script|missing script|(?:unknown|unrecognized) (?:option|flag|arg)"
)


class ScopedRun(NamedTuple):
    check: ev.Check
    scope: Scope
    batch: int

    @property
    def passed(self) -> bool:
        return self.check.certain and self.check.ok


def latest_open_failure(runs: Sequence[ScopedRun]) -> ScopedRun | None:
    failures: list[ScopedRun] = []
    for run in runs:
        if not run.check.certain:
            continue
        for superseded in [failure for failure in failures if _supersedes(run, failure)]:
            failures = [failure for failure in failures if not _is_same_failure(failure, superseded)]
        if not run.check.ok:
            failures.append(run)
    return failures[-1] if failures else None


def _is_same_failure(one: ScopedRun, other: ScopedRun) -> bool:
    """Where one command ran several checks and there was no telling which failed, each was given that failure."""
    return one.batch == other.batch and one.check.outcome == other.check.outcome


def _supersedes(run: ScopedRun, failure: ScopedRun) -> bool:
    # With a variable, as in `pytest $dir` in a loop, the same command checks something else each time.
    has_variable = "$" in failure.check.command or any("$" in path for path in failure.scope.paths)
    if has_variable and run.batch == failure.batch:
        return False
    if _DID_NOT_RUN.search(failure.check.outcome):
        return True
    return run.scope.covers(failure.scope) or _passed_as_many(run, failure)


def _passed_as_many(run: ScopedRun, failure: ScopedRun) -> bool:
    """Whether a run that seems narrower has passed as many tests as the failed one ran, like `pytest src/tests`."""
    ran = re.match(r"(\d+) failed, (\d+) passed", failure.check.outcome)
    passed = re.match(r"(\d+) passed", run.check.outcome)
    if not ran or not passed or not run.scope.is_narrower_than(failure.scope):
        return False
    return int(passed[1]) >= int(ran[1]) + int(ran[2])
