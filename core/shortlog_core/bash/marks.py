"""Whether a command worked, judged by the exit status of each stage (each command of a pipeline).

The output normally supplies only the wording, such as "3 failed". It decides only where statuses are missing.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from shortlog_core.bash import programs, stages
from shortlog_core.bash.check_commands import is_check, may_run_a_check, name_of
from shortlog_core.bash.inferred_checks import inferred_checks, kinds_shown
from shortlog_core.bash.outcomes import judge_command
from shortlog_core.bash.script import Command, Script
from shortlog_core.bash.stages import EndedStage
from shortlog_core.bash.trace import Run
from shortlog_core.bash.verdicts import Outcome, fatal_error, last_line, summaries
from shortlog_core.events import Check
from shortlog_core.text import one_line

CUT_SHORT = "cut short"  # the outcome of a check whose pipe was closed early, as in `pytest | head`
_STAGE_CHARS = 80  # how much of a failed stage's text is quoted to the model


class Mark(NamedTuple):
    """Whether a command shows ✗ or ✓, and the words beside that."""

    failed: bool
    verdict: str = ""  # such as "3 failed, 12 passed"
    hidden: str = ""  # a failure that the exit status does not show, in words for the model
    checks: tuple[Check, ...] = ()


def mark(script: Script, runs: Sequence[Run], exit_code: int, output: str, *, complete: bool) -> Mark:
    """The mark of a command that has ended.

    `runs` are the pipelines that were traced, with their statuses. If `complete` is false, some are missing, and the
    output is searched for signs of failure too.
    """
    if _is_one_command(script):  # a lone command is not traced, since its status is the exit code
        runs = [Run(script.pipelines[0], statuses=(exit_code,), output=output)]
        complete = True
    ended = list(stages.ended_stages(_without_retries(script, runs)))
    checks = tuple(check for stage in ended for check in _checks_of(stage))

    failures = [stage for stage in ended if stages.is_failure(stage, exit_code)]
    if failures:
        return _mark_of_failures(failures, exit_code, checks)

    # No stage is known to have failed. A nonzero exit code may be only a negative result, such as grep's "no match".
    last_nonzero = _last_nonzero(ended)
    negative_result = ""
    if last_nonzero and last_nonzero.status == exit_code:
        negative_result = programs.negative_result(last_nonzero.command, exit_code)
    error_code = 0 if negative_result else exit_code

    if not complete or _ran_code_untraced(script, ended):
        outcome = _judge_by_output(script, error_code, output)
        if outcome.failed:
            return Mark(failed=True, verdict=outcome.verdict, checks=checks or inferred_checks(script, outcome, output))
        if not ended:  # nothing was traced, so the output is the only evidence
            return Mark(failed=False, verdict=outcome.verdict, checks=inferred_checks(script, outcome, output))

    if error_code and not _has_harmless_status(last_nonzero):
        return Mark(failed=True, verdict=fatal_error(output) or last_line(output), checks=checks)
    verdict = _most_telling_outcome(checks) or programs.negative_verdict(negative_result, script, output)
    return Mark(failed=False, verdict=verdict, checks=checks)


def untraced_mark(script: Script, exit_code: int | None, output: str) -> Mark:
    """The mark of a command that has ended and has no traced statuses, such as another agent's."""
    outcome = judge_command(script, exit_code, output)
    only_reports = exit_code == 0 and not script.hides_status and not any(map(is_check, script.commands))
    if outcome.failed and only_reports:  # a task that lists findings and is content with them
        return Mark(failed=True, verdict=outcome.verdict)
    return Mark(failed=outcome.failed, verdict=outcome.verdict, checks=inferred_checks(script, outcome, output))


def _judge_by_output(script: Script, exit_code: int, output: str) -> Outcome:
    # Setting `hides_status` makes an error message in the output count as a failure even if the exit code is 0.
    return judge_command(script._replace(hides_status=True), exit_code, output)


def _has_harmless_status(stage: EndedStage | None) -> bool:
    return stage is not None and (stages.was_only_cut_short(stage) or stages.is_find_with_no_match(stage))


def _is_one_command(script: Script) -> bool:
    if len(script.pipelines) != 1:
        return False
    [pipeline] = script.pipelines
    return pipeline.is_lone_command and not pipeline.background


