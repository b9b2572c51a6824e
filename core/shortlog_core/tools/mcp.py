"""MCP tools as the core knows them: their specs, their names, and the state of their servers."""

import re
from collections.abc import Container, Sequence
from typing import Literal, NamedTuple

from shortlog_core.errors import ToolError
from shortlog_core.secrets import is_secret_name
from shortlog_core.text import count, one_line
from shortlog_core.tools.spec import Spec, SteeringSpec, Use, parameters
from shortlog_core.tools.wording import Verb, file_name, quoted
from shortlog_core.values import Json

PREFIX = "mcp__"
_MOST_NAMED = 10  # how many left-out tools a warning names
_LONGEST_NAME = 64
_ARGUMENT_CHARS = 60
# The most telling first: words that were written for a person, then what the call is aimed at, then its content.
_TELLING_ARGUMENTS = (
    *("description", "title", "subject", "summary", "reason", "question", "query"),
    *("url", "element", "command", "pattern", "file_path", "filePath", "path", "name"),
    *("message", "prompt", "text"),
)
# With these, Claude Code and Codex keep a checklist, load a tool's schema, or wait for and dismiss a subagent.
_OTHER_AGENTS_BOOKKEEPING = {
    *("TaskCreate", "TaskUpdate", "TaskList", "TaskGet", "TodoRead"),
    *("ToolSearch", "tool_search"),
    *("wait_agent", "close_agent"),
}


class Foreign(Spec):
    """A spec made at run time, for an MCP server's tool or for a call of an unknown tool."""

    checks_itself = True  # the arguments are passed on unchecked, for the server to validate

    def __init__(self, name: str, description: str = "", schema: Json | None = None) -> None:
        self.name = name
        server_and_tool = name.removeprefix(PREFIX).replace("__", " ", 1)
        self.title = one_line(server_and_tool, 70) or "Tool"
        self.description = description
        self.parameters = schema or {}
        self.known = name.startswith(PREFIX)  # false for an unknown tool
        self.bookkeeping = name in _OTHER_AGENTS_BOOKKEEPING

    def action(self, use: Use, root: str) -> tuple[Verb, str]:
        argument = _main_argument(use.args)
        if not argument:
            return self.verb, self.title
        return self.verb, f"{self.title} {quoted(argument, _ARGUMENT_CHARS)}"

    def subject(self, use: Use, root: str) -> str:
        return one_line(f"{self.title} {super().subject(use, root)}")

    def asking(self, use: Use, root: str) -> str:
        """The words after "Allow" in a permission question, such as "calling docs search"."""
        return f"{self.verb.running} {self.title}"

    def names(self, use: Use) -> Sequence[str]:
        """The strings that may be file names. The arguments' meaning is unknown, so any one-line string counts."""
        values = [value for value in use.args.values() if isinstance(value, str) and "\n" not in value]
        words_of_command = use.text("command").split()  # in case the tool runs a shell command
        return [*values, *words_of_command]


def _main_argument(args: Json) -> str:
    """The argument that best says what a call of an unknown tool is about: one with a telling name, else the first."""
    names = [name for name in _TELLING_ARGUMENTS if name in args] + list(args)
    for name in names:
        value = args[name]
        if isinstance(value, list) and value:
            value = value[0]
        if not isinstance(value, str) or not value.strip() or is_secret_name(name):
            continue
        return file_name(value) if "path" in name.lower() else value
    return ""


class CallByName(Spec):
    """Calls an MCP tool that appeared after the model's tool list was fixed.

    Permissions and the screen treat the call as a direct call of the tool given in the `name` argument.
    """

    name = "mcp_call"
    title = "MCP"
    description = "Call an MCP tool that is not in this list, but has been named to you."
    parameters = parameters(name="string", optional={"arguments": "object"})


class SchemaByName(SteeringSpec):
    """Returns the schema of an MCP tool that is not in the model's tool list."""

    name = "mcp_schema"
    title = "Schema"
    description = "Get the description and arguments of an MCP tool that is not in this list."
    parameters = parameters(name="string")
    verb = Verb("look up", "looking up", "looked up")
    bookkeeping = True
    parallel = True

    def subject(self, use: Use, root: str) -> str:
        return one_line(use.text("name"))


class SessionForgotten(ToolError):
    """The server no longer knows our session. The request did not run, so it is safe to repeat in a new session."""


class ConnectionLost(ToolError):
    """The connection ended during a request, so the request may or may not have run.

    The message says only what failed. The code that catches this error appends why.
    """


class LeftOut(NamedTuple):
    """A tool that a server lists but that cannot be offered to the model."""

    name: str
    reason: str

    def describe(self) -> str:
        return f"{one_line(self.name, 80)}, since {one_line(self.reason)}"


class ServerState(NamedTuple):
    """A server as /mcp shows it."""

    name: str
    state: Literal["starting", "ready", "failed"]
    problem: str
    tools: tuple[str, ...]
    left_out: tuple[LeftOut, ...] = ()

    def describe(self) -> str:
        if self.state == "starting":
            return f"{self.name}: starting"
        if self.state == "failed":
            return f"{self.name}: failed: {self.problem}"
        lines = [f"{self.name}: ready, {count(len(self.tools), 'tool')}"]
        lines += [f"  {one_line(name)}" for name in self.tools]
        lines += [f"  left out: {tool.describe()}" for tool in self.left_out]
        return "\n".join(lines)


def left_out_warning(server: str, left_out: Sequence[LeftOut]) -> str:
    """A one-line warning that names the first few tools that were left out."""
    named = [tool.describe() for tool in left_out[:_MOST_NAMED]]
    unnamed = len(left_out) - _MOST_NAMED
    if unnamed > 0:
        named.append(f"and {unnamed:,} more, which /mcp lists")
    return f"MCP server {server}: left out {'; '.join(named)}."


def still_starting(server: str) -> str:
    """What the model is told of a server whose tools are not known yet."""
    name = server_prefix(server).removesuffix("__")
    return f'The MCP server {server} is still starting. To wait for its tools, call {SchemaByName.name} with "{name}".'


def server_prefix(server: str) -> str:
    """The start of the names of this server's tools, such as `mcp__docs__`."""
    return mcp_tool_name(server, tool="", taken=())


def may_belong_to(server: str, name: str) -> bool:
    """Whether `name` could refer to the server or to one of its tools.

    `server` is the name in the settings. For `docs`, both `mcp__docs` and `mcp__docs__search` count.
    """
    return f"{name}__".startswith(server_prefix(server))


def is_of_server(name: str, server: str) -> bool:
    """Whether `name` is a tool of `server`. Here `server` includes the prefix, as in `mcp__docs`."""
    return server.startswith(PREFIX) and name.startswith(server + "__")


def mcp_tool_name(server: str, tool: str, taken: Container[str]) -> str:
    """`mcp__SERVER__TOOL`, with a number appended if that name is in `taken`.

    It is limited to what every provider accepts: at most 64 letters, digits, `_` and `-`.
    """
    name = re.sub(r"[^A-Za-z0-9_-]", "_", f"mcp__{server}__{tool}")
    candidate = name[:_LONGEST_NAME]
    number = 1
    while candidate in taken:
        number += 1
        suffix = f"_{number}"
        candidate = name[: _LONGEST_NAME - len(suffix)] + suffix
    return candidate
