"""Whether a command worked, judged by its source, exit code and output. This is for commands that were not traced.

A pipe or a `;` can hide a failure from the exit code, so the output is searched for failures too. The exception is a
command that only displays things: the failures that `cat test.log` prints are not its own.
"""

import re

from shortlog_core.bash import programs
from shortlog_core.bash.script import Script
from shortlog_core.bash.verdicts import Outcome, as_verdict, failed_task, fatal_error, last_line, summaries

# An error line such as `cat: x: No such file`. `{programs}` is filled in with the names of the script's programs.
_COMPLAINT = r"^(?:(?:{programs}|\S*sh): .*(?:No such file|Permission denied|not found).*|fatal: .*)"
# What a program prints when it is called wrongly: a complaint about an option, and then how to call it.
_WRONG_USE = r"(?i)\s*(\w+: .*(?:option|argument|flag).*)\n(?:.*\n){0,4}\s*(?:usage:|try )"
_GIVES_UP = r"(?i)^(?!warning).*\b(?:not|cannot|error|illegal|invalid|unknown|no such)\b"
_MOST_LINES_OF_A_COMPLAINT = 3
_SEARCHED_CHARS = 30_000  # only this much of the output's end is searched for a complaint


def judge_command(script: Script, exit_code: int | None, output: str) -> Outcome:
    """Whether the command failed, with a short verdict such as "3 failed". `exit_code` is None if it is not known."""
    hidden = _hidden_complaint(script, output) if not exit_code else ""
    if hidden:
        return Outcome(failed=True, verdict=as_verdict(hidden))
    if programs.script_only_looks(script):
        return _judge_viewing_script(script, exit_code, output)

    reported = [summary.outcome for summary in summaries(output)]
    for outcome in reported:
        if outcome.failed:
            return outcome
    runner_says = failed_task(output) if exit_code != 0 or script.hides_status else ""
    if runner_says:
        return Outcome(failed=True, verdict=fatal_error(output) or runner_says)
    passing_verdict = reported[0].verdict if reported else ""

    # Exit code 1 may be a negative result, such as grep's "no match", and not an error.
    negative_result = _meaning_of_status_1_after_a_pipe(script) if exit_code == programs.NEGATIVE_STATUS else ""
    if exit_code and not negative_result:
        return Outcome(failed=True, verdict=fatal_error(output) or passing_verdict or last_line(output))
    if passing_verdict:
        return Outcome(failed=False, verdict=passing_verdict)
    if exit_code is None or script.hides_status:  # the exit code does not prove success, so look for an error message
        error = fatal_error(output)
        if error:
            return Outcome(failed=True, verdict=error)
    return Outcome(failed=False, verdict=programs.negative_verdict(negative_result, script, output))


def _hidden_complaint(script: Script, output: str) -> str:
    """The message with which one of the script's programs gave up before anything else was printed, or ""."""
    expects_failures = any(pipeline.handled for pipeline in script.pipelines)
    if not script.hides_status or expects_failures:
        return ""
    wrong_use = re.match(_WRONG_USE, output[:_SEARCHED_CHARS])
    if wrong_use:
        return wrong_use[1]
    lines = output.strip().split("\n", _MOST_LINES_OF_A_COMPLAINT)
    speaker, _, message = lines[0].partition(": ")
    # By custom a program begins its complaint with its name. That of `which` is only a negative result.
    is_own_program = speaker != "which" and any(command.program == speaker for command in script.commands)
    if is_own_program and len(lines) <= _MOST_LINES_OF_A_COMPLAINT and re.search(_GIVES_UP, message):
        return lines[0]
    return ""


def _judge_viewing_script(script: Script, exit_code: int | None, output: str) -> Outcome:
    """The outcome of a script that only displays things, such as `cat`, `ls` or `grep`."""
    complaint = _complaint(script, output)
    negative_result = _meaning_of_status_1(script)
    if negative_result and not complaint and exit_code in (programs.NEGATIVE_STATUS, programs.XARGS_NEGATIVE_STATUS):
        return Outcome(failed=False, verdict=programs.negative_verdict(negative_result, script, output))
    if exit_code:
        return Outcome(failed=True, verdict=as_verdict(complaint) or last_line(output))
    # `cat missing | head` exits 0. Its error message counts only if it is the whole output, since amid other lines
    # it may be part of a log that was displayed.
    if complaint and script.hides_status and complaint == output.strip():
        return Outcome(failed=True, verdict=as_verdict(complaint))
    return Outcome(failed=False)


def _complaint(script: Script, output: str) -> str:
    """The line in which the shell or one of the script's programs says that it cannot read something, or ""."""
    names = "|".join({re.escape(command.program) for command in script.commands})
    match = re.search(_COMPLAINT.format(programs=names), output[-_SEARCHED_CHARS:], re.MULTILINE)
    return match[0] if match else ""


def _meaning_of_status_1(script: Script) -> str:
    """What exit status 1 means for the script's last command, such as "no match". It is "" if 1 means an error."""
    for command in reversed(script.commands):
        if command.program in ("echo", "printf"):  # in `grep x file && echo found`, a status of 1 is grep's
            continue
        status = programs.XARGS_NEGATIVE_STATUS if "xargs" in command.words else programs.NEGATIVE_STATUS
        return programs.negative_result(command, status)
    return ""


def _meaning_of_status_1_after_a_pipe(script: Script) -> str:
    """Like `_meaning_of_status_1`, but only if the last command reads from a pipe, as in `pytest | grep FAILED`.

    In `./build && grep x y`, the status may come from the build.
    """
    if script.commands and script.commands[-1].piped:
        return _meaning_of_status_1(script)
    return ""
