"""A request in, a reply out. Every request passes through `Models.complete` or `offered`, which account for it."""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from contextlib import aclosing, suppress
from typing import Protocol

from shortlog.models import catalogue as catalogue_file
from shortlog.models.listings import Listings
from shortlog.models.via_litellm import ViaLiteLLM
from shortlog.session.log import Emit
from shortlog_core import events as ev
from shortlog_core.models import catalogue
from shortlog_core.models.errors import ModelError, explain
from shortlog_core.models.listing import ModelListing
from shortlog_core.models.model import LITELLM, Model
from shortlog_core.models.providers import choose_by_bare_name, find_model, key_variables, vendor_at
from shortlog_core.models.refusals import lesson_from
from shortlog_core.models.reply import Reply
from shortlog_core.models.request import Request
from shortlog_core.models.wires.registry import wire_of
from shortlog_core.secrets import mask_secrets
from shortlog_core.settings.layers import Settings, configured


class Route(Protocol):
    def stream(self, model: Model, request: Request) -> AsyncGenerator[ev.Json, None]:
        """The events of the model's wire. Raises ModelError, also after `request.timeout` of silence."""

    async def aclose(self) -> None: ...


class Models:
    def __init__(
        self,
        settings: Settings,
        environment: Mapping[str, str],
        script: Route | None = None,
        listings: Listings | None = None,
    ) -> None:
        """`script`, if given, answers in place of every endpoint."""
        self.main_name = settings.model
        self.fast_name = settings.fast_model
        self.endpoints: Sequence[Model] = settings.endpoints
        self._generation = settings.generation
        self._environment = environment
        self._litellm = ViaLiteLLM(environment)
        self._direct = script
        self._listings = listings
        self._found: dict[tuple[str, str], Model] = {}  # bare names, which depend on the main model
        self._described: dict[str, tuple[Model, Model]] = {}  # before and after
        self._taught: dict[tuple[str, str], Model] = {}  # by name and URL: as their refusals have shown them to be

    def _find(self, name: str) -> Model | None:
        model = find_model(name, self.endpoints, self._environment) or self._found.get((name, self.main_name))
        return configured(model, self._generation) if model and model.by_name and name == self.main_name else model

    def known(self, name: str) -> Model | None:
        """The model, as far as it is known without waiting."""
        found, last = self._find(name), self._described.get(name)
        return last[1] if last and last[0] == found else found

    def key_variables(self) -> set[str]:
        in_use = (self.known(name) for name in (self.main_name, self.fast_name))
        return key_variables([*self.endpoints, *(model for model in in_use if model)])

    def secrets(self) -> list[str]:
        return [self._environment[name].strip() for name in self.key_variables() if name in self._environment]

    def warm_up(self) -> None:
        """Starts loading litellm in the background, if it is sure to be needed."""
        if any(model and not model.base_url for model in map(self.known, (self.main_name, self.fast_name))):
            self._litellm.start_loading()

    def load_ahead(self) -> None:
        from shortlog.models.via_http import load_ahead

        load_ahead()

    async def resolve(self, name: str, emit: Emit) -> Model:
        if (found := self._find(name)) is None:
            self._found[name, self.main_name] = await self._look_up(name, emit)
            return await self.resolve(name, emit)
        if name not in self._described or self._described[name][0] != found:
            if not found.base_url:
                await self._litellm.check(found)
            reported = self._listings.about(found) if self._listings else None
            self._described[name] = found, catalogue.described(found, catalogue_file.entry, reported)
        return self._as_taught(self._described[name][1])

    def _as_taught(self, model: Model) -> Model:
        taught = self._taught.get((model.name, model.base_url))
        return model._replace(refuses=taught.refuses, reported=taught.reported) if taught else model

    async def _look_up(self, name: str, emit: Emit) -> Model:
        """A bare name is looked for beside the main model first, then in the catalogue."""
        main = self.known(self.main_name)
        offered: ModelListing = {}
        server = main if main and main.base_url else self._find(self.main_name.removeprefix(LITELLM))
        if server and server.base_url and not (server.by_name and vendor_at(server.base_url)):
            with suppress(ModelError):
                offered = await self.offered(server, emit)
        if main and name in offered and not main.by_name:
            return Model(name, main.base_url, main.env_key, wire=main.wire, vendor=main.vendor)
        if main and name in offered:
            full = f"{main.provider}/{name}"
        else:
            nearby = [*dict.fromkeys([*(endpoint.name for endpoint in self.endpoints), *offered])]
            names = catalogue.names(await asyncio.to_thread(catalogue_file.everything))
            full = choose_by_bare_name(name, main.provider if main else "", names, nearby)
        return find_model(full, (), self._environment) or Model(full)

    async def offered(self, endpoint: Model, emit: Emit) -> ModelListing:
        """The models at this one's URL."""
        from shortlog.models.via_http import ViaHttp

        problem = ""
        try:
            async with aclosing(ViaHttp(self._environment)) as route:
                return await route.listing(endpoint)
        except ModelError as error:
            problem = self._explained(error, endpoint)
            raise ModelError(error.kind, problem) from error
        finally:
            emit(ev.RequestEnded(purpose="model_lookup", model=endpoint.name, error=problem))

    def keep_listing(self, url: str, listing: ModelListing) -> None:
        """Its windows and prices hold from now on, and in later runs. Raises OSError."""
        if self._listings:
            self._listings.keep(url, listing)
        self._described.clear()
        self._taught.clear()

    def _explained(self, error: ModelError, model: Model) -> str:
        key = self._environment.get(model.key_variable, "").strip()
        return mask_secrets(explain(error, model), [key, *self.secrets()])

    def _route(self, model: Model) -> Route:
        if not model.base_url:
            return self._litellm
        if self._direct is None:
            from shortlog.models.via_http import ViaHttp

            self._direct = ViaHttp(self._environment)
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
        model = self._as_taught(model)
        request = request._replace(timeout=model.timeout or request.timeout)
        reply = wire_of(model).reply(model, request)
        problem = ""
        began = time.monotonic()
        try:
            try:
                async with (
                    asyncio.timeout(None if on_chunk else request.timeout),
                    aclosing(self._route(model).stream(model, request)) as chunks,
                ):
                    async for chunk in chunks:
                        text = reply.feed(chunk)
                        if on_chunk:
                            on_chunk(reply, text)
            except TimeoutError as error:
                raise ModelError("transient", f"no answer for {request.timeout:g} s") from error
            if not reply.finish:
                raise ModelError("transient", "the reply was cut off")
            return reply
        except ModelError as error:
            problem = self._explained(error, model)
            if lesson := lesson_from(error, model, request):
                self._taught[model.name, model.base_url] = lesson.model
                raise ModelError("transient", lesson.notice, retry_after=0) from error
            raise ModelError(error.kind, problem, error.retry_after) from error
        finally:
            usage, seconds = catalogue.priced(model, reply.usage), round(time.monotonic() - began, 4)
            emit(ev.RequestEnded(purpose=purpose, model=model.name, usage=usage, error=problem, seconds=seconds))

    async def aclose(self) -> None:
        await self._litellm.aclose()
        if self._direct:
            await self._direct.aclose()
