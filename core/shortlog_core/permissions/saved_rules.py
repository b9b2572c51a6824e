"""How widely an answer about a command may be remembered: never beyond its program and subcommand."""

import re

from shortlog_core.bash import programs
from shortlog_core.bash.script import Command, Script

_WITH_SUBCOMMANDS = {
    *("git", "gh", "npm", "pnpm", "yarn", "bun", "deno", "cargo", "go", "mix", "dotnet", "swift", "make", "just"),
    *("rake", "uv", "pip", "poetry", "ruff", "docker", "kubectl", "bundle", "mvn", "gradle", "terraform"),
}
_LAUNCHER = r"(?:(?:uv|poetry|pipenv) run |(?:pnpm|bundle) exec |npx )?(?:python[\d.]* -m )?"
_ONLY_LEAD_ON = ("run", "exec", "x", "dlx", "compose", "pip", "tool", "pr", "issue", "repo", "eval")


def prefix_of(command: Command) -> str:
    """The words that may be followed by any others; "" where only the exact command may be remembered."""
    core, words = command.core, command.words
    before = "".join(f"{word} " for word in words[: len(words) - len(core)])
    if command.assignments or not core or not re.fullmatch(_LAUNCHER, before):
        return ""
    if command.program in _WITH_SUBCOMMANDS:
        length = 3 if core[1:2] and core[1] in _ONLY_LEAD_ON else 2
    elif programs.is_check(Command(core[:1])):
        length = 1
    else:
        return ""
    named = len(core) >= length and all(re.fullmatch(r"[\w./][\w.:/-]*", word) for word in core[:length])
    return before + " ".join(core[:length]) if named and (length < 3 or core[1] != "exec") else ""


def rule_for(command: Command, script: Script) -> str:
    """The rule that `always` saves for this command, or "" if no rule can match just it."""
    if prefix := prefix_of(command):
        return f"Bash({prefix} *)"
    words = (*command.assignments, *command.words)
    cannot_be_written = any(not word or re.search(r"""[*'"]|[^\S ]""", word) for word in words)
    if cannot_be_written or not is_all_in_its_words(command, script):
        return ""
    return "Bash({})".format(" ".join(f"'{word}'" if " " in word else word for word in words))


def is_all_in_its_words(command: Command, script: Script) -> bool:
    """A rule holds words. It cannot hold a command's input, or what the shell would make of `$x`."""
    expands = any(re.search(r"[$`]", assignment) for assignment in command.assignments)
    return command.literal and not expands and not script.feeds(command)


def rule_for_path(kind: str, path: str) -> str:
    return "" if re.search(r"[*?\[\]{}\\\n]|\s$", path) else f"{kind}(/{path})"
