"""The files that a command plainly reads and writes, for the rules on paths."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from shortlog_core.bash import programs
from shortlog_core.bash.script import Command, Script

_WRITE_ALL = {"rm", "rmdir", "unlink", "shred", "mv", "tee", "touch", "truncate", "chmod", "chown", "gzip", "patch"}
_WRITE_LAST = {"cp", "ln", "install", "rsync"}
_COPIERS = {"tar", "zip", "cp", "rsync", "scp"}
_TAKE_A_VALUE = (
    r"-[TE]|-(?:(?![ABCmdgtefjMT])[A-Za-z])*[ABCmdgtefjM]|--(?:include|exclude|exclude-dir|glob|type|type-not|regexp"
    r"|max-\w+|(?:after-|before-)?context|binary-files|sort)"
)


class Sweep(NamedTuple):
    """A read of all that is under some folders."""

    folders: tuple[str, ...]
    visible_only: bool = False  # it leaves out hidden and ignored files, as ripgrep does
    only: tuple[str, ...] = ()  # globs for names
    skipped: tuple[str, ...] = ()


def operands(command: Command) -> list[str]:
    return [word for word in command.core[1:] if not word.startswith("-")]


def named(command: Command) -> list[str]:
    """Every word that may be a path, also as in `--file=PATH` and `HEAD:PATH`."""
    words = [word for word in command.words[1:] if "\n" not in word and len(word) < 1000]
    if command.program in programs.SEARCHERS and (pattern := _search_operands(command)[0]) in words:
        words.remove(pattern)
    return [re.sub(r"^[\w-]+=" if command.program != "git" else r"^[^:]*:", "", word) for word in words]


def written(command: Command) -> list[str]:
    program, words, paths = command.program, command.core[1:], operands(command)
    in_place = any(re.match(r"-[A-Za-z]*i|--in-place", word) for word in words)
    if program in _WRITE_ALL or (program in ("sed", "perl", "awk") and in_place):
        return paths
    if program in _WRITE_LAST and paths:
        return [paths[-1], *(f"{paths[-1]}/{path.rpartition('/')[2]}" for path in paths[:-1])]
    if program == "git" and (action := programs.subcommand(command)) in ("rm", "mv", "restore", "checkout"):
        return paths[paths.index(action) + 1 :]
    if program in ("sort", "curl") and "-o" in words[:-1]:
        return [words[words.index("-o") + 1]]
    return [word.removeprefix("of=") for word in words if program == "dd" and word.startswith("of=")]


def _search_operands(command: Command) -> tuple[str, list[str]]:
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


def _values(command: Command, *options: str) -> tuple[str, ...]:
    words = [part for word in command.core for part in (word.split("=", 1) if word.startswith("--") else [word])]
    return tuple(words[at + 1].strip("\"'") for at, word in enumerate(words[:-1]) if word in options)


def sweeps(script: Script) -> Iterator[Sweep]:
    for at, command in enumerate(script.commands):
        program, words = command.program, command.core[1:]
        recursive = any(re.match(r"-[A-Za-z]*[rR]|--(?:dereference-)?recursive", word) for word in words)
        names_only = any(
            re.fullmatch(r"-[rRniwEF]*[lL][rRniwEF]*|--files(?:-with.*)?", word)
            and not re.fullmatch(rf"{_TAKE_A_VALUE}|-\w*e", before)
            for before, word in pairwise(takewhile("--".__ne__, command.core))
        )
        if program in programs.SEARCHERS and names_only:
            continue
        if "xargs" in command.words and program in programs.SEARCHERS | programs.READERS and at:
            yield _of_find(script.commands[at - 1])
        elif program == "find" and {"-exec", "-execdir"} & set(words):
            yield _of_find(command)
        elif program in ("rg", "ag", "ack") and (_search_operands(command)[1] or not command.piped):
            everything = any(re.match(r"-[A-Za-z]*[u.g]|--hidden|--no-ignore|--i?glob", word) for word in words)
            globs = _values(command, "-g", "--glob")
            only = tuple(glob for glob in globs if not glob.startswith("!"))
            yield Sweep(tuple(_search_operands(command)[1] or ["."]), not everything, only)
        elif program in programs.SEARCHERS and recursive:
            skipped = _values(command, "--exclude", "--exclude-dir")
            yield Sweep(tuple(_search_operands(command)[1] or ["."]), False, _values(command, "--include"), skipped)
        elif program == "diff" or program in _COPIERS:
            yield Sweep(tuple(operands(command)[: -1 if program in _WRITE_LAST else None]))


def _of_find(command: Command) -> Sweep:
    """What a command that lists files may pass on."""
    if command.program != "find":
        return Sweep((".",))
    words = command.core[1:]
    first_test = next((at for at, word in enumerate(words) if word[:1] in "-(!"), len(words))
    names = _values(command, "-name")
    narrowed = not {"!", "-not", "-prune"} & set(words) and words.count("-o") < len(names)
    return Sweep(words[:first_test] or (".",), only=names if narrowed else ())
