"""How widely an answer may be remembered. For a command, that is never beyond its program and subcommand."""

import re

from shortlog_core.bash import programs
from shortlog_core.bash.script import Command, Script

_WITH_SUBCOMMANDS = {
    *("git", "gh", "npm", "pnpm", "yarn", "bun", "deno", "cargo", "go", "mix", "dotnet", "swift", "make", "just"),
    *("rake", "uv", "pip", "poetry", "ruff", "docker", "kubectl", "bundle", "mvn", "gradle", "terraform"),
}
# After one of these subcommands, it is the next word that says what is done: `npm run build`.
_ONLY_LEAD_ON = ("run", "x", "dlx", "compose", "pip", "tool", "pr", "issue", "repo", "eval")
# What may stand before the program: `uv run `, `npx `, `python -m `, or nothing.
_LAUNCHER = r"(?:(?:uv|poetry|pipenv) run |(?:pnpm|bundle) exec |npx )?(?:python[\d.]* -m )?"
_PLAIN_NAME = r"[\w./][\w.:/-]*"
_UNWRITABLE_IN_A_WORD = r"""[*'"]|[^\S ]"""  # a wildcard, a quote, or white space other than a space
_UNWRITABLE_IN_A_PATH = r"[*?\[\]{}\\\n]|\s$"  # a glob's syntax, a newline, or white space at the end


def prefix_of(command: Command) -> str:
    """The command's first words, which any others may follow, or "" if only the exact command may be remembered."""
    core = command.core
    if command.assignments or not core:
        return ""
    launcher = "".join(f"{word} " for word in command.words[: -len(core)])
    if not re.fullmatch(_LAUNCHER, launcher):
        return ""
    length = _prefix_length(command)
    if length is None or len(core) < length:
        return ""
    prefix = core[:length]
    if not all(re.fullmatch(_PLAIN_NAME, word) for word in prefix):
        return ""
    return launcher + " ".join(prefix)


def _prefix_length(command: Command) -> int | None:
    """How many words of the command's core say what it does, or None if it takes all of them."""
    program, *arguments = command.core
    if command.program in _WITH_SUBCOMMANDS:
        if not arguments or arguments[0] == "exec":
            return None
        return 3 if arguments[0] in _ONLY_LEAD_ON else 2
    if programs.is_check(Command(words=(program,))):
        return 1
    return None


def rule_for(command: Command, script: Script) -> str:
    """The rule that `always` saves for this command, or "" if no rule can match just it."""
    prefix = prefix_of(command)
    if prefix:
        return f"Bash({prefix} *)"
    words = (*command.assignments, *command.words)
    if not all(map(_can_be_written, words)) or not is_all_in_its_words(command, script):
        return ""
    pattern = " ".join(map(_quoted, words))
    return f"Bash({pattern})"


def _can_be_written(word: str) -> bool:
    return word != "" and not re.search(_UNWRITABLE_IN_A_WORD, word)


def _quoted(word: str) -> str:
    return f"'{word}'" if " " in word else word


def is_all_in_its_words(command: Command, script: Script) -> bool:
    """Whether the words say all that the command does. They do not hold its input, or what the shell makes of `$x`."""
    expands = any(re.search(r"[$`]", assignment) for assignment in command.assignments)
    return command.literal and not expands and not script.feeds(command)


def rules_for_path(kind: str, path: str) -> tuple[str, ...]:
    """What `always` saves for an absolute path: one rule, or none if no rule can match just it."""
    if re.search(_UNWRITABLE_IN_A_PATH, path):
        return ()
    return (f"{kind}(/{path})",)
