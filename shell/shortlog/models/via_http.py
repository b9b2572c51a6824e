"""Sending requests directly over HTTP. This avoids litellm, whose import takes seconds."""

import asyncio
import json
import ssl
import time
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Mapping
from contextlib import contextmanager, suppress

import anyio
import httpx2

from shortlog.http import client_for
from shortlog_core.events import Json
from shortlog_core.models.errors import ModelError, error_from, seconds_to_wait
from shortlog_core.models.listing import ModelListing, read_listing
from shortlog_core.models.model import Model
from shortlog_core.models.providers import missing_key
from shortlog_core.models.request import Outgoing, Request
from shortlog_core.models.wires import extras
from shortlog_core.models.wires.registry import wire_of

_PARTS_IN_A_WRITE = 500
_CONNECT_SECONDS = 20
_LISTING_SECONDS = 10
_DRAIN_SECONDS = 0.2


def load_ahead() -> None:
    """Triggers the lazy imports of httpx2 and anyio with throwaway calls. It runs in a thread, while the user types."""
    httpx2.AsyncHTTPTransport(verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
    anyio.run(anyio.sleep, 0)


class ViaHttp:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment
        self._clients: dict[tuple[str, str], httpx2.AsyncClient] = {}

    def _client(self, model: Model) -> httpx2.AsyncClient:
        """The model's HTTP client. Each model has its own, so that models share no key, cookie or stuck connection."""
        if model.identity not in self._clients:
            headers = {"Content-Type": "application/json", **dict(model.headers)}
            self._clients[model.identity] = client_for(model.base_url, base_url=model.base_url, headers=headers)
        return self._clients[model.identity]

    def _key_headers(self, model: Model) -> dict[str, str]:
        """The headers that carry the API key. The key is read anew each time, since /auth may have changed it."""
        key = self._environment.get(model.env_key, "").strip()
        if model.env_key and not key:
            raise missing_key(model)
        if model.env_key and not (key.isascii() and key.isprintable()):
            raise missing_key(model, "holds characters that no key has")
        return wire_of(model).key_headers(model, key)

    def _headers(self, model: Model, request: Request, outgoing: Outgoing) -> list[tuple[str, str]]:
        length = sum(map(len, outgoing.body))
        return [
            *self._key_headers(model).items(),
            *outgoing.headers,
            *extras.headers(model, request).items(),
            ("Content-Length", str(length)),
        ]

    async def stream(self, model: Model, request: Request) -> AsyncGenerator[Json, None]:
        with _as_model_errors(model):
            outgoing = wire_of(model).request(model, request)
            headers = self._headers(model, request, outgoing)
            # The timeout is for each read, so any byte resets it, even a server-sent ping or comment.
            silence = httpx2.Timeout(request.timeout, connect=_CONNECT_SECONDS)
            async with self._client(model).sse(
                outgoing.path, method="POST", content=_body_chunks(outgoing.body), headers=headers, timeout=silence
            ) as source:
                await _raise_if_failed(source.response, model)
                events = aiter(source)
                async for event in events:
                    if event.data == "[DONE]":
                        await _drain(events)
                        yield {"done": True}  # marks a clean end, for servers that send no finish_reason
                        return
                    if event.data:
                        yield json.loads(event.data)

    async def listing(self, model: Model) -> ModelListing:
        with _as_model_errors(model):
            path = wire_of(model).model_list
            response = await self._client(model).get(path, headers=self._key_headers(model), timeout=_LISTING_SECONDS)
            await _raise_if_failed(response, model)
            return read_listing(response.json(), model.vendor)

    async def aclose(self) -> None:
        for client in self._clients.values():
            await client.aclose()


async def _body_chunks(parts: list[bytes]) -> AsyncGenerator[bytes, None]:
    """The body's many small parts, joined into fewer writes without copying the whole body at once."""
    for start in range(0, len(parts), _PARTS_IN_A_WRITE):
        yield b"".join(parts[start : start + _PARTS_IN_A_WRITE])


async def _drain(events: AsyncIterator[object]) -> None:
    """Reads the rest of a stream, because httpx2 reuses a connection only after its response has been read in full."""
    with suppress(TimeoutError, httpx2.HTTPError):
        async with asyncio.timeout(_DRAIN_SECONDS):
            async for _ in events:
                pass


async def _raise_if_failed(response: httpx2.Response, model: Model) -> None:
    """Raises ModelError unless the status is 2xx and, for a completion, the body is a stream of server-sent events."""
    is_listing = response.request.method == "GET"
    is_stream = "event-stream" in response.headers.get("content-type", "")
    if response.is_success and (is_listing or is_stream):
        return
    await response.aread()
    redirect_target = response.headers.get("location")
    body: object = response.text or redirect_target or response.reason_phrase
    with suppress(ValueError):
        body = response.json()
    holds_error = isinstance(body, dict) and body.get("error")
    if response.is_success and not holds_error:
        raise ModelError("not_found", f"{response.url.path} did not answer with a stream of events")
    status = None if response.is_success else response.status_code  # for a 2xx, the error body gives the status
    wait = seconds_to_wait(response.headers.get("retry-after"), time.time())
    raise error_from(status, body, wait, model.vendor)


@contextmanager
def _as_model_errors(model: Model) -> Iterator[None]:
    try:
        yield
    except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
        reason = str(error) or "timed out"
        raise ModelError("unreachable", f"cannot connect to {model.host} ({reason})") from error
    except httpx2.TimeoutException as error:
        raise ModelError("transient", "no answer in time") from error
    except httpx2.UnsupportedProtocol as error:
        problem = f"{model.name}: {model.base_url} is no URL. Check its provider's variables."
        raise ModelError("setup", problem) from error
    except httpx2.HTTPError as error:
        raise ModelError("transient", "the connection was lost") from error
    except json.JSONDecodeError as error:
        raise ModelError("transient", f"the reply is not JSON: {error.doc[:100]}") from error
    except (OSError, ValueError, ImportError, httpx2.InvalidURL) as error:
        problem = f"{model.name}: {error}. Check baseUrl and the proxy and SSL_CERT variables."
        raise ModelError("setup", problem) from error
