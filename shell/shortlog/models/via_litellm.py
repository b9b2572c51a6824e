"""The providers that have no wire of ours, through litellm. It loads in a thread, for which only a request waits."""

import ast
import asyncio
import gc
import json
import logging
import os
import re
import threading
import time
import warnings
from collections.abc import AsyncGenerator, Mapping
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from shortlog_core.events import Json
from shortlog_core.models.errors import ModelError, error_from, seconds_to_wait
from shortlog_core.models.model import LITELLM, Model
from shortlog_core.models.providers import missing_key
from shortlog_core.models.request import Request
from shortlog_core.models.wires import chat, extras

# Without these, litellm loads the project's .env and fetches catalogues from the network.
_VARIABLES = {"LITELLM_MODE": "PRODUCTION", "LITELLM_OFFLINE_MODE": "true", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
_VARIABLES |= {"MAX_BASE64_LENGTH_FOR_LOGGING": "0"}  # or it copies the history at each request, for a log nobody reads
_displaced: dict[str, str | None] = {}
_STANDARD_OPTIONS = {
    "prompt_cache_key",
    "temperature",
    "max_tokens",
    "max_completion_tokens",
    "reasoning_effort",
    "thinking",
}
# litellm would start a login on the terminal, unless it finds this file in the folder that the variable names.
_LOGINS = {
    "github_copilot": ("GITHUB_COPILOT_TOKEN_DIR", "access-token"),
    "chatgpt": ("CHATGPT_TOKEN_DIR", "auth.json"),
}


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


class ViaLiteLLM:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment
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

    async def check(self, model: Model) -> None:
        if model.provider in _LOGINS:
            variable, file = _LOGINS[model.provider]
            folder = self._environment.get(variable) or os.path.expanduser(f"~/.config/litellm/{model.provider}")
            if not os.path.exists(os.path.join(folder, file)):
                raise ModelError(
                    "setup",
                    f"{model.provider} needs a login, which would take over the terminal. Log in once with litellm "
                    f"itself, which stores {os.path.join(folder, file)}.",
                )
        if model.provider not in (await self._litellm()).provider_list:
            raise ModelError(
                "setup", f"{model.provider} is no provider that litellm knows. Check the name {model.name}."
            )

    async def stream(self, model: Model, request: Request) -> AsyncGenerator[Json, None]:
        litellm, given = await self._litellm(), chat.options(model, request)
        options = {name: value for name, value in given.items() if name in _STANDARD_OPTIONS}
        extra = {name: value for name, value in given.items() if name not in options} | (model.extra_body or {})
        if model.is_claude and model.fact("max_output_tokens") and request.options is None:
            options["max_tokens"] = model.fact("max_output_tokens")  # it takes that however full the window is
        if headers := extras.headers(model, request):
            options["extra_headers"] = headers
        tools = [tool | extras.tool_fields(model) for tool in chat.tools(request)]
        if (key := self._environment.get(model.key_variable)) != os.environ.get(model.key_variable):
            options["api_key"] = key
        try:
            chunks = await litellm.acompletion(
                model=model.name.removeprefix(LITELLM),
                timeout=request.timeout,
                messages=chat.messages(model, request),
                tools=tools or None,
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
            litellm = self._loaded.result()
            await litellm.close_litellm_async_clients()
            litellm.in_memory_llm_clients_cache.flush_cache()  # or the next query() is given a closed one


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
        return missing_key(model)
    if "Timeout" in names:
        return ModelError("transient", "no answer in time")
    headers = getattr(causes[0], "litellm_response_headers", None) or {}
    wait = seconds_to_wait(headers.get("retry-after"), time.time())
    status = 413 if "ContextWindowExceeded" in names else getattr(causes[0], "status_code", 400)
    bodies = (getattr(cause, "body", None) for cause in reversed(causes))
    body = next((body for body in bodies if isinstance(body, dict)), _body_in(message))
    return error_from(status, body, wait, model.vendor)


def _body_in(message: str) -> object:
    """litellm puts the provider's JSON in its message, at times as the repr of bytes."""
    with suppress(SyntaxError, ValueError):
        if found := re.search(r"""\bb(['"])[\[{].*\1""", message):
            message = ast.literal_eval(found[0]).decode(errors="replace")
        return json.JSONDecoder().raw_decode(message[message.index("{") :])[0]
    return message
