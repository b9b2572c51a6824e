"""What common programs are for. This informs headers, marks and labels; it grants no permission."""

import re

from shortlog_core.bash.script import Command, Script

SEARCHERS = {"grep", "egrep", "fgrep", "rg", "ag", "ack"}
READERS = {"cat", "head", "tail", "less", "more", "bat", "nl", "sed"}
LISTERS = {"ls", "tree", "find", "fd"}
SCAFFOLDING = {"cd", "pushd", "popd", "echo", "printf", "true", ":", "set", "export", "source", ".", "sleep", "exit"}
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
_CHECKERS = {
    *("pytest", "py.test", "unittest", "tox", "nox", "jest", "vitest", "mocha", "rspec", "phpunit", "ctest", "bats"),
    *(
        "mypy",
        "pyright",
        "tsc",
        "tsgo",
        "flake8",
        "pylint",
        "eslint",
        "biome",
        "rubocop",
        "shellcheck",
        "golangci-lint",
    ),
    *("make", "cmake", "ninja", "gcc", "g++", "cc", "clang", "clang++", "rustc", "javac", "mvn", "gradle", "gradlew"),
    *("py_compile", "compileall", "pre-commit", "doctest"),
}
_RUNNERS = {"npm", "pnpm", "yarn", "bun", "deno", "cargo", "go", "mix", "dotnet", "swift", "just", "rake", "ruff", "uv"}
_RUNS_NOTHING = {"--version", "--help", "--collect-only", "--co", "--dry-run", "--list", "--listTests"}
_INTERPRETER = r"python[\d.]*|node|ruby|perl|php|(?:ba|da|z)?sh"
_CHECKING = r"(?i)(?:^|[\W_])(?:tests?|spec|lint|(?:type)?checks?|build|compile|vet|clippy|nextest|credo|ci)(?:$|[\W_])"
# What exit status 1 means, where it is an answer and not an error.
_ANSWERS = {
    **dict.fromkeys((*SEARCHERS, "pgrep", "pkill", "zgrep", "lsof", "git grep", "git check-ignore"), "no match"),
    **dict.fromkeys(("diff", "cmp", "git diff", "git diff-index", "git diff-files"), "differences"),
    **dict.fromkeys(("which", "type", "command", "hash", "printenv", "git config", "git show-ref"), "not found"),
    **dict.fromkeys(
        ("test", "[", "expr", "let", "read", "git merge-base", "git rev-parse", "git symbolic-ref"), "false"
    ),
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


def runs_code(command: Command) -> bool:
    return bool(command.words) and ("/" in command.core[0] or bool(re.fullmatch(_INTERPRETER, command.program)))


def runs_its_input(command: Command) -> bool:
    """An interpreter that is given no script."""
    operands = [word for word in command.core[1:] if not word.startswith("-")]
    return bool(re.fullmatch(_INTERPRETER, command.program)) and (not operands or command.core[1] in ("-", "-s"))


def is_check(command: Command) -> bool:
    """A test, a linter, a type check or a build."""
    arguments = command.core[1:]
    if _RUNS_NOTHING & set(arguments) or only_looks(command) or arguments in (("clean",), ("ci",)):
        return False
    if command.program in _CHECKERS or {"--check", "--test"} & set(arguments):
        return True
    operands = [word for word in arguments if not word.startswith("-")]
    if command.program in _RUNNERS:
        names = operands[1:2] if operands[:1] == ["run"] else operands[:1]
    elif re.fullmatch(_INTERPRETER, command.program):
        names = [] if {"-c", "-e"} & set(arguments) else operands[:2]
    else:
        names = list(command.core[:1]) if runs_code(command) else []
    return any(re.search(_CHECKING, name) for name in names)


def answer(command: Command, status: int) -> str:
    """What the status means, if it is a "no" and not a failure. xargs turns 1 into 123."""
    if status != (123 if "xargs" in command.words and command.program != "xargs" else 1):
        return ""
    if command.program == "jq" and {"-e", "--exit-status"} & set(command.words):
        return "false"
    return _ANSWERS.get(f"git {subcommand(command)}" if command.program == "git" else command.program, "")


def script_only_looks(script: Script) -> bool:
    return not script.writes and not script.broken and all(map(only_looks, script.commands))


def main_commands(script: Script) -> list[Command]:
    """The commands that are the point, without `cd x &&` before them or `| tail` after."""
    commands = [command for command in script.commands if command.words and not command.nested]
    filters = _VIEWERS | {"tee"}
    main = [c for c in commands if c.program not in SCAFFOLDING and not (c.piped and c.program in filters)]
    return main or [command for command in commands if command.program != "cd"][:1] or commands
