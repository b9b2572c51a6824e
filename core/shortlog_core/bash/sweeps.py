"""Finding a command's sweeps: its reads of everything under a folder, such as `grep -r`, `tar` or `find -exec`.

Permission checks rely on these, so a filter such as `--include` narrows a sweep only where its effect is certain.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from shortlog_core.bash import files, finding, programs
from shortlog_core.bash.arguments import Arguments, CommandOption, arguments_of, search_arguments
from shortlog_core.bash.script import Command, Script

_COPIERS = {"tar", "zip", "cp", "rsync", "scp"}
_CONTENT_READERS = {*programs.SEARCHERS, *programs.READERS, "wc"}
_PORTABLE_GLOB = r"(?:[\w.*?+@-]|\[\w+\])+"  # a glob that all programs interpret the same way
_RECURSIVE = r"""(?x)
      -[A-Za-z]*[rR]
    | --(?:dereference-)?rec              # a long option may be abbreviated
    | (?:-d|--directories=)?recurse$
"""
# The known options that decide which files ripgrep reads.
_RG_FILE_FILTERS = ("-g", "-t", "-T", "-u", "--glob", "--type", "--type-not", "--hidden", "--no-ignore", "--max-depth")
# Any option that might make ripgrep read more files than it does by default.
_RG_MAY_READ_MORE = r"-[A-Za-z]*[u.gtL]|--(?:hidden|no-ignore|unrestricted|i?glob|type|follow)"


class Sweep(NamedTuple):
    """One command's read of the files under some folders."""

    folders: tuple[str, ...]
    only: tuple[str, ...] = ()  # globs, of which a file's name must match one; if empty, every name passes
    skipped_files: tuple[str, ...] = ()
    skipped_folders: tuple[str, ...] = ()
    # The options with which `rg --files` lists the swept files. () is rg's defaults; None means that rg cannot say.
    ripgrep: tuple[str, ...] | None = None
    follows_links: bool = False
    # The names go to an xargs without -0, which splits them at blanks. A piece may name another file, or be an option.
    splits_names: bool = False
    git: tuple[str, ...] = ()  # if not empty, `git ls-files` with these arguments lists the files

    def reaches(self, path: str) -> bool:
        """Whether a file passes the filters. `path` is relative to the swept folder."""
        *folders, name = path.strip("/").split("/")
        # BSD grep matches `--include` against the whole path, and GNU grep against the name.
        if self.only and not _any_matches(self.only, [name, path]):
            return False
        return not _any_matches(self.skipped_files, [name]) and not _any_matches(self.skipped_folders, folders)


def _any_matches(globs: tuple[str, ...], names: Iterable[str]) -> bool:
    return any(fnmatchcase(name, glob) for name in names for glob in globs)


def sweeps(script: Script) -> Iterator[Sweep]:
    """The script's sweeps. `grep -l` counts though it prints only names, since a match reveals contents."""
    for index, command in enumerate(script.commands):
        program = command.program
        if index > 0 and "xargs" in command.words and program in _CONTENT_READERS:
            yield _xargs_sweep(lister=script.commands[index - 1], xargs=command)
        if program == "find" and any(word in finding.EXEC_ACTIONS for word in command.arguments):
            yield _find_sweep(command)
        elif program in ("rg", "ag", "ack"):
            yield from _ripgrep_sweeps(command, script)
        elif program in programs.SEARCHERS and _is_recursive(command):
            yield _grep_sweep(command)
        elif program == "diff":  # given folders, diff compares the files in them
            yield Sweep(tuple(command.operands), follows_links=True)
        elif program in _COPIERS:
            yield _copier_sweep(command)


def _is_recursive(command: Command) -> bool:
    return any(re.match(_RECURSIVE, word) for word in command.arguments)


def _copier_sweep(command: Command) -> Sweep:
    sources = command.operands
    if command.program in files.WRITE_LAST:  # as with `cp`, the last operand is the destination
        sources = sources[:-1]
    return Sweep(tuple(sources))


