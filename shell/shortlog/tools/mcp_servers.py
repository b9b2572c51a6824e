"""MCP servers: each lives in a task of its own, so one that fails, hangs or dies leaves the rest alone."""

import asyncio
import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from shortlog.session.log import Emit
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.context.mentions import mentions, resource_named
from shortlog_core.errors import ToolError, UserError
from shortlog_core.models.request import Tool
from shortlog_core.settings.servers import McpServer
from shortlog_core.text import clip
from shortlog_core.tools.mcp import Foreign, ServerState, mcp_tool_name
from shortlog_core.tools.schemas import acceptable
from shortlog_core.tools.spec import Spec

if TYPE_CHECKING:
    from shortlog.tools.mcp_client import Connection


@dataclass
class Server:
    settings: McpServer
    state: Literal["starting", "ready", "failed"] = "starting"
    problem: str = ""
    tools: dict[str, tuple[str, Spec]] = field(default_factory=dict)  # its own names, by those that the model sees
    task: asyncio.Task[None] | None = None
    connection: "Connection | None" = None
    settled: asyncio.Event = field(default_factory=asyncio.Event)


class McpServers:
    def __init__(self, root: str, data: Path, environment: Callable[[], dict[str, str]], emit: Emit) -> None:
        """`environment` is what a server inherits."""
        self.servers: list[Server] = []
        self._root, self._data = root, data
        self._environment = environment
        self._emit = emit
        self._loaded = asyncio.Event()
        self._waited = False

    def start(self, settings: Sequence[McpServer]) -> None:
        self.servers = [Server(each) for each in settings]
        for server in self.servers:
            self._launch(server)

    def _launch(self, server: Server, signing_in: bool = False) -> None:
        server.state = "starting"
        server.settled.clear()
        server.task = asyncio.create_task(self._serve(server, signing_in))

    async def _serve(self, server: Server, signing_in: bool) -> None:
        await asyncio.to_thread(importlib.import_module, "shortlog.tools.mcp_client")  # it takes about a second
        from shortlog.tools.mcp_client import Connection

        def ready(tools: Sequence[Tool]) -> None:
            server.tools = {}
            for tool in (each for each in tools if server.settings.offers(each.name)):
                name = mcp_tool_name(server.settings.name, tool.name, {n for each in self.servers for n in each.tools})
                about = clip(tool.description, limits.MCP_TEXT_CHARS)
                server.tools[name] = tool.name, Foreign(name, about, acceptable(tool.parameters))
            server.state = "ready"
            server.settled.set()

        self._loaded.set()
        tell = (lambda text: self._emit(ev.Notice(text=text))) if signing_in else None
        server.connection = Connection(server.settings, self._data / "oauth", tell)
        server.problem = await server.connection.serve(self._root, self._environment(), ready)
        what = "stopped" if server.state == "ready" else "did not start"
        server.state = "failed"
        server.settled.set()
        self._emit(ev.Notice(text=f"MCP server {server.settings.name} {what}: {server.problem}", level="warning"))

    async def sign_in(self, name: str) -> None:
        if not (
            server := next((each for each in self.servers if each.settings.name == name and each.settings.url), None)
        ):
            raise UserError(f"No MCP server with a URL is named {name}. /mcp lists them.")
        await self._end(server)
        self._launch(server, signing_in=True)
        await server.settled.wait()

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

    def states(self) -> list[ServerState]:
        return [
            ServerState(each.settings.name, each.state, each.problem, tuple(name for name, _ in each.tools.values()))
            for each in self.servers
        ]

    def specs(self) -> list[Spec]:
        """Also those of a server that has stopped, which a call starts again."""
        return [spec for each in self.servers for _, spec in each.tools.values()]

    def instructions(self) -> dict[str, str]:
        said = ((each.settings.name, each.connection.instructions) for each in self.servers if each.connection)
        return {
            f"what the MCP server {name} said": f"The MCP server {name} says: {clip(text, limits.MCP_TEXT_CHARS)}"
            for name, text in said
            if text
        }

    def resources(self) -> list[str]:
        """As they are mentioned, after an @."""
        return [
            f"{each.settings.name}:{uri}"
            for each in self.servers
            if each.connection
            for uri in each.connection.resources
        ]

    async def attached(self, typed: str) -> list[ev.Attachment]:
        by_name = {each.settings.name: each for each in self.servers}
        named = dict.fromkeys(
            found for forms in mentions(typed) if forms and (found := resource_named(forms[-1], by_name))
        )
        return [await (await self._connected(by_name[server])).read(uri) for server, uri in named]

    async def _connected(self, server: Server) -> "Connection":
        if server.task and server.connection and server.connection.lost:
            await asyncio.wait([server.task])
        if server.state == "failed":
            self._launch(server)
        await server.settled.wait()
        if server.state != "ready" or server.connection is None:
            raise ToolError(f"MCP server {server.settings.name} has stopped: {server.problem}")
        return server.connection

    async def call(self, call_id: str, name: str, args: ev.Json) -> ev.ToolResult:
        if not (server := next((each for each in self.servers if name in each.tools), None)):
            raise ToolError(f"Its server no longer has {name}.")
        own_name = server.tools[name][0]
        return await (await self._connected(server)).call(call_id, own_name, args)

    async def _end(self, server: Server) -> None:
        if server.task:
            server.task.cancel()
            await asyncio.wait([server.task])

    async def aclose(self) -> None:
        await asyncio.gather(*map(self._end, self.servers))
