"""The short list of commands that run without asking, with the options known to do nothing but read."""

import re

from shortlog_core.bash.script import Command, Script

_GIT_SUMMARY = (
    r"--(?:stat|shortstat|numstat|name-only|name-status|cached|staged|oneline|graph|decorate|all|no-color|no-merges"
    r"|reverse|follow|summary)|--(?:pretty|format|since|until|author|grep|max-count|date)=[^%]*(?:%[^G][^%]*)*|-n?\d*|--"
)
_GIT_PATCH = rf"{_GIT_SUMMARY}|-[pw]|--patch|-U\d+"
_OPTIONS = {
    "pwd": r"-[LP]",
    "true": r"",
    "echo": r"-.*",
    "cd": r"",
    "which": r"-a",
    "ls": r"-[1AaFdhlpRrSt]+",
    "wc": r"-[clmw]+",
    "cat": r"-[nbsA]+",
    "head": r"-[nc]?\d*",
    "tail": r"-[nc]?\d*",
    "sort": r"-[rnuh]+",
    "grep": r"-[EFHhicnolLvwxqs]+|-[ABCm]\d+",
    "git status": r"-[sb]+|--(?:short|branch|porcelain)",
    "git branch": r"-[arv]+|--show-current",
    "git rev-parse": r"--(?:abbrev-ref|show-toplevel|short)",
    "git ls-files": r"",
    "git log": _GIT_PATCH,
    "git diff": _GIT_PATCH,
    "git show": _GIT_PATCH,
}


def paths_read(command: Command, hidden_files: bool) -> list[str] | None:
    """The words that may name files, if the command is on the list; None if it is not.

    With `hidden_files`, some rule keeps files from the model, and git may then not print their contents.
    """
    length = 2 if command.words[:1] == ("git",) else 1
    name, arguments = " ".join(command.words[:length]), command.words[length:]
    if name not in _OPTIONS or not command.literal or command.assignments or " " in command.words[0]:
        return None
    if not all(re.fullmatch(_OPTIONS[name], word) for word in arguments if word.startswith("-")):
        return None
    operands = [word for word in arguments if not word.startswith("-")]
    if (name == "git branch" and operands) or (name == "cd" and len(operands) != 1):
        return None
    if _OPTIONS[name] == _GIT_PATCH:
        patch = name != "git log" or any(re.fullmatch(r"-p|--patch|-U\d+", word) for word in arguments)
        return None if hidden_files and patch else [word.rpartition(":")[2] or "." for word in operands]
    return [] if name in ("echo", "which") else operands[name == "grep" :]


def cannot_change_files(script: Script) -> bool:
    """Such a command needs no checkpoint."""
    listed = all(paths_read(command, hidden_files=False) is not None for command in script.commands)
    return script.understood and not script.writes and listed
