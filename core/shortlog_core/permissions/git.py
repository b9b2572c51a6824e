"""Keeping secrets and denied files out of what git prints.

Git is given gitattributes that mark those files as binary, so that a diff omits their contents. The attributes have no
effect if git is older than 2.31, or if the repository's own attributes override them. So before a command runs, git is
asked which files it would really hide.
"""

import posixpath
from collections.abc import Iterable, Iterator, Sequence

from shortlog_core.bash import programs
from shortlog_core.bash.arguments import Arguments, arguments_of
from shortlog_core.bash.safe import paths_for_git, prints_tracked_files
from shortlog_core.bash.script import Command, Script
from shortlog_core.permissions import rules
from shortlog_core.permissions.git_queries import GitQueries, NoAnswerError, operands_of, paths_looked_at, queries_in
from shortlog_core.permissions.places import Disk, Places
from shortlog_core.permissions.policy import Policy
from shortlog_core.secrets import SECRET_NAMES, git_attributes, is_secret_file
from shortlog_core.text import common_start

_SUBCOMMANDS_THAT_PRINT_FILES = {"diff", "show", "log", "grep", "blame"}


def hidden_from_git(script: Script, policy: Policy) -> str:
    """The gitattributes text that hides secrets and denied files from the script's git commands.

    It is "" if git prints no files, or if the output goes to a file or into a command such as `git apply`: a patch with
    files left out would be corrupt.
    """
    git_commands = [command for command in script.commands if command.program == "git"]
    if not any(map(_may_print_files, git_commands)):
        return ""
    may_apply_a_patch = any(command.piped and not programs.only_looks(command) for command in git_commands)
    if script.writes or may_apply_a_patch:
        return ""
    return git_attributes(_denied_globs(policy), _named_secrets(script), secrets=policy.mode != "yolo")


def _may_print_files(command: Command) -> bool:
    arguments = arguments_of(command.words)
    if arguments is None:  # the arguments could not be parsed, so any of the words may be the subcommand
        return command.program == "git" and any(word in _SUBCOMMANDS_THAT_PRINT_FILES for word in command.core)
    return prints_tracked_files(arguments)


def _named_secrets(script: Script) -> list[str]:
    """The base names of the secret files that the script's git commands name explicitly.

    These need no hiding: the script runs only if reading them has been allowed.
    """
    paths: list[str] = []
    for command in filter(_may_print_files, script.commands):
        arguments = arguments_of(command.words)
        words = command.words if arguments is None else operands_of(arguments)
        for word in words:
            paths += paths_for_git(word)
    return [posixpath.basename(path) for path in _secret_files(paths)]


def _secret_files(paths: Iterable[str]) -> list[str]:
    return [path for path in paths if is_secret_file(path)]


def _denied_globs(policy: Policy) -> list[str]:
    """Globs for the files that Read rules deny.

    Each matches at any depth, since the project may be a subfolder of the repository.
    """
    patterns = []
    for rule in policy.deny:
        if rule.kind == rules.READ:
            patterns += [_relative_to_project(pattern, policy) for pattern in rule.path_patterns]
    globs = []
    for pattern in patterns:
        if pattern:
            for glob in rules.alternatives(pattern):
                globs += [f"**/{glob}", f"**/{glob}/**"]
    return globs


def _relative_to_project(pattern: str, policy: Policy) -> str:
    """A rule's path pattern without the leading folders that it shares with the project's path.

    For a project at /src/app, `//src/app/keys/**` gives `keys/**`. The result is "" for a pattern such as `~/.ssh/**`,
    which shares no more than the home folder with the project.
    """
    if not pattern.startswith((*rules.OUTSIDE_PREFIXES, f"{policy.root}/")):  # it is already relative to the project
        return pattern.removeprefix("./").strip("/")
    parts = rules.absolute_pattern(pattern, policy.anchors).split("/")
    shared = common_start(parts, policy.root.split("/"))
    shared_folder = "/".join(parts[:shared])
    is_home_or_above = rules.inside(policy.home, shared_folder)
    rest = "/".join(parts[shared:]).strip("/")
    at_any_depth = rest.startswith("**/")  # as in `~/**/keys.txt`, which reaches into the project
    if shared_folder != policy.root and is_home_or_above and not at_any_depth:
        return ""
    return rest or "*"  # with nothing left, the pattern is the project or a folder above it, and covers every file


def denied_file_shown(script: Script, places: Places, policy: Policy, disk: Disk) -> str:
    """The name of a denied file that git tracks and would not hide, or "" if there is none.

    If git cannot be asked, the result is a phrase for the user in place of a name.
    """
    globs = _denied_globs(policy)
    if not globs:
        return ""
    attributes = hidden_from_git(script, policy)
    if not attributes:
        return ""
    # Git's "pathspec magic": match each pattern as a glob, from the top of the repository.
    magic = ":(top,glob,icase)" if policy.ignores_case else ":(top,glob)"
    pathspecs = [magic + glob for glob in globs]
    try:
        for repository in queries_in(places.folders, attributes, disk):
            shown = repository.not_hidden(repository.tracked(pathspecs))
            if shown:
                return shown[0]
    except NoAnswerError:
        return "any file, as far as can be told"
    return ""


def secrets_shown(script: Script, places: Places, policy: Policy, disk: Disk) -> Iterator[str]:
    """The secret files whose contents the script's git commands would reveal.

    Where no file can be named, a phrase for the user is yielded in its place.
    """
    parsed = (arguments_of(command.words) for command in script.commands)
    printing = [arguments for arguments in parsed if arguments and prints_tracked_files(arguments)]
    if not printing:
        return
    named = _named_secrets(script)
    attributes = hidden_from_git(script, policy)
    try:
        for arguments in printing:
            for repository in queries_in(places.folders_of_git(arguments.folder), attributes, disk):
                yield from (name for name in _shown_by(arguments, repository) if posixpath.basename(name) not in named)
    except NoAnswerError:
        yield "files that git could not be asked about"


def _shown_by(arguments: Arguments, repository: GitQueries) -> Iterator[str]:
    """The secret files, present or past, whose contents one git command would reveal."""
    kinds = {word: repository.kind(word) for word in operands_of(arguments)}
    # A blob that is given by its hash, and not as `HEAD:path`, has no file name to check.
    if any(kind == "blob" and ":" not in word for word, kind in kinds.items()):
        yield "a file by its id"
    paths = paths_looked_at(arguments, kinds)
    searches = arguments.name == "git grep" or arguments.has("-S")

    def shown(names: Sequence[str]) -> Sequence[str]:
        if searches:  # marking a file as binary does not keep a search out of it
            return names
        return repository.not_hidden(names)

    yield from shown(_secret_files(repository.tracked(paths)))
    names_a_git_object = any(kinds.values())
    reads_history = names_a_git_object or arguments.name in ("git log", "git show")
    # Walking the history is slow. It is skipped if git hides all of SECRET_NAMES, which has a sample name for each
    # kind of secret file.
    if reads_history and shown(SECRET_NAMES):
        yield from shown(_secret_files(repository.ever_tracked(paths)))
