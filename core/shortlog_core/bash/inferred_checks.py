"""The checks of a command that has no traced statuses, inferred from its words, its overall outcome and its output."""

from collections.abc import Sequence
from typing import NamedTuple

from shortlog_core.bash import programs
from shortlog_core.bash.check_commands import echoed_kinds, may_run_a_check, name_of, named_check
from shortlog_core.bash.script import Command, Script
from shortlog_core.bash.tallies import counts_tests
from shortlog_core.bash.verdicts import Outcome, ToolSummary, summaries
from shortlog_core.events import Check, CheckKind


class _Candidate(NamedTuple):
    """A check in the script's text. It may not have run."""

    command: Command
    kind: CheckKind

    def ended(self, outcome: Outcome, *, certain: bool = True) -> Check:
        return Check(name_of(self.command), not outcome.failed, outcome.verdict, self.kind, certain)


def inferred_checks(script: Script, outcome: Outcome, output: str = "") -> tuple[Check, ...]:
    """The checks that the script ran. `outcome` is that of the whole script."""
    reported = summaries(output)
    if not output and counts_tests(outcome.verdict):  # only the verdict has been kept
        reported = [ToolSummary(outcome, "test")]
    candidates = _named_candidates(script)
    if outcome.failed:
        totals = [summary.kind for summary in reported if summary.is_total and summary.kind]
        candidates = candidates or _shown_candidates(script, totals)
        if not candidates:
            return ()
        return tuple(_checks_of_failed_script(script, candidates, outcome, reported))
    named_kinds = {candidate.kind for candidate in candidates}
    candidates += _shown_candidates(script, [kind for kind in kinds_shown(reported, output) if kind not in named_kinds])
    return tuple(_passed(candidate, script, reported, output) for candidate in candidates)


def unfinished_checks(script: Script, why: str) -> tuple[Check, ...]:
    """The checks of a script that did not run to its end. How any of them ended is not known."""
    checks = inferred_checks(script, Outcome(failed=True, verdict=why))
    return tuple(check._replace(certain=False) for check in checks)


def kinds_shown(reported: Sequence[ToolSummary], output: str) -> list[CheckKind]:
    """The kinds of check that the output of a command which worked shows it to have run."""
    summed_up = [summary.kind for summary in reported if summary.kind and not summary.outcome.failed]
    return list(dict.fromkeys([*summed_up, *echoed_kinds(output)]))


def _named_candidates(script: Script) -> list[_Candidate]:
    by_name = {}
    for command in script.commands:
        if check := named_check(command):
            by_name[name_of(command)] = _Candidate(command, check.kind)
    return list(by_name.values())


def _shown_candidates(script: Script, kinds: Sequence[CheckKind]) -> list[_Candidate]:
    """A check of each kind that only the output shows. They are put down to the last command that can have run them."""
    runners = [command for command in script.commands if may_run_a_check(command)]
    return [_Candidate(command, kind) for command in runners[-1:] for kind in dict.fromkeys(kinds)]


def _passed(candidate: _Candidate, script: Script, reported: Sequence[ToolSummary], output: str) -> Check:
    own = _summaries_of(candidate, reported)
    if own:
        return candidate.ended(own[0].outcome)
    # Tests print a summary. If `head` has cut it off and hidden the status, nothing says that they passed.
    may_be_cut_short = candidate.kind == "test" and bool(output.strip()) and _is_piped_to_head(candidate, script)
    return candidate.ended(Outcome(failed=False), certain=not may_be_cut_short)


def _is_piped_to_head(candidate: _Candidate, script: Script) -> bool:
    for pipeline in script.pipelines:
        commands = [stage.command for stage in pipeline.stages]
        if commands[0] == candidate.command and len(commands) == 2 and commands[1].program == "head":
            return True
    return False


def _summaries_of(candidate: _Candidate, reported: Sequence[ToolSummary]) -> list[ToolSummary]:
    """The summaries that this kind of check may have printed."""
    if candidate.kind == "check":
        return list(reported)
    if candidate.kind == "test":
        return [summary for summary in reported if summary.kind == "test"]
    return [summary for summary in reported if summary.kind in (candidate.kind, None)]


def _checks_of_failed_script(
    script: Script, candidates: Sequence[_Candidate], outcome: Outcome, reported: Sequence[ToolSummary]
) -> list[Check]:
    """Each check with its own summary, where it has one. The others are judged by what is left unexplained."""
    last_but_tests = next((candidate for candidate in reversed(candidates) if candidate.kind != "test"), None)
    checks = []
    silent = []  # the candidates with no summary of their own
    for candidate in candidates:
        own = _summaries_of(candidate, reported)
        failures = [summary for summary in own if summary.outcome.failed]
        # Findings of no known kind, such as a compiler's, are put down to the last check that may have printed them.
        if failures and failures[0].kind is None and candidate is not last_but_tests:
            continue
        if own:
            checks.append(candidate.ended((failures or own)[0].outcome))
        else:
            silent.append(candidate)
    if any(not check.ok for check in checks):
        return checks  # the silent ones passed, or never ran
    if silent:  # there is no telling which failed, unless there is only one
        return checks + [candidate.ended(outcome, certain=len(silent) == 1) for candidate in silent]
    # Every summary says that its check passed. So another command failed or, if there is none, a later step of a task.
    others = set(map(name_of, programs.main_commands(script))) - {check.command for check in checks}
    if not others:
        checks[-1] = candidates[-1].ended(outcome)
    return checks
