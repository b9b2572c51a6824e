"""Keeping secrets and denied files out of what git prints.

Git is given attributes by which it takes those files for binary. It may not honour them: it is older than 2.31, or
the repository's own attributes say otherwise. So git is asked first.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from shortlog_core.bash import programs
from shortlog_core.bash.arguments import Arguments, arguments_of
from shortlog_core.bash.safe import paths_for_git, prints_tracked_files
from shortlog_core.bash.script import Command, Script
from shortlog_core.permissions import rules
from shortlog_core.permissions.places import Disk, Places
from shortlog_core.permissions.policy import Policy
from shortlog_core.secrets import SECRET_NAMES, git_attributes, is_secret_file

_MAY_PRINT = ("diff", "show", "log", "grep", "blame")
_EVER_ADDED = ("log", "--all", "--full-history", "--no-renames", "--diff-filter=A", "--format=", "--name-only", "-z")
_ALL = ":/"  # the whole repository, as a path


class _NoAnswerError(Exception):
    """Git could not be run, or took too long."""


class _Repository:
    """Git, as a command in `folder` with these attributes would find it."""

    def __init__(self, folder: str, attributes: str, disk: Disk) -> None:
        self._folder = folder
        self._attributes = attributes
        self._disk = disk

    def _ask(self, *words: str, given: str = "") -> str:
        said = self._disk.git(self._folder, words, given, self._attributes)
        if said is None:
            raise _NoAnswerError
        return said

    def tracked(self, paths: Sequence[str]) -> list[str]:
        return self._ask("ls-files", "-z", "--", *paths).split("\0")[:-1]

    def ever_tracked(self, paths: Sequence[str]) -> list[str]:
        """This walks all of the history."""
        top = self._ask("rev-parse", "--show-cdup").strip()
        names = self._ask(*_EVER_ADDED, "--no-show-signature", "--", *paths).split("\0")[:-1]
        return [top + name.lstrip("\n") for name in names]

    def not_hidden(self, names: Sequence[str]) -> list[str]:
        if not names:
            return []
        fields = self._ask("check-attr", "-z", "--stdin", "diff", given="\0".join(names) + "\0").split("\0")
        return [name for name, state in zip(fields[::3], fields[2::3], strict=False) if state != "unset"]

    def kind(self, operand: str) -> str:
        """`commit`, `tree` or `blob`, or "" for a path. Of a range, `blob` if either end is one."""
        ends = [end for end in re.split(r"\.\.\.?|\n", operand.lstrip("^")) if end]
        listed = "".join(f"{end}\n" if ":" in end else f"{end}^{{}}\n" for end in ends)
        kinds = self._ask("cat-file", "--batch-check=%(objecttype)", given=listed).split("\n")
        return next((kind for kind in ("blob", "tree", "commit") if kind in kinds), "")


def hidden_from_git(script: Script, policy: Policy) -> str:
    """The attributes for a command in which git may print files, or "" where what it prints is kept or applied."""
    gits = [command for command in script.commands if command.program == "git"]
    applies = any(command.piped and not programs.only_looks(command) for command in gits)
    if not any(map(_may_print, gits)) or script.writes or applies:
        return ""
    return git_attributes(_denied(policy), _named_secrets(script), secrets=policy.mode != "yolo")


def _may_print(command: Command) -> bool:
    arguments = arguments_of(command.words)
    if arguments is None:
        return command.program == "git" and bool(set(_MAY_PRINT) & set(command.core))
    return prints_tracked_files(arguments)


def _named_secrets(script: Script) -> list[str]:
    """The files of secrets that a printing command names. Reading those has been allowed, if it runs."""
    paths: list[str] = []
    for command in filter(_may_print, script.commands):
        arguments = arguments_of(command.words)
        words = command.words if arguments is None else _operands(arguments)
        paths += (path for word in words for path in paths_for_git(word))
    return [posixpath.basename(path) for path in paths if is_secret_file(path)]


def _operands(arguments: Arguments) -> list[str]:
    return arguments.searched if arguments.name == "git grep" else arguments.operands


def _denied(policy: Policy) -> list[str]:
    """Globs for the denied files. Each holds in any folder, since the project may be one of the repository's."""
    denying = (rule for rule in policy.deny if rule.kind == rules.READ)
    patterns = (pattern for rule in denying for pattern in (rule.pattern, rule.resolved) if pattern)
    inside = filter(None, (_from_the_project(pattern, policy) for pattern in patterns))
    globs = (f"**/{glob}" for pattern in inside for glob in rules.alternatives(pattern))
    return [each for glob in globs for each in (glob, f"{glob}/**")]


