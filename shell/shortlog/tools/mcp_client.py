"""One connection through the MCP SDK. This module is imported only when a server is set."""

import asyncio
import json
import logging
import os
import tempfile
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import IO, Any, TextIO, cast

import anyio
import httpx2
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client import Transport
from mcp.client.oauth import AuthorizationRequiredError
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from shortlog.http import client_for
from shortlog.tools.mcp_login import authorisation
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.bash.output import head_and_tail
from shortlog_core.errors import ToolError
from shortlog_core.models.request import Tool
from shortlog_core.settings.servers import McpServer
from shortlog_core.text import one_line
from shortlog_core.tools.read_file import IMAGE_FOLLOWS

_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")

logging.getLogger("mcp").addHandler(logging.NullHandler())  # or its warnings are printed through the prompt


class Connection:
    def __init__(self, settings: McpServer, tokens: Path, tell: Callable[[str], None] | None) -> None:
        """With `tell`, the user has asked to sign in."""
        self.instructions = ""
        self.resources: list[str] = []
        self.lost = False
        self._settings, self._tokens, self._tell = settings, tokens, tell
        self._client: Client | None = None
        self._news = asyncio.Event()  # its tools have changed, or it is lost
        self._listed = asyncio.Event()

    async def serve(self, root: str, environment: dict[str, str], ready: Callable[[Sequence[Tool]], None]) -> str:
        """Connects, reports the tools whenever they change, and stays until cancelled. Returns why it failed."""
        problems = []
        with tempfile.TemporaryFile("w+", errors="replace") as errors:
            for kind in self._settings.transports:
                try:
                    async with (
                        asyncio.timeout(limits.MCP_LOGIN_SECONDS if self._tell else limits.MCP_START_SECONDS) as limit,
                        AsyncExitStack() as stack,
                    ):
                        self.lost = False
                        transport = await self._transport(kind, stack, root, environment, errors)
                        client = Client(self._noticing_the_end(transport), message_handler=self._heard, cache=None)
                        await self._stay(await stack.enter_async_context(client), ready, limit)
                    problems = ["the connection closed"]
                except Exception as error:
                    problems.append(_reason(error, self._settings.name))
                if self._client or "/mcp login" in problems[-1]:
                    break
            self._listed.set()
            errors.seek(0)
            last_words = errors.read(limits.MIB).strip().rpartition("\n")[2]
        problem = "; ".join(dict.fromkeys(problems)) or "its settings need a command, or a url of type http or sse"
        return one_line(f"{problem} ({last_words})" if last_words else problem, 300)

    async def _stay(self, client: Client, ready: Callable[[Sequence[Tool]], None], limit: asyncio.Timeout) -> None:
        self._client, self.instructions = client, (client.instructions or "").strip()
        listening = asyncio.create_task(self._listen(client))
        try:
            if client.server_capabilities.resources:
                with suppress(MCPError):
                    self.resources = [str(each.uri) for each in (await client.list_resources()).resources]
            while not self.lost:
                self._news.clear()
                ready(await _list_tools(client))
                limit.reschedule(None)
                self._listed.set()
                await self._news.wait()
        finally:
            listening.cancel()

    async def _listen(self, client: Client) -> None:
        """In the newer protocol, changes are sent only to those who ask."""
        if (tools := client.server_capabilities.tools) and tools.list_changed:
            with suppress(Exception):
                async with client.listen(tools_list_changed=True) as changes:
                    async for _ in changes:
                        self._wake()

    async def _heard(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._wake()

    def _wake(self, lost: bool = False) -> None:
        self.lost |= lost
        self._listed.clear()
        self._news.set()

    async def _transport(
        self, kind: str, stack: AsyncExitStack, root: str, environment: dict[str, str], errors: IO[str]
    ) -> Transport:
        settings = self._settings
        if kind == "stdio":
            parameters = StdioServerParameters(
                command=settings.command,
                args=list(settings.args),
                env=environment | settings.env,
                cwd=os.path.join(root, settings.cwd),
            )
            return stdio_client(parameters, cast(TextIO, errors))
        timeout, auth = httpx2.Timeout(None, connect=20), authorisation(settings, self._tokens, self._tell)
        http = client_for(settings.url, headers=settings.headers, timeout=timeout, auth=auth)
        if kind == "sse":
            return sse_client(settings.url, httpx_client_factory=lambda *_, **__: http)
        return streamable_http_client(settings.url, http_client=await stack.enter_async_context(http))

    @asynccontextmanager
    async def _noticing_the_end(self, transport: Transport) -> AsyncIterator[tuple[Any, Any]]:
        """The SDK tells of a dead server only at the next call."""
        passed, received = anyio.create_memory_object_stream[Any]()

        async def relay() -> None:
            with passed, suppress(anyio.BrokenResourceError):
                async for message in incoming:
                    await passed.send(message)
            self._wake(lost=True)

        async with transport as (incoming, outgoing):
            relaying = asyncio.create_task(relay())
            try:
                yield received, outgoing
            finally:
                relaying.cancel()

    async def call(self, call_id: str, name: str, args: ev.Json) -> ev.ToolResult:
        assert self._client
        try:
            async with asyncio.timeout(self._settings.timeout):
                result = await self._client.call_tool(name, args)
        except Exception as error:
            if getattr(error, "code", None) == types.CONNECTION_CLOSED:
                self._wake(lost=True)
            raise ToolError(f"MCP server {self._settings.name}: {_reason(error, self._settings.name)}") from error
        with suppress(TimeoutError):  # the call may have changed the tools, which the next request should know
            await asyncio.wait_for(self._listed.wait(), limits.MCP_WAIT_SECONDS)
        images = [part for part in result.content if isinstance(part, types.ImageContent) and _usable(part)]
        texts = [IMAGE_FOLLOWS if part in images[:1] else _as_text(part) for part in result.content]
        text = "\n".join(texts) or (json.dumps(result.structured_content) if result.structured_content else "")
        image = f"data:{images[0].mime_type};base64,{images[0].data}" if images else ""
        return ev.ToolResult(call_id=call_id, status="failed" if result.is_error else "ok", output=text, image=image)

    async def read(self, uri: str) -> ev.Attachment:
        assert self._client
        name = f"{self._settings.name}:{uri}"
        try:
            async with asyncio.timeout(self._settings.timeout):
                contents = (await self._client.read_resource(uri)).contents
        except Exception as error:
            raise ToolError(f"{name} cannot be read: {_reason(error, self._settings.name)}.") from error
        parts = (
            each.text if isinstance(each, types.TextResourceContents) else "[Binary, left out.]" for each in contents
        )
        return ev.Attachment(name, head_and_tail("\n".join(parts)))


async def _list_tools(client: Client) -> list[Tool]:
    tools: dict[str, Tool] = {}
    cursor = None
    for _ in range(limits.MCP_TOOL_PAGES if client.server_capabilities.tools else 0):
        page = await client.list_tools(cursor=cursor)
        for tool in page.tools:
            tools[tool.name] = Tool(tool.name, tool.description or "", tool.input_schema)
        if not (cursor := page.next_cursor):
            break
    return list(tools.values())


def _usable(image: types.ImageContent) -> bool:
    return image.mime_type in _IMAGE_TYPES and len(image.data) <= limits.IMAGE_BYTES


def _as_text(part: types.ContentBlock) -> str:
    match part:
        case types.TextContent():
            return part.text
        case types.EmbeddedResource(resource=types.TextResourceContents() as resource):
            return f"{resource.uri}:\n{resource.text}"
        case types.EmbeddedResource():
            return f"[Binary resource {part.resource.uri}, left out.]"
        case types.ResourceLink():
            return f"[Link to the resource {part.uri}]"
    return f"[Content of type {part.mime_type}, left out.]"


def _reason(error: BaseException, server: str) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, AuthorizationRequiredError):
        return f"it needs you to sign in: /mcp login {server}"
    return "it did not answer in time" if isinstance(error, TimeoutError) else str(error) or type(error).__name__
