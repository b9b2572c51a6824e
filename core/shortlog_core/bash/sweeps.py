"""The reads of all that is under a folder. A filter narrows one only where that is certain."""

import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from shortlog_core.bash import files, finding, programs
from shortlog_core.bash.safe import Arguments, arguments_of
from shortlog_core.bash.script import Command, Script

_COPIERS = {"tar", "zip", "cp", "rsync", "scp"}
_PLAIN_GLOB = r"(?:[\w.*?+@-]|\[\w+\])+"  # which every program reads alike
_RECURSIVE = r"-[A-Za-z]*[rR]|--(?:dereference-)?rec|(?:-d|--directories=)?recurse$"
_CHOOSE_FILES = ("-g", "-t", "-T", "-u", "--glob", "--type", "--type-not", "--hidden", "--no-ignore", "--max-depth")
_MAY_CHOOSE_MORE = r"-[A-Za-z]*[u.gtL]|--(?:hidden|no-ignore|unrestricted|i?glob|type|follow)"


class Sweep(NamedTuple):
    folders: tuple[str, ...]
    only: tuple[str, ...] = ()  # globs for names
    skipped_files: tuple[str, ...] = ()
    skipped_folders: tuple[str, ...] = ()
    ripgrep: tuple[str, ...] | None = None  # the options with which `rg --files` lists the same files
    follows_links: bool = False
    splits_names: bool = False  # xargs does, at blanks, so a name can stand for other files or for options
    git: tuple[str, ...] = ()  # the arguments with which `git ls-files` lists them

    def reaches(self, path: str) -> bool:
        """`path` is from the swept folder. BSD's grep tries `--include` on all of it, and GNU's on the name."""
        *folders, name = path.strip("/").split("/")
        if self.only and not _any_matches(self.only, [name, path]):
            return False
        return not _any_matches(self.skipped_files, [name]) and not _any_matches(self.skipped_folders, folders)


def _any_matches(globs: tuple[str, ...], names: Iterable[str]) -> bool:
    return any(fnmatchcase(name, glob) for name in names for glob in globs)


def sweeps(script: Script) -> Iterator[Sweep]:
    """A search for names only, as with `grep -l`, counts: that a file matches tells of what is in it."""
    for at, command in enumerate(script.commands):
        program = command.program
        if "xargs" in command.words and at and program in {*programs.SEARCHERS, *programs.READERS, "wc"}:
            yield _of_xargs(script.commands[at - 1], command)
        if program == "find" and {"-exec", "-execdir"} & set(command.core):
            yield _of_find(command)
        elif program in ("rg", "ag", "ack"):
            yield from _of_ripgrep(command, script)
        elif program in programs.SEARCHERS and _is_recursive(command):
            yield _of_grep(command)
        elif program == "diff":
            yield Sweep(tuple(files.operands(command)), follows_links=True)
        elif program in _COPIERS:
            operands = files.operands(command)
            yield Sweep(tuple(operands[:-1] if program in files.WRITE_LAST else operands))


def _is_recursive(command: Command) -> bool:
    return any(re.match(_RECURSIVE, word) for word in command.core[1:])


def _searched(command: Command, arguments: Arguments | None) -> list[str]:
    if arguments is None:
        return files.search_operands(command)[1]
    return arguments.searched


def _of_grep(command: Command) -> Sweep:
    """The last filter that matches a file decides. One that none matches is searched, unless `--include` is first."""
    arguments = arguments_of(command.core)
    folders = tuple(_searched(command, arguments) or ["."])
    if arguments is None:
        return Sweep(folders)

    def is_sure(option: str, glob: str) -> bool:
        return bool(re.fullmatch(_PLAIN_GLOB, glob)) and f"{option}={glob}" not in command.expanded

    filters = [(option, glob) for option, glob in arguments.options if option in ("--include", "--exclude")]
    included = [glob for option, glob in filters if option == "--include"]
    if filters and filters[0][0] == "--exclude":
        included = []
    last_include = max((at for at, (option, _) in enumerate(filters) if option == "--include"), default=-1)
    folder_filters = [(option, glob) for option, glob in arguments.options if option == "--exclude-dir"]
    return Sweep(
        folders,
        only=_if_all_plain(included),
        skipped_files=tuple(glob for option, glob in filters[last_include + 1 :] if is_sure(option, glob)),
        skipped_folders=tuple(glob for option, glob in folder_filters if is_sure(option, glob)),
    )


def _if_all_plain(globs: Sequence[str]) -> tuple[str, ...]:
    if all(re.fullmatch(_PLAIN_GLOB, glob) for glob in globs):
        return tuple(globs)
    return ()


def _of_ripgrep(command: Command, script: Script) -> Iterator[Sweep]:
    arguments = arguments_of(command.core)
    folders = _searched(command, arguments)
    reads_a_pipe = command.piped and not script.redirects_input and not folders
    if reads_a_pipe or (arguments and arguments.has("--files")):
        return
    sweep = Sweep(tuple(folders or ["."]))
    if arguments:
        choosing = ((option, value) for option, value in arguments.options if option in _CHOOSE_FILES)
        yield sweep._replace(ripgrep=tuple(word for pair in choosing for word in pair if word))
    elif command.program == "ack" or any(re.match(_MAY_CHOOSE_MORE, word) for word in command.core[1:]):
        yield sweep
    else:
        yield sweep._replace(ripgrep=())


def _of_find(command: Command) -> Sweep:
    folders, expression = finding.split(command.core[1:])
    return Sweep(tuple(folders or ["."]), only=_if_all_plain(finding.names(expression)), follows_links=True)


def _of_xargs(lister: Command, taker: Command) -> Sweep:
    sweep = _of_find(lister) if lister.program == "find" else Sweep((".",), follows_links=True)
    arguments = arguments_of(lister.words)
    if arguments and arguments.name == "git ls-files":
        sweep = sweep._replace(git=_listing_by_name(arguments))
    if _is_recursive(taker):  # the name may be a folder's
        sweep = sweep._replace(only=(), git=())
    before_program = taker.words[: len(taker.words) - len(taker.core)]
    return sweep._replace(splits_names="-0" not in before_program)


def _listing_by_name(arguments: Arguments) -> tuple[str, ...]:
    """Arguments that list at least the same files. Not `--modified`: for that, git runs the repository's filters."""
    options = ["-z", "--cached"]
    if arguments.has("-o", "--others"):
        options.append("--others")
    if arguments.has("--exclude-standard"):
        options.append("--exclude-standard")
    return (*options, "--", *arguments.operands)