def _from_the_project(pattern: str, policy: Policy) -> str:
    """Without the folders that it shares with the project's path, or "" if it is nowhere near the project."""
    if not pattern.startswith((*rules.FROM_ELSEWHERE, f"{policy.root}/")):
        return pattern.removeprefix("./").strip("/")
    parts = rules.from_top(pattern, policy.anchors).split("/")
    pairs = zip(parts, policy.root.split("/"), strict=False)
    shared = [part for part, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
    is_near = "/".join(shared) == policy.root or not rules.inside(policy.home, "/".join(shared))
    return ("/".join(parts[len(shared) :]).strip("/") or "*") if is_near else ""


def _repositories(places: Places, attributes: str, disk: Disk) -> list[_Repository]:
    return [_Repository(folder, attributes, disk) for folder in places.folders if disk.exists(folder)]


def denied_file_shown(script: Script, places: Places, policy: Policy, disk: Disk) -> str:
    """A denied file that git tracks and would not hide, or ""."""
    globs = _denied(policy)
    if not globs:
        return ""
    attributes = hidden_from_git(script, policy)
    if not attributes:
        return ""
    magic = ":(top,glob,icase)" if policy.ignores_case else ":(top,glob)"
    try:
        for repository in _repositories(places, attributes, disk):
            if shown := repository.not_hidden(repository.tracked([magic + glob for glob in globs])):
                return shown[0]
    except _NoAnswerError:
        return "any file, as far as can be told"
    return ""


def secrets_shown(script: Script, places: Places, policy: Policy, disk: Disk) -> Iterator[str]:
    """What git would tell of files of secrets, in a command that would otherwise run unasked."""
    known = filter(None, (arguments_of(command.words) for command in script.commands))
    printing = [arguments for arguments in known if prints_tracked_files(arguments)]
    if not printing:
        return
    named = _named_secrets(script)
    repositories = _repositories(places, hidden_from_git(script, policy), disk)
    try:
        for arguments in printing:
            for repository in repositories:
                yield from (name for name in _shown_by(arguments, repository) if posixpath.basename(name) not in named)
    except _NoAnswerError:
        yield "files that git could not be asked about"


def _shown_by(arguments: Arguments, repository: _Repository) -> Iterator[str]:
    kinds = {word: repository.kind(word) for word in _operands(arguments)}
    if any(kind == "blob" and ":" not in word for word, kind in kinds.items()):
        yield "a file by its id"  # which a diff shows, and under which it has no name to be judged by
    is_grep = arguments.name == "git grep"
    paths = _paths(arguments, kinds)
    reads_history = any(kinds.values()) or arguments.name in ("git log", "git show")
    secrets = list(filter(is_secret_file, repository.tracked(paths)))
    searches = is_grep or arguments.has("-S")  # which they do in binary files too
    yield from secrets if searches else repository.not_hidden(secrets)
    if reads_history and (searches or repository.not_hidden(SECRET_NAMES)):
        earlier = list(filter(is_secret_file, repository.ever_tracked(paths)))
        yield from earlier if searches else repository.not_hidden(earlier)


def _paths(arguments: Arguments, kinds: dict[str, str]) -> list[str]:
    """Where it looks. Only the words after `--` are sure to be paths: others may be an option's value."""
    is_grep = arguments.name == "git grep"
    paths = [word for word in arguments.last_operands if word in kinds]  # not grep's pattern
    if not paths and (is_grep or not arguments.options):
        paths = [word for word, kind in kinds.items() if not kind]
    # `HEAD:src` has paths of its own, and `HEAD^!` is a revision, though it names no one object.
    if "tree" in kinds.values() or any(re.search(r"[\^@:]", path) for path in paths):
        return [_ALL]
    return paths or ["." if is_grep else _ALL]