def _without_retries(script: Script, runs: Sequence[Run]) -> Sequence[Run]:
    """The runs, without the failed attempts of a retry loop that finally succeeded.

    An example is `for i in 1 2 3; do curl … && break; done`.
    """
    if not any(command.program == "break" for command in script.commands):
        return runs
    # A pipeline is identified by `start`, its offset in the source.
    last_attempts = {run.pipeline.start: run for run in runs}
    followed_by_break = {
        run.pipeline.start for run, next_run in pairwise(runs) if next_run.pipeline.stages[0].text == "break"
    }

    def is_superseded(run: Run) -> bool:
        last_attempt = last_attempts[run.pipeline.start]
        finally_succeeded = all(status == 0 for status in last_attempt.statuses)
        return run.pipeline.start in followed_by_break and finally_succeeded and run is not last_attempt

    return [run for run in runs if not is_superseded(run)]


def _checks_of(ended: EndedStage) -> list[Check]:
    """The stage as a check, after the other kinds that it shows to have run, as `make check` and a git hook may."""
    own = _as_check(ended)
    checks = []
    if ended.status == 0 and may_run_a_check(ended.command):
        shown = kinds_shown(summaries(ended.run.output), ended.run.output)
        others = [kind for kind in shown if own is None or kind != own.kind]
        checks = [Check(name_of(ended.command), ok=True, kind=kind) for kind in others]
    if own:
        checks.append(own)
    return checks


def _as_check(ended: EndedStage) -> Check | None:
    kind = stages.kind_of_check(ended)
    if kind is None:
        return None
    name = name_of(ended.command)
    if ended.status == 0:
        return Check(name, ok=True, outcome=stages.verdict_of(ended), kind=kind)
    if stages.was_only_cut_short(ended):
        return Check(name, ok=True, outcome=CUT_SHORT, kind=kind, certain=False)
    return Check(name, ok=False, outcome=stages.verdict_of(ended) or f"exit {ended.status}", kind=kind)


def _mark_of_failures(failures: Sequence[EndedStage], exit_code: int, checks: tuple[Check, ...]) -> Mark:
    """The mark that reports the first failed check or, if no check failed, the first failed stage."""
    failure = next(filter(stages.is_check, failures), failures[0])
    verdict = stages.verdict_of(failure)
    if exit_code:  # the exit code already tells the model of the failure, so `hidden` is not needed
        return Mark(failed=True, verdict=verdict, checks=checks)
    return Mark(
        failed=True,
        verdict=verdict or f"{failure.command.program} exited {failure.status}",
        hidden=f"`{one_line(failure.stage.text, _STAGE_CHARS)}` failed with exit code {failure.status}",
        checks=checks,
    )


def _last_nonzero(ended: Sequence[EndedStage]) -> EndedStage | None:
    """In the pipeline that ran last, the last stage with a nonzero status. None if there is no such stage."""
    return next((stage for stage in reversed(ended) if stage.in_last_run and stage.status), None)


def _ran_code_untraced(script: Script, ended: Sequence[EndedStage]) -> bool:
    """Whether code ran where tracing sees no status: in `sh -c`, `find -exec`, `$(…)` or the background."""
    traced = {stage.command for stage in ended}
    if any(map(_is_shell_with_several_commands, traced)) or any(map(_is_find_exec_that_may_write, script.commands)):
        return True
    untraced = [command for command in script.commands if command.nested and command not in traced]
    for pipeline in script.pipelines:
        if pipeline.background:
            untraced.extend(stage.command for stage in pipeline.stages)
    return any(is_check(command) or programs.runs_code(command) for command in untraced)


def _is_shell_with_several_commands(command: Command) -> bool:
    """Whether the command is a `sh -c` of several commands, which reports only the status of the last."""
    if command.program not in programs.SHELLS:
        return False
    has_option_c = any(re.fullmatch(r"-\w*c", word) for word in command.core)
    has_several_commands = any(re.search(r"[|;\n]", word) for word in command.core)
    return has_option_c and has_several_commands


def _is_find_exec_that_may_write(command: Command) -> bool:
    runs_commands = "-exec" in command.words or "-execdir" in command.words
    return command.program == "find" and runs_commands and not programs.only_looks(command)


def _most_telling_outcome(checks: Sequence[Check]) -> str:
    """The most informative outcome: the first with a count (`4 passed` beats `no issues`), or else just the first."""
    outcomes = [check.outcome for check in checks if check.outcome]
    for outcome in outcomes:
        if outcome[0].isdigit():
            return outcome
    return outcomes[0] if outcomes else ""
