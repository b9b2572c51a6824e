"""The reads of all that is under a folder. A filter narrows one only where that is certain."""

import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from shortlog_core.bash import files, finding, programs
from shortlog_core.bash.arguments import Arguments, CommandOption, arguments_of, search_arguments
from shortlog_core.bash.script import Command, Script

_COPIERS = {"tar", "zip", "cp", "rsync", "scp"}
_READ_CONTENTS = {*programs.SEARCHERS, *programs.READERS, "wc"}
_PLAIN_GLOB = r"(?:[\w.*?+@-]|\[\w+\])+"  # which every program reads alike
_RECURSIVE = r"""(?x)
      -[A-Za-z]*[rR]
    | --(?:dereference-)?rec              # a long option may be cut short
    | (?:-d|--directories=)?recurse$
"""
# Options of ripgrep's that decide which files it reads: those that are known, and any that might add some.
_CHOOSE_FILES = ("-g", "-t", "-T", "-u", "--glob", "--type", "--type-not", "--hidden", "--no-ignore", "--max-depth")
_MAY_CHOOSE_MORE = r"-[A-Za-z]*[u.gtL]|--(?:hidden|no-ignore|unrestricted|i?glob|type|follow)"


class Sweep(NamedTuple):
    """One command's read of the files under some folders."""

    folders: tuple[str, ...]
    only: tuple[str, ...] = ()  # globs for names
    skipped_files: tuple[str, ...] = ()
    skipped_folders: tuple[str, ...] = ()
    ripgrep: tuple[str, ...] | None = None  # the options with which `rg --files` lists the same files
    follows_links: bool = False
    splits_names: bool = False  # xargs does, at blanks, so a name can stand for other files or for options
    git: tuple[str, ...] = ()  # the arguments with which `git ls-files` lists them

    def reaches(self, path: str) -> bool:
        """Whether the filters let a file through, given its path from the swept folder."""
        *folders, name = path.strip("/").split("/")
        # BSD's grep tries `--include` on the whole path, and GNU's on the name.
        if self.only and not _any_matches(self.only, [name, path]):
            return False
        return not _any_matches(self.skipped_files, [name]) and not _any_matches(self.skipped_folders, folders)


def _any_matches(globs: tuple[str, ...], names: Iterable[str]) -> bool:
    return any(fnmatchcase(name, glob) for name in names for glob in globs)


def sweeps(script: Script) -> Iterator[Sweep]:
    """The script's sweeps. A search for names only, such as `grep -l`, is one: a match tells of what is in a file."""
    for index, command in enumerate(script.commands):
        program = command.program
        if index > 0 and "xargs" in command.words and program in _READ_CONTENTS:
            yield _of_xargs(lister=script.commands[index - 1], taker=command)
        if program == "find" and any(word in finding.RUNNING for word in command.arguments):
            yield _of_find(command)
        elif program in ("rg", "ag", "ack"):
            yield from _of_ripgrep(command, script)
        elif program in programs.SEARCHERS and _is_recursive(command):
            yield _of_grep(command)
        elif program == "diff":
            yield Sweep(tuple(command.operands), follows_links=True)
        elif program in _COPIERS:
            yield _of_copier(command)


def _is_recursive(command: Command) -> bool:
    return any(re.match(_RECURSIVE, word) for word in command.arguments)


def _of_copier(command: Command) -> Sweep:
    sources = command.operands
    if command.program in files.WRITE_LAST:
        sources = sources[:-1]
    return Sweep(tuple(sources))


def _of_grep(command: Command) -> Sweep:
    folders = tuple(search_arguments(command).searched or ["."])
    arguments = arguments_of(command.core)
    if arguments is None:  # an option that is not known may undo the filters
        return Sweep(folders)

    # A file that no filter matches is searched, unless `--include` comes first.
    filters = arguments.named("--include", "--exclude")
    included = []
    if filters and filters[0].name == "--include":
        included = [option.value for option in arguments.named("--include")]

    # The last filter that matches a file decides, so an `--include` may undo each `--exclude` before it.
    final_excludes: list[CommandOption] = []
    for option in filters:
        if option.name == "--include":
            final_excludes.clear()
        else:
            final_excludes.append(option)

    return Sweep(
        folders,
        only=_if_all_plain(included),
        skipped_files=_sure_globs(final_excludes, command),
        skipped_folders=_sure_globs(arguments.named("--exclude-dir"), command),
    )


def _sure_globs(options: Sequence[CommandOption], command: Command) -> tuple[str, ...]:
    """The options' globs that are plain, and that the shell cannot expand before the program sees them."""
    globs = []
    for option in options:
        is_unquoted = f"{option.name}={option.value}" in command.expanded
        if re.fullmatch(_PLAIN_GLOB, option.value) and not is_unquoted:
            globs.append(option.value)
    return tuple(globs)


def _if_all_plain(globs: Sequence[str]) -> tuple[str, ...]:
    if all(re.fullmatch(_PLAIN_GLOB, glob) for glob in globs):
        return tuple(globs)
    return ()


def _of_ripgrep(command: Command, script: Script) -> Iterator[Sweep]:
    arguments = arguments_of(command.core)
    folders = search_arguments(command).searched
    reads_a_pipe = command.piped and not script.redirects_input and not folders
    only_lists = arguments is not None and arguments.has("--files")
    if not reads_a_pipe and not only_lists:
        yield Sweep(tuple(folders or ["."]), ripgrep=_ripgrep_listing(command, arguments))


def _ripgrep_listing(command: Command, arguments: Arguments | None) -> tuple[str, ...] | None:
    """The options with which `rg --files` lists what the command searches, or None if that cannot be told."""
    if arguments is None:
        may_choose_more = any(re.match(_MAY_CHOOSE_MORE, word) for word in command.arguments)
        if may_choose_more or command.program == "ack":
            return None
        return ()
    words = []
    for option in arguments.named(*_CHOOSE_FILES):
        words.append(option.name)
        if option.value:
            words.append(option.value)
    return tuple(words)


def _of_find(command: Command) -> Sweep:
    folders, expression = finding.split(command.arguments)
    return Sweep(tuple(folders or ["."]), only=_if_all_plain(finding.names(expression)), follows_links=True)


def _of_xargs(lister: Command, taker: Command) -> Sweep:
    """The sweep of `lister | xargs taker`."""
    sweep = Sweep(folders=(".",), follows_links=True)
    arguments = arguments_of(lister.words)
    if lister.program == "find":
        sweep = _of_find(lister)
    elif arguments and arguments.name == "git ls-files":
        sweep = sweep._replace(git=_git_listing(arguments))
    if _is_recursive(taker):  # the name may be a folder's
        sweep = sweep._replace(only=(), git=())
    words_of_xargs = taker.words[: len(taker.words) - len(taker.core)]
    return sweep._replace(splits_names="-0" not in words_of_xargs)


def _git_listing(arguments: Arguments) -> tuple[str, ...]:
    """Arguments that list at least the same files. Not `--modified`: for that, git runs the repository's filters."""
    options = ["-z", "--cached"]
    if arguments.has("-o", "--others"):
        options.append("--others")
    if arguments.has("--exclude-standard"):
        options.append("--exclude-standard")
    return (*options, "--", *arguments.operands)
