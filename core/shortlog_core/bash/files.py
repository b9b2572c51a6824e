"""The files that a command plainly reads and writes, for the rules on paths."""

import re

from shortlog_core.bash import programs
from shortlog_core.bash.script import Command

_WRITE_ALL = {"rm", "rmdir", "unlink", "shred", "mv", "tee", "touch", "truncate", "chmod", "chown", "gzip", "patch"}
WRITE_LAST = {"cp", "ln", "install", "rsync"}
_TAKE_A_VALUE = (
    r"-[TE]|-(?:(?![ABCmdgtefjMT])[A-Za-z])*[ABCmdgtefjM]|--(?:include|exclude|exclude-dir|glob|type|type-not|regexp"
    r"|max-\w+|(?:after-|before-)?context|binary-files|sort)"
)


def operands(command: Command) -> list[str]:
    return [word for word in command.core[1:] if not word.startswith("-")]


def named(command: Command) -> list[str]:
    """Every word that may be a path, also as in `--file=PATH` and `HEAD:PATH`."""
    words = [word for word in command.words[1:] if "\n" not in word and len(word) < 1000]
    if command.program in programs.SEARCHERS and (pattern := search_operands(command)[0]) in words:
        words.remove(pattern)
    return [re.sub(r"^[\w-]+=" if command.program != "git" else r"^[^:]*:", "", word) for word in words]


def written(command: Command) -> list[str]:
    program, words, paths = command.program, command.core[1:], operands(command)
    in_place = any(re.match(r"-[A-Za-z]*i|--in-place", word) for word in words)
    if program in _WRITE_ALL or (program in ("sed", "perl", "awk") and in_place):
        return paths
    if program in WRITE_LAST and paths:
        return [paths[-1], *(f"{paths[-1]}/{path.rpartition('/')[2]}" for path in paths[:-1])]
    if program == "git" and (action := programs.subcommand(command)) in ("rm", "mv", "restore", "checkout"):
        return paths[paths.index(action) + 1 :]
    if program in ("sort", "curl") and "-o" in words[:-1]:
        return [words[words.index("-o") + 1]]
    return [word.removeprefix("of=") for word in words if program == "dd" and word.startswith("of=")]


def search_operands(command: Command) -> tuple[str, list[str]]:
    """The pattern, unless an option gives it, and the paths."""
    found: list[str] = []
    words, by_option = iter(command.core[1:]), False
    for word in words:
        by_option |= bool(re.match(r"-[A-Za-z]*[ef]$|-[ef]|--(?:regexp|file)\b", word))
        if word == "--":
            found += words
        elif (command.program == "rg") if word in ("-E", "-T", "--color") else re.fullmatch(_TAKE_A_VALUE, word):
            next(words, None)
        elif not word.startswith("-"):
            found.append(word)
    return ("", found) if by_option or not found else (found[0], found[1:])
