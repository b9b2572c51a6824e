"""Finding models and sending requests to them.

Every request goes through `Models.complete` or `Models.offered`, which record it in a RequestEnded event.
"""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from contextlib import aclosing
from typing import TYPE_CHECKING, NamedTuple, Protocol

from shortlog import debug
from shortlog.models import catalogue as catalogue_file
from shortlog.models.listings import Listings
from shortlog.session.log import Emit
from shortlog_core import events as ev
from shortlog_core.models import catalogue
from shortlog_core.models.errors import ModelError
from shortlog_core.models.fixes import explain
from shortlog_core.models.listing import ModelListing
from shortlog_core.models.model import LITELLM, Model
from shortlog_core.models.providers import choose_by_bare_name, find_model, key_variables, vendor_at
from shortlog_core.models.refusals import lesson_from
from shortlog_core.models.reply import Reply
from shortlog_core.models.request import Request
from shortlog_core.models.wires.registry import wire_of
from shortlog_core.secrets import mask_secrets
from shortlog_core.settings.endpoints import configured
from shortlog_core.settings.layers import Settings

if TYPE_CHECKING:
    from shortlog.models.via_litellm import ViaLiteLLM

OnChunk = Callable[[Reply, str], None]  # called with the reply so far and its new text


class Route(Protocol):
    """A way to get a model's replies: over HTTP, through litellm, or from a script of prepared replies."""

    def stream(self, model: Model, request: Request) -> AsyncGenerator[ev.Json, None]:
        """Yields the API's streamed events. Raises ModelError on failure, or after `request.timeout` of silence."""

    async def aclose(self) -> None: ...


class _Described(NamedTuple):
    """A cache entry: a model before and after its facts were added. It is stale once `_find` gives another `plain`."""

    plain: Model  # built from the name and the settings alone
    full: Model  # with the facts from litellm's catalogue and from the endpoint added


def _needs_litellm(model: Model) -> bool:
    return not model.base_url


