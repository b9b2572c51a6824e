"""What the order of a command's parts says of its checks and its changes."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Container, Sequence

from shortlog_core.bash import programs
from shortlog_core.bash.marks import name_of
from shortlog_core.bash.script import Command, Script
from shortlog_core.events import Check
from shortlog_core.text import short_path

_CARRIERS = {"git", "cp", "mv", "rsync", "tar", "unzip", "ln", "install"}
_GIT_LEAVES_FILES = ("add", "commit", "push", "fetch", "tag")
_GIT_SWAPS_FILES = ("stash", "checkout", "switch")
_END_OF_A_STATEMENT = r";|&&|\n"
_REDIRECT_TO_A_FILE = r">(?![&>]| ?/dev/null)"


def may_write_after(script: Script, checks: Container[str]) -> bool:
    """Whether a file may have been written after the last of the checks, which are given by name."""
    last = _index_of_last_check(script, checks)
    if last is None:
        return True
    if any(map(_may_write, script.commands[last + 1 :])):
        return True
    if not script.writes:
        return False
    return bool(re.search(_REDIRECT_TO_A_FILE, _statements_after(script.commands[last], script)))


def checks_another_state(script: Script, checks: Container[str]) -> bool:
    """Whether git swaps the files before the last check and again after it: `git stash && pytest; git stash pop`."""
    last = _index_of_last_check(script, checks)
    if last is None:
        return False
    swaps_before = any(_is_git(command, _GIT_SWAPS_FILES) for command in script.commands[:last])
    swaps_after = any(_is_git(command, _GIT_SWAPS_FILES) for command in script.commands[last:])
    return swaps_before and swaps_after


def places(script: Script, checks: Sequence[Check], root: str, folder: str) -> tuple[str, ...]:
    """The folder in which each check ran."""
    if not checks:
        return ()
    folders_by_name = _folders_by_name(script, root, start=posixpath.join(root, folder))
    check_folders = []
    for check in checks:
        folders = folders_by_name.get(check.command, ["."])
        check_folders.append(folders[0])
        if len(folders) > 1:  # the last one stays, for a check that ran in a loop
            del folders[0]
    return tuple(check_folders)


def carries_contents(script: Script) -> bool:
    """Whether what it wrote may have been written by someone else first."""
    if script.writes and any(map(_prints_a_file, script.commands)):
        return True
    return any(command.program in _CARRIERS and _may_write(command) for command in script.commands)


def _index_of_last_check(script: Script, checks: Container[str]) -> int | None:
    indexes = (index for index, command in enumerate(script.commands) if name_of(command) in checks)
    return max(indexes, default=None)


def _statements_after(command: Command, script: Script) -> str:
    """The source that follows the last statement in which the command's program is named."""
    _, _, after_program = script.source.rpartition(command.core[0])
    end = re.search(_END_OF_A_STATEMENT, after_program)
    if end is None:
        return ""
    return after_program[end.end() :]


def _folders_by_name(script: Script, root: str, start: str) -> dict[str, list[str]]:
    """For each command's name, the folders in which it stands, in order."""
    folders = defaultdict(list)
    current = start
    for command in script.commands:
        if command.program == "cd":
            if script.subshells:  # as in `(cd a && make); (cd b && make)`
                current = start
            current = posixpath.join(current, *command.operands[:1])
        folders[name_of(command)].append(short_path(posixpath.normpath(current), root))
    return folders


def _is_git(command: Command, subcommands: Container[str]) -> bool:
    return command.program == "git" and programs.subcommand(command) in subcommands


def _may_write(command: Command) -> bool:
    saves_output = command.piped and command.program == "tee"
    return not (saves_output or programs.only_looks(command) or _is_git(command, _GIT_LEAVES_FILES))


def _prints_a_file(command: Command) -> bool:
    if command.program == "sed":
        return len(command.operands) > 1  # the first is its script
    return command.program in programs.READERS and bool(command.operands)
