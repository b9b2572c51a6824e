"""MCP servers: each lives in a task of its own, so one that fails, hangs or dies leaves the rest alone."""

import asyncio
import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from shortlog.session.log import Emit
from shortlog_core import events as ev
from shortlog_core.settings.layers import McpServer
from shortlog_core.tools.registry import Tool, ToolError, mcp_tool_name

if TYPE_CHECKING:
    from shortlog.tools.mcp_client import Connection

_FIRST_REQUEST_WAITS = 5.0  # seconds, after the SDK has loaded


@dataclass
class Server:
    settings: McpServer
    state: Literal["starting", "ready", "failed"] = "starting"
    problem: str = ""
    tools: dict[str, Tool] = field(default_factory=dict)  # by the name that the model sees
    connection: "Connection | None" = None
    settled: asyncio.Event = field(default_factory=asyncio.Event)


class McpServers:
    def __init__(
        self,
        settings: Sequence[McpServer],
        root: str,
        variables: Mapping[str, str],
        environment: Callable[[], dict[str, str]],
        emit: Emit,
    ) -> None:
        """`variables` fill `$NAME` in the settings, and `environment` is what a server inherits."""
        self.servers = [Server(each) for each in settings]
        self._root = root
        self._variables = variables
        self._environment = environment
        self._emit = emit
        self._tasks: list[asyncio.Task[None]] = []
        self._loaded = asyncio.Event()
        self._waited = False

    def start(self) -> None:
        self._tasks = [asyncio.create_task(self._serve(server)) for server in self.servers]

    async def _serve(self, server: Server) -> None:
        await asyncio.to_thread(importlib.import_module, "shortlog.tools.mcp_client")  # it takes about a second
        from shortlog.tools.mcp_client import Connection

        def ready(tools: Sequence[Tool]) -> None:
            for tool in tools:
                taken = {name for each in self.servers for name in each.tools}
                server.tools[mcp_tool_name(server.settings.name, tool.name, taken)] = tool
            server.state = "ready"
            server.settled.set()

        self._loaded.set()
        server.connection = Connection(server.settings.expanded(self._variables))
        server.problem = await server.connection.serve(self._root, self._environment(), ready)
        what = "stopped" if server.state == "ready" else "did not start"
        server.state = "failed"
        server.settled.set()
        self._emit(ev.Notice(f"MCP server {server.settings.name} {what}: {server.problem}", "warning"))

    async def wait_briefly(self) -> None:
        if self._waited or not self.servers:
            return
        self._emit(ev.Activity("Starting MCP servers"))
        try:
            await self._loaded.wait()
            async with asyncio.timeout(_FIRST_REQUEST_WAITS):
                for server in self.servers:
                    await server.settled.wait()
        except TimeoutError:
            slow = ", ".join(server.settings.name for server in self.servers if server.state == "starting")
            self._emit(ev.Notice(f"MCP server {slow} is still starting; going on without it for now.", "warning"))
        self._waited = True

    def tools(self) -> list[Tool]:
        ready = (server for server in self.servers if server.state == "ready")
        return [tool._replace(name=name) for server in ready for name, tool in server.tools.items()]

    def has(self, name: str) -> bool:
        return any(name in server.tools for server in self.servers)

    async def call(self, call: ev.ToolCall, args: ev.Json) -> ev.ToolResult:
        server = next(server for server in self.servers if call.name in server.tools)
        if server.state != "ready" or server.connection is None:
            raise ToolError(f"MCP server {server.settings.name} has stopped: {server.problem}")
        return await server.connection.call(call.id, server.tools[call.name].name, args)

    async def aclose(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