class Models:
    """The main and the fast model: finding one by its name, and asking it."""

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
        self._litellm_route: ViaLiteLLM | None = None
        self._direct_route = script
        self._listings = listings
        # The model that was found for each name without a provider prefix. The key is (name, main model's name),
        # because the search starts at the main model's provider.
        self._resolved_bare_names: dict[tuple[str, str], Model] = {}
        self._described: dict[str, _Described] = {}  # by name
        # Models as adjusted after a rejected request, such as to omit a field. The key is `Model.identity`.
        self._adjusted: dict[tuple[str, str], Model] = {}
        debug.mask_keys_of(self)  # keeps the API keys out of the debug log

    @property
    def _litellm(self) -> "ViaLiteLLM":
        if self._litellm_route is None:
            from shortlog.models.via_litellm import ViaLiteLLM

            self._litellm_route = ViaLiteLLM(self._environment)
        return self._litellm_route

    def _find(self, name: str) -> Model | None:
        model = find_model(name, self.endpoints, self._environment)
        if model is None:
            model = self._resolved_bare_names.get((name, self.main_name))
        # The top-level generationConfig applies only to a main model given as provider/model (`by_name`). An endpoint
        # defined in the settings has its own generationConfig.
        if model and model.by_name and name == self.main_name:
            return configured(model, self._generation)
        return model

    def known(self, name: str) -> Model | None:
        """The model with the facts gathered so far, or None. Unlike `resolve`, this does no I/O."""
        model = self._find(name)
        described = self._described.get(name)
        if described and described.plain == model:
            return described.full
        return model

    def _in_use(self) -> list[Model]:
        models = (self.known(self.main_name), self.known(self.fast_name))
        return [model for model in models if model]

    def key_variables(self) -> set[str]:
        return key_variables([*self.endpoints, *self._in_use()])

    def secrets(self) -> list[str]:
        return [self._environment[name].strip() for name in self.key_variables() if name in self._environment]

    def warm_up(self) -> None:
        """Starts loading litellm in the background, if it is sure to be needed."""
        if any(_needs_litellm(model) for model in self._in_use()):
            self._litellm.start_loading()

    def load_ahead(self) -> None:
        """Loads the HTTP client and the trusted certificates now, so that the first request need not wait for them."""
        from shortlog.models.via_http import load_ahead

        load_ahead(self._in_use())

    def open_main_route(self) -> None:
        """Imports and creates the main model's route now, to save time in its first request."""
        model = self.known(self.main_name)
        if model:
            self._route(model)

    async def resolve(self, name: str, emit: Emit) -> Model:
        """The model, with the facts from the catalogue and its endpoint.

        Raises ModelError if no model has this name.
        """
        model = self._find(name)
        if model is None:
            self._resolved_bare_names[name, self.main_name] = await self._look_up(name, emit)
            return await self.resolve(name, emit)  # `_find` now succeeds
        if name not in self._described or self._described[name].plain != model:
            self._described[name] = _Described(plain=model, full=await self._describe(model))
        return self._with_adjustments(self._described[name].full)

    async def _describe(self, model: Model) -> Model:
        if _needs_litellm(model):
            await self._litellm.check(model)
        reported = self._listings.about(model) if self._listings else None
        return catalogue.described(model, catalogue_file.entry, reported)

    def _with_adjustments(self, model: Model) -> Model:
        adjusted = self._adjusted.get(model.identity)
        if adjusted is None:
            return model
        return model._replace(refuses=adjusted.refuses, reported=adjusted.reported)

    async def _look_up(self, name: str, emit: Emit) -> Model:
        """The model for a name without a provider prefix.

        The main model's server is tried first, then the catalogue.
        """
        main = self.known(self.main_name)
        listed_at_server = await self._listed_at_main_server(main, emit)
        if main and name in listed_at_server:
            if not main.by_name:  # the main model is an endpoint in the settings, so reuse its address and key
                return Model(name, base_url=main.base_url, env_key=main.env_key, wire=main.wire, vendor=main.vendor)
            full_name = f"{main.provider}/{name}"
        else:
            endpoint_names = [endpoint.name for endpoint in self.endpoints]
            nearby = list(dict.fromkeys([*endpoint_names, *listed_at_server]))
            entries = await asyncio.to_thread(catalogue_file.everything)
            main_provider = main.provider if main else ""
            full_name = choose_by_bare_name(name, main_provider, catalogue.names(entries), nearby)
        return find_model(full_name, endpoints=(), environment=self._environment) or Model(full_name)

    async def _listed_at_main_server(self, main: Model | None, emit: Emit) -> ModelListing:
        """The models that the main model's server lists, or {}.

        A public provider is not asked, because the catalogue already lists its models.
        """
        server = main
        if server is None or _needs_litellm(server):
            # litellm cannot list models. But "litellm/openai/x" is also reachable directly, as "openai/x".
            server = self._find(self.main_name.removeprefix(LITELLM))
        if server is None or _needs_litellm(server):
            return {}
        is_public_provider = server.by_name and vendor_at(server.base_url)
        if is_public_provider:
            return {}
        try:
            return await self.offered(server, emit)
        except ModelError:
            return {}

    async def offered(self, endpoint: Model, emit: Emit) -> ModelListing:
        """The models that are listed at the endpoint's URL."""
        from shortlog.models.via_http import ViaHttp

        problem = ""
        try:
            with debug.log.outline("model_lookup", endpoint, request=None):
                async with aclosing(ViaHttp(self._environment)) as route:
                    return await route.listing(endpoint)
        except ModelError as error:
            problem = self._explained(error, endpoint)
            raise ModelError(error.kind, problem) from error
        finally:
            emit(ev.RequestEnded(purpose="model_lookup", model=endpoint.name, error=problem))

    def keep_listing(self, url: str, listing: ModelListing) -> None:
        """Saves a listing's context window sizes and prices, for this run and later ones. Raises OSError."""
        if self._listings:
            self._listings.keep(url, listing)
        self._described.clear()
        self._adjusted.clear()

    def _explained(self, error: ModelError, model: Model) -> str:
        """The error's cause and fix for the user, with API keys masked."""
        key = self._environment.get(model.key_variable, "").strip()
        return mask_secrets(explain(error, model), [key, *self.secrets()])

    def _route(self, model: Model) -> Route:
        """The route for the model. The HTTP route is created on first use."""
        if _needs_litellm(model):
            return self._litellm
        if self._direct_route is None:
            from shortlog.models.via_http import ViaHttp

            self._direct_route = ViaHttp(self._environment)
        return self._direct_route

    async def complete(
        self,
        model: Model,
        request: Request,
        purpose: ev.Purpose,
        emit: Emit,
        on_chunk: OnChunk | None = None,
    ) -> Reply:
        """Makes one attempt at a request. Raises ModelError, whose message gives the cause and the fix."""
        model = self._with_adjustments(model)
        request = request._replace(timeout=model.timeout or request.timeout)
        reply = wire_of(model).reply(model, request)
        problem = ""
        began = time.monotonic()
        try:
            with debug.log.outline(purpose, model, request):
                await self._stream_into(reply, model, request, on_chunk)
            return reply
        except ModelError as error:
            problem = self._explained(error, model)
            if lesson := lesson_from(error, model, request):  # a change that avoids the error, such as omitting a field
                self._adjusted[model.identity] = lesson.model
                # A transient error with no wait makes the caller retry at once, and the retry gets the adjusted model.
                raise ModelError("transient", lesson.notice, retry_after=0) from error
            raise ModelError(error.kind, problem, error.retry_after) from error
        finally:
            usage = catalogue.priced(model, reply.usage)
            seconds = round(time.monotonic() - began, ndigits=4)
            emit(ev.RequestEnded(purpose=purpose, model=model.name, usage=usage, error=problem, seconds=seconds))

    async def _stream_into(self, reply: Reply, model: Model, request: Request, on_chunk: OnChunk | None) -> None:
        """Streams the model's events into `reply`.

        If `on_chunk` is given, `request.timeout` limits only each silence in the stream. Otherwise the timeout applies
        to the whole request.
        """
        total_timeout = None if on_chunk else request.timeout
        try:
            async with asyncio.timeout(total_timeout), aclosing(self._route(model).stream(model, request)) as chunks:
                async for chunk in chunks:
                    text = reply.feed(chunk)
                    if on_chunk:
                        on_chunk(reply, text)
        except TimeoutError as error:
            raise ModelError("transient", f"no answer for {request.timeout:g} s") from error
        if not reply.finish:
            raise ModelError("transient", "the reply was cut off")

    async def aclose(self) -> None:
        if self._litellm_route:
            await self._litellm_route.aclose()
        if self._direct_route:
            await self._direct_route.aclose()
