"""The check of a call's arguments. Nothing is repaired or dropped: a call runs as it was meant, or not at all."""

import json
import re
from contextlib import suppress

from shortlog_core.errors import ToolError
from shortlog_core.events import Json, ToolCall
from shortlog_core.text import one_line
from shortlog_core.tools.calls.registry import use_of


def checked_arguments(call: ToolCall) -> Json:
    """Under our names, and each of its declared type."""
    use = use_of(call)
    spec = use.spec
    if not use.args:
        _check_is_object(call.arguments)
    if spec.checks_itself:
        return use.args
    given = {key: value for key, value in use.args.items() if value is not None}
    properties = spec.parameters["properties"]
    takes = f"It takes: {', '.join(properties)}."
    if unknown := [key for key in given if key not in properties]:
        raise ToolError(f"{spec.name} has no argument {one_line(' or '.join(unknown))}. Nothing ran. {takes}")
    if missing := [key for key in spec.parameters["required"] if key not in given]:
        raise ToolError(f"{spec.name} needs {' and '.join(missing)}. {takes}")
    for key, value in given.items():
        if isinstance(value, str) and "\0" in value and key not in spec.free_text:
            raise ToolError(f"{key} holds a NUL character. Remove it.")
    chosen = {key: spec.value_aliases.get(str(given[key]), given[key]) for key in given if "enum" in properties[key]}
    typed = {key: _typed(key, value, properties[key]) for key, value in (given | chosen).items()}
    spec.check(typed)
    return typed


def _check_is_object(arguments: str) -> None:
    try:
        value = json.loads(arguments)
    except (ValueError, RecursionError) as error:
        raise ToolError(f"The arguments are not valid JSON ({error}). Nothing ran; send the call again.") from error
    if not isinstance(value, dict):
        raise ToolError("The arguments must be a JSON object. Nothing ran; send the call again.")


def _typed(key: str, value: object, schema: Json) -> object:
    kind = schema["type"]
    if kind == "array" and isinstance(value, str):  # some servers pass every argument on as a string
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if kind == "string" and isinstance(value, str) and value in schema.get("enum", [value]):
        return value
    if kind == "integer" and (digits := re.fullmatch(r"([0-9]{1,15})(\.0)?", str(value))):
        return int(digits[1])
    if kind == "boolean" and str(value).lower() in ("true", "false"):
        return str(value).lower() == "true"
    if kind == "array" and isinstance(value, list):
        return [_typed(f"{key}[{at}]", item, schema["items"]) for at, item in enumerate(value)]
    if kind == "object" and isinstance(value, dict) and all(value.get(name) is not None for name in schema["required"]):
        # Other agents' items have more fields, such as an id, which change nothing.
        known = (name for name in schema["properties"] if value.get(name) is not None)
        return {name: _typed(f"{key}.{name}", value[name], schema["properties"][name]) for name in known}
    raise ToolError(f"{key} must be {_wanted(schema)}, not {json.dumps(value)[:60]}.")


def _wanted(schema: Json) -> str:
    if "enum" in schema:
        return f"one of {', '.join(schema['enum'])}"
    if schema["type"] == "object":
        return f"an object with {' and '.join(schema['required'])}"
    words = {"string": "a string", "integer": "a whole number, 0 or more", "boolean": "true or false"}
    return words.get(schema["type"], "a list")
