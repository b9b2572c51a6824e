"""From tree-sitter's tree to pipelines, and the `&&` and `||` between them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node

# These only join commands. Their tree is not bash's: in `a && b 2>&1 | c` it pipes `a && b`. So it is read flat.
_GLUE = {"list", "pipeline", "redirected_statement", "negated_command", "heredoc_redirect", "ERROR"}
SIMPLE = {"command", "test_command", "variable_assignment", "variable_assignments", "declaration_command"}
COMPOUND = {
    *("subshell", "compound_statement", "if_statement", "elif_clause", "else_clause", "while_statement", "do_group"),
    *("for_statement", "c_style_for_statement", "case_statement", "case_item", "function_definition", "unset_command"),
}


def source_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


@dataclass
class Link:
    """A pipeline in a chain of `&&` and `||`."""

    nodes: list[tuple[Node, bool]]  # each with whether its errors are silenced
    negated: bool
    after: str = ""
    others: list[Node] = field(default_factory=list)


def flat(container: Node) -> Iterator[Node]:
    stack = container.children[::-1]
    while stack:
        if (node := stack.pop()).type in _GLUE:
            stack.extend(reversed(node.children))
        else:
            yield node


def chains_of(container: Node) -> list[tuple[list[Link], bool]]:
    """Each with whether it is the condition of an `if` or a loop."""
    chains: list[tuple[list[Link], bool]] = []
    condition = negated = False
    for node in flat(container):
        last = chains[-1][0][-1] if chains else None
        if node.type in SIMPLE | COMPOUND:
            if last and last.after in ("|", "|&"):
                last.nodes.append((node, False))
                last.after = ""
            elif last and last.after in ("&&", "||"):
                chains[-1][0].append(Link([(node, False)], negated))
            else:
                chains.append(([Link([(node, False)], negated)], condition and node.type != "do_group"))
            negated = False
        elif node.type.endswith("_redirect"):
            if last is None:
                chains.append(([last := Link([(node, False)], False)], False))
            else:
                last.others.append(node)
            if re.fullmatch(r"[2&]>>? */dev/null|2>&-", source_of(node)) or _both_to_null(last.others):
                last.nodes[-1] = last.nodes[-1][0], True
        elif last and node.type in ("|", "|&", "&&", "||", "&", ";"):
            last.after = node.type
        else:
            negated = node.type == "!"
            condition = node.type in ("if", "elif", "while", "until") or (condition and node.type != "then")
    return chains


def _both_to_null(redirects: list[Node]) -> bool:
    return [source_of(node).replace(" ", "") for node in redirects[-2:]] == [">/dev/null", "2>&1"]
