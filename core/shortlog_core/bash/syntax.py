"""What a bash command line would run, read with tree-sitter. Whatever is not plainly understood is marked so."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

from shortlog_core import limits
from shortlog_core.bash.chains import COMPOUND, SIMPLE, chains_of, flat, source_of
from shortlog_core.bash.script import Command, Pipeline, Script, Stage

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
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_MOST_HEREDOCS = 20


@cache
def _parser() -> Parser:
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def parse(source: str) -> Script:
    if len(source) > limits.COMMAND_CHARS:  # it will not run, and reading it can take a minute
        return _unread(source)
    root = written = _parser().parse(data := source.encode(errors="replace")).root_node
    for _ in range(_MOST_HEREDOCS):
        if not root.has_error or (shorter := _without_a_heredoc(data, root)) is None:
            break
        root = _parser().parse(data := shorter).root_node
    nodes, reader = list(_descendants(root)), _Reader()
    try:
        reader.body(root, handled=False, nested=False, piped=False)
    except RecursionError:
        return _unread(source)
    redirects = [_redirect(node) for node in nodes if node.type == "file_redirect"]
    statements = [child for child in root.named_children if child.type != "comment"]
    in_order = sorted(reader.commands, key=lambda found: found[0])
    return Script(
        source,
        tuple(command for _, command in in_order),
        writes=tuple(target for operator, target in redirects if target and ">" in operator),
        reads=tuple(target for operator, target in redirects if target and ">" not in operator),
        understood=not written.has_error and not _TREACHEROUS.search(source) and all(map(_understood, nodes)),
        broken=root.has_error,
        hides_status=len(statements) > 1 or any(node.type in ("|", "|&", "||", ";") for node in nodes),
        pipelines=tuple(sorted(reader.pipelines, key=lambda pipeline: pipeline.start)),
        subshells=reader.subshells,
        redirects_input=any(_redirects_input(node) for node in nodes),
    )


def _unread(source: str) -> Script:
    return Script(source, (), (), (), understood=False, broken=True, hides_status=True)


def _without_a_heredoc(data: bytes, root: Node) -> bytes | None:
    """tree-sitter fails on much that may follow `<<EOF` on its line. A body that runs nothing can be left out."""
    start = next((node for node in _descendants(root) if node.type == "<<" or node.type == "<<-"), None)
    pattern = re.compile(rb"""<<-? *(['"\\]?)(\w+)['"]?([^\n]*\n)((?s:.*?))^\t*\2$\n?""", re.M)
    found = start and pattern.match(data, start.start_byte)
    if not found or (not found[1] and re.search(rb"`|\$\(", found[4])):
        return None
    return data[: found.start()] + b"</dev/null" + found[3] + data[found.end() :]


@dataclass
class _Reader:
    commands: list[tuple[int, Command]] = field(default_factory=list)
    pipelines: list[Pipeline] = field(default_factory=list)
    subshells: bool = False

    def body(self, container: Node, handled: bool, nested: bool, piped: bool) -> None:
        for chain, condition in chains_of(container):
            last_or = max((at for at, link in enumerate(chain) if link.after == "||"), default=-1)
            for at, link in enumerate(chain):
                acted_on = handled or condition or at <= last_or
                stages = tuple(
                    self._stage(node, silenced, acted_on, nested, piped or place > 0, len(link.nodes) > 1)
                    for place, (node, silenced) in enumerate(link.nodes)
                )
                span = link.nodes[0][0].start_byte, link.nodes[-1][0].end_byte
                self.pipelines.append(Pipeline(stages, *span, acted_on, link.negated, chain[-1].after == "&"))
                for node in link.others:
                    self._substitutions(node, acted_on)
        for node in flat(container):
            if node.type not in SIMPLE | COMPOUND and not node.type.endswith("_redirect"):
                self._substitutions(node, handled)

    def _stage(self, node: Node, silenced: bool, handled: bool, nested: bool, piped: bool, in_pipe: bool) -> Stage:
        text = source_of(node)
        if text.startswith("((") or node.type == "test_command":
            self._substitutions(node, handled)
            return Stage(Command(("test",)), text)
        if node.type in COMPOUND:
            self.subshells |= in_pipe or node.type in ("subshell", "function_definition")
            self.body(node, handled, nested, piped)
            return Stage(Command(()))
        before = len(self.commands)
        self._substitutions(node, handled)
        if node.type == "command":
            self.commands.append((node.start_byte, command := _command(node, piped, nested)))
            return Stage(command, text, silenced)
        # `out=$(pytest)` has the status of what it runs.
        inner = self.commands[-1][1] if len(self.commands) > before else Command(("export",))
        return Stage(inner, text, silenced or "2>/dev/null" in text)

    def _substitutions(self, outer: Node, handled: bool) -> None:
        stack = [outer]
        while stack:
            if (node := stack.pop()).type in _SUBSTITUTIONS:
                self.body(node, handled, nested=True, piped=False)
            else:
                stack.extend(reversed(node.children))


def _descendants(node: Node) -> Iterator[Node]:
    stack = [node]
    while stack:
        yield (node := stack.pop())
        stack.extend(reversed(node.children))


def _understood(node: Node) -> bool:
    if node.type != "command" and any(child.type == "variable_assignment" for child in node.children):
        return False
    if any(
        after.type == "comment" and before.end_byte >= after.start_byte for before, after in pairwise(node.children)
    ):
        return False
    match node.type:
        case "`" | "$`" | "``":
            return False
        case "word" | "string_content":
            return not re.search(r"`|\$[({\[]", source_of(node)) and (
                node.type != "word" or "\n" not in source_of(node)
            )
        case "file_redirect":  # tree-sitter takes the arguments after a redirection for more targets
            targets = node.children_by_field_name("destination")
            return len(targets) == 1 and _literal(targets[0]) is not None
        case "heredoc_redirect":  # only the quoted kind, whose body is not expanded
            kinds = [child.type for child in node.named_children]
            quoted = re.match(r"""<<-? ?(['"])\w+\1\n""", source_of(node))
            return bool(quoted) and kinds == ["heredoc_start", "heredoc_body", "heredoc_end"]
    return not node.is_named or node.type in _UNDERSTOOD


def _literal(node: Node) -> str | None:
    """The word's value, if the shell would expand nothing in it."""
    for part in _descendants(node):
        if part.type == "$" or (part.is_named and part.type not in _LITERAL):
            return None
        if part.type == "word" and re.search(r"[*?\[{$]|^~|[=:]~", source_of(part)):
            return None
    try:
        words = shlex.split(source_of(node))
    except ValueError:
        return None
    return words[0] if len(words) == 1 else None


def _command(node: Node, piped: bool, nested: bool) -> Command:
    parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
    values = [_literal(part) for part in parts]
    return Command(
        words=tuple(source_of(part) if value is None else value for part, value in zip(parts, values, strict=True)),
        literal=None not in values,
        assignments=tuple(source_of(child) for child in node.children if child.type == "variable_assignment"),
        piped=piped,
        nested=nested,
        expanded=frozenset(source_of(part) for part, value in zip(parts, values, strict=True) if value is None),
    )


def _redirects_input(node: Node) -> bool:
    if node.type == "file_redirect":
        return "<" in _redirect(node)[0] or source_of(node).startswith("0")
    return node.type in ("heredoc_redirect", "herestring_redirect")


def _redirect(node: Node) -> tuple[str, str]:
    """The operator, and the file; no file for /dev/null and for `2>&1`."""
    operator = next((child.type for child in node.children if not child.is_named), "")
    destination = node.child_by_field_name("destination")
    target = (_literal(destination) or source_of(destination)) if destination else ""
    harmless = target == "/dev/null" or (operator.endswith("&") and target.isdigit())
    return operator, "" if harmless else target
