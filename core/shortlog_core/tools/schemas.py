"""An MCP tool's schema in a form that every provider takes. One that is refused would fail every request."""

import re
from typing import Any

from shortlog_core.values import Json

_CHOICES = ("anyOf", "oneOf", "allOf")
_DROPPED = {"$schema", "$id", "$comment", "$defs", "definitions", "$ref", "$anchor"}
_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
_MOST_REFERENCES = 200


def acceptable(schema: Json) -> Json:
    """An object at the top, with no choice there, no references, and items for every array."""
    top = _Cleaner(schema).clean(schema, ())
    properties, required = dict(top.get("properties", {})), list(top.get("required", ()))
    for key in _CHOICES:
        for choice in top.get(key, ()):
            properties = choice.get("properties", {}) | properties
            required += choice.get("required", ()) if key == "allOf" else ()
    rest = {key: value for key, value in top.items() if key not in (*_CHOICES, "enum", "not", "const", "required")}
    needed = [name for name in dict.fromkeys(required) if name in properties]
    return {**rest, "type": "object", "properties": properties} | ({"required": needed} if needed else {})


def can_be_listed(schema: Json) -> bool:
    """Anthropic refuses other names for arguments."""
    return all(re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", name) for name in schema.get("properties", ()))


class _Cleaner:
    def __init__(self, root: Json) -> None:
        self._root = root
        self._left = _MOST_REFERENCES

    def clean(self, node: object, inside: tuple[str, ...]) -> Json:
        """`inside` are the references being followed; one that leads back allows anything."""
        if not isinstance(node, dict):
            return {}
        if isinstance(reference := node.get("$ref"), str) and reference not in inside and self._left > 0:
            self._left -= 1
            own = {key: value for key, value in node.items() if key != "$ref"}
            return self.clean(self._target(reference) | own, (*inside, reference))
        clean = {key: self._field(key, value, inside) for key, value in node.items() if key not in _DROPPED}
        clean = {key: value for key, value in clean.items() if value is not None}
        if "array" in str(clean.get("type")):
            clean.setdefault("items", {})
        return clean

    def _field(self, key: str, value: Any, inside: tuple[str, ...]) -> object:
        match key, value:
            case "properties" | "patternProperties", dict():
                return {name: self.clean(each, inside) for name, each in value.items()}
            case "anyOf" | "oneOf" | "allOf" | "prefixItems", list():
                return [self.clean(each, inside) for each in value]
            case ("items" | "not", _) | ("additionalProperties", dict()):
                return self.clean(value, inside)
            case "required", list():
                return [name for name in value if isinstance(name, str)]
            case "type", str():
                return value if value in _TYPES else None
            case "properties" | "required" | "anyOf" | "oneOf" | "allOf", _:
                return None
        return value

    def _target(self, reference: str) -> Json:
        node: Any = self._root if reference.startswith("#") else {}
        for part in reference.split("/")[1:]:
            node = node.get(part.replace("~1", "/").replace("~0", "~")) if isinstance(node, dict) else None
        return node if isinstance(node, dict) else {}
