"""What common programs are for. This informs headers, marks and labels; it grants no permission."""

from shortlog_core.bash.syntax import Command, Script

SEARCHERS = {"grep", "egrep", "fgrep", "rg", "ag", "ack"}
READERS = {"cat", "head", "tail", "less", "more", "bat", "nl", "sed"}
LISTERS = {"ls", "tree", "find", "fd"}
SCAFFOLDING = {"cd", "pushd", "popd", "echo", "printf", "true", ":", "set", "export", "source", ".", "sleep"}
_VIEWERS = {
    *SEARCHERS | READERS | LISTERS | SCAFFOLDING,
    *("wc", "sort", "uniq", "cut", "tr", "awk", "jq", "column", "diff", "cmp", "file", "stat", "du", "df", "pwd"),
    *("which", "type", "command", "test", "ps", "pgrep", "lsof", "date", "env", "printenv", "journalctl", "dmesg"),
    *("zcat", "zgrep", "xxd", "od", "strings", "basename", "dirname", "realpath", "whoami", "uname"),
}
_VIEWING_SUBCOMMANDS = {
    "git": {"status", "log", "diff", "show", "blame", "grep", "ls-files", "rev-parse", "shortlog", "reflog"},
    "docker": {"logs", "ps", "images", "inspect"},
    "kubectl": {"logs", "get", "describe"},
}


def subcommand(command: Command) -> str:
    """`status` in `git -C app --no-pager status -s`."""
    words = iter(command.core[1:])
    for word in words:
        if word in ("-C", "-c"):
            next(words, None)
        elif not word.startswith("-"):
            return word
    return ""


def only_looks(command: Command) -> bool:
    program, arguments = command.program, command.core[1:]
    if program == "sed":
        return not any(word.startswith(("-i", "--in-place", "-Ei")) for word in arguments)
    if program == "find":
        run = [arguments[at + 1] for at, word in enumerate(arguments[:-1]) if word in ("-exec", "-execdir")]
        return "-delete" not in arguments and all(name in _VIEWERS - {"sed"} for name in run)
    if program == "gh":
        return bool({"view", "list", "diff"} & set(arguments[:2]))
    if program == "git" and subcommand(command) in ("branch", "remote", "tag"):
        return all(word in ("-v", "-vv", "-a", "-r", "-l", "--list", "--show-current") for word in arguments[1:])
    return program in _VIEWERS or subcommand(command) in _VIEWING_SUBCOMMANDS.get(program, ())


def script_only_looks(script: Script) -> bool:
    return not script.writes and not script.broken and all(map(only_looks, script.commands))


def main_commands(script: Script) -> list[Command]:
    """The commands that are the point, without `cd x &&` before them or `| tail` after."""
    commands = [command for command in script.commands if command.words and not command.nested]
    filters = _VIEWERS | {"tee"}
    main = [c for c in commands if c.program not in SCAFFOLDING and not (c.piped and c.program in filters)]
    return main or [command for command in commands if command.program != "cd"][:1] or commands
