"""What a bash command line would run, read with tree-sitter. Whatever is not plainly understood is marked so."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_LITERAL = {"command_name", "word", "number", "string", "string_content", "raw_string", "concatenation"}
_UNDERSTOOD = _LITERAL | {
    *("program", "list", "pipeline", "subshell", "command", "redirected_statement", "comment"),
    *("variable_assignment", "variable_name", "simple_expansion", "special_variable_name", "command_substitution"),
    *("file_redirect", "file_descriptor", "heredoc_redirect", "heredoc_start", "heredoc_body", "heredoc_end"),
}
# Where bash and tree-sitter part ways: odd white space, a line continued inside a word, and backticks, whose
# contents bash unescapes and parses a second time.
_TREACHEROUS = re.compile(r"[^\S \t\n]|[\x00-\x08\x0e-\x1f\ufeff]|(?<! )\\\n|\n\\|(?:^|\s)\\[ \t]")
_WRAPPERS = {"sudo", "env", "time", "timeout", "nice", "nohup", "command", "exec", "xargs", "stdbuf", "npx", "bunx"}
_LAUNCHERS = {("uv", "run"), ("poetry", "run"), ("pipenv", "run"), ("pnpm", "exec"), ("bundle", "exec")}


class Command(NamedTuple):
    """One simple command. A word that the shell would expand is kept as it was written."""

    words: tuple[str, ...]
    literal: bool = True
    assignments: tuple[str, ...] = ()
    piped: bool = False  # it reads another command's output
    nested: bool = False  # it is inside $(…)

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


class Script(NamedTuple):
    source: str
    commands: tuple[Command, ...]
    writes: tuple[str, ...]  # files that output is redirected to
    reads: tuple[str, ...]
    understood: bool  # `commands`, `writes` and `reads` are all that it does
    broken: bool  # it has a syntax error, so even `commands` may be incomplete
    hides_status: bool  # a part can fail without the whole failing


@cache
def _parser() -> Parser:
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def parse(source: str) -> Script:
    root = _parser().parse(source.encode(errors="replace")).root_node
    nodes = list(_descendants(root))
    commands = tuple(_command(node) for node in nodes if node.type == "command")
    redirects = [_redirect(node) for node in nodes if node.type == "file_redirect"]
    statements = [child for child in root.named_children if child.type != "comment"]
    return Script(
        source,
        commands,
        writes=tuple(target for operator, target in redirects if target and ">" in operator),
        reads=tuple(target for operator, target in redirects if target and ">" not in operator),
        understood=not root.has_error and not _TREACHEROUS.search(source) and all(map(_understood, nodes)),
        broken=root.has_error,
        hides_status=len(statements) > 1 or any(node.type in ("|", "|&", "||", ";") for node in nodes),
    )


def _descendants(node: Node) -> Iterator[Node]:
    stack = [node]
    while stack:
        yield (node := stack.pop())
        stack.extend(reversed(node.children))


def _source(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _understood(node: Node) -> bool:
    match node.type:
        case "`" | "$`" | "``":
            return False
        case "word" | "string_content":
            return not re.search(r"`|\$[({\[]", _source(node)) and (node.type != "word" or "\n" not in _source(node))
        case "comment":
            before = node.prev_sibling
            return before is None or before.end_byte < node.start_byte
        case "variable_assignment":
            return node.parent is not None and node.parent.type == "command"
        case "file_redirect":  # tree-sitter takes the arguments after a redirection for more targets
            targets = node.children_by_field_name("destination")
            return len(targets) == 1 and _literal(targets[0]) is not None
        case "heredoc_redirect":  # only the quoted kind, whose body is not expanded
            kinds = [child.type for child in node.named_children]
            quoted = re.match(r"""<<-? ?(['"])\w+\1\n""", _source(node))
            return bool(quoted) and kinds == ["heredoc_start", "heredoc_body", "heredoc_end"]
    return not node.is_named or node.type in _UNDERSTOOD


def _literal(node: Node) -> str | None:
    """The word's value, if the shell would expand nothing in it."""
    for part in _descendants(node):
        if part.type == "$" or (part.is_named and part.type not in _LITERAL):
            return None
        if part.type == "word" and re.search(r"[*?\[{$]|^~|[=:]~", _source(part)):
            return None
    try:
        words = shlex.split(_source(node))
    except ValueError:
        return None
    return words[0] if len(words) == 1 else None


def _command(node: Node) -> Command:
    parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
    values = [_literal(part) for part in parts]
    piped = nested = False
    outer: Node | None = node
    while outer is not None:
        before = outer.prev_sibling
        piped |= before is not None and before.type in ("|", "|&")
        nested |= outer.type in ("command_substitution", "process_substitution")
        outer = outer.parent
    return Command(
        words=tuple(_source(part) if value is None else value for part, value in zip(parts, values, strict=True)),
        literal=None not in values,
        assignments=tuple(_source(child) for child in node.children if child.type == "variable_assignment"),
        piped=piped,
        nested=nested,
    )


def _redirect(node: Node) -> tuple[str, str]:
    """The operator, and the file; no file for /dev/null and for `2>&1`."""
    operator = next((child.type for child in node.children if not child.is_named), "")
    destination = node.child_by_field_name("destination")
    target = (_literal(destination) or _source(destination)) if destination else ""
    harmless = target == "/dev/null" or (operator.endswith("&") and target.isdigit())
    return operator, "" if harmless else target
