"""JSON with comments: reading it, and changing one value while the rest of the text stays as it was typed."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from shortlog_core.errors import UserError

APPEND = "[]"  # as the last part of a path, this means "append to the list", as in ("permissions", "allow", APPEND)

_TOKEN = r"""(?sx)
      // [^\r\n]*               # a comment to the end of the line
    | /\* .*? \*/               # a block comment
    | " (?: \\. | [^"\\] )* "   # a string
    | ' (?: \\. | [^'\\] )* '
    | [{}\[\],:]                # punctuation
    | [^\s\ufeff{}\[\],:/]+     # a number, a keyword or a bare key
"""
_QUOTES = ('"', "'")
_BYTE_ORDER_MARK = "\ufeff"
_JSON5_LOCATION = r"^<string>:[0-9]+ "  # the prefix of a json5 error message that refers to a line


def loads(text: str, source: str) -> object:
    """The value in `text`, or {} if it is blank or only comments. Raises UserError, naming `source` and the line."""
    # Try the standard parser first, since json5 is slow: a tenth of a second for 4 kB.
    with suppress(ValueError, RecursionError):
        return json.loads(text, object_pairs_hook=_without_duplicates)
    import json5

    if not _token_matches(text):
        return {}
    try:
        value, problem, position = json5.parse(text, allow_duplicate_keys=False)
    except RecursionError as error:
        raise UserError(f"{source} is nested too deeply.") from error
    if not problem:
        return value
    where = source
    if re.match(_JSON5_LOCATION, problem):
        line_ends = re.findall(r"\r\n|\r|\n", text[:position])
        where += f", line {len(line_ends) + 1}"
    cause = re.sub(_JSON5_LOCATION, "", problem).rstrip(".")
    raise UserError(f"{where}: {cause}.")


def _without_duplicates(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError  # `loads` then falls back to json5, whose error message names the duplicate key
    return members


def with_value(text: str, path: Sequence[str], value: object) -> str:
    """`text`, which must be a JSON object or empty, with `value` set at `path`.

    A part of `path` is a key, or the index of an object in a list: ("modelProviders", "openai", "0", "baseUrl").
    """
    if not _token_matches(text):  # blank or only comments, so add an empty object first
        newline = _newline_of(text)
        if text.strip(_BYTE_ORDER_MARK):  # start a new line, or a final `//` comment would swallow the brace
            text += newline
        text += "{" + newline + "}" + newline
    return _Source(text).with_value(tuple(path), value, opening=0)


def without_item(text: str, key: str, item: str) -> str:
    """`text` without the string `item` in the list under `key`."""
    return _Source(text).without_item(key, item)


class _Source:
    """A valid JSON text and its tokens.

    A "place" is an index into the tokens. The place of a list or an object is the index of its opening bracket.
    """

    def __init__(self, text: str) -> None:
        self._text = text
        self._spans = _token_matches(text)  # where each token is in the text
        self._tokens = [span.group() for span in self._spans]

    def with_value(self, path: tuple[str, ...], value: object, opening: int) -> str:
        """The text with `value` set at `path`, which is relative to the object whose `{` is at the place `opening`."""
        key = path[0]
        rest = path[1:]
        old_place = self._value_under(key, opening)  # where the key's present value starts
        if old_place is None:
            return self._with_first_member(f"{json.dumps(key)}: {_nested(rest, value)}", opening)
        is_list = self._tokens[old_place] == "["
        if is_list and rest == (APPEND,):
            return self._with_last_item(_as_json(value), old_place)
        if is_list and len(rest) > 1 and rest[0].isdecimal():  # descend into the object at that index
            items = list(self._entries(old_place))
            return self.with_value(rest[1:], value, opening=items[int(rest[0])])
        if rest and self._tokens[old_place] == "{":
            return self.with_value(rest, value, opening=old_place)
        # There is nothing to descend into, so the old value is replaced whole.
        before = self._text[: self._spans[old_place].start()]
        after = self._text[self._spans[self._end_of(old_place)].end() :]
        return before + _nested(rest, value) + after

    def without_item(self, key: str, item: str) -> str:
        import json5

        for opening in self._lists_under(key):
            for place in range(opening + 1, self._end_of(opening)):
                token = self._tokens[place]
                if token.startswith(_QUOTES) and json5.loads(token) == item:
                    return self._without_entry(place)
        return self._text

    def _end_of(self, start: int) -> int:
        """The place of the last token of the value that starts at `start`."""
        depth = 0
        for place in range(start, len(self._tokens)):
            if self._tokens[place] in ("{", "["):
                depth += 1
            elif self._tokens[place] in ("}", "]"):
                depth -= 1
            if depth == 0:
                break
        return place

    def _entries(self, opening: int) -> Iterator[int]:
        """The place of each item of a list, or of each key of an object."""
        closing = self._end_of(opening)
        place = opening + 1
        while place < closing:
            is_value_of_a_key = self._tokens[place - 1] == ":"
            is_punctuation = self._tokens[place] in (",", ":")
            if not is_value_of_a_key and not is_punctuation:
                yield place
            place = self._end_of(place) + 1

    def _is_key(self, place: int, key: str) -> bool:
        return self._tokens[place].strip("\"'") == key

    def _value_under(self, key: str, opening: int) -> int | None:
        """The place of the value of `key` in the object at `opening`, or None if the object has no such key."""
        for place in self._entries(opening):
            if self._is_key(place, key):
                return place + 2  # past the key and its colon
        return None

    def _lists_under(self, key: str) -> Iterator[int]:
        """The place of each list that is the value of `key`, at any depth."""
        for place in range(len(self._tokens) - 2):
            value = place + 2  # past the key and its colon
            if self._is_key(place, key) and self._tokens[value] == "[":
                yield value

    def _with_first_member(self, member: str, opening: int) -> str:
        """The text with `member` (`"key": value`) inserted at the start of the object at `opening`.

        The member gets a line of its own if the object has a line break after its `{`.
        """
        is_empty = self._tokens[opening + 1] == "}"
        gap = self._text[self._spans[opening].end() : self._spans[opening + 1].start()]
        line_break = re.search(r"\n(?P<indent>[ \t]*)\Z", gap)
        newline = _newline_of(self._text)
        if line_break and is_empty:
            addition = f"{newline}  {member}"
        elif line_break:
            addition = f"{newline}{line_break['indent']}{member},"
        elif is_empty:
            addition = member
        else:
            addition = f"{member}, "
        return self._inserted_after(opening, addition)

    def _with_last_item(self, item: str, opening: int) -> str:
        last = self._end_of(opening) - 1  # the token before the `]`
        if self._tokens[last] not in ("[", ","):  # an empty list, or one with a trailing comma, needs no comma
            item = f", {item}"
        return self._inserted_after(last, item)

    def _inserted_after(self, place: int, addition: str) -> str:
        offset = self._spans[place].end()
        return self._text[:offset] + addition + self._text[offset:]

    def _without_entry(self, place: int) -> str:
        """The text without the list item at `place`, and without one adjacent comma. The item must be one token."""
        removed = [place]
        if self._tokens[place + 1] == ",":
            removed.append(place + 1)
        elif self._tokens[place - 1] == ",":
            removed.append(place - 1)
        text = self._text
        for removed_place in sorted(removed, reverse=True):  # from the end, so that earlier offsets stay valid
            start, end = self._spans[removed_place].span()
            text = text[:start] + text[end:]
        return text


def _token_matches(text: str) -> list[re.Match[str]]:
    """The tokens that are not comments."""
    return [token for token in re.finditer(_TOKEN, text) if not token.group().startswith("/")]


def _newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _nested(path: tuple[str, ...], value: object) -> str:
    """The JSON of `value`, wrapped in an object for each key: ("a", "b") and 1 give `{ "a": { "b": 1 } }`."""
    if not path:
        return _as_json(value)
    if path == (APPEND,):
        return _as_json([value])
    return "{ " + json.dumps(path[0]) + ": " + _nested(path[1:], value) + " }"


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
