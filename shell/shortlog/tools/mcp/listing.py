"""Listing an MCP server's tools so that one malformed tool does not make the others unavailable."""

import json
from typing import NamedTuple

from mcp import Client, ClientSession, types
from mcp.client import MCPMessage, SendNext
from mcp.types.methods import parse_server_result
from pydantic import ValidationError

from shortlog_core import limits
from shortlog_core.models.request import Tool
from shortlog_core.tools.mcp import LeftOut
from shortlog_core.values import Json

_LIST = "tools/list"
# Why the SDK leaves a tool out of its list although the tool could be parsed. The MCP specification requires that.
_DROPPED_BY_THE_SDK = "an x-mcp-header in its inputSchema is not valid"


class ServerListing(NamedTuple):
    tools: list[Tool]
    left_out: list[LeftOut]
    is_complete: bool  # false if listing stopped early, at the limit on pages or on size


class Lister:
    """Lists a server's tools.

    `drop_malformed_tools` must be installed as the client's middleware.
    Without it, the SDK rejects a whole page of the list if one tool on that page is malformed.
    """

    def __init__(self) -> None:
        self._problems: dict[str, str] = {}  # by tool name; "" for a well-formed tool
        self._size = 0  # the JSON length of all the pages received so far

    async def drop_malformed_tools(self, message: MCPMessage[ClientSession], send: SendNext) -> Json:
        """Middleware that removes the malformed tools from a `tools/list` response, and records what was wrong."""
        page = await send(message)
        if message.method != _LIST or not isinstance(page.get("tools"), list):
            return page
        self._size += len(json.dumps(page))
        version = message.context.protocol_version or types.DEFAULT_NEGOTIATED_VERSION
        kept = []
        for tool in page["tools"]:
            # Validate each tool alone, as a page of one.
            problem = _problem(page | {"tools": [tool]}, version)
            self._problems[_name(tool)] = problem
            if not problem:
                kept.append(tool)
        return page | {"tools": kept}

    async def tools(self, client: Client) -> ServerListing:
        self._problems = {}
        self._size = 0
        if not client.server_capabilities.tools:
            return ServerListing(tools=[], left_out=[], is_complete=True)
        tools: dict[str, Tool] = {}
        cursor = None
        for _ in range(limits.MCP_TOOL_PAGES):
            page = await client.list_tools(cursor=cursor)
            for tool in page.tools:
                tools[tool.name] = Tool(tool.name, tool.description or "", tool.input_schema)
            cursor = page.next_cursor
            if not cursor or self._size > limits.MCP_MESSAGE_BYTES:
                break
        left_out = []
        for name, problem in self._problems.items():
            if name not in tools:
                left_out.append(LeftOut(name, problem or _DROPPED_BY_THE_SDK))
        has_more_pages = bool(cursor)
        return ServerListing(list(tools.values()), left_out, is_complete=not has_more_pages)


def _problem(page: Json, version: str) -> str:
    """What is wrong with the one tool on this page, or ""."""
    try:
        parse_server_result(_LIST, version, page)
    except ValidationError as error:
        for detail in error.errors():
            location = detail["loc"]  # as in ("tools", 0, "inputSchema", "type")
            if location and location[0] == "tools":
                path_in_tool = location[2:]
                field = ".".join(str(part) for part in path_in_tool) or "definition"
                flaw = "missing" if detail["type"] == "missing" else "not valid"
                return f"its {field} is {flaw}"
    return ""


def _name(tool: object) -> str:
    match tool:
        case {"name": str(name)}:
            return name
    return "a tool with no name"
