"""The transports to an MCP server at a URL: the SDK's, on an HTTP client that watches what comes back."""

from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from typing import Any

import httpx2
from mcp.client.oauth import UserAuth
from mcp.client.sse import sse_client
from mcp.client.streamable_http import MCP_SESSION_ID, streamable_http_client

from shortlog.http import client_for
from shortlog.tools.mcp.headers import REFUSED_STATUSES
from shortlog_core import limits
from shortlog_core.tools.mcp_wire import ServerFault, refusal, too_long

_CONNECT_SECONDS = 20
_GOODBYE_SECONDS = 2


@asynccontextmanager
async def http_transport(
    url: str, headers: httpx2.Headers, auth: httpx2.Auth | None, fail: Callable[[ServerFault], None]
) -> AsyncIterator[tuple[Any, Any]]:
    """The newer transport, streamable HTTP, in which each request gets its own response."""

    async def before(request: httpx2.Request) -> None:
        if request.method == "DELETE":  # it ends the session, and a server that hangs must not hold up quitting
            request.extensions["timeout"] = httpx2.Timeout(_GOODBYE_SECONDS).as_dict()

    async def after(response: httpx2.Response) -> None:
        if not _is_event_stream(response):
            _cap(response, fail)
        if response.is_error and response.request.method == "POST":
            await _restate_error(response)

    async with (
        _client(url, headers, auth, {"request": [before], "response": [after]}) as http,
        streamable_http_client(url, http_client=http, max_sse_event_size=limits.MCP_MESSAGE_BYTES) as streams,
    ):
        yield streams


@asynccontextmanager
async def sse_transport(
    url: str, headers: httpx2.Headers, auth: httpx2.Auth | None, fail: Callable[[ServerFault], None]
) -> AsyncIterator[tuple[Any, Any]]:
    """The older transport, in which every answer comes on one stream of events."""

    async def after(response: httpx2.Response) -> None:
        is_post = response.request.method == "POST"
        if is_post or not _is_event_stream(response):
            _cap(response, fail)
        # The SDK would only log it, and the call would wait until its time is up.
        if is_post and response.is_error and not _deals_with(auth, response.status_code):
            fail(ServerFault(f"it refused a message with HTTP status {response.status_code}"))

    http = _client(url, headers, auth, {"response": [after]})
    async with sse_client(
        url, httpx_client_factory=lambda *_, **__: http, max_sse_event_size=limits.MCP_MESSAGE_BYTES
    ) as streams:
        yield streams


def _deals_with(auth: httpx2.Auth | None, status: int) -> bool:
    """Whether `auth` repeats, or fails, a request that gets this status."""
    if isinstance(auth, UserAuth):
        return status in (*REFUSED_STATUSES, 404)
    return auth is not None and status in REFUSED_STATUSES


def _client(url: str, headers: httpx2.Headers, auth: httpx2.Auth | None, hooks: dict[str, Any]) -> httpx2.AsyncClient:
    timeout = httpx2.Timeout(None, connect=_CONNECT_SECONDS)
    return client_for(url, headers=headers, timeout=timeout, auth=auth, event_hooks=hooks)


def _is_event_stream(response: httpx2.Response) -> bool:
    """Whether the SDK reads it event by event, and so caps each event itself."""
    return response.is_success and response.headers.get("content-type", "").lower().startswith("text/event-stream")


async def _restate_error(response: httpx2.Response) -> None:
    """Puts an error in the form from which the SDK can tell its cause."""
    original = httpx2.Response(response.status_code, stream=response.stream)
    in_session = MCP_SESSION_ID in response.request.headers
    restated = refusal(response.status_code, await original.aread(), in_session)
    response.status_code = restated.status
    response.headers["content-type"] = "application/json"
    response.stream = httpx2.ByteStream(restated.body)


def _cap(response: httpx2.Response, fail: Callable[[ServerFault], None]) -> None:
    """Makes reading the body fail at the limit. It counts unpacked bytes, since a small gzip can hold gigabytes."""
    packed = httpx2.Response(response.status_code, headers=response.headers.copy(), stream=response.stream)
    response.headers.pop("content-encoding", None)
    response.stream = _CappedBody(packed, fail)


class _CappedBody(httpx2.AsyncByteStream):
    def __init__(self, packed: httpx2.Response, fail: Callable[[ServerFault], None]) -> None:
        self._packed = packed
        self._fail = fail

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async with aclosing(self._packed.aiter_bytes()) as chunks:
            async for chunk in chunks:
                size += len(chunk)
                if size > limits.MCP_MESSAGE_BYTES:
                    self._fail(too_long())  # the SDK swallows what is raised on some of its paths
                    raise too_long()
                yield chunk

    async def aclose(self) -> None:
        await self._packed.aclose()
