"""One connection through the MCP SDK. The SDK is slow to load, so this is imported only if a server is configured."""

import asyncio
import json
import logging
import os
from collections.abc import AsyncIterable, AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
import httpx2
from anyio.abc import ObjectSendStream
from anyio.streams.memory import MemoryObjectSendStream
from mcp import Client, MCPError, SessionNotFoundError, types
from mcp.client import Transport
from mcp.client.oauth import AuthorizationRequiredError, PreRegistrationRequiredError
from pydantic import ValidationError

from shortlog.tools.mcp import content
from shortlog.tools.mcp.headers import HeadersHelper
from shortlog.tools.mcp.http import http_transport, sse_transport
from shortlog.tools.mcp.listing import Lister, ServerListing
from shortlog.tools.mcp.login import authorisation
from shortlog.tools.mcp.stdio import stdio_transport
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.errors import ToolError
from shortlog_core.settings.servers import McpServer
from shortlog_core.settings.variables import project_variables
from shortlog_core.text import one_line
from shortlog_core.tools.mcp import ConnectionLost, SessionForgotten
from shortlog_core.tools.mcp_wire import ServerFault, last_line, too_long

_MOST_UNSENT = 1_000  # how many outgoing messages may wait before the connection is ended
_LOGIN_COMMAND = "/mcp login"

logging.getLogger("mcp").addHandler(logging.NullHandler())  # otherwise the SDK's warnings garble the screen


