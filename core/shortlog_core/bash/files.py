"""The files that a command visibly reads and writes, so that Read and Edit permission rules can apply to it."""

import posixpath
import re

from shortlog_core.bash import programs
from shortlog_core.bash.arguments import search_arguments
from shortlog_core.bash.script import Command

# Programs that write all of their operands.
_WRITE_ALL = {"rm", "rmdir", "unlink", "shred", "mv", "tee", "touch", "truncate", "chmod", "chown", "gzip", "patch"}
WRITE_LAST = {"cp", "ln", "install", "rsync"}  # these write only their last operand
_GIT_WRITES = ("rm", "mv", "restore", "checkout")
_IN_PLACE_OPTION = r"-[A-Za-z]*i|--in-place"
_OPTION_PREFIX = r"^[\w-]+="
_REVISION_PREFIX = r"^[^:]*:"
_TOO_LONG_FOR_A_PATH = 1000


def named(command: Command) -> list[str]:
    """Every argument that may be a path, including the PATH in `--file=PATH` and in git's `HEAD:PATH`."""
    words = [word for word in command.words[1:] if "\n" not in word and len(word) < _TOO_LONG_FOR_A_PATH]
    if command.program in programs.SEARCHERS:  # the pattern of a grep is not a path
        pattern = search_arguments(command).pattern
        if pattern in words:
            words.remove(pattern)
    prefix = _REVISION_PREFIX if command.program == "git" else _OPTION_PREFIX
    return [re.sub(prefix, "", word) for word in words]


def written(command: Command) -> list[str]:
    """The paths that the command may write, as far as its arguments show."""
    program = command.program
    arguments = command.arguments
    paths = command.operands
    if program in _WRITE_ALL or _edits_in_place(command):
        return paths
    if program in WRITE_LAST and paths:
        *sources, target = paths
        inside_target = [f"{target}/{posixpath.basename(source)}" for source in sources]  # `cp a dir` writes dir/a
        return [target, *inside_target]
    if program == "git" and programs.subcommand(command) in _GIT_WRITES:
        subcommand_index = paths.index(programs.subcommand(command))
        return paths[subcommand_index + 1 :]
    if program in ("sort", "curl"):
        return programs.values_of(arguments, "-o")[:1]  # the FILE of the first `-o FILE`
    if program == "dd":
        return [word.removeprefix("of=") for word in arguments if word.startswith("of=")]
    return []


def _edits_in_place(command: Command) -> bool:
    return command.program in ("sed", "perl", "awk") and any(
        re.match(_IN_PLACE_OPTION, word) for word in command.arguments
    )
