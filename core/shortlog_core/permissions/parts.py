"""Which commands of a command line need the user's consent: those that do more than read, and that no rule allows."""

import posixpath
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from shortlog_core.bash import programs
from shortlog_core.bash.arguments import arguments_of, split_git_folder
from shortlog_core.bash.safe import paths_read, prints_tracked_files
from shortlog_core.bash.script import Command, Script
from shortlog_core.permissions import rules
from shortlog_core.permissions.places import CHANGE_FOLDER, Disk, after_cd, matching
from shortlog_core.permissions.policy import Policy, decide_read
from shortlog_core.permissions.rules import Rule, inside
from shortlog_core.permissions.saved_rules import is_determined_by_its_words
from shortlog_core.text import one_line, short_path

_COMMAND_CHARS = 60
_MOST_FOLDERS = 16  # each `cd` can double the number of folders that the shell might be in


class Obstacle(NamedTuple):
    """What keeps a script from running unasked."""

    reason: str
    command: Command | None = None  # None if the script can only be approved as a whole


def parts_that_ask(script: Script, folder: str, policy: Policy, disk: Disk) -> list[Command] | None:
    """The script's commands that need consent, or None if the script can only be approved as a whole."""
    asking = []
    for obstacle in obstacles(script, folder, policy, disk):
        if obstacle.command is None:
            return None
        asking.append(obstacle.command)
    return asking


def obstacles(script: Script, folder: str, policy: Policy, disk: Disk) -> Iterator[Obstacle]:
    if not policy.owns(folder):
        yield Obstacle("it runs outside the project")
        return
    # Rules match only a command's words, so they cannot vouch for complex syntax or for a `> file`.
    if not script.understood or script.writes:
        yield Obstacle("its shell syntax hides what it would read or write")
        return
    possible = _PossibleFolders(folder, policy, disk)
    for index, command in enumerate(script.commands):
        paths = paths_read(script, index)  # None if the command may do more than read
        if not allowed_by_rule(command, script, policy):
            reason = possible.why_it_asks(command, paths, script)
            if reason:
                yield Obstacle(reason, command)
        if _first_word(command) in CHANGE_FOLDER:
            # Later relative paths cannot be judged if the new folder is unknown or outside the project.
            if paths is None or len(possible.folders) > _MOST_FOLDERS:
                yield Obstacle("the folder that it changes to is not known")
                return
            possible.enter(paths[0])  # the only path of a `cd` is its target
            if not all(map(policy.owns, possible.folders)):
                yield Obstacle("it changes to a folder outside the project")
                return
    reason = possible.why_reading_asks(script.reads)  # the files of `< file` redirections
    if reason:
        yield Obstacle(reason)


class _PossibleFolders:
    """The folders that the shell could be in so far. A `cd` may not take effect, so a path is checked from each."""

    def __init__(self, folder: str, policy: Policy, disk: Disk) -> None:
        self.folders = {folder}
        self._policy = policy
        self._disk = disk

    def enter(self, word: str) -> None:
        targets = [posixpath.join(folder, word) for folder in self.folders]
        self.folders |= after_cd(self._disk, targets)

    def why_it_asks(self, command: Command, paths: Sequence[str] | None, script: Script) -> str:
        """Why a command needs consent, or "" if it does not. `paths` are what it reads; None if it may do more."""
        if paths is None:
            return f"{one_line(' '.join(command.words), _COMMAND_CHARS)} is not known to be read-only as it is written"
        if _first_word(command) != "git":
            return self.why_reading_asks(paths, globs=command.expanded)
        if any(map(self._in_other_repository, self._folders_of_git(command))):
            return "it runs git in another repository, whose settings could run a program"
        return self.why_reading_asks(paths) or self._why_unnamed_files_ask(command, script)

    def _why_unnamed_files_ask(self, command: Command, script: Script) -> str:
        policy = self._policy
        if policy.mode == "yolo" or not any(rule.kind == rules.READ for rule in (*policy.deny, *policy.ask)):
            return ""
        arguments = arguments_of(command.words)
        if arguments is None or not prints_tracked_files(arguments):
            return ""
        from shortlog_core.permissions.git_reading import why_git_asks

        return why_git_asks(arguments, script, self._folders_of_git(command), policy, self._disk)

    def _folders_of_git(self, command: Command) -> set[str]:
        target, _ = split_git_folder(command.words)
        if not target:
            return self.folders
        return {self._disk.real(posixpath.join(folder, target)) for folder in self.folders}

    def why_reading_asks(self, words: Sequence[str], globs: Container[str] = ()) -> str:
        """Why reading a path in `words` needs consent, or "". The shell expands the words that are in `globs`."""
        named: list[str] = []
        matched: list[str] = []
        for folder in self.folders:
            for word in words:
                named.append(posixpath.join(folder, word))
                if word in globs:
                    matched += matching(self._disk, folder, word)
        if any(map(self._looks_like_an_option, matched)):
            return "a wildcard matches a file whose name could be taken for an option"
        for path in (*named, *matched):
            decision = decide_read(path, self._policy, self._disk.real)
            if decision.verdict != "allow":
                return f"it reads {short_path(posixpath.normpath(path), self._policy.root)}, and {decision.reason}"
        return ""

    def _looks_like_an_option(self, path: str) -> bool:
        """Whether a part of the path starts with a dash. A glob that matches it could pass an option to the program."""
        return "/-" in path.removeprefix(self._policy.root)

    def _in_other_repository(self, folder: str) -> bool:
        """Whether git, run in `folder`, would find a repository other than the project's.

        The config of such a repository could name programs for git to run.
        """
        root = self._policy.root
        while inside(folder, root) and folder != root:
            if self._holds(folder, ".git") or self._holds(folder, "HEAD"):  # a bare repository has only HEAD
                return True
            folder = posixpath.dirname(folder)
        # Outside the project's root, only an added folder itself is trusted, and none of its subfolders.
        return folder not in (root, *self._policy.added)

    def _holds(self, folder: str, name: str) -> bool:
        return any(matching(self._disk, folder, name))


def _first_word(command: Command) -> str:
    return command.words[0] if command.words else ""


def allowed_by_rule(command: Command, script: Script, policy: Policy) -> bool:
    """Whether an allow rule covers the command, or an earlier answer allowed its prefix with any arguments."""
    words = (*command.assignments, *command.words)
    for rule in (*policy.allow, *_granted_as_rules(policy)):
        if not rules.covers_command(rule, words):
            continue
        if not rule.exact or _exact_rule_suffices(rule, command, script):
            return True
    return False


def _granted_as_rules(policy: Policy) -> Iterator[Rule]:
    for grant in policy.granted:
        if grant.kind == "prefix":
            yield Rule(rules.BASH, pattern=f"{grant.subject} *", text="")


def _exact_rule_suffices(rule: Rule, command: Command, script: Script) -> bool:
    """Whether a rule without wildcards really allows a command whose words it matches.

    The words do not show the command's input or expansions: `Bash(python)` must not allow `echo CODE | python`.
    """
    if rule.saved:  # the rule came from the answer `always`, so it covers only what the user was shown
        return is_determined_by_its_words(command, script)
    runs_code_from_stdin = script.feeds(command) and programs.runs_its_input(command)
    return not runs_code_from_stdin
