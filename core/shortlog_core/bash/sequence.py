"""What the order of a command's parts says of its checks and its changes."""

import posixpath
import re
from collections.abc import Container, Sequence

from shortlog_core.bash import files, programs
from shortlog_core.bash.marks import name_of
from shortlog_core.bash.script import Command, Script
from shortlog_core.events import Check
from shortlog_core.text import short_path

_CARRIERS = {"git", "cp", "mv", "rsync", "tar", "unzip", "ln", "install"}
_LEAVE_FILES = ("add", "commit", "push", "fetch", "tag")
_SWAP_FILES = ("stash", "checkout", "switch")


def _last_check(script: Script, checks: Container[str]) -> int:
    return max((at for at, command in enumerate(script.commands) if name_of(command) in checks), default=-1)


def _is_git(command: Command, subcommands: Container[str]) -> bool:
    return command.program == "git" and programs.subcommand(command) in subcommands


def _acts(command: Command) -> bool:
    return not (
        programs.only_looks(command) or _is_git(command, _LEAVE_FILES) or (command.piped and command.program == "tee")
    )


def may_write_after(script: Script, checks: Container[str]) -> bool:
    if (at := _last_check(script, checks)) < 0:
        return True
    later = "".join(re.split(r";|&&|\n", script.source.rpartition(script.commands[at].core[0])[2], maxsplit=1)[1:])
    return any(map(_acts, script.commands[at + 1 :])) or bool(
        script.writes and re.search(r">(?![&>]| ?/dev/null)", later)
    )


def checks_another_state(script: Script, checks: Container[str]) -> bool:
    """As in `git stash && pytest; git stash pop`."""
    at = _last_check(script, checks)
    return at > 0 and all(
        any(_is_git(c, _SWAP_FILES) for c in part) for part in (script.commands[:at], script.commands[at:])
    )


def places(script: Script, checks: Sequence[Check], root: str, folder: str) -> tuple[str, ...]:
    """The folder in which each check ran."""
    start = here = posixpath.join(root, folder)
    found: dict[str, list[str]] = {}
    for command in script.commands if checks else ():
        if command.program == "cd":
            here = posixpath.join(start if script.subshells else here, "".join(files.operands(command)[:1]))
        found.setdefault(name_of(command), []).append(short_path(posixpath.normpath(here), root))
    some = (found.get(check.command, ["."]) for check in checks)
    return tuple(each.pop(0) if each[1:] else each[0] for each in some)


def carries_contents(script: Script) -> bool:
    """Whether what it wrote may have been written by someone else first."""
    copies = any(c.program in programs.READERS and files.operands(c)[c.program == "sed" :] for c in script.commands)
    return bool(copies and script.writes) or any(c.program in _CARRIERS and _acts(c) for c in script.commands)
