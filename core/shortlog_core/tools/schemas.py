"""Rewriting an MCP tool's schema so that every model provider accepts it: one bad schema would fail every request.

The result is valid JSON Schema 2020-12 with no references. Keywords of older drafts are translated, and a keyword
with a wrong value is left out. That is safe, since the schema only guides the model: the server checks the call.
"""

import json
import re
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import unquote

from shortlog_core.values import Json

_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
# Limits on inlining, since `$ref`s that refer to each other can multiply a schema's size.
_MOST_REFERENCES = 200
_MOST_COPIED_CHARS = 200_000
_MOST_DEPTH = 40

_DROPPED = {
    "$schema",
    "$id",
    "$comment",
    "$vocabulary",
    # References are replaced by what they point at.
    "$ref",
    "$defs",
    "definitions",
    "$anchor",
    "$dynamicRef",
    "$dynamicAnchor",
    "$recursiveRef",
    "$recursiveAnchor",
    # `_as_draft_2020` translates these into newer keywords.
    "additionalItems",
    "dependencies",
}
_COMBINATORS = ("anyOf", "oneOf", "allOf")
_NOT_AT_THE_TOP = (*_COMBINATORS, "enum", "not", "const")
# Keywords, grouped by the kind of value that they take.
_SCHEMA_LISTS = (*_COMBINATORS, "prefixItems")
_SCHEMAS_BY_NAME = ("properties", "dependentSchemas")
_ONE_SCHEMA = ("items", "contains", "propertyNames", "contentSchema", "not", "if", "then", "else")
_SCHEMA_OR_BOOLEAN = ("additionalProperties", "unevaluatedProperties", "unevaluatedItems")
_EXCLUSIVE_BOUNDS = {"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"}
_COUNTS = (
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "minProperties",
    "maxProperties",
    "minContains",
    "maxContains",
)
_TEXTS = ("title", "description", "format", "contentEncoding", "contentMediaType")
_BOOLEANS = ("uniqueItems", "deprecated", "readOnly", "writeOnly")

_ARGUMENT_NAME = r"[A-Za-z0-9_.-]{1,64}"
# Dialects of regular expressions disagree on these inside a character class, and Python prints a warning for them.
_SET_OPERATORS = ("[[", "--", "&&", "~~", "||")


def acceptable(schema: Json) -> Json:
    """The schema as providers want it: a plain object at the top, no `$ref`, and `items` for every array."""
    top = _Cleaner(schema).clean(schema, open_references=(), depth=0)
    properties = top.get("properties", {})
    required = top.get("required", [])
    # anyOf, oneOf and allOf are not allowed at the top, so their branches' properties become top-level properties.
    for key in _COMBINATORS:
        for branch in top.get(key, ()):
            properties = branch.get("properties", {}) | properties
            if key == "allOf":  # with anyOf or oneOf, a branch may not apply, so it can require nothing
                required += branch.get("required", [])
    result = {key: value for key, value in top.items() if key not in _NOT_AT_THE_TOP}
    result.pop("required", None)
    result["type"] = "object"
    result["properties"] = properties
    needed = [name for name in _unique_strings(required) if name in properties]
    if needed:
        result["required"] = needed
    return result


def can_be_listed(schema: Json) -> bool:
    """Whether the tool can go in a request's list of tools. Anthropic limits argument names to `_ARGUMENT_NAME`."""
    return all(re.fullmatch(_ARGUMENT_NAME, name) for name in schema.get("properties", ()))


class _Cleaner:
    """Copies one schema, inlining each `$ref`. The number and total size of the inlined schemas are limited."""

    def __init__(self, root: Json) -> None:
        self._root = root
        self._references_left = _MOST_REFERENCES
        self._chars_left = _MOST_COPIED_CHARS

    def clean(self, node: object, open_references: tuple[str, ...], depth: int) -> Json:
        """A valid copy of `node`.

        `open_references` are the `$ref`s that were followed to reach `node`. Meeting one of them again means recursion,
        so that `$ref` is dropped, which allows any value in its place.
        """
        if not isinstance(node, dict) or depth > _MOST_DEPTH:
            return {}
        reference = node.get("$ref")
        if isinstance(reference, str) and reference not in open_references:
            siblings = {key: value for key, value in node.items() if key != "$ref"}
            inlined = self._follow(reference) | siblings
            return self.clean(inlined, (*open_references, reference), depth)
        clean_inner = partial(self.clean, open_references=open_references, depth=depth + 1)
        copy: Json = {}
        for key, value in _as_draft_2020(node).items():
            valid = _cleaned_value(key, value, clean_inner)
            if valid is not None:
                copy[key] = valid
        may_be_array = "array" in copy.get("type", ())  # works for both "array" and ["array", "null"]
        if may_be_array:
            copy.setdefault("items", {})  # providers want `items` for every array
        return copy

    def _follow(self, reference: str) -> Json:
        """The schema that a `$ref` points at, or {} (any value) once the limits are used up."""
        if self._references_left <= 0 or self._chars_left <= 0:
            return {}
        target = _resolve_pointer(reference, self._root)
        self._references_left -= 1
        self._chars_left -= len(json.dumps(target))
        return target


