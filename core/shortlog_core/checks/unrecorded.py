"""What a command did to the code, judged by its text, where nothing recorded its changes."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shortlog_core.bash import files, programs
from shortlog_core.bash.check_commands import is_check
from shortlog_core.bash.script import Command, Script
from shortlog_core.checks.code import is_code
from shortlog_core.text import short_path

_CHANGE_NO_CODE = {"mkdir", "rmdir", "chmod", "touch", "kill", "pkill", "wait", "curl", "gh", "mktemp", "read", "seq"}
_GIT_CHANGES_FILES = {
    *("checkout", "switch", "restore", "reset", "stash", "clean", "rm", "mv"),
    *("merge", "rebase", "pull", "cherry-pick", "revert", "apply", "am"),
}
_NEW_BRANCH_OR_LISTING = {"-b", "-c", "--soft", "list", "show", "drop"}
_NAME_WHAT_THEY_CHANGE = {"sed", "perl", "tee", "cp", "mv", "rm"}
_SOURCE_FILE = r"[\w./@-]*\w\.(?!bak$|orig$|tmp$|out$|exe$)[a-z]{1,5}"  # a plain name with an extension
_WRITES_A_FILE = r"""write_text\(|write_bytes\(|writeFile(?:Sync)?\(|open\([^)]*, *['"][wa]"""  # Python and node


class Unrecorded(NamedTuple):
    written: tuple[str, ...] = ()  # the files of code that its text shows it to write
    may_write: bool = False


def unrecorded(script: Script, commands: Sequence[Command], root: str, folder: str, *, redirects: bool) -> Unrecorded:
    """What these commands of the script may have written. The script starts in `folder`.

    A script does not say which command each redirection belongs to. `redirects` is whether they are these commands'.
    """
    folder = _last_folder(script, posixpath.join(root, folder))
    named = [path for command in commands for path in _written_by(command, script)]
    if redirects:
        named += script.writes
    code = _code_among(named, folder, root)
    written = tuple(dict.fromkeys(path for path in code if re.fullmatch(_SOURCE_FILE, path)))
    # What is removed is most often a build's output or a scratch file, so that counts only as a possible change.
    removed = [path for command in commands if command.program == "rm" for path in command.operands]
    touches_code = bool(code or _code_among(removed, folder, root))
    return Unrecorded(written, may_write=touches_code or script.broken or any(map(_may_write_unseen, commands)))


def _code_among(names: Sequence[str], folder: str, root: str) -> list[str]:
    paths = (short_path(posixpath.normpath(posixpath.join(folder, name)), root) for name in names)
    return [path for path in paths if is_code(path)]


def _last_folder(script: Script, start: str) -> str:
    folder = start
    for command in script.commands:
        if command.program == "cd":
            folder = posixpath.join(folder, *command.operands[:1])
    return folder


def _written_by(command: Command, script: Script) -> Iterator[str]:
    if programs.is_interpreter(command) and re.search(_WRITES_A_FILE, script.source):
        # Code in a heredoc or after -c. The first path in it is most often the file that it rewrites.
        yield from re.findall(rf"""['"]({_SOURCE_FILE})['"]""", script.source)[:1]
    elif command.program in ("sed", "perl"):
        yield from files.written(command)[-1:]  # the earlier operands may be its script
    elif command.program in files.WRITE_LAST:
        yield from files.written(command)[:1]
    elif command.program in ("tee", "mv"):
        yield from files.written(command)


def _may_write_unseen(command: Command) -> bool:
    """Whether the command may write code without naming the files."""
    if not command.words or programs.only_looks(command):
        return False
    if command.program == "git":
        changes_files = programs.subcommand(command) in _GIT_CHANGES_FILES
        return changes_files and _NEW_BRANCH_OR_LISTING.isdisjoint(command.arguments)
    if is_check(command):
        return any("fix" in word or word == "--write" for word in command.arguments)
    return command.program not in _CHANGE_NO_CODE and command.program not in _NAME_WHAT_THEY_CHANGE
