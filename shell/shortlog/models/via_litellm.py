"""Sending requests through litellm, for providers that shortlog does not reach directly.

litellm is slow to import, so it loads in a thread, and only a request that needs it waits.
"""

import asyncio
import gc
import logging
import os
import threading
import warnings
from collections.abc import AsyncGenerator, Mapping
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, NamedTuple

from shortlog.environment import set_for_this_process
from shortlog.models.litellm_errors import model_error
from shortlog_core.events import Json
from shortlog_core.models.errors import ModelError
from shortlog_core.models.model import LITELLM, Model
from shortlog_core.models.request import Request
from shortlog_core.models.wires import chat, extras

_VARIABLES = {
    # Without these three, litellm loads the project's .env and fetches catalogues from the network.
    "LITELLM_MODE": "PRODUCTION",
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    # Without this, litellm copies the history at each request, for a log that nobody reads.
    "MAX_BASE64_LENGTH_FOR_LOGGING": "0",
}
# litellm takes these fields as arguments, and any other in `extra_body`.
_STANDARD_OPTIONS = {
    "prompt_cache_key",
    "temperature",
    "max_tokens",
    "max_completion_tokens",
    "reasoning_effort",
    "thinking",
}


class _Login(NamedTuple):
    """Where litellm stores a provider's login. If the file is missing, litellm asks for a login on the terminal."""

    folder_variable: str
    file: str


_LOGINS = {
    "github_copilot": _Login(folder_variable="GITHUB_COPILOT_TOKEN_DIR", file="access-token"),
    "chatgpt": _Login(folder_variable="CHATGPT_TOKEN_DIR", file="auth.json"),
}


def _load(loaded: Future[Any]) -> None:
    gc_was_enabled = gc.isenabled()
    gc.disable()  # garbage collections during this large import would stall the keyboard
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
        gc.freeze()  # later collections then skip litellm's objects
        if gc_was_enabled:
            gc.enable()


class ViaLiteLLM:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment
        self._loaded: Future[Any] | None = None

    def start_loading(self) -> Future[Any]:
        if self._loaded is None:
            for name, value in _VARIABLES.items():
                set_for_this_process(name, value)
            self._loaded = Future()
            # Mark the Future as running, so that interrupting a request that awaits it cannot cancel it.
            self._loaded.set_running_or_notify_cancel()
            threading.Thread(target=_load, args=(self._loaded,), daemon=True).start()
        return self._loaded

    async def _litellm(self) -> Any:
        loaded = self.start_loading()
        if loaded.done():
            return loaded.result()
        return await asyncio.wrap_future(loaded)

    async def check(self, model: Model) -> None:
        """Raises ModelError if litellm cannot serve this model's provider."""
        if model.provider in _LOGINS:
            self._check_login(model.provider)
        litellm = await self._litellm()
        if model.provider not in litellm.provider_list:
            problem = f"{model.provider} is no provider that litellm knows. Check the name {model.name}."
            raise ModelError("setup", problem)

    def _check_login(self, provider: str) -> None:
        login = _LOGINS[provider]
        folder = self._environment.get(login.folder_variable) or os.path.expanduser(f"~/.config/litellm/{provider}")
        path = os.path.join(folder, login.file)
        if not os.path.exists(path):
            raise ModelError(
                "setup",
                f"{provider} needs a login, which would take over the terminal. Log in once with litellm "
                f"itself, which stores {path}.",
            )

    def _options(self, model: Model, request: Request) -> Json:
        """The optional keyword arguments for `litellm.acompletion`."""
        options: Json = {}
        extra_body: Json = {}
        for name, value in chat.options(model, request).items():
            if name in _STANDARD_OPTIONS:
                options[name] = value
            else:
                extra_body[name] = value
        has_raw_options = request.options is not None  # the caller chose the fields itself, as for a label
        if model.is_claude and model.fact("max_output_tokens") and not has_raw_options:
            # Claude accepts its full output limit even when the context window is nearly full.
            options["max_tokens"] = model.fact("max_output_tokens")
        if headers := extras.headers(model, request):
            options["extra_headers"] = headers
        key = self._environment.get(model.key_variable)
        litellm_finds_key = key == os.environ.get(model.key_variable)  # a key stored by /auth is not in os.environ
        if not litellm_finds_key:
            options["api_key"] = key
        extra_body |= model.extra_body or {}
        if extra_body:
            options["extra_body"] = extra_body
        return options

    async def stream(self, model: Model, request: Request) -> AsyncGenerator[Json, None]:
        litellm = await self._litellm()
        options = self._options(model, request)
        tools = [tool | extras.tool_fields(model) for tool in chat.tools(request)]
        try:
            chunks = await litellm.acompletion(
                model=model.name.removeprefix(LITELLM),
                timeout=request.timeout,
                messages=chat.messages(model, request),
                tools=tools or None,
                stream=True,
                stream_options={"include_usage": True},
                max_retries=0,  # otherwise the provider's SDK would retry silently
                drop_params=True,  # omit the options that the provider does not support, instead of raising
                **options,
            )
            try:
                finished = False
                async for chunk in chunks:
                    event = chunk.model_dump(exclude_none=True, warnings=False)
                    yield event
                    if finished and event.get("usage"):
                        # Usage is the last chunk. Reading further starts litellm's logging, which delays the next
                        # request.
                        break
                    if any(choice.get("finish_reason") for choice in event.get("choices", ())):
                        finished = True
            finally:
                with suppress(Exception):
                    await chunks.aclose()
        except Exception as error:
            raise model_error(error, model) from error

    async def aclose(self) -> None:
        if self._loaded and self._loaded.done() and not self._loaded.exception():
            litellm = self._loaded.result()
            await litellm.close_litellm_async_clients()
            # Otherwise the next shortlog.query() would get a closed client from the cache.
            litellm.in_memory_llm_clients_cache.flush_cache()
