"""The first run and /auth: from a provider and its key to a main and a fast model."""

from collections.abc import Awaitable, Callable, MutableMapping, Sequence
from contextlib import suppress
from functools import partial

from shortlog.agent.model_checks import ModelChecks
from shortlog.agent.model_choice import ModelChoice
from shortlog.models.via_litellm import user_environment
from shortlog.settings.keys import Keys
from shortlog_core.errors import UserError
from shortlog_core.models import choices
from shortlog_core.models.errors import ModelError
from shortlog_core.models.listing import own_names
from shortlog_core.models.model import Model
from shortlog_core.models.providers import vendor_at
from shortlog_core.models.shortlist import Shortlist
from shortlog_core.text import one_line

_SERVER = "a server of your own, by URL"
_NO_LABELS = "off: no labels"
_MAIN = "Which main model? It does the work. Choose one, or type its name."
_FAST = "Which fast model? It labels each batch of tool calls."


class _LeftError(Exception):
    """The user gave no answer."""


class Auth:
    def __init__(self, choice: ModelChoice, keys: Keys, environment: MutableMapping[str, str]) -> None:
        """`environment` is that from which the models take their keys and URLs."""
        self.choice = choice
        self.keys = keys
        self.environment = environment
        self._tell = choice.user.tell
        self._checks = ModelChecks(choice.models, choice.user, choice.emit, environment)

    async def run(self) -> None:
        """It contacts no address before the user has chosen it."""
        with suppress(_LeftError):
            while True:
                try:
                    return await self._choose()
                except (UserError, ModelError) as error:
                    self._tell(str(error), "error")

    async def _ask(self, title: str, options: Sequence[str], secret: bool = False) -> str:
        if (answer := await self.choice.user.ask(title, options, secret)) is None:
            raise _LeftError
        return options[answer] if isinstance(answer, int) else answer

    async def _choose(self) -> None:
        rows = [offer.row(self.environment) for offer in choices.offers(self.environment)]
        endpoints = [endpoint.name for endpoint in self.choice.models.endpoints]
        title = "Which model? Choose a provider with ↑ ↓ and Enter, or type provider/model or a server's URL."
        answer = await self._ask(title, [*endpoints, *rows, _SERVER])
        if answer == _SERVER:
            answer = await self._ask("The server's URL, like http://127.0.0.1:8080/v1", ())
        plain = answer in rows or (answer not in endpoints and " " not in answer)
        if url := choices.server_url(answer):
            await self._server(url)
        elif plain and (offer := choices.offer_for(answer)):
            await self._provider(offer, "" if answer in rows else answer.partition("/")[2])
        else:
            await self.choice.set(answer, fast=False)

    async def _provider(self, offer: choices.Offer, typed: str) -> None:
        """`typed` is the main model, if the user has named it already."""
        offered = await self._sign_in(offer)

        def named(name: str) -> str:
            return name if name == "off" or name.startswith(f"{offer.prefix}/") else f"{offer.prefix}/{name}"

        async def check(name: str) -> None:
            await self._checks.ask(await self.choice.models.resolve(name, self.choice.emit))

        async def choose(title: str, names: Sequence[str]) -> str:
            while True:
                answer = await self._ask(title, [name for name in names if name not in self._checks.missing])
                name = "off" if answer == _NO_LABELS else named(answer)
                if name == "off" or await self._accepted(name, check):
                    return name

        if typed and await self._accepted(named(typed), check):
            main = named(typed)
        else:
            main = await choose(_MAIN, offered.main)
        await self.choice.set(main, fast=False, hint=False)
        await self.choice.set(await choose(_FAST, [*offered.fast, _NO_LABELS]), fast=True)

    async def _sign_in(self, offer: choices.Offer) -> Shortlist:
        """Asks for the region and the key until they fit, and returns the models to offer."""
        offered = Shortlist([], [], listed=False)
        url_before = self.environment.get(offer.url_variable, "")

        async def check() -> None:
            nonlocal offered
            offered = await self._checks.shortlist(offer)
            await self._checks.key(offered.fast)

        while True:
            url = await self._region(offer, url_before) if offer.regions else url_before
            self.environment[offer.url_variable] = url
            try:
                if await self._key(offer.key_variable, offer.prefix, check):
                    break
            finally:
                self.environment[offer.url_variable] = url_before
        if url != url_before:
            self._save_region(offer.url_variable, url)
        if not offered.listed:
            self._tell(f"{offer.prefix} gave no list of its models, so those below are the catalogue's.", "warning")
        return offered

    async def _region(self, offer: choices.Offer, present: str) -> str:
        urls = choices.regions(offer, present)
        while True:
            answer = await self._ask("Which region issued your key? Choose one, or type its URL.", [*urls])
            if url := urls.get(answer) or choices.server_url(answer):
                return url
            self._tell("That is neither a region's number nor a URL.", "error")  # not repeated: it may be the key

    def _save_region(self, variable: str, url: str) -> None:
        self.choice.config.save(("env", variable), url)
        self.environment[variable] = url
        self._tell(f"The region is saved as env.{variable} in {self.choice.config.user_file}.")
        if user_environment().get(variable, "").strip() not in ("", url):
            self._tell(f"{variable} is set to another URL, which wins at the next start. Unset it.", "warning")

    async def _server(self, url: str) -> None:
        variable = ""
        names: list[str] = []

        async def with_key(attempt: Callable[[], Awaitable[None]]) -> None:
            """Some servers want a key for their list, and some only for a request."""
            nonlocal variable
            try:
                await attempt()
            except ModelError as error:
                if error.kind != "auth" or variable:
                    raise
                variable = choices.key_variable_for(url)
                while not await self._key(variable, url, attempt):
                    continue

        async def list_models() -> None:
            names[:] = own_names(await self._checks.listing(Model(url, url, variable)))

        async def ask(name: str) -> None:
            await self._checks.ask(Model(name, url, variable, vendor=vendor_at(url)))

        await with_key(list_models)
        main = await self._ask(_MAIN, names)
        while not await self._accepted(main, lambda name: with_key(partial(ask, name))):
            main = await self._ask(_MAIN, names)
        self.choice.add_endpoint(main, url, variable)
        await self.choice.set(main, fast=False, hint=False)
        answer = await self._ask(_FAST, [*(name for name in names if name != main), main, _NO_LABELS])
        fast = "off" if answer == _NO_LABELS else answer
        if fast not in (main, "off"):
            self.choice.add_endpoint(fast, url, variable)
        await self.choice.set(fast, fast=True)

    async def _accepted(self, name: str, check: Callable[[str], Awaitable[None]]) -> bool:
        """Whether the model may be chosen: it answers, or fails for a reason that may pass."""
        if name in self._checks.answered:
            return True
        self._tell(f"Checking {one_line(name, 80)} with one short request.")
        try:
            await check(name)
        except ModelError as error:
            if error.kind in ("auth", "not_found"):
                self._checks.missing.add(name)
                self._tell(str(error), "error")
                return False
            self._tell(f"The model could not be checked. {error}", "warning")
        return True

    async def _key(self, variable: str, whose: str, check: Callable[[], Awaitable[None]]) -> bool:
        """Asks for a key once, and returns whether it was taken. One that is refused is neither stored nor used."""
        present = self.environment.get(variable, "")
        keep = [f"use {variable}, which is set"] if present else []
        answer = await self._ask(f"Paste your key for {whose}. It is not shown.", keep, secret=True)
        try:
            key = present if answer in keep else choices.bare_key(answer)
            self.environment[variable] = key
            await check()
            self._tell("The key works.")
        except (UserError, ModelError) as error:
            if isinstance(error, UserError) or error.kind in ("auth", "no_key", "setup"):
                self._tell(str(error), "error")
                return False
            self._tell(f"The key could not be checked. {error}", "warning")
        finally:
            self.environment[variable] = present
        self.environment[variable] = key
        if key != present:
            self._store(variable, key, present)
        return True

    def _store(self, variable: str, key: str, present: str) -> None:
        shadowed = present and present != self.keys.load().get(variable)
        self.keys.store(variable, key)
        self._tell(f"It is stored in {self.keys.path}, which only you can read.")
        if shadowed:
            self._tell(f"{variable} is set to another key, which wins at the next start. Unset it.", "warning")
