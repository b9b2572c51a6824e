"""Telling from a shell command and its output which git commits it made."""

import re

from shortlog_core.bash import programs
from shortlog_core.bash.script import Command, Script
from shortlog_core.tools.spec import Commit

_MESSAGE_OPTION = r"-[a-z]*m|--message"  # also as the last of several letters, as in `-am`
_QUIET_OPTION = r"-[a-z]*q[a-z]*|--quiet"
_HEREDOC_OPENING = r"""\A"?\$\(cat <<.*\n"""  # as in `git commit -m "$(cat <<'EOF'`
_MESSAGE_ON_STDIN = re.compile(r" commit .{0,200}?-F ?- *<<.{0,200}\n(?P<subject>.+)")
# What `git commit` prints, such as `[main 1a2b3c4] Fix it`.
_ANNOUNCED = re.compile(r"(?m)^\[[^\]\n]+ (?P<hash>[0-9a-f]{7,40})\] (?P<subject>.*)")
# A line of `git log --oneline`, perhaps with the names of branches.
_LISTED = re.compile(r"(?m)^(?P<hash>[0-9a-f]{7,40}) (?:\(HEAD[^)\n]*\) )?(?P<subject>.*)")
_COMPLAINT = re.compile(r"(?i)to commit|hook|fail|error|fatal")  # "to commit" as in "nothing to commit"


def commits_made(script: Script, output: str, *, ok: bool) -> list[Commit]:
    """The commits that the script is known to have made. `ok` is whether the script succeeded."""
    committing = list(filter(may_commit, script.commands))
    if not committing:
        return []
    announced = [Commit(*match) for match in _ANNOUNCED.findall(output)]
    if announced or not ok:
        return announced
    quiet_commit = _unannounced_commit(script, committing[-1], output)
    return [quiet_commit] if quiet_commit else []


def _unannounced_commit(script: Script, command: Command, output: str) -> Commit | None:
    """The commit of a successful script that did not print it, as with `git commit -q`. A `git log` often follows."""
    subject = commit_subject(command, script)
    if subject is None:
        return None
    has_succeeded = _success_implies(script, command)
    newest = _LISTED.search(output)
    if newest is None or newest["subject"] != subject:
        return Commit(hash="", subject=subject) if has_succeeded else None
    # After a failure, the log may list an older commit with the same subject.
    if has_succeeded or _passed_in_silence(script, command, output[: newest.start()]):
        return Commit(newest["hash"], subject)
    return None


def may_commit(command: Command) -> bool:
    subcommand = git_subcommand(command)
    if subcommand in ("cherry-pick", "revert"):
        return "-n" not in command.arguments and "--no-commit" not in command.arguments
    return subcommand == "commit"


def _success_implies(script: Script, command: Command) -> bool:
    """Whether the script can succeed only if the command does. `|| true`, `| tail` or `; ls` would hide a failure."""
    pipelines = [pipeline for pipeline in script.pipelines if not pipeline.stages[0].command.nested]
    if not pipelines or any(each.handled or each.negated or each.background for each in pipelines):
        return False
    return not script.hides_status or pipelines[-1].stages[-1].command == command


def _passed_in_silence(script: Script, command: Command, output: str) -> bool:
    """Whether the command is a `git commit -q` that made no complaint, although one would have reached the output."""
    is_quiet = any(re.fullmatch(_QUIET_OPTION, word) for word in command.arguments)
    ends_its_pipeline = any(pipeline.stages[-1].command == command for pipeline in script.pipelines)
    is_heard = ends_its_pipeline and "/dev/null" not in script.source
    return is_quiet and is_heard and not _COMPLAINT.search(output)


def bears_on_commits(line: str) -> bool:
    """Whether this line of output could make a difference to `commits_made`."""
    return any(pattern.search(line) for pattern in (_ANNOUNCED, _LISTED, _COMPLAINT))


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
