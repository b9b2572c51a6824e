"""Whether a command worked, judged from its text alone: for calls that were recorded without each stage's status.

A pipe or a `;` hides the status, so the output decides too; but never the output of a command that only shows
things, such as `cat test.log`.
"""

import re

from shortlog_core.bash import programs
from shortlog_core.bash.script import Script
from shortlog_core.bash.verdicts import Outcome, last_line, last_words, summaries
from shortlog_core.text import one_line

_VIEWER_ERROR = r"^(?:(?:{programs}|\S*sh): .*(?:No such file|Permission denied|not found).*|fatal: .*)"


def judge_command(script: Script, exit_code: int | None, output: str) -> Outcome:
    """`exit_code` is None where it is not known."""
    if programs.script_only_looks(script):
        return _judge_look(script, exit_code, output)
    checks = summaries(output)
    if failing := [check for check in checks if check.failed]:
        return failing[0]
    passed = checks[0].verdict if checks else ""
    if exit_code and not (exit_code == 1 and script.commands and script.commands[-1].piped and _answer(script)):
        return Outcome(True, last_words(output) or passed or last_line(output))
    if not passed and (exit_code is None or script.hides_status) and (words := last_words(output)):
        return Outcome(True, words)
    return Outcome(False, passed or (_answer(script) if exit_code else ""))


def _judge_look(script: Script, exit_code: int | None, output: str) -> Outcome:
    names = "|".join({re.escape(command.program) for command in script.commands})
    complaint = re.search(_VIEWER_ERROR.format(programs=names), output[-30_000:], re.M)
    if exit_code in (1, 123) and not complaint and (answer := _answer(script)):  # xargs turns 1 into 123
        return Outcome(False, answer)
    if exit_code:
        return Outcome(True, one_line(complaint[0], 100) if complaint else last_line(output))
    # `cat missing | head` exits 0. A complaint counts when it is all there is; otherwise it may be a log's text.
    if complaint and script.hides_status and complaint[0] == output.strip():
        return Outcome(True, one_line(complaint[0], 100))
    return Outcome(False)


def _answer(script: Script) -> str:
    """What exit status 1 means, where the last command uses it as an answer and not as an error."""
    commands = [command for command in script.commands if command.program not in ("echo", "printf")]
    return programs.answer(commands[-1], 123 if "xargs" in commands[-1].words else 1) if commands else ""