def _resolve_pointer(reference: str, root: Json) -> Json:
    """The part of `root` that a JSON Pointer such as `#/$defs/name` points at, or {} for any other reference."""
    start, *parts = unquote(reference).split("/")
    if start != "#":
        return {}
    node: object = root
    for part in parts:
        if isinstance(node, list):
            node = {str(index): item for index, item in enumerate(node)}
        if not isinstance(node, dict):
            return {}
        unescaped = part.replace("~1", "/").replace("~0", "~")  # JSON Pointer's escapes, from RFC 6901
        node = node.get(unescaped)
    return _as_object(node)


def _as_draft_2020(schema: Json) -> Json:
    """The schema with the keywords of drafts 3 to 7 translated to 2020-12. Nested schemas are left as they are."""
    node = dict(schema)
    # Draft 4 wrote `minimum: 5, exclusiveMinimum: true` for `exclusiveMinimum: 5`.
    for exclusive, bound in _EXCLUSIVE_BOUNDS.items():
        if node.get(exclusive) is True:
            node[exclusive] = node.pop(bound, None)
    if isinstance(node.get("items"), list):  # the old way to describe a tuple
        node["prefixItems"] = node["items"]
        node["items"] = node.get("additionalItems", {})
    # `dependencies` was split into two keywords: one for lists of property names, and one for schemas.
    for name, needs in _as_object(node.get("dependencies")).items():
        key = "dependentRequired" if isinstance(needs, list) else "dependentSchemas"
        node[key] = _as_object(node.get(key)) | {name: needs}
    properties = _as_object(node.get("properties"))
    # Draft 3 put `required: true` in each property's own schema.
    marked = [name for name, inner in properties.items() if _as_object(inner).get("required") is True]
    if marked:
        node["required"] = [*_unique_strings(node.get("required")), *marked]
    return node


def _cleaned_value(key: str, value: Any, clean: Callable[[object], Json]) -> object:
    """The valid value of one keyword, or None to leave the keyword out. `clean` is applied to nested schemas."""
    if key in _DROPPED:
        return None
    if key in _SCHEMA_OR_BOOLEAN and isinstance(value, bool):
        return value
    if key in _ONE_SCHEMA or key in _SCHEMA_OR_BOOLEAN:
        return clean(value)
    if key in _SCHEMA_LISTS:
        if not isinstance(value, list) or not value:
            return None
        return [clean(inner) for inner in value]
    if key == "patternProperties":
        return {pattern: clean(inner) for pattern, inner in _as_object(value).items() if _is_portable_regex(pattern)}
    if key in _SCHEMAS_BY_NAME:
        return {name: clean(inner) for name, inner in _as_object(value).items()}
    if key == "dependentRequired":
        return {name: _unique_strings(needs) for name, needs in _as_object(value).items()}
    if key == "required":
        return _unique_strings(value) or None
    if key == "type" and isinstance(value, list):
        return [name for name in _unique_strings(value) if name in _TYPES] or None
    return value if _is_valid(key, value) else None


def _is_valid(key: str, value: Any) -> bool:
    """Whether a keyword that holds no schema may have this value."""
    try:
        json.dumps(value, allow_nan=False)
    except ValueError:  # NaN or infinity
        return False
    is_number = type(value) in (int, float)
    if key == "type":
        return value in _TYPES
    if key == "pattern":
        return isinstance(value, str) and _is_portable_regex(value)
    if key == "multipleOf":
        return is_number and value > 0
    if key in _EXCLUSIVE_BOUNDS or key in _EXCLUSIVE_BOUNDS.values():
        return is_number
    if key in _COUNTS:
        return is_number and value >= 0 and value == int(value)
    if key in _TEXTS:
        return isinstance(value, str)
    if key in _BOOLEANS:
        return isinstance(value, bool)
    if key in ("enum", "examples"):
        return isinstance(value, list)
    return True


def _is_portable_regex(text: str) -> bool:
    """Whether it is a regular expression that a provider's validator can be expected to compile."""
    if any(operator in text for operator in _SET_OPERATORS):
        return False
    try:
        re.compile(text)
    except (re.error, OverflowError, RecursionError, ValueError):
        return False
    return True


def _unique_strings(value: object) -> list[str]:
    """The strings in a list, without duplicates; [] if `value` is not a list."""
    if not isinstance(value, list):
        return []
    return list(dict.fromkeys(name for name in value if isinstance(name, str)))


def _as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}
