"""A request in, a reply out. Every request passes through `Models.complete` or `_offered`, which account for it."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from contextlib import aclosing
from typing import Protocol

from shortlog.models.by_name import LiteLLM
from shortlog.session.log import Emit
from shortlog_core import events as ev
from shortlog_core.models.errors import ModelError
from shortlog_core.models.providers import Model, choose_by_bare_name, explain, find_model, key_variables
from shortlog_core.models.reply import Reply
from shortlog_core.models.request import Request
from shortlog_core.models.wires.registry import wire_of
from shortlog_core.secrets import mask_secrets
from shortlog_core.settings.layers import Settings


class Route(Protocol):
    def stream(self, model: Model, request: Request) -> AsyncGenerator[ev.Json, None]:
        """The events of the model's wire. Raises ModelError."""

    async def aclose(self) -> None: ...


class Models:
    def __init__(self, settings: Settings, environment: Mapping[str, str], script: Route | None = None) -> None:
        """`script`, if given, answers in place of every endpoint."""
        self.main_name = settings.model
        self.fast_name = settings.fast_model
        self.endpoints: Sequence[Model] = settings.endpoints
        self._environment = environment
        self._by_name = LiteLLM()
        self._direct = script
        self._resolved: dict[tuple[str, str], Model] = {}

    def known(self, name: str) -> Model | None:
        """The model, as far as it is known without waiting."""
        return self._resolved.get((name, self.main_name)) or find_model(name, self.endpoints)

    def key_variables(self) -> set[str]:
        in_use = (self.known(name) for name in (self.main_name, self.fast_name))
        return key_variables([*self.endpoints, *(model for model in in_use if model)])

    def secrets(self) -> list[str]:
        return [self._environment[name].strip() for name in self.key_variables() if name in self._environment]

    def warm_up(self) -> None:
        """Starts loading litellm in the background, if it is sure to be needed."""
        main, fast = self.known(self.main_name), self.known(self.fast_name)
        if (self.main_name and not (main and main.base_url)) or (fast and not fast.base_url):
            self._by_name.start_loading()

    def load_ahead(self) -> None:
        if self.endpoints:
            from shortlog.models.direct import load_ahead

            load_ahead()

    async def resolve(self, name: str, emit: Emit) -> Model:
        found = find_model(name, self.endpoints)
        if found and found.base_url:
            return found
        key = (name, self.main_name)
        if key not in self._resolved:
            self._resolved[key] = await (self._by_name.describe(found) if found else self._look_up(name, emit))
        return self._resolved[key]

    async def _look_up(self, name: str, emit: Emit) -> Model:
        """A bare name is looked for beside the main model first, then among litellm's."""
        main = self.known(self.main_name)
        offered = await self._offered(main, emit) if main else []
        if main and name in offered:
            model = Model(name, main.base_url, main.env_key) if main.base_url else Model(f"{main.provider}/{name}")
        else:
            nearby = [*dict.fromkeys([*(endpoint.name for endpoint in self.endpoints), *offered])]
            model = choose_by_bare_name(name, main.provider if main else "", await self._by_name.catalogue(), nearby)
        return model if model.base_url else await self._by_name.describe(model)

    async def _offered(self, main: Model, emit: Emit) -> list[str]:
        url = self._environment.get("OPENAI_BASE_URL", "") if main.provider == "openai" else ""
        endpoint = main if main.base_url else Model(main.name, url.rstrip("/"), "OPENAI_API_KEY")
        if not endpoint.base_url:
            return []
        from shortlog.models.direct import Direct

        problem = ""
        try:
            async with aclosing(Direct(self._environment)) as route:
                return await route.model_names(endpoint)
        except ModelError as error:
            problem = mask_secrets(explain(error, endpoint), self.secrets())
            return []
        finally:
            emit(ev.RequestEnded(purpose="model_lookup", model=main.name, error=problem))

    def _route(self, model: Model) -> Route:
        if not model.base_url:
            return self._by_name
        if self._direct is None:
            from shortlog.models.direct import Direct

            self._direct = Direct(self._environment)
        return self._direct

    async def complete(
        self,
        model: Model,
        request: Request,
        purpose: ev.Purpose,
        emit: Emit,
        on_chunk: Callable[[Reply, str], None] | None = None,
    ) -> Reply:
        """One attempt. The timeout is on silence if `on_chunk` watches the stream, and on the whole otherwise."""
        reply, problem, seconds = wire_of(model).reply(), "", model.timeout or request.timeout
        loop = asyncio.get_running_loop()
        try:
            try:
                async with (
                    asyncio.timeout(seconds) as limit,
                    aclosing(self._route(model).stream(model, request)) as chunks,
                ):
                    async for chunk in chunks:
                        text = reply.feed(chunk)
                        if on_chunk:
                            limit.reschedule(loop.time() + seconds)
                            on_chunk(reply, text)
            except TimeoutError as error:
                raise ModelError("transient", f"no answer for {seconds:g} s") from error
            if reply.finish in ("", "error"):
                raise ModelError("transient", "the reply was cut off")
            return reply
        except ModelError as error:
            problem = mask_secrets(explain(error, model), self.secrets())
            raise ModelError(error.kind, problem, error.retry_after) from error
        finally:
            usage = reply.usage if model.base_url else self._by_name.priced(model, reply.usage)
            emit(ev.RequestEnded(purpose=purpose, model=model.name, usage=usage, error=problem))

    async def aclose(self) -> None:
        await self._by_name.aclose()
        if self._direct:
            await self._direct.aclose()
