"""The tools as the model sees them, and the check of a call's arguments."""

import json
import re
from collections.abc import Container, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from shortlog_core.events import Json, ToolCall

READ, GREP, GLOB, LIST = "read_file", "grep_search", "glob", "list_directory"
WRITE, EDIT, SHELL, AGENT = "write_file", "edit", "run_shell_command", "agent"
UNDO = "undo"  # not offered to the model: the name under which /undo stands in the log
READ_ONLY = frozenset({READ, GREP, GLOB, LIST})
EDITING = frozenset({WRITE, EDIT})


class ToolError(Exception):
    """A call cannot be carried out. The message is for the model, and says what to do instead."""


class Tool(NamedTuple):
    name: str
    description: str
    parameters: Json

    def schema(self) -> Json:
        return {"type": "function", "function": self._asdict()}


def _tool(name: str, description: str, /, required: int, **parameters: str) -> Tool:
    """Each parameter is "type" or "type: description"; the first `required` of them must be given."""
    properties = {}
    for key, spec in parameters.items():
        kind, _, about = spec.partition(": ")
        properties[key] = {"type": kind} | ({"description": about} if about else {})
    return Tool(name, description, {"type": "object", "properties": properties, "required": [*parameters][:required]})


BUILT_IN = (
    _tool(
        READ,
        "Read a text file or an image.",
        required=1,
        file_path="string",
        offset="integer: Lines to skip",
        limit="integer: Lines to read",
    ),
    _tool(
        GREP,
        "Search file contents with a regular expression. Skips what .gitignore names.",
        required=1,
        pattern="string: Start it with (?i) to ignore case",
        path="string: File or folder",
        glob="string: Only files like *.py",
        limit="integer: Most lines to return",
    ),
    _tool(GLOB, "Find files by name.", required=1, pattern="string: Like src/**/*.ts", path="string: Folder"),
    _tool(LIST, "List a folder.", required=0, path="string"),
    _tool(WRITE, "Create a file, or replace all of it.", required=2, file_path="string", content="string"),
    _tool(
        EDIT,
        "Replace text in a file. old_string must match exactly, and only once unless replace_all is set.",
        required=3,
        file_path="string",
        old_string="string",
        new_string="string",
        replace_all="boolean",
    ),
    _tool(
        SHELL,
        "Run a bash command, with no input, in a new shell that starts in the project folder.",
        required=1,
        command="string",
        timeout="integer: Milliseconds; default 120000",
        is_background="boolean: For servers and watchers: returns at once with a process id and a log file",
        directory="string",
    ),
    _tool(
        AGENT,
        "Give a self-contained task, such as a wide search, to a subagent that has your tools but not this "
        "conversation. Returns its final answer. Several in one reply run at once.",
        required=2,
        description="string: 3 to 5 words",
        prompt="string",
    ),
)


def parse_arguments(call: ToolCall) -> Json:
    try:
        value = json.loads(call.arguments)
    except (ValueError, RecursionError) as error:
        raise ToolError(f"The arguments are not valid JSON ({error}). Nothing ran; send the call again.") from error
    if not isinstance(value, dict):
        raise ToolError("The arguments must be a JSON object. Nothing ran; send the call again.")
    return value


def checked_arguments(call: ToolCall, tool: Tool) -> Json:
    """A built-in tool's arguments, each of its declared type. Unknown ones are dropped."""
    given = {key: value for key, value in parse_arguments(call).items() if value is not None}
    properties = tool.parameters["properties"]
    if missing := [key for key in tool.parameters["required"] if key not in given]:
        raise ToolError(f"{tool.name} needs {' and '.join(missing)}. It takes: {', '.join(properties)}.")
    return {key: _typed(key, given[key], spec["type"]) for key, spec in properties.items() if key in given}


def _typed(key: str, value: object, kind: str) -> object:
    if kind == "string" and isinstance(value, str):
        if "\0" in value and key not in ("content", "old_string", "new_string"):
            raise ToolError(f"{key} holds a NUL character. Remove it.")
        return value
    if kind == "integer" and (digits := re.fullmatch(r"([0-9]{1,15})(\.0)?", str(value))):
        return int(digits[1])
    if kind == "boolean" and str(value).lower() in ("true", "false"):
        return str(value).lower() == "true"
    wanted = {"string": "a string", "integer": "a whole number, 0 or more", "boolean": "true or false"}[kind]
    raise ToolError(f"{key} must be {wanted}, not {json.dumps(value)[:60]}.")


def mcp_tool_name(server: str, tool: str, taken: Container[str]) -> str:
    """`mcp__SERVER__TOOL` in the 64 letters, digits, `_` and `-` that every provider accepts."""
    name = re.sub(r"[^A-Za-z0-9_-]", "_", f"mcp__{server}__{tool}")
    candidate, number = name[:64], 1
    while candidate in taken:
        number += 1
        candidate = f"{name[: 63 - len(str(number))]}_{number}"
    return candidate


def stages(calls: Sequence[ToolCall]) -> Iterator[list[ToolCall]]:
    """Calls to run together. Neighbouring reads and subagents share a stage; the rest keep the model's order."""
    for together, run in groupby(calls, lambda call: call.name in READ_ONLY or call.name == AGENT):
        stage = list(run)
        yield from [stage] if together else ([call] for call in stage)
