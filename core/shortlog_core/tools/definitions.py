"""Finding the functions and classes that a diff touches. They are told by a keyword and indentation, in any language.

As in git, the names are kept in the headings of the diff's hunks: `@@ -12 +12 @@ login logout`.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_MODIFIERS = r"(?:(?:export|default|pub(?:\(\w+\))?|async|public|private|protected|static|abstract|final)\s+)*"
_BY_KEYWORD = r"""
    (?:def|class|func|function|fun|fn|struct|enum|interface|trait|type)\s+
    (?:\([^)]*\)\s*)?  # the receiver of a method in Go
    (?:self\.)?(?P<name>[A-Za-z_]\w*)
    (?:\s*[({<:=\[]|\s+(?:struct|interface|extends|implements)\b|$)
"""
_ARROW_FUNCTION = r"const\s+(?P<arrow_name>\w+)\s*=\s*(?:async\s*)?\([^()]*\)[^=]*=>"
_DEFINITION = re.compile(rf"{_MODIFIERS}(?:{_BY_KEYWORD}|{_ARROW_FUNCTION})", re.VERBOSE)
# Lines whose indentation says nothing: comments, and the end of a signature that spans lines.
_OUTSIDE_THE_STRUCTURE = ("#", "//", "/*", "*", ")")
_PROSE = (".md", ".mdx", ".rst", ".txt")
_HUNK_START = re.compile(r"(?m)^(?=@@)")
_NUMBERED_HEADING = re.compile(r"@@ -\d+\S* \+(?P<line>\d{1,9})\S* @@")
_NAMES_IN_HEADING = re.compile(r"(?m)^@@ [^@\n]*@@ ([\w ]+)$")
_MOST_HUNKS = 20
_MOST_LINES_OF_A_HUNK = 500
_LONGEST_LINE = 300


class _OpenBlock(NamedTuple):
    indent: int
    name: str  # "" unless the block is a definition


class _Nesting:
    """Follows a file line by line, and knows which blocks are open."""

    def __init__(self) -> None:
        self._blocks: list[_OpenBlock] = []

    def read(self, line: str) -> str:
        """Takes the next line, and returns the name of the innermost definition that it is part of, or ""."""
        code = line.strip()
        if not code or code.startswith(_OUTSIDE_THE_STRUCTURE):
            # Between two definitions, such a line belongs to neither.
            return self._innermost_name(above=_indent(line)) if code else ""
        indent = _indent(line)
        while self._blocks and self._blocks[-1].indent >= indent:
            self._blocks.pop()
        self._blocks.append(_OpenBlock(indent, _name_defined_by(code)))
        return self._innermost_name(above=indent + 1)

    def _innermost_name(self, above: int) -> str:
        names = [block.name for block in self._blocks if block.name and block.indent < above]
        return names[-1] if names else ""


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _name_defined_by(code: str) -> str:
    definition = _DEFINITION.match(code[:_LONGEST_LINE])
    if definition is None:
        return ""
    return definition["name"] or definition["arrow_name"]


def with_definitions(diff: str, path: str, new_text: str) -> str:
    """One file's diff, with the definitions that each hunk touches named in its heading.

    `new_text` is the file after the change. If that is not known, pass "": only the hunks' own lines then count.
    """
    if path.endswith(_PROSE):
        return diff
    new_lines = new_text.split("\n")
    hunks = _HUNK_START.split(diff)
    named = [_with_names(hunk, new_lines) for hunk in hunks[:_MOST_HUNKS]]
    return "".join(named + hunks[_MOST_HUNKS:])


def _with_names(hunk: str, new_lines: Sequence[str]) -> str:
    heading = _NUMBERED_HEADING.match(hunk)
    if heading is None:
        return hunk
    body = hunk.partition("\n")[2]
    lines_above = _from_last_top_level_line(new_lines[: max(0, int(heading["line"]) - 1)])
    hunk_lines = body.split("\n")[:_MOST_LINES_OF_A_HUNK]
    names = [*_touched(lines_above, hunk_lines, sign="+"), *_touched(lines_above, hunk_lines, sign="-")]
    return " ".join([heading[0], *dict.fromkeys(names)]) + f"\n{body}"


def _from_last_top_level_line(lines: Sequence[str]) -> Sequence[str]:
    for index in reversed(range(len(lines))):
        if lines[index][:1].isalpha():
            return lines[index:]
    return lines


def _touched(lines_above: Sequence[str], hunk_lines: Sequence[str], sign: str) -> Iterator[str]:
    """The definition around each of the hunk's added lines (`sign` is "+") or removed lines ("-")."""
    nesting = _Nesting()
    for line in lines_above:
        nesting.read(line)
    for line in hunk_lines:
        if line.startswith((" ", sign)):
            name = nesting.read(line[1:])
            if name and line.startswith(sign):
                yield name


def definitions_in(diff: str) -> list[str]:
    """The names that `with_definitions` has put into the diff, without repeats."""
    names = " ".join(_NAMES_IN_HEADING.findall(diff)).split()
    return list(dict.fromkeys(names))
