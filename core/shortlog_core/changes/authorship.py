"""For blame: whether a step wrote the lines that it added to a file, or only copied them, as `cp` or a merge does."""

from itertools import pairwise
from typing import NamedTuple

from shortlog_core.bash.script import Script
from shortlog_core.bash.sequence import carries_contents
from shortlog_core.bash.syntax import parse
from shortlog_core.changes.steps import LoggedStep
from shortlog_core.tools.calls.registry import use_of

DISTINCTIVE_CHARS = 4  # a shorter line, such as a brace, is too common to be recognised by itself elsewhere
_SHELLS = ("bash", "sh", "zsh", "dash")


def is_distinctive(line: str) -> bool:
    return len(line.strip()) >= DISTINCTIVE_CHARS


class Authorship(NamedTuple):
    """Which of the lines that a step added are credited to the step."""

    wrote_all: bool  # every added line is credited
    script_text: str = ""  # if `wrote_all` is false, only the lines that occur in this shell script are credited

    @property
    def may_restore_contents(self) -> bool:
        """Whether the step may have brought back a file's earlier contents, as an undo or `git stash pop` does."""
        return not self.wrote_all

    def covers(self, line: str) -> bool:
        """Whether this added line is credited to the step."""
        return self.wrote_all or (is_distinctive(line) and line in self.script_text)


def authorship_of(step: LoggedStep) -> Authorship:
    record = step.record
    by_hook_outside_a_call = record.by == "hook" and not record.call_id  # such as a hook at the end of a turn
    # A `late` record was made on resuming after a kill, so it includes whatever anyone changed while shortlog was not
    # running. An edit's record does not: it has only the changes that the edit had planned.
    found_on_resume = record.late and record.by != "edit"
    if record.by == "undo" or by_hook_outside_a_call or found_on_resume:
        return Authorship(wrote_all=False)
    script = use_of(step.command).access.script if step.command else None
    # `from_git` means that HEAD moved during the step, as in a merge or a checkout.
    if record.from_git or (script and _may_copy(script)):
        return Authorship(wrote_all=False, script_text=script.source if script else "")
    return Authorship(wrote_all=True)


def _may_copy(script: Script) -> bool:
    """Whether the script, or a script that it passes to `bash -c`, may copy files or make git write them."""
    if carries_contents(script):
        return True
    for command in script.commands:
        if command.program in _SHELLS:
            for flag, argument in pairwise(command.core):  # `core` is its words, without wrappers like `timeout 5`
                is_dash_c = flag.startswith("-") and flag.endswith("c")  # also combined, as in `-lc`
                if is_dash_c and _may_copy(parse(argument)):
                    return True
    return False
