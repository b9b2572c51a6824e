"""What the order of a script's commands says about its checks and its file changes."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Container, Sequence

from shortlog_core.bash import programs
from shortlog_core.bash.check_commands import name_of
from shortlog_core.bash.script import Command, Script
from shortlog_core.events import Check
from shortlog_core.text import short_path

_COPYING_PROGRAMS = {"git", "cp", "mv", "rsync", "tar", "unzip", "ln", "install"}
_GIT_CHANGES_NO_FILES = ("add", "commit", "push", "fetch", "tag")
_GIT_SWAPS_FILES = ("stash", "checkout", "switch")
_END_OF_A_STATEMENT = r";|&&|\n"
_REDIRECT_TO_A_FILE = r">(?![&>]| ?/dev/null)"


def may_write_after(script: Script, checks: Container[str]) -> bool:
    """Whether the script may have written a file after its last check. `checks` holds commands such as "pytest -q"."""
    last = _index_of_last_check(script, checks)
    if last is None:  # the check cannot be located, so assume the worst
        return True
    return any(map(_may_write, script.commands[last + 1 :])) or redirects_after(script, last)


def redirects_after(script: Script, index: int) -> bool:
    """Whether output is redirected to a file in a later statement than that of the command at `index`."""
    if not script.writes:
        return False
    # `script.writes` does not say where each redirection is, so the source after the command is searched.
    return bool(re.search(_REDIRECT_TO_A_FILE, _statements_after(script.commands[index], script)))


def positions(script: Script, checks: Sequence[Check]) -> list[int | None]:
    """The index of each check among the script's commands, or None for one that cannot be located."""
    names = [name_of(command) for command in script.commands]
    found: list[int | None] = []
    runs_so_far: Counter[tuple[str, str]] = Counter()
    for check in checks:
        indexes = [index for index, name in enumerate(names) if name == check.command]
        # The second run of a check is its second occurrence. In a loop, it runs more often than it occurs.
        occurrence = min(runs_so_far[check.command, check.kind], len(indexes) - 1)
        found.append(indexes[occurrence] if indexes else None)
        runs_so_far[check.command, check.kind] += 1
    return found


def sees_another_state(script: Script, index: int) -> bool:
    """Whether a command ran on files that git swapped in temporarily: `git stash && pytest; git stash pop`."""
    swaps = _swaps(script.commands)
    return bool(swaps) and swaps[0] < index < swaps[-1]


def without_temporary_swaps(commands: Sequence[Command]) -> Sequence[Command]:
    """The commands, without those from a `git stash` to the `git stash pop` that brings the files back."""
    swaps = _swaps(commands)
    if len(swaps) < 2:
        return commands
    return [*commands[: swaps[0]], *commands[swaps[-1] + 1 :]]


def _swaps(commands: Sequence[Command]) -> list[int]:
    return [index for index, command in enumerate(commands) if _is_git(command, _GIT_SWAPS_FILES)]


def places(script: Script, checks: Sequence[Check], root: str, folder: str) -> tuple[str, ...]:
    """The folder in which each check ran, relative to `root`. The script starts in `folder`."""
    if not checks:
        return ()
    folders_by_name = _folders_by_name(script, root, start=posixpath.join(root, folder))
    check_folders = []
    for check in checks:
        folders = folders_by_name.get(check.command, ["."])
        check_folders.append(folders[0])
        # In `cd a; make; cd ../b; make`, the first `make` takes "a" and the second takes "b". The last folder is never
        # removed, since a check in a loop runs more often than it occurs in the source.
        if len(folders) > 1:
            del folders[0]
    return tuple(check_folders)


def carries_contents(script: Script) -> bool:
    """Whether the script may copy existing text into files, as `cp`, `git checkout` and `cat a > b` do."""
    if script.writes and any(map(_prints_a_file, script.commands)):
        return True
    return any(command.program in _COPYING_PROGRAMS and _may_write(command) for command in script.commands)


def _index_of_last_check(script: Script, checks: Container[str]) -> int | None:
    indexes = (index for index, command in enumerate(script.commands) if name_of(command) in checks)
    return max(indexes, default=None)


def _statements_after(command: Command, script: Script) -> str:
    """The source after the last statement that mentions the command's program."""
    _, _, after_program = script.source.rpartition(command.core[0])
    end = re.search(_END_OF_A_STATEMENT, after_program)
    if end is None:
        return ""
    return after_program[end.end() :]


def _folders_by_name(script: Script, root: str, start: str) -> dict[str, list[str]]:
    """For each command's name, the working folder at each of its occurrences, in source order."""
    folders = defaultdict(list)
    current = start
    for command in script.commands:
        if command.program == "cd":
            # With subshells, assume that each `cd` starts from the first folder: `(cd a && make); (cd b && make)`.
            if script.subshells:
                current = start
            current = posixpath.join(current, *command.operands[:1])
        folders[name_of(command)].append(short_path(posixpath.normpath(current), root))
    return folders


def _is_git(command: Command, subcommands: Container[str]) -> bool:
    return command.program == "git" and programs.subcommand(command) in subcommands


def _may_write(command: Command) -> bool:
    saves_output = command.piped and command.program == "tee"  # `| tee log` does not change the code that was checked
    return not (saves_output or programs.only_looks(command) or _is_git(command, _GIT_CHANGES_NO_FILES))


def _prints_a_file(command: Command) -> bool:
    if command.program == "sed":
        return len(command.operands) > 1  # the first operand is sed's script
    return command.program in programs.READERS and bool(command.operands)
