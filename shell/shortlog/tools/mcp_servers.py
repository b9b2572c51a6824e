"""MCP servers: each lives in a task of its own, so one that fails, hangs or dies leaves the rest alone."""

import asyncio
import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from shortlog.session.log import Emit
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.errors import ToolError
from shortlog_core.models.request import Tool
from shortlog_core.settings.layers import McpServer
from shortlog_core.tools.mcp import Foreign, ServerState, mcp_tool_name
from shortlog_core.tools.spec import Spec

if TYPE_CHECKING:
    from shortlog.tools.mcp_client import Connection


@dataclass
class Server:
    settings: McpServer
    state: Literal["starting", "ready", "failed"] = "starting"
    problem: str = ""
    tools: dict[str, Tool] = field(default_factory=dict)  # by the name that the model sees
    connection: "Connection | None" = None
    settled: asyncio.Event = field(default_factory=asyncio.Event)


class McpServers:
    def __init__(self, root: str, environment: Callable[[], dict[str, str]], emit: Emit) -> None:
        """`environment` is what a server inherits."""
        self.servers: list[Server] = []
        self._root = root
        self._environment = environment
        self._emit = emit
        self._tasks: list[asyncio.Task[None]] = []
        self._loaded = asyncio.Event()
        self._waited = False

    def start(self, settings: Sequence[McpServer]) -> None:
        self.servers = [Server(each) for each in settings]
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
        server.connection = Connection(server.settings)
        server.problem = await server.connection.serve(self._root, self._environment(), ready)
        what = "stopped" if server.state == "ready" else "did not start"
        server.state = "failed"
        server.settled.set()
        self._emit(ev.Notice(text=f"MCP server {server.settings.name} {what}: {server.problem}", level="warning"))

    async def wait_briefly(self) -> None:
        if self._waited or not self.servers:
            return
        self._emit(ev.Activity(text="Starting MCP servers"))
        try:
            await self._loaded.wait()
            async with asyncio.timeout(limits.MCP_WAIT_SECONDS):
                for server in self.servers:
                    await server.settled.wait()
        except TimeoutError:
            slow = ", ".join(server.settings.name for server in self.servers if server.state == "starting")
            self._emit(
                ev.Notice(text=f"MCP server {slow} is still starting; going on without it for now.", level="warning")
            )
        self._waited = True

    @property
    def starting(self) -> bool:
        return any(server.state == "starting" for server in self.servers)

    def states(self) -> list[ServerState]:
        return [
            ServerState(each.settings.name, each.state, each.problem, tuple(tool.name for tool in each.tools.values()))
            for each in self.servers
        ]

    def specs(self, stopped_too: bool = False) -> list[Spec]:
        servers = (server for server in self.servers if server.state == "ready" or stopped_too)
        return [
            Foreign(name, tool.description, tool.parameters) for each in servers for name, tool in each.tools.items()
        ]

    async def call(self, call_id: str, name: str, args: ev.Json) -> ev.ToolResult:
        server = next(server for server in self.servers if name in server.tools)
        if server.state != "ready" or server.connection is None:
            raise ToolError(f"MCP server {server.settings.name} has stopped: {server.problem}")
        return await server.connection.call(call_id, server.tools[name].name, args)

    async def aclose(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
