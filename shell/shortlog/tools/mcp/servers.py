"""MCP servers: each lives in a task of its own, so one that fails, hangs or dies leaves the rest alone."""

import asyncio
import importlib
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

from shortlog.session.log import Emit
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.context.mentions import mentions, resource_named
from shortlog_core.errors import ToolError, UserError
from shortlog_core.settings.servers import McpServer
from shortlog_core.text import clip
from shortlog_core.tools.mcp import (
    ConnectionLost,
    Foreign,
    LeftOut,
    ServerState,
    SessionForgotten,
    left_out_warning,
    may_be_of,
    mcp_tool_name,
    still_starting,
)
from shortlog_core.tools.schemas import acceptable
from shortlog_core.tools.spec import Spec

if TYPE_CHECKING:
    from shortlog.tools.mcp.client import Connection
    from shortlog.tools.mcp.listing import ServerListing

T = TypeVar("T")


@dataclass
class Server:
    settings: McpServer
    state: Literal["starting", "ready", "failed"] = "starting"
    problem: str = ""
    tools: dict[str, tuple[str, Spec]] = field(default_factory=dict)  # its own names, by those that the model sees
    left_out: tuple[LeftOut, ...] = ()
    task: asyncio.Task[None] | None = None
    connection: "Connection | None" = None
    settled: asyncio.Event = field(default_factory=asyncio.Event)


class McpServers:
    def __init__(self, root: str, data: Path, environment: Callable[[], dict[str, str]], emit: Emit) -> None:
        """`environment` is what a server inherits."""
        self.servers: list[Server] = []
        self._root = root
        self._data = data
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
        await asyncio.to_thread(importlib.import_module, "shortlog.tools.mcp.client")  # it takes about a second
        from shortlog.tools.mcp.client import Connection

        self._loaded.set()
        tell = (lambda text: self._emit(ev.Notice(text=text))) if signing_in else None
        server.connection = Connection(server.settings, self._root, self._environment(), self._data / "oauth", tell)
        server.problem = await server.connection.serve(partial(self._ready, server))
        what = "stopped" if server.state == "ready" else "did not start"
        server.state = "failed"
        server.settled.set()
        if not server.connection.forgotten:  # the request that found that out begins a new session
            self._warn(f"MCP server {server.settings.name} {what}: {server.problem}")

    def _ready(self, server: Server, listing: "ServerListing") -> None:
        settings = server.settings
        server.tools = {}
        taken = {name for each in self.servers for name in each.tools}
        for tool in listing.tools:
            if settings.offers(tool.name):
                name = mcp_tool_name(settings.name, tool.name, taken)
                taken.add(name)
                about = clip(tool.description, limits.MCP_TEXT_CHARS)
                server.tools[name] = tool.name, Foreign(name, about, acceptable(tool.parameters))
        left_out = [each for each in listing.left_out if settings.offers(each.name)]
        if not listing.is_whole:
            left_out.append(LeftOut("the rest of its tools", "its list is too long"))
        already_named = set(server.left_out)
        if news := [each for each in left_out if each not in already_named]:
            self._warn(left_out_warning(settings.name, news))
        server.left_out = tuple(left_out)
        server.state = "ready"
        server.settled.set()

    def _warn(self, text: str) -> None:
        self._emit(ev.Notice(text=text, level="warning"))

    async def sign_in(self, name: str) -> None:
        server = next((each for each in self.servers if each.settings.name == name and each.settings.url), None)
        if server is None:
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
            self._warn(f"MCP server {slow} is still starting; a call to it will wait.")
        self._waited = True

    async def wait_for(self, name: str) -> None:
        """Waits for the server that may yet bring a tool of this name. Raises ToolError if it did not start."""
        candidates = [each for each in self.servers if may_be_of(each.settings.name, name)]
        for server in candidates:
            if any(name in each.tools for each in candidates):
                return
            if server.state == "starting":
                self._emit(ev.Activity(text=f"Waiting for MCP server {server.settings.name}"))
                await server.settled.wait()
        if candidates and all(each.state == "failed" and not each.tools for each in candidates):
            raise ToolError(f"MCP server {candidates[0].settings.name} did not start: {candidates[0].problem}")

    def states(self) -> list[ServerState]:
        return [
            ServerState(
                each.settings.name,
                each.state,
                each.problem,
                tuple(name for name, _ in each.tools.values()),
                each.left_out,
            )
            for each in self.servers
        ]

    def specs(self) -> list[Spec]:
        """Also those of a server that has stopped, which a call starts again."""
        return [spec for each in self.servers for _, spec in each.tools.values()]

    def instructions(self) -> dict[str, str]:
        """What the model is told about the servers, by subject."""
        facts = {}
        for server in self.servers:
            name = server.settings.name
            if server.state == "starting" and not server.tools:
                facts[f"the wait for the MCP server {name}"] = still_starting(name)
            if server.connection and server.connection.instructions:
                said = clip(server.connection.instructions, limits.MCP_TEXT_CHARS)
                facts[f"what the MCP server {name} said"] = f"The MCP server {name} says: {said}"
        return facts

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
        return [await self._read(by_name[server], uri) for server, uri in named]

    async def _read(self, server: Server, uri: str) -> ev.Attachment:
        return await self._ask(server, lambda connection: connection.read(uri))

    async def _ask(self, server: Server, request: Callable[["Connection"], Awaitable[T]]) -> T:
        """Makes a request. It is repeated only if it surely has not run: once, where the session was unknown."""
        try:
            try:
                return await request(await self._connected(server))
            except SessionForgotten:
                return await request(await self._connected(server))
        except ConnectionLost as error:
            await self._wound_down(server)
            raise ToolError(f"{error}: {server.problem}.") from error

    async def _wound_down(self, server: Server) -> None:
        """Waits until a connection that is lost has ended, and its problem is known."""
        if server.state == "ready" and server.task and server.connection and server.connection.lost:
            await asyncio.wait([server.task])

    async def _connected(self, server: Server) -> "Connection":
        await self._wound_down(server)
        if server.state == "failed":
            self._launch(server)
        await server.settled.wait()
        if server.state != "ready" or server.connection is None:
            raise ToolError(f"MCP server {server.settings.name} has stopped: {server.problem}")
        return server.connection

    async def call(self, call_id: str, name: str, args: ev.Json) -> ev.ToolResult:
        server = next((each for each in self.servers if name in each.tools), None)
        if server is None:
            raise ToolError(f"Its server no longer has {name}.")
        own_name = server.tools[name][0]
        return await self._ask(server, lambda connection: connection.call(call_id, own_name, args))

    async def _end(self, server: Server) -> None:
        if server.task:
            server.task.cancel()
            await asyncio.wait([server.task])

    async def aclose(self) -> None:
        await asyncio.gather(*map(self._end, self.servers))
