"""Telling from a shell command and its output which git commit it made."""

import re

from shortlog_core.bash import programs
from shortlog_core.bash.script import Command, Script
from shortlog_core.tools.spec import Commit

_COMMITTING = {"commit", "cherry-pick", "revert"}
_MESSAGE_OPTION = r"-[a-z]*m|--message"  # also as the last of several letters, as in `-am`
_HEREDOC_OPENING = r"""\A"?\$\(cat <<.*\n"""  # as in `git commit -m "$(cat <<'EOF'`
_MESSAGE_ON_STDIN = re.compile(r" commit .{0,200}?-F ?- *<<.{0,200}\n(?P<subject>.+)")
# What `git commit` prints, such as `[main 1a2b3c4] Fix it`.
_ANNOUNCED = re.compile(r"(?m)^\[[^\]\n]+ (?P<hash>[0-9a-f]{7,40})\] (?P<subject>.*)")
# A line of `git log --oneline`, perhaps with the names of branches.
_LISTED = re.compile(r"(?m)^(?P<hash>[0-9a-f]{7,40}) (?:\(HEAD[^)\n]*\) )?(?P<subject>.*)")


def commit_made(script: Script, output: str, *, ok: bool) -> Commit | None:
    """The last commit that the script made, if its output names it. `ok` is whether the script succeeded."""
    committing = [command for command in script.commands if git_subcommand(command) in _COMMITTING]
    if not committing:
        return None
    announced = _ANNOUNCED.findall(output)
    if announced:
        return Commit(*announced[-1])
    # `git commit -q` prints nothing, but a `git log` often follows it.
    subject = commit_subject(committing[-1], script)
    for listed in _LISTED.finditer(output):
        if ok and listed["subject"] == subject:
            return Commit(listed["hash"], listed["subject"])
    return None


def may_name_commit(line: str) -> bool:
    """Whether `commit_made` could take a commit from this line of output."""
    return bool(_ANNOUNCED.match(line) or _LISTED.match(line))


def commit_subject(command: Command, script: Script) -> str | None:
    """The first line of the message of a `git commit`. None for any other command, or if no message is given."""
    if git_subcommand(command) != "commit" or "--dry-run" in command.arguments:
        return None
    options = [word for word in command.arguments if re.fullmatch(_MESSAGE_OPTION, word)]
    messages = programs.values_of(command.arguments, *options)
    if messages:
        message = re.sub(_HEREDOC_OPENING, "", messages[0])
        if messages[0] in command.expanded:  # such a word still has its quotes
            message = message.strip('"')
        return message.strip().split("\n")[0]
    subjects = _MESSAGE_ON_STDIN.findall(script.source)
    return subjects[-1] if subjects else None


def git_subcommand(command: Command) -> str:
    """The subcommand, such as "commit", or "" if the command is not git. Any one program may stand before `git`."""
    if command.program == "git":
        return programs.subcommand(command)
    if command.arguments[:1] == ("git",) and not programs.only_looks(command):
        return programs.subcommand(Command(command.arguments))
    return ""
