"""Specs made at run time: an MCP server's tools, and names that nobody knows."""

import re
from collections.abc import Container, Sequence
from typing import Literal, NamedTuple

from shortlog_core.text import count, one_line
from shortlog_core.tools.spec import Spec, SteeringSpec, Use, parameters
from shortlog_core.tools.wording import Verb
from shortlog_core.values import Json

PREFIX = "mcp__"


class Foreign(Spec):
    checks_itself = True

    def __init__(self, name: str, description: str = "", schema: Json | None = None) -> None:
        self.name = name
        self.title = one_line(name.removeprefix(PREFIX).replace("__", " ", 1), 70) or "Tool"
        self.description = description
        self.parameters = schema or {}
        self.known = name.startswith(PREFIX)

    def action(self, use: Use, root: str) -> tuple[Verb, str]:
        return self.verb, self.title

    def subject(self, use: Use, root: str) -> str:
        return one_line(f"{self.title} {super().subject(use, root)}")

    def asking(self, use: Use, root: str) -> str:
        return f"{self.verb.running} {self.title}"

    def names(self, use: Use) -> Sequence[str]:
        values = [value for value in use.args.values() if isinstance(value, str) and "\n" not in value]
        return [*values, *use.text("command").split()]


class CallByName(Spec):
    """The way to an MCP tool that came after the tool list was fixed. Such a call counts as one of that tool."""

    name = "mcp_call"
    title = "MCP"
    description = "Call an MCP tool that is not in this list, but has been named to you."
    parameters = parameters(1, name="string", arguments="object")


class SchemaByName(SteeringSpec):
    name = "mcp_schema"
    title = "Schema"
    description = "Get the description and arguments of an MCP tool that is not in this list."
    parameters = parameters(1, name="string")
    verb = Verb("look up", "looking up", "looked up", "{} tools")
    parallel = True

    def subject(self, use: Use, root: str) -> str:
        return one_line(use.text("name"))


class ServerState(NamedTuple):
    name: str
    state: Literal["starting", "ready", "failed"]
    problem: str
    tools: tuple[str, ...]

    def describe(self) -> str:
        about = {"starting": "", "ready": f", {count(len(self.tools), 'tool')}", "failed": f": {self.problem}"}
        names = [f"  {one_line(name)}" for name in self.tools if self.state == "ready"]
        return "\n".join([f"{self.name}: {self.state}{about[self.state]}", *names])


def is_of_server(name: str, server: str) -> bool:
    """`server` is written as in a rule: `mcp__docs`."""
    return server.startswith(PREFIX) and name.startswith(server + "__")


def mcp_tool_name(server: str, tool: str, taken: Container[str]) -> str:
    """`mcp__SERVER__TOOL` in the 64 letters, digits, `_` and `-` that every provider accepts."""
    name = re.sub(r"[^A-Za-z0-9_-]", "_", f"mcp__{server}__{tool}")
    candidate, number = name[:64], 1
    while candidate in taken:
        number += 1
        candidate = f"{name[: 63 - len(str(number))]}_{number}"
    return candidate
