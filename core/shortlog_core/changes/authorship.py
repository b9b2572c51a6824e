"""For blame: whether a step wrote the lines that it added to a file, or only copied them, as `cp` or a merge does."""

from itertools import pairwise
from typing import NamedTuple

from shortlog_core.bash.script import Script
from shortlog_core.bash.sequence import carries_contents
from shortlog_core.bash.syntax import parse
from shortlog_core.changes.log import LoggedStep
from shortlog_core.tools.calls.registry import use_of

DISTINCTIVE_CHARS = 4  # a shorter line, such as a brace, is too common to be recognised by itself elsewhere
_SHELLS = ("bash", "sh", "zsh", "dash")


def is_distinctive(line: str) -> bool:
    return len(line.strip()) >= DISTINCTIVE_CHARS


class Authorship(NamedTuple):
    """Which of the lines that a step added are credited to the step."""

    wrote_all: bool
    script_text: str = ""  # unless `wrote_all`, only the lines that occur in this shell script are credited

    def covers(self, line: str) -> bool:
        return self.wrote_all or (is_distinctive(line) and line in self.script_text)


def authorship_of(step: LoggedStep) -> Authorship:
    record = step.record
    by_hook_outside_a_call = record.by == "hook" and not record.call_id
    # Changes that were found only on resuming include whatever anyone did while shortlog was not running.
    found_on_resume = record.late and record.by != "edit"
    if record.by == "undo" or by_hook_outside_a_call or found_on_resume:
        return Authorship(wrote_all=False)
    script = use_of(step.command).access.script if step.command else None
    if record.from_git or (script and _may_copy(script)):
        return Authorship(wrote_all=False, script_text=script.source if script else "")
    return Authorship(wrote_all=True)


def _may_copy(script: Script) -> bool:
    """Whether the script, or a script that it passes to `bash -c`, may copy files or make git write them."""
    if carries_contents(script):
        return True
    for command in script.commands:
        if command.program in _SHELLS:
            for flag, argument in pairwise(command.core):
                is_dash_c = flag.startswith("-") and flag.endswith("c")  # also combined, as in `-lc`
                if is_dash_c and _may_copy(parse(argument)):
                    return True
    return False
