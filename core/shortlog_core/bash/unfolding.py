"""Rewriting `[ … ]`, `if` and `for` as simple commands, which are all that permission checks can judge.

`for f in a b; do [ -f $f ] && cat $f; done` becomes `test -f a && cat a` and `test -f b && cat b`. The result is never
run. It has every command that the original might run, with the words that the command would get.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from shortlog_core.bash.nodes import descendants, source_of
from shortlog_core.bash.safe import is_plain_glob
from shortlog_core.bash.syntax import reliable_tree

if TYPE_CHECKING:
    from tree_sitter import Node

Expand = Callable[[str], Sequence[str]]  # from a glob to the words that it may become, which may include itself

_MOST_ROUNDS = 200  # of all a script's loops together
_PLAIN = r"[\w./@%+=,:-]+"  # text that means the same with and without quotes
# A word with no expansion but a glob, and with nothing that could end a command.
_WORD = r"""(?:[\w./@%+=,:*?\[\]!-]|'[^']*'|"[^"$`\\]*")+"""
_WORDS = rf"{_WORD}(?:[ \t]+{_WORD})*"
# Setting a variable such as PATH, GIT_DIR or http_proxy would change what the commands do.
_HARMLESS_VARIABLE = r"(?!\w*_proxy\b)(?:[a-z][a-z0-9_]*|[A-Z])"
_LOOP_HEAD = rf"for[ \t]+(?P<variable>{_HARMLESS_VARIABLE})[ \t]+in[ \t]+(?P<words>{_WORDS})[ \t]*[;\n]\s*"
_SINGLE_BRACKETS = rf"\[[ \t]+(?P<words>{_WORDS})[ \t]+\]"
# Only a test of one file or string, since the comparisons in `[[ … ]]` can evaluate their operands as code.
_DOUBLE_BRACKETS = rf"\[\[[ \t]+(?P<words>(?:![ \t]+)?-[defhrswxLzn][ \t]+{_WORD})[ \t]+\]\]"
_VARIABLE = r"(?P<space>\s*)\$(?:(?P<bare>\w+)|\{(?P<braced>\w+)\})"
# Any branch may run, so the branches are simply listed.
_KEYWORDS = {"if": "( ", "then": "\n", "elif": "\n", "else": "\n", "fi": "\n)", "do": "( ", "done": "\n)", "!": ""}
_ENDS_A_WORD = b" \t\n;&|()"


class Unfolded(NamedTuple):
    source: str
    had_loop: bool


class _Value(NamedTuple):
    """What a loop's variable holds in one round."""

    text: str
    is_unmatched_glob: bool = False


class _CannotUnfoldError(Exception):
    """The script has something whose simple form is not certain."""


def unfolded(source: str, expand: Expand) -> Unfolded | None:
    """The script in simple commands, or None if that cannot be done. Any other complex syntax is left as it is."""
    root = reliable_tree(source)
    if root is None:
        return None
    unfolder = _Unfolder(source.encode(errors="replace"), expand)
    try:
        return Unfolded(unfolder.text_of(root, variables={}), had_loop=unfolder.rounds > 0)
    except (_CannotUnfoldError, RecursionError):
        return None


