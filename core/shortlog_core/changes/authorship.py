"""Whether a step wrote the lines that it added to a file, or only brought them there."""

from itertools import pairwise
from typing import NamedTuple

from shortlog_core.bash.script import Script
from shortlog_core.bash.sequence import carries_contents
from shortlog_core.bash.syntax import parse
from shortlog_core.changes.log import LoggedStep
from shortlog_core.tools.calls.registry import use_of

TELLING_CHARS = 4  # a shorter line, such as a brace, is too common to be recognised by itself elsewhere
_SHELLS = ("bash", "sh", "zsh", "dash")


def is_telling(line: str) -> bool:
    return len(line.strip()) >= TELLING_CHARS


class Authorship(NamedTuple):
    is_whole: bool  # it wrote every line that it added
    own_text: str = ""  # otherwise, it wrote only those that stand in this

    def covers(self, line: str) -> bool:
        return self.is_whole or (is_telling(line) and line in self.own_text)


def authorship_of(step: LoggedStep) -> Authorship:
    record = step.record
    after_the_turn = record.by == "hook" and not record.call_id
    unwatched = record.late and record.by != "edit"
    if record.by == "undo" or after_the_turn or unwatched:
        return Authorship(is_whole=False)
    script = use_of(step.command).access.script if step.command else None
    if record.from_git or (script and _may_bring(script)):
        return Authorship(is_whole=False, own_text=script.source if script else "")
    return Authorship(is_whole=True)


def _may_bring(script: Script) -> bool:
    """Whether it, or a script that it hands to another shell, copies files or has git write them."""
    if carries_contents(script):
        return True
    for command in script.commands:
        if command.program in _SHELLS:
            inner = (word for flag, word in pairwise(command.core) if flag.startswith("-") and flag.endswith("c"))
            if any(_may_bring(parse(source)) for source in inner):
                return True
    return False
