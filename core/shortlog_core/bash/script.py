"""The parsed form of a bash command line: a script of pipelines, whose stages are commands."""

import posixpath
import re
from typing import NamedTuple

# Wrappers and launchers both run the command that follows them. A launcher's name is two words long.
_WRAPPERS = {"sudo", "env", "time", "timeout", "nice", "nohup", "command", "exec", "xargs", "stdbuf", "npx", "bunx"}
_LAUNCHERS = {("uv", "run"), ("poetry", "run"), ("pipenv", "run"), ("pnpm", "exec"), ("bundle", "exec")}
_PYTHON = r"python[\d.]*"
_ARGUMENT_OF_A_WRAPPER = r"-|\d|\w+=|\{\}"  # an option, a duration, a variable, or the `{}` of xargs


class Command(NamedTuple):
    """One simple command. A word that the shell would expand is kept as it was written."""

    words: tuple[str, ...]
    literal: bool = True  # the shell would expand none of its words
    assignments: tuple[str, ...] = ()  # the `X=1` of `X=1 make`
    piped: bool = False  # it reads another command's output
    nested: bool = False  # it is inside $(…)
    expanded: frozenset[str] = frozenset()  # the words that the shell would expand

    @property
    def core(self) -> tuple[str, ...]:
        """The words without wrappers and launchers: `timeout 5 uv run python -m pytest -q` gives `pytest -q`."""
        words = self.words
        while inner := _inner_command(words):
            words = inner
        return words

    @property
    def program(self) -> str:
        if not self.words:
            return ""
        return posixpath.basename(self.core[0])

    @property
    def arguments(self) -> tuple[str, ...]:
        return self.core[1:]

    @property
    def operands(self) -> list[str]:
        """The arguments that are not options. An option's value is among them, if it is a word of its own."""
        return [word for word in self.arguments if not word.startswith("-")]


def _inner_command(words: tuple[str, ...]) -> tuple[str, ...]:
    """The command that a wrapper such as `sudo` runs. It is empty if `words` wrap nothing."""
    if not words:
        return ()
    program = posixpath.basename(words[0])
    first_argument = words[1:2]
    runs_a_python_module = first_argument == ("-m",) and re.fullmatch(_PYTHON, program)
    if program in _WRAPPERS and first_argument != ("-v",):  # `command -v` only looks a name up
        inner = words[1:]
    elif words[:2] in _LAUNCHERS or runs_a_python_module:
        inner = words[2:]
    else:
        return ()
    while inner and re.match(_ARGUMENT_OF_A_WRAPPER, inner[0]):
        inner = inner[1:]
    return inner


class Stage(NamedTuple):
    """One part of a pipeline."""

    command: Command  # has no words if the stage is a compound command, such as a loop
    text: str = ""  # as written, without its redirections
    silenced: bool = False  # its errors go to /dev/null


class Pipeline(NamedTuple):
    """Commands joined by `|`. A lone command is a pipeline of one stage."""

    stages: tuple[Stage, ...]
    start: int  # a byte offset into the source, like `end`
    end: int
    handled: bool = False  # `||`, `if` or `while` acts on its status
    negated: bool = False  # it starts with `!`
    background: bool = False

    @property
    def is_lone_command(self) -> bool:
        return len(self.stages) == 1


class Script(NamedTuple):
    """A whole command line, parsed."""

    source: str
    commands: tuple[Command, ...]
    writes: tuple[str, ...]  # files that output is redirected to
    reads: tuple[str, ...]  # files that input is redirected from
    understood: bool  # it uses only simple syntax, so `commands`, `writes` and `reads` describe it completely
    broken: bool  # it has a syntax error, so even `commands` may be incomplete
    hides_status: bool  # a part can fail without the whole failing
    pipelines: tuple[Pipeline, ...] = ()
    subshells: bool = False  # it has a `( … )`, a function, or a compound command inside a pipeline
    redirects_input: bool = False  # some command reads a file, a heredoc or a string in place of its input

    def feeds(self, command: Command) -> bool:
        """Whether the command may get standard input: from a pipe, or from a redirection anywhere in the script."""
        return command.piped or self.redirects_input