class _Unfolder:
    def __init__(self, data: bytes, expand: Expand) -> None:
        self.rounds = 0
        self._data = data
        self._expand = expand

    def text_of(self, node: Node, variables: Mapping[str, _Value]) -> str:
        """The node's source, unfolded. `variables` are those of the loops around it."""
        match node.type:
            case "for_statement":
                return self._loop(node, variables)
            case "test_command":
                return self._test(node, variables)
            case "simple_expansion" | "expansion":
                return _substituted(node, variables)
            case "command_name" if variables:
                return _program_in_loop(node)
        if _is_keyword(node):
            self._require_word_breaks(node)
            return _KEYWORDS[node.type]
        return self._joined(node.children, node.start_byte, node.end_byte, variables)

    def _joined(self, nodes: Sequence[Node], start: int, end: int, variables: Mapping[str, _Value]) -> str:
        """The source from `start` to `end`, with the nodes in it unfolded."""
        pieces = []
        for node in nodes:
            pieces.append(self._data[start : node.start_byte].decode())
            pieces.append(self.text_of(node, variables))
            start = node.end_byte
        pieces.append(self._data[start:end].decode())
        return "".join(pieces)

    def _require_word_breaks(self, node: Node) -> None:
        """Tree-sitter may see a keyword or a bracket in what to bash is only a part of a word."""
        before = self._data[: node.start_byte][-1:]
        after = self._data[node.end_byte :][:1]
        if before not in _ENDS_A_WORD or after not in _ENDS_A_WORD:
            raise _CannotUnfoldError

    def _test(self, node: Node, variables: Mapping[str, _Value]) -> str:
        self._require_word_breaks(node)
        text = self._joined(node.children, node.start_byte, node.end_byte, variables)
        match = re.fullmatch(_SINGLE_BRACKETS, text) or re.fullmatch(_DOUBLE_BRACKETS, text)
        if match is None:
            raise _CannotUnfoldError
        return f"test {match['words']}"

    def _loop(self, node: Node, variables: Mapping[str, _Value]) -> str:
        *head_nodes, body = node.children
        head = re.fullmatch(_LOOP_HEAD, self._joined(head_nodes, node.start_byte, body.start_byte, variables))
        if head is None or head["variable"] in variables or body.type != "do_group":
            raise _CannotUnfoldError
        lines = []
        for word in re.findall(_WORD, head["words"]):
            if _is_glob(word):  # the loop learns the names that it matches, so it is judged as a look at them
                lines.append(f"test -e {word}")
            for value in self._values_of(word):
                self.rounds += 1
                if self.rounds > _MOST_ROUNDS or value.text.startswith("-"):
                    raise _CannotUnfoldError
                lines.append(self.text_of(body, {**variables, head["variable"]: value}))
        return "( " + "\n".join(lines) + "\n)"

    def _values_of(self, word: str) -> Iterator[_Value]:
        if not _is_glob(word):
            yield _Value(shlex.split(word)[0])
        elif is_plain_glob(word):
            yield from (_Value(name, is_unmatched_glob=name == word) for name in self._expand(word))
        else:
            raise _CannotUnfoldError


def _is_keyword(node: Node) -> bool:
    if node.is_named or node.type not in _KEYWORDS:
        return False
    negates_a_command = node.parent is not None and node.parent.type == "negated_command"
    return node.type != "!" or negates_a_command


def _is_glob(word: str) -> bool:
    unquoted = re.sub(r"""'[^']*'|"[^"]*\"""", "", word)
    return any(wildcard in unquoted for wildcard in "*?[")


def _program_in_loop(name: Node) -> str:
    if any(node.type.endswith("expansion") for node in descendants(name)):  # the variable would choose the program
        raise _CannotUnfoldError
    program = source_of(name)
    return "true" if program in ("break", "continue") else program  # these only leave commands out


def _substituted(node: Node, variables: Mapping[str, _Value]) -> str:
    """The text that stands for `$name`, if that is a loop's variable. Any other expansion is left as it is."""
    match = re.fullmatch(_VARIABLE, source_of(node))
    value = variables.get(match["bare"] or match["braced"]) if match else None
    if match is None or value is None:
        return source_of(node)
    place = node.parent.type if node.parent else ""
    if place == "string":
        return match["space"] + _inside_quotes(value)
    return match["space"] + _outside_quotes(value, is_whole_word=place == "command")


def _inside_quotes(value: _Value) -> str:
    if re.search(r'["$`\\]', value.text) or not value.text.isprintable():
        raise _CannotUnfoldError
    return value.text


def _outside_quotes(value: _Value, *, is_whole_word: bool) -> str:
    """Bash splits such a value at blanks, and expands it as a glob. Neither may change it."""
    if value.is_unmatched_glob and is_whole_word:  # it matches nothing this time either
        return f"'{value.text}'"
    if not re.fullmatch(_PLAIN, value.text):
        raise _CannotUnfoldError
    if value.text.isdecimal():  # before a `>`, a bare number would become a file descriptor
        return f"'{value.text}'"
    return value.text
