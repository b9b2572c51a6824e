"""One connection through the MCP SDK. This module is imported only when a server is set."""

import asyncio
import json
import logging
import os
import tempfile
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import IO, Any, TextIO, cast

import anyio
import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client import Transport
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from shortlog.http import client_for
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.errors import ToolError
from shortlog_core.models.request import Tool
from shortlog_core.settings.layers import McpServer
from shortlog_core.text import one_line
from shortlog_core.tools.read_file import IMAGE_FOLLOWS

_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")

logging.getLogger("mcp").addHandler(logging.NullHandler())  # or its warnings are printed through the prompt


class Connection:
    def __init__(self, settings: McpServer) -> None:
        self._settings = settings
        self._client: Client | None = None
        self._lost = asyncio.Event()

    async def serve(self, root: str, environment: dict[str, str], ready: Callable[[Sequence[Tool]], None]) -> str:
        """Connects, reports the tools, and stays until cancelled. Returns only on failure, with the reason."""
        if not self._settings.command and not self._settings.url:
            return "its settings need a command or an httpUrl"
        with tempfile.TemporaryFile("w+", errors="replace") as errors:
            try:
                async with (
                    asyncio.timeout(limits.MCP_START_SECONDS) as limit,
                    AsyncExitStack() as stack,
                ):
                    self._client = await self._connect(stack, root, environment, errors)
                    ready(await _list_tools(self._client))
                    limit.reschedule(None)
                    await self._lost.wait()
                problem = "the connection closed"
            except Exception as error:
                problem = _reason(error)
            errors.seek(0)
            last_words = errors.read(limits.MIB).strip().rpartition("\n")[2]
        return one_line(f"{problem} ({last_words})" if last_words else problem, 300)

    async def _connect(self, stack: AsyncExitStack, root: str, environment: dict[str, str], errors: IO[str]) -> Client:
        settings = self._settings
        if settings.url:
            http = client_for(settings.url, headers=settings.headers, timeout=httpx2.Timeout(None, connect=20))
            transport = streamable_http_client(settings.url, http_client=await stack.enter_async_context(http))
        else:
            parameters = StdioServerParameters(
                command=settings.command,
                args=list(settings.args),
                env=environment | settings.env,
                cwd=os.path.join(root, settings.cwd),
            )
            transport = self._noticing_the_end(stdio_client(parameters, cast(TextIO, errors)))
        return await stack.enter_async_context(Client(transport))

    @asynccontextmanager
    async def _noticing_the_end(self, transport: Transport) -> AsyncIterator[tuple[Any, Any]]:
        """The SDK tells of a dead server only at the next call."""
        passed, received = anyio.create_memory_object_stream[Any]()

        async def relay() -> None:
            with passed, suppress(anyio.BrokenResourceError):
                async for message in incoming:
                    await passed.send(message)
            self._lost.set()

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
                self._lost.set()
            raise ToolError(f"MCP server {self._settings.name}: {_reason(error)}") from error
        images = [part for part in result.content if isinstance(part, types.ImageContent) and _usable(part)]
        texts = [IMAGE_FOLLOWS if part in images[:1] else _as_text(part) for part in result.content]
        text = "\n".join(texts) or (json.dumps(result.structured_content) if result.structured_content else "")
        image = f"data:{images[0].mime_type};base64,{images[0].data}" if images else ""
        return ev.ToolResult(call_id=call_id, status="failed" if result.is_error else "ok", output=text, image=image)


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


def _reason(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return "it did not answer in time" if isinstance(error, TimeoutError) else str(error) or type(error).__name__