class Connection:
    """One connection to a server. `serve` keeps it up in a task, and meanwhile `call` and `read` make requests."""

    def __init__(
        self,
        settings: McpServer,
        root: str,
        environment: dict[str, str],
        token_folder: Path,
        show_sign_in: Callable[[str], None] | None,
    ) -> None:
        """`token_folder` is where OAuth tokens are stored.

        `show_sign_in` shows the user where to sign in. It is None unless the user has asked to sign in.
        """
        self.instructions = ""
        self.resources: list[str] = []
        self.lost = False
        self.session_expired = False  # the connection was lost because the server has forgotten our session id
        self._settings = settings
        self._folder = os.path.join(root, settings.cwd)
        self._environment = environment | project_variables(root) | settings.env
        self._token_folder = token_folder
        self._show_sign_in = show_sign_in
        self._client: Client | None = None
        self._lister = Lister()
        self._stderr = b""
        self._fault: ServerFault | None = None
        self._relay_task: asyncio.Task[None] | None = None
        self._pending_requests = 0
        self._idle = asyncio.Event()  # set when no request is pending
        self._changed = asyncio.Event()  # set when the server's tools change or the connection is lost
        self._tools_current = asyncio.Event()  # set while the tool list is up to date

    async def serve(self, on_tools: Callable[[ServerListing], None]) -> str:
        """Connects, and calls `on_tools` with the server's tool list: once at the start, and again after each change.

        Runs until it is cancelled or the connection fails. Returns the reason for the failure.
        """
        problem = await self._try_transports(on_tools)
        self.lost = True
        self._tools_current.set()  # releases any call that waits for a new list
        if stderr_line := last_line(self._stderr):
            problem += f" ({stderr_line})"
        return one_line(problem, 300)

    async def _try_transports(self, on_tools: Callable[[ServerListing], None]) -> str:
        """Tries each transport in turn. Returns why the connection ended, or why no transport could connect."""
        problems = []
        for kind in self._settings.transports:
            self.lost = False
            self._fault = None
            try:
                await self._serve_over(kind, on_tools)
                problem = "the connection closed"
            except Exception as error:
                problem = _reason(error, self._settings.name)
            if self._fault:
                return str(self._fault)
            had_connected = self._client is not None
            needs_sign_in = _LOGIN_COMMAND in problem
            if had_connected or needs_sign_in:  # the transport was right, so trying another would not help
                return problem
            if problem not in problems:
                problems.append(problem)
        return "; ".join(problems) or "its settings need a command, or a url of type http or sse"

    async def _serve_over(self, kind: str, on_tools: Callable[[ServerListing], None]) -> None:
        is_signing_in = self._show_sign_in is not None
        seconds = limits.MCP_LOGIN_SECONDS if is_signing_in else limits.MCP_START_SECONDS
        async with asyncio.timeout(seconds) as start_limit:
            transport = await self._transport(kind)
            client = Client(
                self._watching_for_close(transport),
                message_handler=self._on_message,
                middleware=[self._lister.drop_malformed_tools],
                cache=None,
                validate_tool_results=False,  # otherwise a flawed outputSchema makes a successful call look failed
            )
            async with client:
                await self._keep_listing(client, on_tools, start_limit)

    async def _keep_listing(
        self, client: Client, on_tools: Callable[[ServerListing], None], start_limit: asyncio.Timeout
    ) -> None:
        """Lists the tools, and again at each change, until the connection is lost."""
        self._client = client
        self.instructions = (client.instructions or "").strip()
        listening = asyncio.create_task(self._subscribe(client))
        try:
            if client.server_capabilities.resources:
                with suppress(MCPError, ValidationError):  # not essential: the list only serves to complete @mentions
                    page = await client.list_resources()
                    self.resources = [str(resource.uri) for resource in page.resources]
            while not self.lost:
                self._changed.clear()
                on_tools(await self._lister.tools(client))
                start_limit.reschedule(when=None)  # the server has started, so cancel the start-up timeout
                self._tools_current.set()
                await self._changed.wait()
            # Before closing, wait for each pending request to get its own "unknown session" error. That error proves
            # that the request did not run, so it can be retried; a closed connection would leave this in doubt.
            if self.session_expired:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._idle.wait(), limits.MCP_WAIT_SECONDS)
        finally:
            listening.cancel()

    async def _subscribe(self, client: Client) -> None:
        """Subscribes to changes of the tool list. Newer protocol versions send them only to subscribers."""
        tools = client.server_capabilities.tools
        if tools and tools.list_changed:
            with suppress(Exception):  # older servers have no subscriptions, and notify `_on_message` instead
                async with client.listen(tools_list_changed=True) as changes:
                    async for _ in changes:
                        self._note_change()

    async def _on_message(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._note_change()

    def _note_change(self) -> None:
        self._tools_current.clear()
        self._changed.set()

    def _mark_lost(self) -> None:
        self.lost = True
        self._note_change()

    def _fail(self, fault: ServerFault) -> None:
        """Ends the connection for a reason that a transport has found."""
        self._fault = self._fault or fault
        self._mark_lost()
        if self._relay_task:
            self._relay_task.cancel()  # this makes the pending requests fail

    def _keep_stderr(self, data: bytes) -> None:
        self._stderr = (self._stderr + data)[-limits.MCP_STDERR_BYTES :]

    async def _transport(self, kind: str) -> Transport:
        settings = self._settings
        if kind == "stdio":
            command = [settings.command, *settings.args]
            return stdio_transport(command, self._folder, self._environment, self._keep_stderr, self._fail)
        headers = httpx2.Headers(settings.headers)
        auth = authorisation(settings, self._token_folder, self._show_sign_in)
        if settings.headers_helper:
            helper = HeadersHelper(settings, self._folder, self._environment, self._fail)
            await helper.run()
            headers.update(helper.headers)
            auth = auth or helper  # without OAuth, the helper also renews its headers after a 401 or 403
        transport = sse_transport if kind == "sse" else http_transport
        return transport(settings.url, headers, auth, self._fail)

    @asynccontextmanager
    async def _watching_for_close(self, transport: Transport) -> AsyncIterator[tuple[Any, Any]]:
        """Wraps the transport to notice at once when it closes. The SDK reports a dead server only at the next call."""
        to_sdk, sdk_incoming = anyio.create_memory_object_stream[Any]()
        async with transport as (incoming, outgoing):
            counted = _CountingStream(outgoing)
            self._relay_task = asyncio.create_task(self._relay(incoming, to_sdk, counted))
            try:
                yield sdk_incoming, counted
            finally:
                self._relay_task.cancel()

    async def _relay(
        self, incoming: AsyncIterable[Any], to_sdk: MemoryObjectSendStream[Any], outgoing: "_CountingStream"
    ) -> None:
        """Passes the server's messages on to the SDK. When they end, the connection is lost."""
        with to_sdk, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            async for message in incoming:
                # Each reply that the server has not read keeps a task alive, so the backlog must be limited.
                if outgoing.unsent > _MOST_UNSENT:
                    self._fail(ServerFault("it sends requests faster than it takes the answers"))
                await to_sdk.send(message)
        self._mark_lost()

    @asynccontextmanager
    async def _request(self, error_prefix: str) -> AsyncIterator[Client]:
        """Yields the client for one request. Any error becomes a ToolError that begins with `error_prefix`."""
        assert self._client
        self._pending_requests += 1
        self._idle.clear()
        try:
            async with asyncio.timeout(self._settings.timeout):
                yield self._client
        except SessionNotFoundError as error:
            self.session_expired = True
            self._fault = ServerFault(_reason(error, self._settings.name))
            self._mark_lost()
            raise SessionForgotten(f"{error_prefix}: {self._fault}.") from error
        except Exception as error:
            reason = _reason(error, self._settings.name)
            message_was_too_long = reason == str(too_long())
            if message_was_too_long:  # this ends the whole connection, not just the request
                self._fail(too_long())
            if getattr(error, "code", None) == types.CONNECTION_CLOSED:
                self._mark_lost()
                raise ConnectionLost(error_prefix) from error
            raise ToolError(f"{error_prefix}: {reason.removesuffix('.')}.") from error
        finally:
            self._pending_requests -= 1
            if not self._pending_requests:
                self._idle.set()

    async def call(self, call_id: str, name: str, args: ev.Json) -> ev.ToolResult:
        _check_is_encodable(args)
        async with self._request(f"MCP server {self._settings.name}") as client:
            result = await client.call_tool(name, args)
        # If the call has changed the server's tools, wait for the new list, so that the model's next request has it.
        with suppress(TimeoutError):
            await asyncio.wait_for(self._tools_current.wait(), limits.MCP_WAIT_SECONDS)
        return content.tool_result(call_id, result)

    async def read(self, uri: str) -> ev.Attachment:
        name = f"{self._settings.name}:{uri}"
        async with self._request(f"{name} cannot be read") as client:
            resource = await client.read_resource(uri)
        return content.attachment(name, resource)


class _CountingStream(ObjectSendStream[Any]):
    """A transport's outgoing stream, with the number of messages that wait to be sent."""

    def __init__(self, stream: Any) -> None:
        self.unsent = 0
        self._stream = stream

    async def send(self, item: Any) -> None:
        self.unsent += 1
        try:
            await self._stream.send(item)
        finally:
            self.unsent -= 1

    async def aclose(self) -> None:
        await self._stream.aclose()


def _check_is_encodable(args: ev.Json) -> None:
    """Raises UnicodeEncodeError for a lone surrogate, which would otherwise fail inside the transport."""
    json.dumps(args, ensure_ascii=False).encode()


def _reason(error: BaseException, server: str) -> str:
    """An SDK error as a phrase to show after the server's name, such as "it did not answer in time"."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    match error:
        case AuthorizationRequiredError():
            return f"it needs you to sign in: {_LOGIN_COMMAND} {server}"
        case PreRegistrationRequiredError():
            return f"it registers no new clients: set its oauth.clientId, then {_LOGIN_COMMAND} {server}"
        case SessionNotFoundError():
            return "it has forgotten the session"
        case TimeoutError():
            return "it did not answer in time"
    if "event exceeded" in str(error):  # an oversized server-sent event; the SDK passes on only the error's text
        return str(too_long())
    return str(error) or type(error).__name__
