"""Keeping secrets and denied files out of what git prints.

Git is given gitattributes that mark those files as binary, so that a diff omits their contents. The attributes have no
effect if git is older than 2.31, or if the repository's own attributes override them. So before a command runs, git is
asked which files it would really hide.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence

from shortlog_core.bash import programs
from shortlog_core.bash.arguments import Arguments, arguments_of
from shortlog_core.bash.safe import paths_for_git, prints_tracked_files
from shortlog_core.bash.script import Command, Script
from shortlog_core.permissions import rules
from shortlog_core.permissions.places import Disk, Places, split_at_nuls
from shortlog_core.permissions.policy import Policy
from shortlog_core.secrets import SECRET_NAMES, git_attributes, is_secret_file
from shortlog_core.text import common_start

_SUBCOMMANDS_THAT_PRINT_FILES = {"diff", "show", "log", "grep", "blame"}
_LIST_FILES_EVER_ADDED = (
    "log",
    "--all",
    "--full-history",
    "--no-renames",
    "--diff-filter=A",
    "--format=",
    "--name-only",
    "-z",
)
_WHOLE_REPOSITORY = ":/"  # git's pathspec for the top of the working tree
_BETWEEN_REVISIONS = r"\.\.\.?|\n"
_REVISION_SYNTAX = r"[\^@:]"


class _NoAnswerError(Exception):
    """Git could not be run, or took too long."""


class _Repository:
    """Runs git queries in `folder`, with the same attributes that the model's command would get."""

    def __init__(self, folder: str, attributes: str, disk: Disk) -> None:
        self._folder = folder
        self._attributes = attributes
        self._disk = disk

    def _query(self, *words: str, stdin: str = "") -> str:
        output = self._disk.git(self._folder, words, stdin=stdin, attributes=self._attributes)
        if output is None:
            raise _NoAnswerError
        return output

    def tracked(self, paths: Sequence[str]) -> list[str]:
        return split_at_nuls(self._query("ls-files", "-z", "--", *paths))

    def ever_tracked(self, paths: Sequence[str]) -> list[str]:
        """The files at `paths` that any commit has added, relative to the folder. This walks all of the history."""
        way_to_the_top = self._query("rev-parse", "--show-cdup").strip()  # such as "../../"
        names = split_at_nuls(self._query(*_LIST_FILES_EVER_ADDED, "--no-show-signature", "--", *paths))
        return [way_to_the_top + name.lstrip("\n") for name in names]

    def not_hidden(self, names: Sequence[str]) -> list[str]:
        """The files among `names` whose contents a diff would show."""
        if not names:
            return []
        stdin = "".join(f"{name}\0" for name in names)
        fields = self._query("check-attr", "-z", "--stdin", "diff", stdin=stdin).split("\0")
        # Each file has three fields: its name, the attribute, and the attribute's state.
        states = zip(fields[::3], fields[2::3], strict=False)
        return [name for name, state in states if state != "unset"]  # "unset" is `-diff`, which hides the contents

    def kind(self, operand: str) -> str:
        """The type of git object that an operand names: "blob", "tree" or "commit", or "" if it is only a path.

        A range such as `a..b` names two objects. If their types differ, "blob" wins over "tree", and "tree" over
        "commit".
        """
        queries = ""
        for end in re.split(_BETWEEN_REVISIONS, operand.lstrip("^")):
            # The suffix `^{}` dereferences a tag. It is left off `HEAD:path`, where it would become part of the path.
            if ":" in end:
                queries += end + "\n"
            elif end:
                queries += end + "^{}\n"
        kinds = self._query("cat-file", "--batch-check=%(objecttype)", stdin=queries).split("\n")
        for kind in ("blob", "tree", "commit"):
            if kind in kinds:
                return kind
        return ""


def _repositories(folders: Iterable[str], attributes: str, disk: Disk) -> list[_Repository]:
    """A _Repository for each of the folders that exists."""
    return [_Repository(folder, attributes, disk) for folder in folders if disk.exists(folder)]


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
        words = command.words if arguments is None else _operands(arguments)
        for word in words:
            paths += paths_for_git(word)
    return [posixpath.basename(path) for path in _secret_files(paths)]


def _secret_files(paths: Iterable[str]) -> list[str]:
    return [path for path in paths if is_secret_file(path)]


def _operands(arguments: Arguments) -> list[str]:
    """The operands that are paths or revisions, which leaves out the pattern of `git grep`."""
    return arguments.searched if arguments.name == "git grep" else arguments.operands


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
    if shared_folder != policy.root and is_home_or_above:
        return ""
    rest = "/".join(parts[shared:]).strip("/")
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
        for repository in _repositories(places.folders, attributes, disk):
            shown = repository.not_hidden(repository.tracked(pathspecs))
            if shown:
                return shown[0]
    except _NoAnswerError:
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
            for repository in _repositories(places.folders_of_git(arguments.folder), attributes, disk):
                yield from (name for name in _shown_by(arguments, repository) if posixpath.basename(name) not in named)
    except _NoAnswerError:
        yield "files that git could not be asked about"


def _shown_by(arguments: Arguments, repository: _Repository) -> Iterator[str]:
    """The secret files, present or past, whose contents one git command would reveal."""
    kinds = {word: repository.kind(word) for word in _operands(arguments)}
    # A blob that is given by its hash, and not as `HEAD:path`, has no file name to check.
    if any(kind == "blob" and ":" not in word for word, kind in kinds.items()):
        yield "a file by its id"
    paths = _paths_looked_at(arguments, kinds)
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


def _paths_looked_at(arguments: Arguments, kinds: dict[str, str]) -> list[str]:
    """The pathspecs that a git command is limited to. `kinds` has each operand's object type, or "" for a path.

    Only the operands after `--` are certain to be paths. An earlier one may be the value of an option.
    """
    is_grep = arguments.name == "git grep"
    # In `git grep -- PATTERN`, the pattern comes after `--` too. It is not a key of `kinds`.
    paths = [word for word in arguments.after_double_dash if word in kinds]
    # Earlier operands are reliable if there is no option, or for `git grep`, whose options are fully parsed.
    if not paths and (is_grep or not arguments.options):
        paths = [word for word, kind in kinds.items() if not kind]
    # With a tree such as `HEAD:src`, paths are relative to that tree, so they do not work as pathspecs here.
    if "tree" in kinds.values():
        return [_WHOLE_REPOSITORY]
    # A revision such as `HEAD^!` names no single object, so it may have been mistaken for a path.
    if any(re.search(_REVISION_SYNTAX, path) for path in paths):
        return [_WHOLE_REPOSITORY]
    if paths:
        return paths
    return ["."] if is_grep else [_WHOLE_REPOSITORY]  # with no path, `git grep` searches only the current folder
