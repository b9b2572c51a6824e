"""Parses a bash command line with tree-sitter. A script with any doubtful construct gets `understood=False`."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from shortlog_core import limits
from shortlog_core.bash.chains import COMPOUND, Link, chains_of, outside_chains
from shortlog_core.bash.nodes import (
    descendants,
    file_redirect,
    has_a_comment_inside_a_word,
    is_understood,
    literal_value,
    redirects_input,
    source_of,
)
from shortlog_core.bash.script import Command, Pipeline, Script, Stage

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

# Text that bash and tree-sitter parse differently.
_PARSED_DIFFERENTLY = r"""(?x)
      [^\S \t\n]                  # white space other than a space, a tab or a newline
    | [\x00-\x08\x0e-\x1f\ufeff]  # a control character, or a byte order mark
    | (?<![ ])\\\n                # a line that is continued inside a word
    | \n\\                        # a line that starts with a backslash
    | (?:^|\s)\\[ \t]             # a word that starts with an escaped blank
"""
_HEREDOC = rb"""(?xm)
    <<-?[ ]* (?P<quote>['"\\]?) (?P<delimiter>\w+) ['"]?
    (?P<rest_of_line>[^\n]*\n)
    (?P<body>(?s:.*?))
    ^\t* (?P=delimiter) $\n?
"""
_RUNS_A_COMMAND = rb"`|\$\("
_MOST_HEREDOCS = 20
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_HIDE_A_STATUS = ("|", "|&", "||", ";")  # the command on the left can fail without the whole failing


@cache
def _parser() -> Parser:
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def parse(source: str) -> Script:
    if len(source) > limits.COMMAND_CHARS:  # too long to be run, and parsing it could take a minute
        return _unparsed(source)
    data = source.encode(errors="replace")
    as_written = _parser().parse(data).root_node
    root = _repaired(as_written, data)
    reader = _Reader()
    try:
        reader.read_body(root, _Context())
    except RecursionError:
        return _unparsed(source)

    nodes = list(descendants(root))
    redirects = [file_redirect(node) for node in nodes if node.type == "file_redirect"]
    statements = [child for child in root.named_children if child.type != "comment"]
    is_read_as_bash_would = not as_written.has_error and not re.search(_PARSED_DIFFERENTLY, source)
    return Script(
        source=source,
        commands=tuple(placed.command for placed in sorted(reader.commands, key=lambda placed: placed.start)),
        writes=tuple(redirect.file for redirect in redirects if redirect.file and redirect.writes),
        reads=tuple(redirect.file for redirect in redirects if redirect.file and not redirect.writes),
        understood=is_read_as_bash_would and all(map(is_understood, nodes)),
        broken=root.has_error,
        hides_status=len(statements) > 1 or any(node.type in _HIDE_A_STATUS for node in nodes),
        pipelines=tuple(sorted(reader.pipelines, key=lambda pipeline: pipeline.start)),
        subshells=reader.subshells,
        redirects_input=any(map(redirects_input, nodes)),
    )


def reliable_tree(source: str) -> Node | None:
    """The source's syntax tree, or None if it has an error, or text that bash may parse differently."""
    if len(source) > limits.COMMAND_CHARS or re.search(_PARSED_DIFFERENTLY, source):
        return None
    root = _parser().parse(source.encode(errors="replace")).root_node
    if root.has_error or any(map(has_a_comment_inside_a_word, descendants(root))):
        return None
    return root


def _unparsed(source: str) -> Script:
    return Script(source, commands=(), writes=(), reads=(), understood=False, broken=True, hides_status=True)


def _repaired(root: Node, data: bytes) -> Node:
    """The tree, or a new tree if removing heredocs from the source is needed to get rid of parse errors.

    Tree-sitter fails on many things that may validly follow `<<EOF` on the same line. So heredocs are removed one at a
    time, until the source parses.
    """
    for _ in range(_MOST_HEREDOCS):
        if not root.has_error:
            break
        shorter = _without_first_heredoc(root, data)
        if shorter is None:
            break
        data = shorter
        root = _parser().parse(data).root_node
    return root


def _without_first_heredoc(root: Node, data: bytes) -> bytes | None:
    """The source with its first heredoc replaced by `</dev/null`.

    None if there is no heredoc, or if its body contains a command substitution, which must not be lost.
    """
    operator = next((node for node in descendants(root) if node.type in ("<<", "<<-")), None)
    if operator is None:
        return None
    heredoc = re.compile(_HEREDOC).match(data, operator.start_byte)
    if heredoc is None:
        return None
    body_is_expanded = not heredoc["quote"]  # as with `<<EOF`, and not with `<<'EOF'`
    if body_is_expanded and re.search(_RUNS_A_COMMAND, heredoc["body"]):
        return None
    return data[: heredoc.start()] + b"</dev/null" + heredoc["rest_of_line"] + data[heredoc.end() :]


class _Context(NamedTuple):
    """What a command inherits from the constructs around it."""

    handled: bool = False  # `||`, `if` or `while` acts on its status
    nested: bool = False  # it is inside $(…)
    piped: bool = False  # it reads another command's output


class _PlacedCommand(NamedTuple):
    start: int  # a byte offset into the source
    command: Command


class _Reader:
    """Walks a tree and collects its commands and pipelines, inner ones first."""

    def __init__(self) -> None:
        self.commands: list[_PlacedCommand] = []
        self.pipelines: list[Pipeline] = []
        self.subshells = False

    def read_body(self, container: Node, context: _Context) -> None:
        for chain in chains_of(container):
            handled_links = chain.handled_links()
            for index, link in enumerate(chain.links):
                handled = context.handled or index in handled_links
                self._read_pipeline(link, context._replace(handled=handled), background=chain.in_background)
        for node in outside_chains(container):
            self._read_substitutions(node, context)

    def _read_pipeline(self, link: Link, context: _Context, *, background: bool) -> None:
        stages = []
        for index, node in enumerate(link.stages):
            stage_context = context._replace(piped=True) if index > 0 else context
            stage = self._read_stage(
                node, stage_context, silenced=index in link.silenced, is_only_stage=len(link.stages) == 1
            )
            stages.append(stage)
        pipeline = Pipeline(
            stages=tuple(stages),
            start=link.stages[0].start_byte,
            end=link.stages[-1].end_byte,
            handled=context.handled,
            negated=link.negated,
            background=background,
        )
        self.pipelines.append(pipeline)
        for redirect in link.redirects:
            self._read_substitutions(redirect, context)

    def _read_stage(self, node: Node, context: _Context, *, silenced: bool, is_only_stage: bool) -> Stage:
        text = source_of(node)
        # `((…))`, `[ … ]` and `[[ … ]]` all count as the program `test`.
        if text.startswith("((") or node.type == "test_command":
            self._read_substitutions(node, context)
            return Stage(Command(words=("test",)), text)

        if node.type in COMPOUND:
            # A compound command runs in a subshell if it is one of several stages. A function counts as a subshell
            # too, since the traps that record exit statuses need `set -T` to reach into either.
            if not is_only_stage or node.type in ("subshell", "function_definition"):
                self.subshells = True
            self.read_body(node, context)
            return Stage(Command(words=()))

        commands_before = len(self.commands)
        self._read_substitutions(node, context)
        if node.type == "command":
            command = _command(node, context)
            self.commands.append(_PlacedCommand(node.start_byte, command))
            return Stage(command, text, silenced)

        # What is left is an assignment. `out=$(pytest)` has the status of pytest, so it counts as that command.
        # A plain `x=1` counts as a harmless `export`.
        runs_something = len(self.commands) > commands_before
        command = self.commands[-1].command if runs_something else Command(words=("export",))
        silenced_inside = "2>/dev/null" in text  # as in `x=$(cat f 2>/dev/null)`
        return Stage(command, text, silenced=silenced or silenced_inside)

    def _read_substitutions(self, outer: Node, context: _Context) -> None:
        """Collects the commands of each `$(…)` and `<(…)` under `outer`."""
        stack = [outer]
        while stack:
            node = stack.pop()
            if node.type in _SUBSTITUTIONS:
                self.read_body(node, _Context(handled=context.handled, nested=True))
            else:
                stack.extend(reversed(node.children))


def _command(node: Node, context: _Context) -> Command:
    words = []
    expanded = set()
    for word in node.children_by_field_name("name") + node.children_by_field_name("argument"):
        value = literal_value(word)
        if value is None:
            value = source_of(word)
            expanded.add(value)
        words.append(value)
    return Command(
        words=tuple(words),
        literal=not expanded,
        assignments=tuple(source_of(child) for child in node.children if child.type == "variable_assignment"),
        piped=context.piped,
        nested=context.nested,
        expanded=frozenset(expanded),
    )
