"""Keeping secrets and denied files out of what git prints.

Git is given attributes by which it takes those files for binary. It may not honour them: it is older than 2.31, or
the repository's own attributes say otherwise. So git is asked first.
"""

import posixpath
from collections.abc import Iterator

from shortlog_core.bash import programs
from shortlog_core.bash.safe import Arguments, arguments_of, paths_for_git, prints_tracked_files
from shortlog_core.bash.script import Command, Script
from shortlog_core.permissions import rules
from shortlog_core.permissions.places import Disk, Places
from shortlog_core.permissions.policy import Policy, may_name
from shortlog_core.secrets import SECRET_NAMES, git_attributes, is_secret_file

_PRINTING = ("diff", "show", "log", "grep")
_UNCHECKED = "files of secrets, since git could not be checked"


def hidden_from_git(script: Script, policy: Policy) -> str:
    """The attributes for a command in which git only looks. One that names a file of secrets has asked for it."""
    looks = [command for command in script.commands if command.program == "git"]
    if not looks or script.writes or not all(map(programs.only_looks, looks)):
        return ""
    asked_for = any(is_secret_file(path) for command in looks for path in _paths(command))
    return git_attributes(_denied(policy), secrets=policy.mode != "yolo" and not asked_for)


def _paths(command: Command) -> list[str]:
    arguments = arguments_of(command.words)
    if arguments is None:  # it does not run unasked
        return list(command.words)
    patterns = 1 if arguments.name == "git grep" and not arguments.has("-e") else 0
    return [path for word in arguments.operands[patterns:] for path in paths_for_git(word)]


def _denied(policy: Policy) -> list[str]:
    return [rule.pattern for rule in policy.deny if rule.kind == rules.READ and rule.pattern]


def denied_file_shown(script: Script, places: Places, policy: Policy, disk: Disk) -> str:
    """A denied file that git tracks and would not hide, or ""."""
    printing = any(
        command.program == "git" and programs.subcommand(command) in _PRINTING for command in script.commands
    )
    if not printing or not _denied(policy) or not hidden_from_git(script, policy):
        return ""
    for folder in places.folders:
        tracked = _tracked(folder, disk)
        if tracked is None:
            return _UNCHECKED
        denied = [name for name in tracked if not may_name(posixpath.normpath(f"{folder}/{name}"), policy)]
        if shown := _not_hidden(denied, folder, hidden_from_git(script, policy), disk):
            return shown
    return ""


def secrets_shown(script: Script, places: Places, policy: Policy, disk: Disk) -> Iterator[str]:
    """What git would show of files of secrets, in a command that would otherwise run unasked."""
    known = filter(None, (arguments_of(command.words) for command in script.commands if command.program == "git"))
    printing = [arguments for arguments in known if prints_tracked_files(arguments)]
    if not printing:
        return
    for folder in places.folders:
        tracked = _tracked(folder, disk)
        if tracked is None:
            yield _UNCHECKED
            continue
        secrets = [name for name in tracked if is_secret_file(name)]
        if any(map(_searches, printing)):  # binary files are searched too
            yield from secrets
        # An earlier commit may hold a file that the last does not.
        if shown := _not_hidden([*secrets, *SECRET_NAMES], folder, git_attributes((), secrets=True), disk):
            yield shown if shown in secrets else "any file of secrets that it has tracked"
        yield from _blobs(printing, folder, disk)


def _searches(arguments: Arguments) -> bool:
    return arguments.name == "git grep" or arguments.has("-S")


def _tracked(folder: str, disk: Disk) -> list[str] | None:
    """The whole repository's files, from `folder`."""
    if not disk.exists(folder):
        return []
    listed = disk.git(folder, ["ls-files", "-z", ":/"], "", "")
    return None if listed is None else listed.split("\0")[:-1]


def _not_hidden(names: list[str], folder: str, attributes: str, disk: Disk) -> str:
    if not names or not disk.exists(folder):
        return ""
    said = disk.git(folder, ["check-attr", "-z", "--stdin", "diff"], "\0".join(names) + "\0", attributes)
    if said is None:
        return names[0]
    fields = said.split("\0")[:-1]
    states = zip(fields[::3], fields[2::3], strict=False)
    return next((name for name, state in states if state != "unset"), "")


def _blobs(printing: list[Arguments], folder: str, disk: Disk) -> Iterator[str]:
    """A file's content has an id, which a diff shows, and under which it has no name to be judged by."""
    operands = [word for arguments in printing for word in arguments.operands if ":" not in word]
    ends = [end for word in operands for end in word.replace("...", "..").split("..") if end and "\n" not in end]
    if not ends or not disk.exists(folder):
        return
    kinds = disk.git(folder, ["cat-file", "--batch-check=%(objecttype)"], "".join(f"{end}^{{}}\n" for end in ends), "")
    if kinds is None or "blob" in kinds.split("\n"):
        yield "a file by its id"
