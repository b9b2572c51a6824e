"""Whether a command worked, judged by its source, exit code and output. This is for commands that were not traced.

A pipe or a `;` can hide a failure from the exit code, so the output is searched for failures too. The exception is a
command that only displays things: the failures that `cat test.log` prints are not its own.
"""

import re

from shortlog_core.bash import programs
from shortlog_core.bash.script import Script
from shortlog_core.bash.verdicts import Outcome, as_verdict, last_line, last_words, summaries

_COMPLAINT = r"^(?:(?:{programs}|\S*sh): .*(?:No such file|Permission denied|not found).*|fatal: .*)"
_SEARCHED_CHARS = 30_000  # only this much of the output's end is searched for a complaint


def judge_command(script: Script, exit_code: int | None, output: str) -> Outcome:
    """Whether the command failed, with a short verdict such as "3 failed". `exit_code` is None if it is not known."""
    if programs.script_only_looks(script):
        return _judge_viewing_script(script, exit_code, output)

    checks = summaries(output)
    for check in checks:
        if check.failed:
            return check
    passing_verdict = checks[0].verdict if checks else ""

    # Exit code 1 (`programs.NO`) may be a negative result, such as grep's "no match", and not an error.
    answer = _meaning_of_status_1_after_a_pipe(script) if exit_code == programs.NO else ""
    if exit_code and not answer:
        return Outcome(failed=True, verdict=last_words(output) or passing_verdict or last_line(output))
    if passing_verdict:
        return Outcome(failed=False, verdict=passing_verdict)
    if exit_code is None or script.hides_status:
        error = last_words(output)
        if error:
            return Outcome(failed=True, verdict=error)
    return Outcome(failed=False, verdict=answer)


def _judge_viewing_script(script: Script, exit_code: int | None, output: str) -> Outcome:
    """The outcome of a script that only displays things, such as `cat`, `ls` or `grep`."""
    complaint = _complaint(script, output)
    answer = _meaning_of_status_1(script)
    if answer and not complaint and exit_code in (programs.NO, programs.NO_THROUGH_XARGS):
        return Outcome(failed=False, verdict=answer)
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
        if command.program not in ("echo", "printf"):  # as in `grep x file && echo found`, where the 1 is grep's
            status = programs.NO_THROUGH_XARGS if "xargs" in command.words else programs.NO
            return programs.answer(command, status)
    return ""


def _meaning_of_status_1_after_a_pipe(script: Script) -> str:
    """Like `_meaning_of_status_1`, but only if the last command reads from a pipe, as in `pytest | grep FAILED`.

    In `./build && grep x y`, the status may come from the build.
    """
    if script.commands and script.commands[-1].piped:
        return _meaning_of_status_1(script)
    return ""
