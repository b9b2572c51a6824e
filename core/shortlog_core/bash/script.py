"""What a command line is made of."""

import posixpath
import re
from typing import NamedTuple

_WRAPPERS = {"sudo", "env", "time", "timeout", "nice", "nohup", "command", "exec", "xargs", "stdbuf", "npx", "bunx"}
_LAUNCHERS = {("uv", "run"), ("poetry", "run"), ("pipenv", "run"), ("pnpm", "exec"), ("bundle", "exec")}


class Command(NamedTuple):
    """One simple command. A word that the shell would expand is kept as it was written."""

    words: tuple[str, ...]
    literal: bool = True
    assignments: tuple[str, ...] = ()
    piped: bool = False  # it reads another command's output
    nested: bool = False  # it is inside $(…)
    expanded: frozenset[str] = frozenset()  # the words that the shell would expand

    @property
    def core(self) -> tuple[str, ...]:
        """The words from the program that does the work: `timeout 5 uv run python -m pytest -q` gives `pytest -q`."""
        words = self.words
        while words:
            name = posixpath.basename(words[0])
            if name in _WRAPPERS and words[1:2] != ("-v",):
                rest = words[1:]
            elif words[:2] in _LAUNCHERS or (re.fullmatch(r"python[\d.]*", name) and words[1:2] == ("-m",)):
                rest = words[2:]
            else:
                break
            while rest and re.match(r"-|\d|\w+=|\{\}", rest[0]):
                rest = rest[1:]
            if not rest:
                break
            words = rest
        return words

    @property
    def program(self) -> str:
        return posixpath.basename(self.core[0]) if self.words else ""


class Stage(NamedTuple):
    """One part of a pipeline."""

    command: Command  # with no words for a compound, such as a loop
    text: str = ""  # as written, without its redirections
    silenced: bool = False  # its errors go to /dev/null


class Pipeline(NamedTuple):
    stages: tuple[Stage, ...]
    start: int
    end: int
    handled: bool = False  # `||`, `if` or `while` acts on its status
    negated: bool = False
    background: bool = False


class Script(NamedTuple):
    source: str
    commands: tuple[Command, ...]
    writes: tuple[str, ...]  # files that output is redirected to
    reads: tuple[str, ...]
    understood: bool  # `commands`, `writes` and `reads` are all that it does
    broken: bool  # it has a syntax error, so even `commands` may be incomplete
    hides_status: bool  # a part can fail without the whole failing
    pipelines: tuple[Pipeline, ...] = ()  # a lone command is one too
    subshells: bool = False  # some of them run in a shell of their own
    redirects_input: bool = False  # some command reads a file, a heredoc or a string in place of its input

    def feeds(self, command: Command) -> bool:
        """Whether the command may be given input."""
        return command.piped or self.redirects_input
