"""Whether a command worked, from the status of each of its stages. Output only supplies the words."""

import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from shortlog_core.bash import programs
from shortlog_core.bash.outcomes import judge_command
from shortlog_core.bash.script import Command, Script, Stage
from shortlog_core.bash.trace import Run
from shortlog_core.bash.verdicts import Outcome, last_line, last_words, summaries
from shortlog_core.events import Check
from shortlog_core.text import one_line

CUT_SHORT = "cut short"
_CLOSED_PIPE = 141
_NOT_FOUND = 127
_IGNORES_SIGPIPE = r"python[\d.]*|pytest|unittest|pip3?|mypy|node|npm|npx|cargo|ruff|json\.tool"


class Mark(NamedTuple):
    failed: bool
    verdict: str = ""
    hidden: str = ""  # a failure that the exit status does not show, in words for the model
    checks: tuple[Check, ...] = ()


class _Ended(NamedTuple):
    stage: Stage
    status: int
    run: Run
    output: str  # its pipeline's, or what came after if that printed nothing

    @property
    def command(self) -> Command:
        return self.stage.command


def mark(script: Script, runs: Sequence[Run], exit_code: int, output: str, complete: bool) -> Mark:
    """Not `complete`: some stages ran untraced, and for those the text must serve."""
    if len(script.pipelines) == 1 and len(script.pipelines[0].stages) == 1 and not script.pipelines[0].background:
        runs, complete = [Run(script.pipelines[0], (exit_code,), output)], True
    ended = list(_stages(_without_retries(script, runs)))
    checks = tuple(_check(each) for each in ended if _is_check(each))
    if failures := [each for each in ended if _matters(each, last=each.run is runs[-1] and exit_code != 0)]:
        first = next(filter(_is_check, failures), failures[0])
        name = one_line(first.stage.text, 80)
        hidden = "" if exit_code else f"`{name}` failed with exit code {first.status}"
        return Mark(
            True,
            _words(first, failed=True) or (f"{first.command.program} exited {first.status}" if hidden else ""),
            hidden,
            checks,
        )
    last = next((each for each in reversed(ended) if each.status and each.run is runs[-1]), None)
    answer = programs.answer(last.command, last.status) if last and last.status == exit_code else ""
    if not complete or any(_hides_a_script(each.command) for each in ended) or _runs_code_untraced(script, ended):
        failed, verdict = judge_command(script._replace(hides_status=True), 0 if answer else exit_code, output)
        if failed and not checks:
            checks = checks_by_text(script, Outcome(failed, verdict))
        if failed or not ended:
            return Mark(failed, verdict, checks=checks)
    if exit_code and not answer and not (last and _only_cut_short(last)) and not _is_empty_find(last):
        return Mark(True, last_words(output) or last_line(output), checks=checks)
    passed = [check.outcome for check in checks if check.outcome]
    return Mark(
        False, next((words for words in passed if words[0].isdigit()), passed[0] if passed else answer), checks=checks
    )


def _without_retries(script: Script, runs: Sequence[Run]) -> Sequence[Run]:
    """In a loop that breaks once it works, only the last attempt counts."""
    if not any(command.program == "break" for command in script.commands):
        return runs
    last = {run.pipeline.start: run for run in runs}
    leaves = {run.pipeline.start for run, after in pairwise(runs) if after.pipeline.stages[0].text == "break"}
    worked = {start for start in leaves if not any(last[start].statuses)}
    return [run for run in runs if run.pipeline.start not in worked or run is last[run.pipeline.start]]


def _runs_code_untraced(script: Script, ended: Sequence[_Ended]) -> bool:
    """Bash gives no status for what runs in the background, in an argument, or under `find -exec`."""
    seen = {each.command for each in ended}
    hidden = [c for c in script.commands if c.nested and c not in seen]
    hidden += (stage.command for each in script.pipelines if each.background for stage in each.stages)
    finds = any(c.program == "find" and "-exec" in c.words and not programs.only_looks(c) for c in script.commands)
    return finds or any(programs.is_check(command) or programs.runs_code(command) for command in hidden)


def _stages(runs: Sequence[Run]) -> Iterator[_Ended]:
    for at, run in enumerate(runs):
        later = "".join(each.output for each in runs[at + 1 : at + 5])
        for stage, status in zip(run.pipeline.stages, run.statuses, strict=True):
            if stage.command.program not in ("eval", "exit", "return"):  # what bash reports for these is stale
                yield _Ended(stage, status, run, run.output if run.output.strip() else later)