def _grep_sweep(command: Command) -> Sweep:
    folders = tuple(search_arguments(command).searched or ["."])
    arguments = arguments_of(command.core)
    if arguments is None:  # an option that is not known may undo the filters
        return Sweep(folders)

    # Grep searches a file that no filter matches, unless the first filter is an `--include`. So only in that case
    # do the `--include` globs narrow the sweep.
    filters = arguments.named("--include", "--exclude")
    included = []
    if filters and filters[0].name == "--include":
        included = [option.value for option in arguments.named("--include")]

    # The last filter that matches a file decides, so only an `--exclude` after the last `--include` is certain.
    final_excludes: list[CommandOption] = []
    for option in filters:
        if option.name == "--include":
            final_excludes.clear()
        else:
            final_excludes.append(option)

    return Sweep(
        folders,
        only=_if_all_portable(included),
        skipped_files=_reliable_globs(final_excludes, command),
        skipped_folders=_reliable_globs(arguments.named("--exclude-dir"), command),
    )


def _reliable_globs(options: Sequence[CommandOption], command: Command) -> tuple[str, ...]:
    """The options' globs that are certain to work as written: portable ones that the shell will not expand."""
    globs = []
    for option in options:
        is_unquoted = f"{option.name}={option.value}" in command.expanded
        if re.fullmatch(_PORTABLE_GLOB, option.value) and not is_unquoted:
            globs.append(option.value)
    return tuple(globs)


def _if_all_portable(globs: Sequence[str]) -> tuple[str, ...]:
    """The globs for `Sweep.only`, or () for "no filter" if any of them does not match _PORTABLE_GLOB.

    Dropping just the doubtful glob would be wrong: the sweep would then miss the files that this glob includes.
    """
    if all(re.fullmatch(_PORTABLE_GLOB, glob) for glob in globs):
        return tuple(globs)
    return ()


def _ripgrep_sweeps(command: Command, script: Script) -> Iterator[Sweep]:
    arguments = arguments_of(command.core)
    folders = search_arguments(command).searched
    reads_a_pipe = command.piped and not script.redirects_input and not folders
    only_lists = arguments is not None and arguments.has("--files")
    if not reads_a_pipe and not only_lists:
        yield Sweep(tuple(folders or ["."]), ripgrep=_ripgrep_listing(command, arguments))


def _ripgrep_listing(command: Command, arguments: Arguments | None) -> tuple[str, ...] | None:
    """The options with which `rg --files` lists the files that the command searches, or None if they are unknown."""
    if arguments is None:  # an unknown option, or ag or ack
        may_read_more = any(re.match(_RG_MAY_READ_MORE, word) for word in command.arguments)
        if may_read_more or command.program == "ack":  # unlike rg and ag, ack does not obey .gitignore
            return None
        return ()  # the files that rg searches by default
    words = []
    for option in arguments.named(*_RG_FILE_FILTERS):
        words.append(option.name)
        if option.value:
            words.append(option.value)
    return tuple(words)


def _find_sweep(command: Command) -> Sweep:
    folders, expression = finding.split(command.arguments)
    return Sweep(tuple(folders or ["."]), only=_if_all_portable(finding.names(expression)), follows_links=True)


def _xargs_sweep(lister: Command, xargs: Command) -> Sweep:
    """The sweep of a pipeline such as `find . | xargs grep x`. `lister` is its first command, `xargs` its second."""
    sweep = Sweep(folders=(".",), follows_links=True)  # for an unknown lister, assume every file
    arguments = arguments_of(lister.words)
    if lister.program == "find":
        sweep = _find_sweep(lister)
    elif arguments and arguments.name == "git ls-files" and not arguments.folder:
        sweep = sweep._replace(git=_git_listing(arguments))
    if _is_recursive(xargs):  # a listed name may be a folder, all of which is then read
        sweep = sweep._replace(only=(), git=())
    words_of_xargs = xargs.words[: len(xargs.words) - len(xargs.core)]  # `xargs -0` in `xargs -0 grep x`
    return sweep._replace(splits_names="-0" not in words_of_xargs)


def _git_listing(arguments: Arguments) -> tuple[str, ...]:
    """The arguments for our own run of `git ls-files`, which must list every file that the command's run would.

    `--cached` replaces any `--modified`, because `--modified` makes git run the repository's filter programs.
    """
    options = ["-z", "--cached"]
    if arguments.has("-o", "--others"):
        options.append("--others")
    if arguments.has("--exclude-standard"):
        options.append("--exclude-standard")
    return (*options, "--", *arguments.operands)
