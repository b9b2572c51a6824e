"""What the exit status of one stage of a pipeline means: a failure, a "no", or nothing to speak of."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shortlog_core.bash import programs
from shortlog_core.bash.script import Command, Stage
from shortlog_core.bash.trace import Run
from shortlog_core.bash.verdicts import as_verdict, last_line, last_words, summaries

_XARGS_COMMAND_KILLED = 125
_NOT_FOUND = 127
_SIGNALS_START = 128  # a process that a signal ends has this status plus the signal's number
_CLOSED_PIPE = 141
_IGNORES_SIGPIPE = r"python[\d.]*|pytest|unittest|pip3?|mypy|node|npm|npx|cargo|ruff|json\.tool"
_STATUSES_AFTER_A_FAILED_WRITE = (1, 101, 120)  # most programs', Rust's, and Python's as it exits
_BROKEN_PIPE = "BrokenPipeError|EPIPE|Broken pipe"
_STALE_STATUS = ("eval", "exit", "return")  # for these, bash reports the status of what came before
_RUNS_THAT_MAY_SHOW_OUTPUT = 4  # as `cat` does in `pytest >log; cat log`
_HEADS_LINES = 10  # by default


class EndedStage(NamedTuple):
    """A stage that ran, with its exit status."""

    stage: Stage
    status: int
    run: Run
    output: str  # its pipeline's, or what came after if that printed nothing
    in_last_run: bool

    @property
    def command(self) -> Command:
        return self.stage.command


def ended_stages(runs: Sequence[Run]) -> Iterator[EndedStage]:
    for index, run in enumerate(runs):
        output = run.output
        if not output.strip():
            next_runs = runs[index + 1 : index + 1 + _RUNS_THAT_MAY_SHOW_OUTPUT]
            output = "".join(next_run.output for next_run in next_runs)
        for stage, status in zip(run.pipeline.stages, run.statuses, strict=True):
            if stage.command.program not in _STALE_STATUS:
                yield EndedStage(stage=stage, status=status, run=run, output=output, in_last_run=run is runs[-1])


def is_failure(ended: EndedStage, exit_code: int) -> bool:
    """Whether the stage makes the whole command, which ended with `exit_code`, a failure."""
    command = ended.command
    pipeline = ended.run.pipeline
    if ended.status == 0 or programs.answer(command, ended.status) or was_only_cut_short(ended):
        return False
    if is_check(ended):  # even before `|| true`
        return True
    if pipeline.negated or pipeline.handled or is_empty_find(ended):
        return False
    if not command.words:  # a compound has the status of something inside it, which is judged there
        return False
    if command.program == "wait" and ended.status > _SIGNALS_START:  # for a process that was killed
        return False
    may_be_meant_to_fail = ended.stage.silenced or command.nested
    gave_the_exit_code = ended.in_last_run and exit_code != 0
    return not may_be_meant_to_fail or gave_the_exit_code or programs.runs_code(command)


def is_check(ended: EndedStage) -> bool:
    """Whether the stage was a test, a lint or a build: by its name, or by a summary that agrees with its status."""
    pipeline = ended.run.pipeline
    is_meant_to_fail = pipeline.negated and not pipeline.handled
    gave_way_to_a_fallback = ended.status == _NOT_FOUND and pipeline.handled
    if is_meant_to_fail or gave_way_to_a_fallback:
        return False
    if programs.is_check(ended.command):
        return True
    if not programs.runs_code(ended.command):
        return False
    outcomes = summaries(ended.run.output)
    return bool(outcomes) and outcomes[0].failed == bool(ended.status)


def was_only_cut_short(ended: EndedStage) -> bool:
    """Whether its status only means that a later stage, such as `head`, closed the pipe."""
    readers = _later_commands(ended)
    if not readers:
        return False
    if ended.status == _CLOSED_PIPE:
        return True
    if ended.status == _XARGS_COMMAND_KILLED and "xargs" in ended.command.words:
        return True
    # Some programs then exit with a status of their own, and only their words can tell.
    if ended.status in _STATUSES_AFTER_A_FAILED_WRITE and re.fullmatch(_IGNORES_SIGPIPE, ended.command.program):
        return _looks_cut_short(ended.run.output, readers)
    return False


def _later_commands(ended: EndedStage) -> list[Command]:
    stages = ended.run.pipeline.stages
    # Not index(): two stages may be equal.
    own_index = next(index for index, stage in enumerate(stages) if stage is ended.stage)
    return [stage.command for stage in stages[own_index + 1 :]]


def _looks_cut_short(output: str, readers: Sequence[Command]) -> bool:
    if any(outcome.failed for outcome in summaries(output)):
        return False
    if re.search(_BROKEN_PIPE, output):
        return True
    heads = [reader for reader in readers if reader.program == "head"]
    filled_a_head = any(output.count("\n") >= _lines_taken_by(head) for head in heads)
    return filled_a_head and not last_words(output)


def _lines_taken_by(head: Command) -> int:
    number = re.search(r"\d+", " ".join(head.words))
    return int(number[0]) if number else _HEADS_LINES


def is_empty_find(ended: EndedStage) -> bool:
    """Whether it is a `find -exec grep … +` that passes on grep's "no"."""
    if ended.command.program != "find" or ended.status != programs.NO:
        return False
    searches = any(word in programs.SEARCHERS for word in ended.command.words)
    complains = re.search(r"^(?:find|grep): ", ended.run.output, re.MULTILINE)
    return searches and not complains


def verdict_of(ended: EndedStage) -> str:
    """The words in the output that say how the stage went, or "" if none do."""
    failed = ended.status != 0
    if is_check(ended):
        for outcome in summaries(ended.output):
            if outcome.failed == failed:
                return outcome.verdict
    if not failed:
        return ""
    return last_words(ended.output) or _own_last_words(ended)


def _own_last_words(ended: EndedStage) -> str:
    """A line of its pipeline's output that is likely to be this stage's, or ""."""
    output = ended.run.output
    signed_line = re.search(rf"^{re.escape(ended.command.program)}: .*", output, re.MULTILINE)
    if signed_line:
        return as_verdict(signed_line[0])
    if ended.run.pipeline.is_lone_command or output.count("\n") == 1:
        return last_line(output)
    return ""
