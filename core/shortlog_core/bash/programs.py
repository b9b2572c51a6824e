"""What common programs are for. This informs headers, marks and labels; it grants no permission."""

import re
from collections.abc import Sequence
from itertools import pairwise

from shortlog_core.bash import finding
from shortlog_core.bash.script import Command, Script

SEARCHERS = {"grep", "egrep", "fgrep", "rg", "ag", "ack"}
READERS = {"cat", "head", "tail", "less", "more", "bat", "nl", "sed"}
LISTERS = {"ls", "tree", "find", "fd"}
SHELLS = {"sh", "bash", "zsh", "dash"}
# Commands that only prepare for the real work or report on it.
SCAFFOLDING = {"cd", "pushd", "popd", "echo", "printf", "true", ":", "set", "export", "source", ".", "sleep", "exit"}
_OTHER_VIEWERS = {
    *("wc", "sort", "uniq", "cut", "tr", "awk", "jq", "column", "diff", "cmp", "file", "stat", "du", "df", "pwd"),
    *("which", "type", "command", "test", "ps", "pgrep", "lsof", "date", "env", "printenv", "journalctl", "dmesg"),
    *("zcat", "zgrep", "xxd", "od", "strings", "basename", "dirname", "realpath", "whoami", "uname"),
}
_VIEWERS = SEARCHERS | READERS | LISTERS | SCAFFOLDING | _OTHER_VIEWERS
_VIEWING_SUBCOMMANDS = {
    "git": {"status", "log", "diff", "show", "blame", "grep", "ls-files", "rev-parse", "shortlog", "reflog"},
    "docker": {"logs", "ps", "images", "inspect"},
    "kubectl": {"logs", "get", "describe"},
}
_GIT_LISTING_OPTIONS = ("-v", "-vv", "-a", "-r", "-l", "--list", "--show-current")
_SED_IN_PLACE = r"-[Enrsuz]*i|--in-place"

_INTERPRETER = r"python[\d.]*|node|ruby|perl|php|(?:ba|da|z)?sh"

# Programs for which exit status 1 is a negative result and not an error, grouped by what it means.
_NEGATIVE_RESULTS = {
    "no match": {*SEARCHERS, "pgrep", "pkill", "zgrep", "lsof", "git grep", "git check-ignore"},
    "differences": {"diff", "cmp", "git diff", "git diff-index", "git diff-files"},
    "not found": {"which", "type", "command", "hash", "printenv", "git config", "git show-ref"},
    "false": {"test", "[", "expr", "let", "read", "git merge-base", "git rev-parse", "git symbolic-ref"},
}
NEGATIVE_STATUS = 1
XARGS_NEGATIVE_STATUS = 123  # xargs exits with this when the command that it runs exits with 1


def subcommand(command: Command) -> str:
    """The word that says what the program is to do: `status` in `git -C app --no-pager status -s`."""
    words = iter(command.arguments)
    for word in words:
        if word in ("-C", "-c"):
            next(words, None)  # its value
        elif not word.startswith("-"):
            return word
    return ""


def values_of(words: Sequence[str], *options: str) -> list[str]:
    """The word after each use of one of the options."""
    return [value for option, value in pairwise(words) if option in options]


def only_looks(command: Command) -> bool:
    """Whether the command seems only to display things. This is a guess; `safe.py` has the strict test."""
    program = command.program
    arguments = command.arguments
    if program == "sed":
        return not any(re.match(_SED_IN_PLACE, word) for word in arguments)
    if program == "sort":
        return not any(word.startswith(("-o", "--output")) for word in arguments)
    if program == "awk":
        return "inplace" not in values_of(arguments, "-i")
    if program == "find":
        executed = values_of(arguments, *finding.EXEC_ACTIONS)  # the programs after -exec; sed may edit in place
        return "-delete" not in arguments and all(name in _VIEWERS and name != "sed" for name in executed)
    if program == "gh":
        return any(word in ("view", "list", "diff") for word in arguments[:2])
    if program == "git" and subcommand(command) in ("branch", "remote", "tag"):
        # With any other argument, these may create or delete something.
        return all(word in _GIT_LISTING_OPTIONS for word in arguments[1:])
    return program in _VIEWERS or subcommand(command) in _VIEWING_SUBCOMMANDS.get(program, ())


def script_only_looks(script: Script) -> bool:
    return not script.writes and not script.broken and all(map(only_looks, script.commands))


def is_interpreter(command: Command) -> bool:
    return bool(re.fullmatch(_INTERPRETER, command.program))


def runs_code(command: Command) -> bool:
    """Whether the command is an interpreter such as python, or a program that is given by its path, as `./build` is."""
    if not command.words:
        return False
    return "/" in command.core[0] or is_interpreter(command)


def runs_its_input(command: Command) -> bool:
    """Whether the command is an interpreter that reads its code from standard input, as `python -` does."""
    if not is_interpreter(command):
        return False
    return not command.operands or command.arguments[0] in ("-", "-s")  # no script file, `python -`, or `sh -s`


def negative_result(command: Command, status: int) -> str:
    """What `status` means if it is a negative result and not a failure, such as "no match" for grep. Otherwise ""."""
    through_xargs = "xargs" in command.words and command.program != "xargs"
    negative_status = XARGS_NEGATIVE_STATUS if through_xargs else NEGATIVE_STATUS
    if status != negative_status:
        return ""
    name = command.program
    if name == "jq" and ("-e" in command.words or "--exit-status" in command.words):
        return "false"
    if name in ("which", "type", "command", "hash") and len(command.operands) > 1:
        return "not all found"
    if name == "git":
        name = f"git {subcommand(command)}"
    for meaning, names in _NEGATIVE_RESULTS.items():
        if name in names:
            return meaning
    return ""


def negative_verdict(meaning: str, script: Script, output: str) -> str:
    """The words for a script that ended in a negative result. They are "" if they would seem to deny other findings."""
    has_other_findings = len(main_commands(script)) > 1 and bool(output.strip())
    return "" if has_other_findings else meaning


def main_commands(script: Script) -> list[Command]:
    """The commands that do the real work, without a `cd x &&` before them or a `| tail` after."""
    commands = [command for command in script.commands if command.words and not command.nested]
    main = [command for command in commands if command.program not in SCAFFOLDING and not _is_filter(command)]
    if main:
        return main
    # There is only scaffolding, such as `cd x && echo hi`. Fall back on the first command other than `cd`.
    for command in commands:
        if command.program != "cd":
            return [command]
    return commands


def _is_filter(command: Command) -> bool:
    """Whether the command only trims or saves the output of another. `xargs sed -i` does more than that."""
    if not command.piped:
        return False
    return command.program == "tee" or (command.program in _VIEWERS and only_looks(command))
