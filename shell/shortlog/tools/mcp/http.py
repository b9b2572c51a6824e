"""The SDK's HTTP transports to an MCP server, with hooks that limit response sizes and normalise errors.

Throughout, `fail` is a callback that ends the connection with a reason.
"""

from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from typing import Any

import httpx2
from mcp.client.oauth import UserAuth
from mcp.client.sse import sse_client
from mcp.client.streamable_http import MCP_SESSION_ID, streamable_http_client

from shortlog.http.full_client import client_for
from shortlog.tools.mcp.headers import AUTH_FAILURE_STATUSES
from shortlog_core import limits
from shortlog_core.tools.mcp_wire import ServerFault, refusal, too_long

_CONNECT_SECONDS = 20
_CLOSE_SESSION_SECONDS = 2


@asynccontextmanager
async def http_transport(
    url: str, headers: httpx2.Headers, auth: httpx2.Auth | None, fail: Callable[[ServerFault], None]
) -> AsyncIterator[tuple[Any, Any]]:
    """The newer transport, streamable HTTP, in which each request gets its own response."""

    async def before(request: httpx2.Request) -> None:
        if request.method == "DELETE":  # DELETE ends the session; a server that hangs must not delay quitting
            request.extensions["timeout"] = httpx2.Timeout(_CLOSE_SESSION_SECONDS).as_dict()

    async def after(response: httpx2.Response) -> None:
        if not _is_event_stream(response):
            _limit_body_size(response, fail)
        if response.is_error and response.request.method == "POST":
            await _normalise_error(response)

    async with (
        _client(url, headers, auth, {"request": [before], "response": [after]}) as http,
        streamable_http_client(url, http_client=http, max_sse_event_size=limits.MCP_MESSAGE_BYTES) as streams,
    ):
        yield streams


@asynccontextmanager
async def sse_transport(
    url: str, headers: httpx2.Headers, auth: httpx2.Auth | None, fail: Callable[[ServerFault], None]
) -> AsyncIterator[tuple[Any, Any]]:
    """The older transport, in which all responses come on one stream of server-sent events (SSE)."""

    async def after(response: httpx2.Response) -> None:
        is_post = response.request.method == "POST"
        if is_post or not _is_event_stream(response):
            _limit_body_size(response, fail)
        # The SDK would only log a failed POST, and the call would wait until it times out.
        if is_post and response.is_error and not _auth_handles(auth, response.status_code):
            fail(ServerFault(f"it refused a message with HTTP status {response.status_code}"))

    http = _client(url, headers, auth, {"response": [after]})
    # `sse_client` wants a factory for the HTTP client. Ours ignores the arguments and returns the client above.
    async with sse_client(
        url, httpx_client_factory=lambda *_, **__: http, max_sse_event_size=limits.MCP_MESSAGE_BYTES
    ) as streams:
        yield streams


def _auth_handles(auth: httpx2.Auth | None, status: int) -> bool:
    """Whether `auth` itself reacts to this HTTP status, by retrying the request or by raising an error."""
    if isinstance(auth, UserAuth):  # the SDK's OAuth, which also reports 404 as an unknown session
        return status in (*AUTH_FAILURE_STATUSES, 404)
    return auth is not None and status in AUTH_FAILURE_STATUSES


def _client(url: str, headers: httpx2.Headers, auth: httpx2.Auth | None, hooks: dict[str, Any]) -> httpx2.AsyncClient:
    timeout = httpx2.Timeout(None, connect=_CONNECT_SECONDS)
    return client_for(url, headers=headers, timeout=timeout, auth=auth, event_hooks=hooks)


def _is_event_stream(response: httpx2.Response) -> bool:
    """Whether the response is an SSE stream. We need not limit its size, as the SDK limits each event."""
    return response.is_success and response.headers.get("content-type", "").lower().startswith("text/event-stream")


async def _normalise_error(response: httpx2.Response) -> None:
    """Rewrites an error response as the SDK expects it: a JSON-RPC body, and 404 for an unknown session."""
    # Read the body through a second Response, so that `response` itself stays unread and its stream can be replaced.
    original = httpx2.Response(response.status_code, stream=response.stream)
    in_session = MCP_SESSION_ID in response.request.headers
    normalised = refusal(response.status_code, await original.aread(), in_session)
    response.status_code = normalised.status
    response.headers["content-type"] = "application/json"
    response.stream = httpx2.ByteStream(normalised.body)


def _limit_body_size(response: httpx2.Response, fail: Callable[[ServerFault], None]) -> None:
    """Replaces the response's stream with one that fails once the body exceeds MCP_MESSAGE_BYTES.

    The size is measured after decompression, since a small gzip body can expand to gigabytes.
    """
    compressed = httpx2.Response(response.status_code, headers=response.headers.copy(), stream=response.stream)
    response.headers.pop("content-encoding", None)  # the new stream is already decompressed
    response.stream = _CappedBody(compressed, fail)


class _CappedBody(httpx2.AsyncByteStream):
    def __init__(self, compressed: httpx2.Response, fail: Callable[[ServerFault], None]) -> None:
        self._compressed = compressed
        self._fail = fail

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async with aclosing(self._compressed.aiter_bytes()) as chunks:
            async for chunk in chunks:
                size += len(chunk)
                if size > limits.MCP_MESSAGE_BYTES:
                    self._fail(too_long())  # raising is not enough, since the SDK sometimes swallows the exception
                    raise too_long()
                yield chunk

    async def aclose(self) -> None:
        await self._compressed.aclose()
