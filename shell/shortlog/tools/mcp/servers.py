"""MCP servers: each is served by its own asyncio task, so a failure or hang in one does not affect the others."""

import asyncio
import importlib
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar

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
    may_belong_to,
    mcp_tool_name,
    still_starting,
)
from shortlog_core.tools.schemas import acceptable
from shortlog_core.tools.spec import Spec

if TYPE_CHECKING:
    from shortlog.tools.mcp.client import Connection
    from shortlog.tools.mcp.listing import ServerListing

T = TypeVar("T")


class _ServerTool(NamedTuple):
    own_name: str  # the server's name for the tool, without the mcp__SERVER__ prefix
    spec: Spec


@dataclass(eq=False, repr=False)
class Server:
    """One configured server and its current state."""

    settings: McpServer
    state: Literal["starting", "ready", "failed"] = "starting"
    problem: str = ""
    tools: dict[str, _ServerTool] = field(default_factory=dict)  # by the names that the model sees
    left_out: tuple[LeftOut, ...] = ()
    task: asyncio.Task[None] | None = None
    connection: "Connection | None" = None
    settled: asyncio.Event = field(default_factory=asyncio.Event)  # set once the state is no longer "starting"

    @property
    def name(self) -> str:
        return self.settings.name


class McpServers:
    """All the configured MCP servers. A server that has stopped is restarted by the next request to it."""

    def __init__(self, root: str, data: Path, environment: Callable[[], dict[str, str]], emit: Emit) -> None:
        """`data` is shortlog's data folder. `environment` gives the variables that a server inherits."""
        self.servers: list[Server] = []
        self._root = root
        self._data = data
        self._environment = environment
        self._emit = emit
        self._sdk_loaded = asyncio.Event()
        self._waited = False

    def start(self, settings: Sequence[McpServer]) -> None:
        self.servers = [Server(entry) for entry in settings]
        for server in self.servers:
            self._launch(server)

    def _launch(self, server: Server, signing_in: bool = False) -> None:
        server.state = "starting"
        server.settled.clear()
        server.task = asyncio.create_task(self._serve(server, signing_in))

    async def _serve(self, server: Server, signing_in: bool) -> None:
        # Importing the SDK takes about a second, so do it in a thread first. The import below is then instant.
        await asyncio.to_thread(importlib.import_module, "shortlog.tools.mcp.client")
        from shortlog.tools.mcp.client import Connection

        self._sdk_loaded.set()
        show_sign_in = self._tell if signing_in else None
        token_folder = self._data / "oauth"
        server.connection = Connection(server.settings, self._root, self._environment(), token_folder, show_sign_in)
        # `serve` returns only once the connection has failed.
        server.problem = await server.connection.serve(partial(self._on_listing, server))
        outcome = "stopped" if server.state == "ready" else "did not start"
        server.state = "failed"
        server.settled.set()
        # An expired session needs no warning: the request that noticed it reconnects.
        if not server.connection.session_expired:
            self._warn(f"MCP server {server.name} {outcome}: {server.problem}")

    def _on_listing(self, server: Server, listing: "ServerListing") -> None:
        """Called with a server's list of tools, when the server starts and after each change."""
        self._register_tools(server, listing)
        self._warn_of_left_out(server, listing)
        server.state = "ready"
        server.settled.set()

    def _register_tools(self, server: Server, listing: "ServerListing") -> None:
        server.tools = {}
        taken = {name for other in self.servers for name in other.tools}
        for tool in listing.tools:
            if server.settings.offers(tool.name):  # the settings may exclude some tools
                name = mcp_tool_name(server.name, tool.name, taken)
                taken.add(name)
                description = clip(tool.description, limits.MCP_TEXT_CHARS)
                spec = Foreign(name, description, acceptable(tool.parameters))
                server.tools[name] = _ServerTool(tool.name, spec)

    def _warn_of_left_out(self, server: Server, listing: "ServerListing") -> None:
        left_out = [tool for tool in listing.left_out if server.settings.offers(tool.name)]
        if not listing.is_complete:
            left_out.append(LeftOut("the rest of its tools", "its list is too long"))
        already_named = set(server.left_out)
        newly_left_out = [tool for tool in left_out if tool not in already_named]
        if newly_left_out:
            self._warn(left_out_warning(server.name, newly_left_out))
        server.left_out = tuple(left_out)

    def _tell(self, text: str) -> None:
        self._emit(ev.Notice(text=text))

    def _warn(self, text: str) -> None:
        self._emit(ev.Notice(text=text, level="warning"))

    async def sign_in(self, name: str) -> None:
        for server in self.servers:
            if server.name == name and server.settings.url:
                await self._end(server)
                self._launch(server, signing_in=True)
                await server.settled.wait()
                return
        raise UserError(f"No MCP server with a URL is named {name}. /mcp lists them.")

    async def wait_briefly(self) -> None:
        """Gives the servers a few seconds to start, so that the first request to the model can list their tools.

        Later calls return at once.
        """
        if self._waited or not self.servers:
            return
        self._emit(ev.Activity(text="Starting MCP servers"))
        try:
            await self._sdk_loaded.wait()
            async with asyncio.timeout(limits.MCP_WAIT_SECONDS):
                for server in self.servers:
                    await server.settled.wait()
        except TimeoutError:
            slow = ", ".join(server.name for server in self.servers if server.state == "starting")
            self._warn(f"MCP server {slow} is still starting; a call to it will wait.")
        self._waited = True

    async def wait_for(self, name: str) -> None:
        """Waits for any starting server that may provide the tool `name`. Raises ToolError if all of them failed."""
        # Several servers may fit the name: mcp__a__b__c could belong to the server `a` or to `a__b`.
        candidates = [server for server in self.servers if may_belong_to(server.name, name)]
        for server in candidates:
            is_available = any(name in candidate.tools for candidate in candidates)
            if is_available:  # checked anew each time, since any candidate may have started during the last wait
                return
            if server.state == "starting":
                self._emit(ev.Activity(text=f"Waiting for MCP server {server.name}"))
                await server.settled.wait()
        # A server that failed but has tools did start earlier, and the call will restart it.
        none_started = all(server.state == "failed" and not server.tools for server in candidates)
        if candidates and none_started:
            raise ToolError(f"MCP server {candidates[0].name} did not start: {candidates[0].problem}")

    def states(self) -> list[ServerState]:
        return [
            ServerState(
                name=server.name,
                state=server.state,
                problem=server.problem,
                tools=tuple(tool.own_name for tool in server.tools.values()),
                left_out=server.left_out,
            )
            for server in self.servers
        ]

    def specs(self) -> list[Spec]:
        """Every server's tools. A stopped server's tools are included, since a call restarts the server."""
        return [tool.spec for server in self.servers for tool in server.tools.values()]

    def instructions(self) -> dict[str, str]:
        """What the model is told about the servers, as {topic: text}. A topic is like "what the MCP server x said"."""
        facts = {}
        for server in self.servers:
            name = server.name
            if server.state == "starting" and not server.tools:
                facts[f"the wait for the MCP server {name}"] = still_starting(name)
            if server.connection and server.connection.instructions:
                instructions = clip(server.connection.instructions, limits.MCP_TEXT_CHARS)
                facts[f"what the MCP server {name} said"] = f"The MCP server {name} says: {instructions}"
        return facts

    def resources(self) -> list[str]:
        """Every server's resources as `server:uri`, which is how the user mentions one after an @."""
        names = []
        for server in self.servers:
            if server.connection:
                names += [f"{server.name}:{uri}" for uri in server.connection.resources]
        return names

    async def attached(self, typed: str) -> list[ev.Attachment]:
        """Reads the resources that the user's message mentions as `@server:uri`, each once."""
        by_name = {server.name: server for server in self.servers}
        resources = []
        for spellings in mentions(typed):  # each mention as typed, then without any trailing punctuation
            unpunctuated = spellings[-1]
            resource = resource_named(unpunctuated, by_name)
            if resource and resource not in resources:
                resources.append(resource)
        return [await self._read(by_name[name], uri) for name, uri in resources]

    async def _read(self, server: Server, uri: str) -> ev.Attachment:
        return await self._request_with_retry(server, lambda connection: connection.read(uri))

    async def _request_with_retry(self, server: Server, request: Callable[["Connection"], Awaitable[T]]) -> T:
        """Makes a request. If the server had forgotten the session, the request did not run, and is retried once."""
        try:
            try:
                return await request(await self._live_connection(server))
            except SessionForgotten:
                return await request(await self._live_connection(server))
        except ConnectionLost as error:
            await self._wait_if_closing(server)
            raise ToolError(f"{error}: {server.problem}.") from error

    async def _wait_if_closing(self, server: Server) -> None:
        """If the connection has just been lost, waits for the server's task to end and set `server.problem`."""
        is_lost = server.connection is not None and server.connection.lost
        # The state stays "ready" until the server's task has recorded the loss.
        if is_lost and server.state == "ready" and server.task:
            await asyncio.wait([server.task])

    async def _live_connection(self, server: Server) -> "Connection":
        """The server's connection, after restarting the server if it had stopped. Raises ToolError if that fails."""
        await self._wait_if_closing(server)
        if server.state == "failed":
            self._launch(server)
        await server.settled.wait()
        if server.state != "ready" or server.connection is None:
            raise ToolError(f"MCP server {server.name} has stopped: {server.problem}")
        return server.connection

    async def call(self, call_id: str, name: str, args: ev.Json) -> ev.ToolResult:
        server = self._server_with(name)
        own_name = server.tools[name].own_name
        return await self._request_with_retry(server, lambda connection: connection.call(call_id, own_name, args))

    def _server_with(self, tool: str) -> Server:
        for server in self.servers:
            if tool in server.tools:
                return server
        raise ToolError(f"Its server no longer has {tool}.")

    async def _end(self, server: Server) -> None:
        if server.task:
            server.task.cancel()
            await asyncio.wait([server.task])

    async def aclose(self) -> None:
        await asyncio.gather(*(self._end(server) for server in self.servers))
