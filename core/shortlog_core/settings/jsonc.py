"""JSON with comments: reading it, and setting one value while the rest stays as it was typed."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from shortlog_core.errors import UserError

_TOKEN = r"""(?s)//[^\r\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[{}\[\],:]|[^\s\ufeff{}\[\],:/]+"""
APPEND = "[]"  # as the last part of a path: add to the list there
_Tokens = Sequence[re.Match[str]]


def _tokens(text: str) -> _Tokens:
    return [token for token in re.finditer(_TOKEN, text) if not token[0].startswith("/")]


def loads(text: str, source: str) -> object:
    with suppress(ValueError, RecursionError):  # json5 takes a tenth of a second for 4 kB
        return json.loads(text, object_pairs_hook=_without_duplicates)
    import json5

    if not _tokens(text):
        return {}
    try:
        value, problem, position = json5.parse(text, allow_duplicate_keys=False)
    except RecursionError as error:
        raise UserError(f"{source} is nested too deeply.") from error
    if problem:
        line = len(re.findall(r"\r\n|\r|\n", text[:position])) + 1
        where = f", line {line}" if problem.startswith("<string>") else ""
        raise UserError(f"{source}{where}: {re.sub(r'^<string>:[0-9]+ ', '', problem).rstrip('.')}.")
    return value


def _without_duplicates(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError
    return found


def with_value(text: str, path: Sequence[str], value: object) -> str:
    """`text`, which must be an object or empty, with `value` at `path`. A number names an object in a list."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if not _tokens(text):
        text += (newline if text.strip("\ufeff") else "") + "{" + newline + "}" + newline
    return _set(text, _tokens(text), 0, tuple(path), value, newline)


def without_item(text: str, key: str, item: str) -> str:
    """`text` without the string `item` in the list under `key`."""
    import json5

    tokens = _tokens(text)
    for start in (at + 2 for at, token in enumerate(tokens[:-2]) if token[0].strip("\"'") == key):
        for at in range(start + 1, _end_of_value(tokens, start)) if tokens[start][0] == "[" else ():
            if tokens[at][0][0] in "\"'" and json5.loads(tokens[at][0]) == item:
                commas = [each for each in (tokens[at + 1], tokens[at - 1]) if each[0] == ","]
                for gone in sorted([tokens[at], *commas[:1]], key=re.Match.start, reverse=True):
                    text = text[: gone.start()] + text[gone.end() :]
                return text
    return text


def _set(text: str, tokens: _Tokens, start: int, path: Sequence[str], value: object, newline: str) -> str:
    """`tokens[start]` opens the object to change."""
    at = start + 1
    while tokens[at][0] != "}":
        first, last = at + 2, _end_of_value(tokens, at + 2)
        if tokens[at][0].strip("\"'") == path[0]:
            if path[1:2] == (APPEND,) and tokens[first][0] == "[":
                end = tokens[last - 1]
                return text[: end.end()] + ("" if end[0] in "[," else ", ") + _nested((), value) + text[end.end() :]
            if path[2:] and path[1].isdecimal() and tokens[first][0] == "[":
                item = first + 1
                for _ in range(int(path[1])):
                    item = _end_of_value(tokens, item) + 2
                return _set(text, tokens, item, path[2:], value, newline)
            if path[1:] and tokens[first][0] == "{":
                return _set(text, tokens, first, path[1:], value, newline)
            return text[: tokens[first].start()] + _nested(path[1:], value) + text[tokens[last].end() :]
        at = last + 1 + (tokens[last + 1][0] == ",")
    empty, opened = at == start + 1, tokens[start].end()
    indent = re.search(r"\n([ \t]*)\Z", text[opened : tokens[start + 1].start()])
    lead = newline + ("  " if empty else indent[1]) if indent else ""
    member = f"{lead}{json.dumps(path[0])}: {_nested(path[1:], value)}{'' if empty else ',' if indent else ', '}"
    return text[:opened] + member + text[opened:]


def _end_of_value(tokens: _Tokens, at: int) -> int:
    depth = 0
    while depth := depth + (tokens[at][0] in ("{", "[")) - (tokens[at][0] in ("}", "]")):
        at += 1
    return at


def _nested(path: Sequence[str], value: object) -> str:
    if path == (APPEND,):
        return _nested((), [value])
    return f"{{ {json.dumps(path[0])}: {_nested(path[1:], value)} }}" if path else json.dumps(value, ensure_ascii=False)
