"""The allow rules that are saved when the user answers `always`.

At its widest, a rule for a command allows one subcommand or test tool with any arguments: `Bash(git commit *)`.
"""

import re

from shortlog_core.bash.script import Command, Script

_WITH_SUBCOMMANDS = {
    *("git", "gh", "npm", "pnpm", "yarn", "bun", "deno", "cargo", "go", "mix", "dotnet", "swift", "make", "just"),
    *("rake", "uv", "pip", "poetry", "ruff", "docker", "kubectl", "bundle", "mvn", "gradle", "terraform"),
}
# After one of these subcommands, it is the next word that says what is done: `npm run build`.
_NEED_ANOTHER_WORD = ("run", "x", "dlx", "compose", "pip", "tool", "pr", "issue", "repo", "eval")
# What may come before the program: `uv run `, `npx `, `python -m `, or nothing.
_LAUNCHER = r"(?:(?:uv|poetry|pipenv) run |(?:pnpm|bundle) exec |npx )?(?:python[\d.]* -m )?"
_PLAIN_NAME = r"[\w./][\w.:/-]*"
# Characters that a rule's pattern cannot match literally.
_UNWRITABLE_IN_A_WORD = r"""[*'"]|[^\S ]"""  # a wildcard, a quote, or white space other than a space
_UNWRITABLE_IN_A_PATH = r"[*?\[\]{}\\\n]|\s$"  # a glob's syntax, a newline, or white space at the end


def prefix_of(command: Command) -> str:
    """The leading words that may be allowed with any arguments, such as `npm run build` or `uv run pytest`.

    It is "" if only the exact command may be allowed.
    """
    core = command.core  # the words without a launcher or wrapper, such as `uv run` or `sudo`
    if command.assignments or not core:
        return ""
    words_before_core = command.words[: -len(core)]
    launcher = "".join(f"{word} " for word in words_before_core)
    if not re.fullmatch(_LAUNCHER, launcher):  # any other wrapper, such as `sudo`, rules out a prefix
        return ""
    length = _prefix_length(command)
    if length is None or len(core) < length:
        return ""
    prefix = core[:length]
    if not all(re.fullmatch(_PLAIN_NAME, word) for word in prefix):
        return ""
    return launcher + " ".join(prefix)


def _prefix_length(command: Command) -> int | None:
    """How many words of `command.core` make up the prefix, or None if no prefix is safe to allow."""
    from shortlog_core.bash.check_commands import is_check

    program, *arguments = command.core
    if command.program in _WITH_SUBCOMMANDS:
        if not arguments or arguments[0] == "exec":  # `npm *` or `npm exec *` would allow anything
            return None
        return 3 if arguments[0] in _NEED_ANOTHER_WORD else 2
    if is_check(Command(words=(program,))):  # the program is a check whatever its arguments, like pytest
        return 1
    return None


def rule_for(command: Command, script: Script) -> str:
    """The rule that `always` saves for this command, or "" if no rule can be written that is narrow enough."""
    prefix = prefix_of(command)
    if prefix:
        return f"Bash({prefix} *)"
    words = (*command.assignments, *command.words)
    if not all(map(_can_appear_in_a_rule, words)) or not is_determined_by_its_words(command, script):
        return ""
    pattern = " ".join(map(_quoted, words))
    return f"Bash({pattern})"


def _can_appear_in_a_rule(word: str) -> bool:
    return word != "" and not re.search(_UNWRITABLE_IN_A_WORD, word)


def _quoted(word: str) -> str:
    return f"'{word}'" if " " in word else word


def is_determined_by_its_words(command: Command, script: Script) -> bool:
    """Whether the command's words fully determine what it does: it gets no input, and has no expansion like `$x`."""
    expands = any(re.search(r"[$`]", assignment) for assignment in command.assignments)
    return command.literal and not expands and not script.feeds(command)


def rules_for_path(kind: str, path: str) -> tuple[str, ...]:
    """The rules that `always` saves for an absolute path: one, or none if no pattern can match only that path."""
    if re.search(_UNWRITABLE_IN_A_PATH, path):
        return ()
    return (f"{kind}(/{path})",)  # in a rule, an absolute path starts with `//`
