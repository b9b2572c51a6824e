"""Whether a command worked, judged from its text alone: for calls that were recorded without each stage's status.

A pipe or a `;` hides the status, so the output decides too; but never the output of a command that only shows
things, such as `cat test.log`.
"""

import re

from shortlog_core.bash import programs
from shortlog_core.bash.script import Script
from shortlog_core.bash.verdicts import Outcome, as_verdict, last_line, last_words, summaries

_COMPLAINT = r"^(?:(?:{programs}|\S*sh): .*(?:No such file|Permission denied|not found).*|fatal: .*)"
_SEARCHED_CHARS = 30_000  # for a complaint, at the end of the output


def judge_command(script: Script, exit_code: int | None, output: str) -> Outcome:
    """Whether the command failed, and in what words. `exit_code` is None where it is not known."""
    if programs.script_only_looks(script):
        return _judge_look(script, exit_code, output)

    checks = summaries(output)
    for check in checks:
        if check.failed:
            return check
    passed = checks[0].verdict if checks else ""

    answer = _answer_of_last_filter(script) if exit_code == programs.NO else ""
    if exit_code and not answer:
        return Outcome(failed=True, verdict=last_words(output) or passed or last_line(output))
    if passed:
        return Outcome(failed=False, verdict=passed)
    if exit_code is None or script.hides_status:
        error = last_words(output)
        if error:
            return Outcome(failed=True, verdict=error)
    return Outcome(failed=False, verdict=answer)


def _judge_look(script: Script, exit_code: int | None, output: str) -> Outcome:
    complaint = _complaint(script, output)
    answer = _answer(script)
    if answer and not complaint and exit_code in (programs.NO, programs.NO_THROUGH_XARGS):
        return Outcome(failed=False, verdict=answer)
    if exit_code:
        return Outcome(failed=True, verdict=as_verdict(complaint) or last_line(output))
    # `cat missing | head` exits 0. A complaint counts when it is all there is; otherwise it may be a log's text.
    if complaint and script.hides_status and complaint == output.strip():
        return Outcome(failed=True, verdict=as_verdict(complaint))
    return Outcome(failed=False)


def _complaint(script: Script, output: str) -> str:
    """The line in which the shell or one of the script's programs says that it cannot read something, or ""."""
    names = "|".join({re.escape(command.program) for command in script.commands})
    match = re.search(_COMPLAINT.format(programs=names), output[-_SEARCHED_CHARS:], re.MULTILINE)
    return match[0] if match else ""


def _answer(script: Script) -> str:
    """What exit status 1 means, where the last command uses it as an answer and not as an error."""
    for command in reversed(script.commands):
        if command.program not in ("echo", "printf"):
            status = programs.NO_THROUGH_XARGS if "xargs" in command.words else programs.NO
            return programs.answer(command, status)
    return ""


def _answer_of_last_filter(script: Script) -> str:
    """The answer in `pytest | grep FAILED`. In `./build && grep x y` there is none: the status may be the build's."""
    if script.commands and script.commands[-1].piped:
        return _answer(script)
    return ""
