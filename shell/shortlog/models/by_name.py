"""Providers given by name, through litellm. It loads in a thread that nothing but a request waits for."""

import asyncio
import gc
import logging
import os
import re
import threading
import time
import warnings
from collections.abc import AsyncGenerator
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from shortlog_core.events import Json, Usage
from shortlog_core.models.errors import ModelError, error_from, seconds_to_wait
from shortlog_core.models.providers import Model
from shortlog_core.models.request import Request
from shortlog_core.models.wires import chat

# Without these, litellm loads the project's .env and fetches catalogues from the network.
_VARIABLES = {"LITELLM_MODE": "PRODUCTION", "LITELLM_OFFLINE_MODE": "true", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
_VARIABLES |= {"MAX_BASE64_LENGTH_FOR_LOGGING": "0"}  # or it copies the history at each request, for a log nobody reads
_displaced: dict[str, str | None] = {}
_STANDARD_OPTIONS = {"temperature", "max_tokens", "max_completion_tokens", "reasoning_effort", "thinking"}


def user_environment() -> dict[str, str]:
    """The environment as it was before litellm's variables were put in it."""
    return {name: value for name, value in {**os.environ, **_displaced}.items() if value is not None}


def _load(loaded: Future[Any]) -> None:
    collecting = gc.isenabled()
    gc.disable()  # collections over so many new objects would stall the keyboard
    try:
        import litellm

        litellm.suppress_debug_info = True
        litellm.telemetry = False
        litellm.disable_hf_tokenizer_download = True
        warnings.filterwarnings("ignore", module=r"litellm|pydantic")
        for name in ("LiteLLM", "LiteLLM Router", "LiteLLM Proxy"):
            logging.getLogger(name).disabled = True
        loaded.set_result(litellm)
    except Exception as error:
        loaded.set_exception(ModelError("setup", f"litellm cannot be loaded: {error}"))
    finally:
        gc.freeze()
        if collecting:
            gc.enable()


class LiteLLM:
    def __init__(self) -> None:
        self._loaded: Future[Any] | None = None

    def start_loading(self) -> Future[Any]:
        if self._loaded is None:
            for name, value in _VARIABLES.items():
                _displaced.setdefault(name, os.environ.get(name))
                os.environ[name] = value
            self._loaded = Future()
            self._loaded.set_running_or_notify_cancel()  # an interrupted request must not cancel the loading
            threading.Thread(target=_load, args=(self._loaded,), daemon=True).start()
        return self._loaded

    async def _litellm(self) -> Any:
        loaded = self.start_loading()
        return loaded.result() if loaded.done() else await asyncio.wrap_future(loaded)

    async def describe(self, model: Model) -> Model:
        litellm = await self._litellm()
        if model.provider not in litellm.provider_list:
            raise ModelError(
                "setup", f"{model.provider} is no provider that litellm knows. Check the name {model.name}."
            )
        entry = _entry(litellm, model)
        return model._replace(window=entry.get("max_input_tokens"), images=entry.get("supports_vision"))

    async def catalogue(self) -> set[str]:
        entries = (await self._litellm()).model_cost.items()
        chats = (
            (name, entry["litellm_provider"]) for name, entry in entries if entry.get("mode") in ("chat", "responses")
        )
        named = ((name, re.sub("^vertex_ai-.*", "vertex_ai", provider)) for name, provider in chats)
        return {f"{provider}/{name.removeprefix(provider + '/')}" for name, provider in named}

    def priced(self, model: Model, usage: Usage) -> Usage:
        entry = _entry(self.start_loading().result(), model)
        if usage.cost is not None or "input_cost_per_token" not in entry:
            return usage
        price = entry["input_cost_per_token"]
        cost = (usage.input - usage.cached) * price + usage.cached * (entry.get("cache_read_input_token_cost") or price)
        return usage._replace(cost=cost + usage.output * entry.get("output_cost_per_token", 0))

    async def stream(self, model: Model, request: Request) -> AsyncGenerator[Json, None]:
        litellm = await self._litellm()
        options = {name: value for name, value in (request.options or {}).items() if name in _STANDARD_OPTIONS}
        extra = {name: value for name, value in (request.options or {}).items() if name not in options}
        try:
            chunks = await litellm.acompletion(
                model=model.name,
                messages=chat.messages(model, request),
                tools=chat.tools(request) or None,
                stream=True,
                stream_options={"include_usage": True},
                max_retries=0,  # or the SDK under it retries unseen
                drop_params=True,
                **options,
                **({"extra_body": extra} if extra else {}),
            )
            try:
                finished = False
                async for chunk in chunks:
                    yield (fields := chunk.model_dump(exclude_none=True, warnings=False))
                    if finished and fields.get("usage"):
                        break  # it comes last; reading on starts litellm's logging, which delays the next request
                    finished |= any(choice.get("finish_reason") for choice in fields.get("choices", ()))
            finally:
                with suppress(Exception):
                    await chunks.aclose()
        except Exception as error:
            raise _model_error(error, model) from error

    async def aclose(self) -> None:
        if self._loaded and self._loaded.done() and not self._loaded.exception():
            await self._loaded.result().close_litellm_async_clients()


def _entry(litellm: Any, model: Model) -> Json:
    """From the bundled catalogue only: `get_model_info` would ask some providers over the network."""
    entry: Json = litellm.model_cost.get(model.name) or litellm.model_cost.get(model.name.partition("/")[2]) or {}
    return entry if str(entry.get("litellm_provider")).startswith(model.provider) else {}


def _model_error(error: Exception, model: Model) -> ModelError:
    causes: list[BaseException] = [getattr(error, "original_exception", None) or error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)
    names = " ".join(type(cause).__name__ for cause in causes)
    message = re.sub(r"^(?:litellm\.\w+: |\w+(?:Error|Exception):? (?:- )?)+", "", str(causes[0]))
    if re.search("ConnectError|ConnectorError|ConnectionRefused|gaierror", names):
        return ModelError("unreachable", f"cannot connect to {model.provider} ({causes[-1]})")
    if re.search("RemoteProtocolError|ReadError|PayloadError|ServerDisconnected", names):
        return ModelError("transient", "the connection was lost")
    if re.search(r"(?i)missing.*(?:api.key|credentials)|api_key client option must be set", message):
        return ModelError("setup", f"{model.name} needs a key. Export {model.key_variable} and restart.")
    headers = getattr(causes[0], "litellm_response_headers", None) or {}
    wait = seconds_to_wait(headers.get("retry-after"), time.time())
    return error_from(
        413 if "ContextWindowExceeded" in names else getattr(causes[0], "status_code", 400), message, wait
    )
