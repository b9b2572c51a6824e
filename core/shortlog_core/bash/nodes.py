"""What single nodes of a tree-sitter bash tree mean, and whether bash is sure to parse them the same way."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node

# Tree-sitter's node types: those that make up a word with no expansion, and those that `is_understood` accepts.
_LITERAL = {"command_name", "word", "number", "string", "string_content", "raw_string", "concatenation"}
_UNDERSTOOD = _LITERAL | {
    *("program", "list", "pipeline", "subshell", "command", "redirected_statement", "comment"),
    *("variable_assignment", "variable_name", "simple_expansion", "special_variable_name", "command_substitution"),
    *("file_redirect", "file_descriptor", "heredoc_redirect", "heredoc_start", "heredoc_body", "heredoc_end"),
}
_GLOB_BRACE_VARIABLE_OR_TILDE = r"[*?\[{$]|^~|[=:]~"
_SUBSTITUTION_START = r"`|\$[({\[]"
_QUOTED_HEREDOC_START = r"""<<-? ?(['"])\w+\1\n"""


def source_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def descendants(root: Node) -> Iterator[Node]:
    """The node and all its descendants, in source order."""
    stack = [root]
    while stack:
        node = stack.pop()
        yield node
        stack.extend(reversed(node.children))


def literal_value(word: Node) -> str | None:
    """The word without its quotes, or None if the shell would expand something in it."""
    for part in descendants(word):
        # In tree-sitter, the unnamed nodes are bare tokens, such as a quote or a `$`.
        if part.type == "$" or (part.is_named and part.type not in _LITERAL):
            return None
        if part.type == "word" and re.search(_GLOB_BRACE_VARIABLE_OR_TILDE, source_of(part)):
            return None
    try:
        values = shlex.split(source_of(word))
    except ValueError:
        return None
    return values[0] if len(values) == 1 else None


def is_understood(node: Node) -> bool:
    """Whether the node is simple enough for permission checks, which see only commands' words and redirected files."""
    if _sets_a_shell_variable(node) or has_a_comment_inside_a_word(node):
        return False
    match node.type:
        case "`" | "$`" | "``":  # bash unescapes what is between backticks, and parses it a second time
            return False
        case "word" if "\n" in source_of(node):  # to bash, a newline may start another command
            return False
        case "word" | "string_content":
            # Tree-sitter took this for plain text, so any substitution in it would go unseen.
            return not re.search(_SUBSTITUTION_START, source_of(node))
        case "file_redirect":  # in `cmd >file arg`, tree-sitter mistakes `arg` for a second target
            targets = node.children_by_field_name("destination")
            return len(targets) == 1 and literal_value(targets[0]) is not None
        case "heredoc_redirect":  # only the quoted kind, whose body is not expanded
            is_quoted = bool(re.match(_QUOTED_HEREDOC_START, source_of(node)))
            parts = [child.type for child in node.named_children]
            return is_quoted and parts == ["heredoc_start", "heredoc_body", "heredoc_end"]
    is_bare_token = not node.is_named  # such as `|` or `&&`
    return is_bare_token or node.type in _UNDERSTOOD


def _sets_a_shell_variable(node: Node) -> bool:
    """Whether the node holds a standalone `X=1`, which affects later commands, as opposed to `X=1 command`."""
    return node.type != "command" and any(child.type == "variable_assignment" for child in node.children)


def has_a_comment_inside_a_word(node: Node) -> bool:
    """Whether tree-sitter sees a comment with no space before it. To bash, that `#` is part of a word."""
    neighbours = pairwise(node.children)
    return any(right.type == "comment" and left.end_byte >= right.start_byte for left, right in neighbours)


class FileRedirect(NamedTuple):
    operator: str
    file: str  # "" for /dev/null and for `2>&1`

    @property
    def writes(self) -> bool:
        return ">" in self.operator


def file_redirect(node: Node) -> FileRedirect:
    operator = next((child.type for child in node.children if not child.is_named), "")
    destination = node.child_by_field_name("destination")
    if destination is None:
        return FileRedirect(operator, file="")
    target = literal_value(destination) or source_of(destination)
    is_descriptor = operator.endswith("&") and target.isdigit()
    if target == "/dev/null" or is_descriptor:
        return FileRedirect(operator, file="")
    return FileRedirect(operator, file=target)


def redirects_input(node: Node) -> bool:
    if node.type == "file_redirect":
        # A redirection that starts with 0, such as `0>&3`, replaces file descriptor 0 too.
        return "<" in file_redirect(node).operator or source_of(node).startswith("0")
    return node.type in ("heredoc_redirect", "herestring_redirect")
