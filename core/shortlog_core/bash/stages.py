"""What the exit status of one stage of a pipeline means: a failure, a negative result ("no match"), or no harm."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shortlog_core.bash import programs
from shortlog_core.bash.check_commands import may_run_a_check, named_check
from shortlog_core.bash.script import Command, Stage
from shortlog_core.bash.trace import Run
from shortlog_core.bash.verdicts import as_verdict, fatal_error, last_line, summaries
from shortlog_core.events import CheckKind

# Exit statuses
_XARGS_COMMAND_KILLED = 125
_NOT_FOUND = 127
_SIGNALS_START = 128  # a process that a signal ends has this status plus the signal's number
_CLOSED_PIPE = 141  # 128 + SIGPIPE
_STATUSES_AFTER_A_FAILED_WRITE = (1, 101, 120)  # 101 is a Rust panic, 120 a failed flush as Python exits

_IGNORES_SIGPIPE = r"python[\d.]*|pytest|unittest|pip3?|mypy|node|npm|npx|cargo|ruff|json\.tool"
_BROKEN_PIPE = "BrokenPipeError|EPIPE|Broken pipe"
_BUILTINS_WITH_STALE_STATUS = ("eval", "exit", "return")  # for these, the trace has the previous command's status
# If a pipeline prints nothing, this many later ones are searched for its output, as in `pytest >log; cat log`.
_RUNS_THAT_MAY_SHOW_OUTPUT = 4
_DEFAULT_HEAD_LINES = 10  # what `head` prints with no count
_ALL_BUT_THE_LAST = r"(?:-[nc] ?|=)-\d"  # `head -n -5`
_COUNTS_BYTES = r"-c|--bytes"


class EndedStage(NamedTuple):
    """A stage that ran, with its exit status."""

    stage: Stage
    status: int
    run: Run  # the execution of the pipeline that the stage is part of
    output: str  # the pipeline's output or, if it printed nothing, the output of the next few pipelines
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
            if stage.command.program not in _BUILTINS_WITH_STALE_STATUS:
                yield EndedStage(stage=stage, status=status, run=run, output=output, in_last_run=run is runs[-1])


def is_failure(ended: EndedStage, exit_code: int) -> bool:
    """Whether the stage makes the whole command, which ended with `exit_code`, a failure."""
    command = ended.command
    pipeline = ended.run.pipeline
    if ended.status == 0 or programs.negative_result(command, ended.status) or was_only_cut_short(ended):
        return False
    if is_check(ended):  # a failed check always counts, even in `pytest || true`
        return True
    if pipeline.negated or pipeline.handled or is_find_with_no_match(ended):
        return False
    is_compound = not command.words  # such as a loop; the commands inside it are judged separately
    if is_compound:
        return False
    if command.program == "wait" and ended.status > _SIGNALS_START:  # as in `kill $!; wait $!`
        return False
    # A command with `2>/dev/null` or inside `$(…)` is often only a probe, whose failure is expected.
    may_be_a_probe = ended.stage.silenced or command.nested
    if not may_be_a_probe:
        return True
    gave_the_exit_code = ended.in_last_run and exit_code != 0
    return gave_the_exit_code or programs.runs_code(command)


def is_check(ended: EndedStage) -> bool:
    return kind_of_check(ended) is not None


def kind_of_check(ended: EndedStage) -> CheckKind | None:
    """The kind of check that the stage was, or None if it was no check.

    A command that is named like a check counts. So does any script or task that printed a summary such as "3 passed",
    provided that the summary agrees with the stage's exit status.
    """
    pipeline = ended.run.pipeline
    is_meant_to_fail = pipeline.negated and not pipeline.handled  # `! pytest`, but not `if ! pytest`
    gave_way_to_a_fallback = ended.status == _NOT_FOUND and pipeline.handled  # `pytest || python -m pytest`
    if is_meant_to_fail or gave_way_to_a_fallback:
        return None
    if named := named_check(ended.command):
        return named.kind
    if not may_run_a_check(ended.command):
        return None
    stage_failed = ended.status != 0
    for summary in summaries(ended.run.output):
        if (summary.is_total or summary.kind == "test") and summary.outcome.failed == stage_failed:
            return summary.kind or "check"
    return None


def was_only_cut_short(ended: EndedStage) -> bool:
    """Whether the stage's nonzero status only means that a later stage, such as `head`, closed the pipe."""
    readers = _later_commands(ended)
    if not readers:
        return False
    if ended.status == _CLOSED_PIPE:
        return True
    if ended.status == _XARGS_COMMAND_KILLED and "xargs" in ended.command.words:
        return True
    # A program that ignores SIGPIPE exits with an ordinary error status, so only the output can show the cause.
    if ended.status in _STATUSES_AFTER_A_FAILED_WRITE and re.fullmatch(_IGNORES_SIGPIPE, ended.command.program):
        return _looks_cut_short(ended.run.output, readers)
    return False


def _later_commands(ended: EndedStage) -> list[Command]:
    stages = ended.run.pipeline.stages
    # Not index(): two stages may be equal.
    own_index = next(index for index, stage in enumerate(stages) if stage is ended.stage)
    return [stage.command for stage in stages[own_index + 1 :]]


def _looks_cut_short(output: str, readers: Sequence[Command]) -> bool:
    """Whether the output suggests a closed pipe and no real failure. `readers` are the later stages."""
    if any(summary.outcome.failed for summary in summaries(output)):
        return False
    if re.search(_BROKEN_PIPE, output):
        return True
    # Once `head` has printed all that it was asked for, it exits and so closes the pipe.
    heads = [reader for reader in readers if reader.program == "head"]
    return any(_has_printed_enough(head, output) for head in heads) and not fatal_error(output)


def _has_printed_enough(head: Command, output: str) -> bool:
    options = " ".join(head.arguments)
    if re.search(_ALL_BUT_THE_LAST, options):  # it has to read its whole input
        return False
    number = re.search(r"\d+", options)
    limit = int(number[0]) if number else _DEFAULT_HEAD_LINES
    if re.search(_COUNTS_BYTES, options):
        return len(output.encode(errors="replace")) >= limit
    return output.count("\n") >= limit


def is_find_with_no_match(ended: EndedStage) -> bool:
    """Whether the stage is a `find -exec grep … +` that exits 1 only because grep found no match."""
    if ended.command.program != "find" or ended.status != programs.NEGATIVE_STATUS:
        return False
    searches = any(word in programs.SEARCHERS for word in ended.command.words)
    complains = re.search(r"^(?:find|grep): ", ended.run.output, re.MULTILINE)
    return searches and not complains


def verdict_of(ended: EndedStage) -> str:
    """A short text from the output that says how the stage went, such as "3 failed", or "" if there is none."""
    failed = ended.status != 0
    if is_check(ended):
        for summary in summaries(ended.output):
            if summary.outcome.failed == failed:
                return summary.outcome.verdict
    if not failed:
        return ""
    known_error = fatal_error(ended.output)  # such as the last line of a traceback
    return known_error or _likely_error_line(ended)


def _likely_error_line(ended: EndedStage) -> str:
    """The line of the pipeline's output that is most likely this stage's error message, or ""."""
    output = ended.run.output
    prefixed_line = re.search(rf"^{re.escape(ended.command.program)}: .*", output, re.MULTILINE)
    if prefixed_line:
        return as_verdict(prefixed_line[0])
    # In the longer output of several stages, the last line may well come from another stage.
    if ended.run.pipeline.is_lone_command or output.count("\n") == 1:
        return last_line(output)
    return ""
