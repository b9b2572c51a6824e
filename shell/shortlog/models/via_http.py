"""Sending requests directly over HTTP. This avoids litellm, whose import takes seconds."""

import asyncio
import json
import time
from collections.abc import AsyncGenerator, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress

from shortlog.http import tls
from shortlog.http.client import Client, Response
from shortlog.http.connection import BrokenConnection
from shortlog.http.dialling import Unreachable
from shortlog_core.events import Json
from shortlog_core.models.errors import ModelError, error_from, seconds_to_wait
from shortlog_core.models.listing import ModelListing, read_listing
from shortlog_core.models.model import Model
from shortlog_core.models.providers import missing_key
from shortlog_core.models.request import Outgoing, Request
from shortlog_core.models.wires import extras
from shortlog_core.models.wires.registry import wire_of
from shortlog_core.models.wires.sse import ServerEvents

_LISTING_SECONDS = 10
_DRAIN_SECONDS = 0.2


def load_ahead(models: Iterable[Model]) -> None:
    if any(model.is_over_tls for model in models):
        tls.start_loading()


class ViaHttp:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment
        self._clients: dict[tuple[str, str], Client] = {}

    def _client(self, model: Model) -> Client:
        """The model's HTTP client. Each model has its own, so that models share no stuck connection."""
        if not model.base_url.lower().startswith(("http://", "https://")):
            raise ModelError("setup", f"{model.name}: {model.base_url} is no URL. Check its provider's variables.")
        if model.identity not in self._clients:
            self._clients[model.identity] = Client(model.base_url)
        return self._clients[model.identity]

    def _key_headers(self, model: Model) -> dict[str, str]:
        """The headers that carry the API key. The key is read anew each time, since /auth may have changed it."""
        key = self._environment.get(model.env_key, "").strip()
        if model.env_key and not key:
            raise missing_key(model)
        if model.env_key and not (key.isascii() and key.isprintable()):
            raise missing_key(model, "holds characters that no key has")
        return wire_of(model).key_headers(model, key)

    def _headers(self, model: Model) -> dict[str, str]:
        return {"Content-Type": "application/json", **dict(model.headers), **self._key_headers(model)}

    def _stream_headers(self, model: Model, request: Request, outgoing: Outgoing) -> dict[str, str]:
        headers = {**self._headers(model), "Accept": "text/event-stream", "Cache-Control": "no-store"}
        for name, value in (*outgoing.headers, *extras.headers(model, request).items()):
            headers[name] = f"{headers[name]},{value}" if name in headers else value  # anthropic-beta is a list
        return headers

    async def stream(self, model: Model, request: Request) -> AsyncGenerator[Json, None]:
        with _as_model_errors(model):
            outgoing = wire_of(model).request(model, request)
            headers = self._stream_headers(model, request, outgoing)
            # The timeout is for each read, so any byte resets it, even a server-sent ping or comment.
            sending = self._client(model).request("POST", outgoing.path, headers, outgoing.body, request.timeout)
            async with sending as response:
                if not response.is_success or "event-stream" not in response.headers.get("content-type", ""):
                    raise await _failure(response, model)
                events = ServerEvents()
                while piece := await response.read():
                    for data in events.feed(piece):
                        if data == "[DONE]":
                            await _drain(response)
                            yield {"done": True}  # marks a clean end, for servers that send no finish_reason
                            return
                        yield json.loads(data)

    async def listing(self, model: Model) -> ModelListing:
        with _as_model_errors(model):
            path = wire_of(model).model_list
            async with self._client(model).request("GET", path, self._headers(model), (), _LISTING_SECONDS) as response:
                if not response.is_success:
                    raise await _failure(response, model)
                return read_listing(json.loads(await response.read_all()), model.vendor)

    async def aclose(self) -> None:
        for client in self._clients.values():
            client.close()


async def _drain(response: Response) -> None:
    """Reads the rest of a stream, because a connection is reused only after its response has been read in full."""
    with suppress(TimeoutError, BrokenConnection):
        async with asyncio.timeout(_DRAIN_SECONDS):
            await response.read_all()


async def _failure(response: Response, model: Model) -> ModelError:
    """The error for a status other than 2xx, or for a reply that is not a stream of server-sent events."""
    text = ""
    try:
        text = (await response.read_all()).decode("utf-8-sig", "replace")
    except BrokenConnection:  # a server that refuses a large request may hang up at once, so a refusal's status must do
        if response.is_success:
            raise
    body: object = text or response.headers.get("location") or response.reason
    with suppress(ValueError):
        body = json.loads(text)
    holds_error = isinstance(body, dict) and body.get("error")
    if response.is_success and not holds_error:
        return ModelError("not_found", f"{response.path} did not answer with a stream of events")
    status = None if response.is_success else response.status  # for a 2xx, the error body gives the status
    wait = seconds_to_wait(response.headers.get("retry-after"), time.time())
    return error_from(status, body, wait, model.vendor)


@contextmanager
def _as_model_errors(model: Model) -> Iterator[None]:
    try:
        yield
    except Unreachable as error:
        raise ModelError("unreachable", f"cannot connect to {model.host} ({error})") from error
    except TimeoutError as error:
        raise ModelError("transient", "no answer in time") from error
    except BrokenConnection as error:
        raise ModelError("transient", "the connection was lost") from error
    except json.JSONDecodeError as error:
        raise ModelError("transient", f"the reply is not JSON: {error.doc[:100]}") from error
    except (OSError, ValueError) as error:
        problem = f"{model.name}: {error}. Check baseUrl and the proxy and SSL_CERT variables."
        raise ModelError("setup", problem) from error