def _matters(ended: _Ended, last: bool) -> bool:
    command, pipeline = ended.command, ended.run.pipeline
    if not ended.status or programs.answer(command, ended.status) or _only_cut_short(ended):
        return False
    if _is_check(ended):
        return True
    if (
        pipeline.negated
        or not command.words
        or _is_empty_find(ended)
        or (command.program == "wait" and ended.status > 128)
    ):
        return False  # a compound has the status of something inside it, which is judged there
    expected = ended.stage.silenced and not programs.runs_code(command) and not last
    return not (pipeline.handled or expected or (command.nested and not last and not programs.runs_code(command)))


def _is_check(ended: _Ended) -> bool:
    pipeline = ended.run.pipeline
    if (pipeline.negated and not pipeline.handled) or (ended.status == _NOT_FOUND and pipeline.handled):
        return False
    if programs.is_check(ended.command):
        return True
    said = summaries(ended.run.output) if programs.runs_code(ended.command) else []
    return bool(said) and said[0].failed == bool(ended.status)


def _only_cut_short(ended: _Ended) -> bool:
    """`head` has closed the pipe. Some programs then exit with a status of their own, and only their words can tell."""
    stages = ended.run.pipeline.stages
    readers = stages[next(at for at, stage in enumerate(stages) if stage is ended.stage) + 1 :]
    if not readers or ended.status == _CLOSED_PIPE or (ended.status == 125 and "xargs" in ended.command.words):
        return bool(readers)
    if ended.status not in (1, 101, 120) or not re.fullmatch(_IGNORES_SIGPIPE, ended.command.program):
        return False
    output = ended.run.output
    if re.search("BrokenPipeError|EPIPE|Broken pipe", output):
        return not any(said.failed for said in summaries(output))
    heads = (re.search(r"\d+|$", " ".join(each.command.words)) for each in readers if each.command.program == "head")
    filled = any(output.count("\n") >= int(found[0] or 10) for found in heads if found)
    return filled and not last_words(output) and not any(said.failed for said in summaries(output))


def _is_empty_find(ended: _Ended | None) -> bool:
    """`find -exec grep … +` passes on grep's "no"."""
    if ended is None or ended.command.program != "find" or ended.status != 1:
        return False
    return bool(programs.SEARCHERS & set(ended.command.words)) and not re.search(
        r"(?m)^(?:find|grep): ", ended.run.output
    )


def _hides_a_script(command: Command) -> bool:
    shell = re.fullmatch(r"(?:ba|da|z)?sh", command.program) and any(re.fullmatch(r"-\w*c", w) for w in command.core)
    return bool(shell) and any(re.search(r"[|;\n]", word) for word in command.core)


def _words(ended: _Ended, failed: bool) -> str:
    agreeing = (said.verdict for said in summaries(ended.output) if said.failed == failed)
    words = next(agreeing, "") if _is_check(ended) else ""
    if words or not failed:
        return words
    own = re.search(rf"(?m)^{re.escape(ended.command.program)}: .*", ended.run.output)
    alone = len(ended.run.pipeline.stages) == 1 or ended.run.output.count("\n") == 1
    return last_words(ended.output) or (one_line(own[0], 100) if own else last_line(ended.run.output) if alone else "")


def _check(ended: _Ended) -> Check:
    name = name_of(ended.command)
    if ended.status and _only_cut_short(ended):
        return Check(name, True, CUT_SHORT)
    return Check(
        name, not ended.status, _words(ended, bool(ended.status)) or (f"exit {ended.status}" if ended.status else "")
    )


def name_of(command: Command) -> str:
    return one_line(" ".join(word if word in command.expanded else shlex.quote(word) for word in command.words))


def checks_by_text(script: Script, outcome: Outcome) -> tuple[Check, ...]:
    """Where no stage's status is known. If one of several failed, nothing says which, so they stand as one."""
    names = [*dict.fromkeys(name_of(command) for command in script.commands if programs.is_check(command))]
    if not names and re.match(r"\d+ (?:passed|failed)", outcome.verdict):
        names = [name_of(command) for command in script.commands if programs.runs_code(command)][-1:]
    if outcome.failed and names:
        return (Check(one_line(" && ".join(names)), False, outcome.verdict),)
    return tuple(Check(name, True, "" if names[1:] else outcome.verdict) for name in names)
