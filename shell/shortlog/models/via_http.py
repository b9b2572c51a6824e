"""Moving the bytes of our own wires, without litellm, whose import takes seconds."""

import asyncio
import json
import ssl
import time
from collections.abc import AsyncGenerator, Iterator, Mapping
from contextlib import contextmanager, suppress

import anyio
import httpx2

from shortlog.http import client_for
from shortlog_core.events import Json
from shortlog_core.models.errors import ModelError, error_from, seconds_to_wait
from shortlog_core.models.listing import ModelListing, read_listing
from shortlog_core.models.model import Model
from shortlog_core.models.providers import missing_key
from shortlog_core.models.request import Request
from shortlog_core.models.wires import extras
from shortlog_core.models.wires.registry import wire_of

_PARTS_IN_A_WRITE = 500


def load_ahead() -> None:
    """httpx2 and anyio import most of themselves at first use. For a thread, while the user types."""
    httpx2.AsyncHTTPTransport(verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
    anyio.run(anyio.sleep, 0)


class ViaHttp:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment
        self._clients: dict[tuple[str, str], httpx2.AsyncClient] = {}

    def _client(self, model: Model) -> httpx2.AsyncClient:
        """One for each model, so that no key, cookie or stuck connection is shared."""
        if (model.name, model.base_url) not in self._clients:
            self._clients[model.name, model.base_url] = client_for(
                model.base_url,
                base_url=model.base_url,
                headers={"Content-Type": "application/json", **dict(model.headers)},
            )
        return self._clients[model.name, model.base_url]

    def _key_headers(self, model: Model) -> dict[str, str]:
        """Read each time, since /auth may have changed the key."""
        key = self._environment.get(model.env_key, "").strip()
        if model.env_key and not (key and key.isascii() and key.isprintable()):
            raise missing_key(model, "holds characters that no key has" if key else "is not set")
        return wire_of(model).key_headers(model, key)

    async def stream(self, model: Model, request: Request) -> AsyncGenerator[Json, None]:
        with _as_model_errors(model):
            path, body, own = wire_of(model).request(model, request)
            headers = [*self._key_headers(model).items(), *own, *extras.headers(model, request).items()]
            headers.append(("Content-Length", str(sum(map(len, body)))))
            silence = httpx2.Timeout(request.timeout, connect=20)  # any byte ends it: a ping, or a comment
            async with self._client(model).sse(
                path, method="POST", content=_writes(body), headers=headers, timeout=silence
            ) as source:
                await _check(source.response, model)
                events = aiter(source)
                async for event in events:
                    if event.data == "[DONE]":
                        break
                    if event.data:
                        yield json.loads(event.data)
                else:
                    return
                with suppress(TimeoutError, httpx2.HTTPError):  # a connection is reused only if read to its end
                    async with asyncio.timeout(0.2):
                        async for _ in events:
                            pass
                yield {"done": True}

    async def listing(self, model: Model) -> ModelListing:
        with _as_model_errors(model):
            response = await self._client(model).get(
                wire_of(model).model_list, headers=self._key_headers(model), timeout=10
            )
            await _check(response, model)
            return read_listing(response.json(), model.vendor)

    async def aclose(self) -> None:
        for client in self._clients.values():
            await client.aclose()


async def _writes(parts: list[bytes]) -> AsyncGenerator[bytes, None]:
    for at in range(0, len(parts), _PARTS_IN_A_WRITE):
        yield b"".join(parts[at : at + _PARTS_IN_A_WRITE])


async def _check(response: httpx2.Response, model: Model) -> None:
    streams = response.request.method == "GET" or "event-stream" in response.headers.get("content-type", "")
    if response.is_success and streams:
        return
    await response.aread()
    body: object = response.text or response.headers.get("location") or response.reason_phrase
    with suppress(ValueError):
        body = response.json()
    if response.is_success and not (isinstance(body, dict) and body.get("error")):
        raise ModelError("not_found", f"{response.url.path} did not answer with a stream of events")
    wait = seconds_to_wait(response.headers.get("retry-after"), time.time())
    raise error_from(None if response.is_success else response.status_code, body, wait, model.vendor)


@contextmanager
def _as_model_errors(model: Model) -> Iterator[None]:
    try:
        yield
    except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
        raise ModelError("unreachable", f"cannot connect to {model.host} ({str(error) or 'timed out'})") from error
    except httpx2.TimeoutException as error:
        raise ModelError("transient", "no answer in time") from error
    except httpx2.UnsupportedProtocol as error:
        raise ModelError(
            "setup", f"{model.name}: {model.base_url} is no URL. Check its provider's variables."
        ) from error
    except httpx2.HTTPError as error:
        raise ModelError("transient", "the connection was lost") from error
    except json.JSONDecodeError as error:
        raise ModelError("transient", f"the reply is not JSON: {error.doc[:100]}") from error
    except (OSError, ValueError, ImportError, httpx2.InvalidURL) as error:
        raise ModelError(
            "setup", f"{model.name}: {error}. Check baseUrl and the proxy and SSL_CERT variables."
        ) from error
