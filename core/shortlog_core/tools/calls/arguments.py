"""Validating a call's arguments. Bad ones are never guessed at or dropped: the call is rejected instead."""

import json
import re
from contextlib import suppress

from shortlog_core.errors import ToolError
from shortlog_core.events import Json, ToolCall
from shortlog_core.text import one_line
from shortlog_core.tools.calls.registry import use_of
from shortlog_core.tools.spec import Spec

_WHOLE_NUMBER = r"(?P<digits>[0-9]{1,15})(\.0)?"  # such as 3 or 3.0
_TYPE_IN_WORDS = {
    "string": "a string",
    "integer": "a whole number, 0 or more",
    "boolean": "true or false",
    "array": "a list",
}


def checked_arguments(call: ToolCall) -> Json:
    """The call's arguments, with aliases renamed and values converted to their declared types. Raises ToolError."""
    use = use_of(call)
    spec = use.spec
    if not use.args:  # either no arguments were given, or they could not be parsed, which must be reported
        _check_is_json_object(call.arguments)
    if spec.checks_itself:  # an MCP tool's arguments are validated by its server
        return use.args
    args = {key: value for key, value in use.args.items() if value is not None}  # null counts as not given
    _check_names(args, spec)
    _check_for_nul(args, spec)
    typed = {}
    for key, value in args.items():
        schema = spec.parameters["properties"][key]
        if "enum" in schema:
            value = spec.value_aliases.get(str(value), value)
        typed[key] = _typed(key, value, schema)
    spec.check(typed)
    return typed


def _check_is_json_object(arguments: str) -> None:
    try:
        value = json.loads(arguments)
    except (ValueError, RecursionError) as error:
        raise ToolError(f"The arguments are not valid JSON ({error}). Nothing ran; send the call again.") from error
    if not isinstance(value, dict):
        raise ToolError("The arguments must be a JSON object. Nothing ran; send the call again.")


def _check_names(args: Json, spec: Spec) -> None:
    properties = spec.parameters["properties"]
    takes = f"It takes: {', '.join(properties)}."
    unknown = [key for key in args if key not in properties]
    if unknown:
        raise ToolError(f"{spec.name} has no argument {one_line(' or '.join(unknown))}. Nothing ran. {takes}")
    missing = [key for key in spec.parameters["required"] if key not in args]
    if missing:
        raise ToolError(f"{spec.name} needs {' and '.join(missing)}. {takes}")


def _check_for_nul(args: Json, spec: Spec) -> None:
    for key, value in args.items():
        if isinstance(value, str) and "\0" in value and key not in spec.free_text:  # file content may have NULs
            raise ToolError(f"{key} holds a NUL character. Remove it.")


def _typed(key: str, value: object, schema: Json) -> object:
    """The value converted to its schema's type. Raises ToolError if it cannot be.

    Some model servers send every argument as a string, so "3", "true" and "[1]" are accepted too.
    """
    # A case that does not return has rejected the value, and falls through to the error at the end.
    match schema["type"]:
        case "string" if isinstance(value, str):
            if "enum" not in schema or value in schema["enum"]:
                return value
        case "integer":
            if number := re.fullmatch(_WHOLE_NUMBER, str(value)):
                return int(number["digits"])
        case "boolean":
            word = str(value).lower()
            if word in ("true", "false"):
                return word == "true"
        case "array":
            value = _parsed_if_json(value)
            if isinstance(value, list):
                return [_typed(f"{key}[{index}]", item, schema["items"]) for index, item in enumerate(value)]
        case "object" if isinstance(value, dict):
            # Extra fields are ignored: other agents' versions of a tool have harmless ones, such as an id.
            fields = schema["properties"]
            present = [name for name in fields if value.get(name) is not None]
            if all(name in present for name in schema["required"]):
                return {name: _typed(f"{key}.{name}", value[name], fields[name]) for name in present}
    raise ToolError(f"{key} must be {_expected_in_words(schema)}, not {json.dumps(value)[:60]}.")


def _parsed_if_json(value: object) -> object:
    """The parsed value if `value` is a string of JSON, and otherwise `value` itself."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _expected_in_words(schema: Json) -> str:
    if "enum" in schema:
        return f"one of {', '.join(schema['enum'])}"
    if schema["type"] == "object":
        return f"an object with {' and '.join(schema['required'])}"
    return _TYPE_IN_WORDS[schema["type"]]
