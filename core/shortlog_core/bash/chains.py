"""Turns a tree-sitter syntax tree of bash into pipelines, and chains of them joined by `&&` and `||`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from shortlog_core.bash.nodes import source_of

if TYPE_CHECKING:
    from tree_sitter import Node

# Node types that only join commands. Tree-sitter nests them differently from bash: it reads `a && b 2>&1 | c` as
# `(a && b) | c`. So these nodes are flattened, and the structure is rebuilt from the operators.
_JOINING_NODES = {"list", "pipeline", "redirected_statement", "negated_command", "heredoc_redirect", "ERROR"}
_SIMPLE = {"command", "test_command", "variable_assignment", "variable_assignments", "declaration_command"}
COMPOUND = {
    *("subshell", "compound_statement", "if_statement", "elif_clause", "else_clause", "while_statement", "do_group"),
    *("for_statement", "c_style_for_statement", "case_statement", "case_item", "function_definition", "unset_command"),
}
_COMMANDS = _SIMPLE | COMPOUND
_PIPES = ("|", "|&")
_AND_OR = ("&&", "||")
_OPERATORS = (*_PIPES, *_AND_OR, "&", ";")
_BEFORE_A_CONDITION = ("if", "elif", "while", "until")
_DISCARDS_ERRORS = r"[2&]>>? */dev/null|2>&-"


class Link:
    """A pipeline in a chain."""

    def __init__(self, first_stage: Node, *, negated: bool) -> None:
        self.stages = [first_stage]
        self.negated = negated  # it starts with `!`
        self.operator_after = ""
        self.redirects: list[Node] = []
        self.silenced: set[int] = set()  # the indexes of the stages whose errors go to /dev/null


class CommandChain:
    """Pipelines joined by `&&` and `||`."""

    def __init__(self, first_link: Link, *, is_condition: bool) -> None:
        self.links = [first_link]
        self.is_condition = is_condition  # the chain is the condition of an `if`, `while` or `until`

    @property
    def in_background(self) -> bool:
        return self.links[-1].operator_after == "&"

    def handled_links(self) -> range:
        """The indexes of the links whose failure is handled: by an `if`, a loop's condition or a later `||`."""
        if self.is_condition:
            return range(len(self.links))
        # In `a && b || c`, the `||` handles a failure of `a` too. So every link before the last `||` counts.
        before_an_or = [index for index, link in enumerate(self.links) if link.operator_after == "||"]
        if not before_an_or:
            return range(0)
        return range(before_an_or[-1] + 1)


def chains_of(container: Node) -> list[CommandChain]:
    builder = _ChainBuilder()
    for node in _flattened(container):
        builder.add(node)
    return builder.chains


def outside_chains(container: Node) -> list[Node]:
    """The child nodes that belong to no chain, such as the word list of a `for` loop."""
    return [node for node in _flattened(container) if node.type not in _COMMANDS and not _is_redirect(node)]


def _flattened(container: Node) -> Iterator[Node]:
    """The container's children in source order, with each joining node replaced by its own children."""
    stack = list(reversed(container.children))
    while stack:
        node = stack.pop()
        if node.type in _JOINING_NODES:
            stack.extend(reversed(node.children))
        else:
            yield node


def _is_redirect(node: Node) -> bool:
    return node.type.endswith("_redirect")


class _ChainBuilder:
    """Builds chains from commands, redirections, operators and keywords, which are added in source order."""

    def __init__(self) -> None:
        self.chains: list[CommandChain] = []
        self._in_condition = False
        self._negated = False  # a `!` came just before

    @property
    def _last_link(self) -> Link:
        return self.chains[-1].links[-1]

    def add(self, node: Node) -> None:
        if node.type in _COMMANDS:
            self._add_command(node)
        elif _is_redirect(node):
            self._add_redirect(node)
        elif node.type in _OPERATORS and self.chains:
            self._last_link.operator_after = node.type
        else:
            self._add_keyword(node.type)

    def _add_command(self, node: Node) -> None:
        operator = self._last_link.operator_after if self.chains else ""
        if operator in _PIPES:
            self._last_link.stages.append(node)
            self._last_link.operator_after = ""
        elif operator in _AND_OR:
            self.chains[-1].links.append(Link(node, negated=self._negated))
        else:
            # `then` ends an `if`'s condition, but a loop's `do` is hidden inside the "do_group" node. So
            # `_in_condition` is still true when the loop's body arrives.
            is_condition = self._in_condition and node.type != "do_group"
            self.chains.append(CommandChain(Link(node, negated=self._negated), is_condition=is_condition))
        self._negated = False

    def _add_redirect(self, node: Node) -> None:
        if self.chains:
            self._last_link.redirects.append(node)
        else:  # a redirection with no command, as in `> file`, is a stage of its own
            self.chains.append(CommandChain(Link(node, negated=False), is_condition=False))
        link = self._last_link
        if re.fullmatch(_DISCARDS_ERRORS, source_of(node)) or _discard_stdout_and_stderr(link.redirects[-2:]):
            link.silenced.add(len(link.stages) - 1)

    def _add_keyword(self, keyword: str) -> None:
        self._negated = keyword == "!"
        if keyword in _BEFORE_A_CONDITION:
            self._in_condition = True
        elif keyword == "then":
            self._in_condition = False


def _discard_stdout_and_stderr(redirects: list[Node]) -> bool:
    return [source_of(node).replace(" ", "") for node in redirects] == [">/dev/null", "2>&1"]
