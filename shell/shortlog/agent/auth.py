"""The dialogue of /auth and of the first run: choose a provider, give its key, and pick a main and a fast model.

An "offer" is a known provider in the menu. An "endpoint" is a model that the settings define by a name and a URL.
"""

from collections.abc import Awaitable, Callable, MutableMapping, Sequence
from contextlib import suppress
from functools import partial

from shortlog.agent.model_checks import ModelChecks
from shortlog.agent.model_choice import ModelChoice
from shortlog.environment import user_environment
from shortlog.settings.keys import Keys
from shortlog_core.errors import UserError
from shortlog_core.models import choices
from shortlog_core.models.errors import ModelError
from shortlog_core.models.listing import own_names
from shortlog_core.models.model import Model
from shortlog_core.models.providers import vendor_at
from shortlog_core.models.shortlist import Shortlist
from shortlog_core.text import one_line

_PROVIDER_QUESTION = "Which model? Choose a provider, or type provider/model or a server's URL."
_OWN_SERVER = "a server of your own, by URL"
_NO_LABELS = "off: no labels"
_MAIN_QUESTION = "Which main model? It does the work. Choose one, or type its name."
_FAST_QUESTION = "Which fast model? It labels each batch of tool calls."

_Check = Callable[[], Awaitable[None]]  # sends a request, and raises ModelError if that fails


class _DismissedError(Exception):
    """The user dismissed a question without answering, which ends the dialogue."""


class _OwnServer:
    """A model server that the user gave by URL, and what is known about it so far."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.key_variable = ""  # the environment variable for its API key; "" unless the server demands a key
        self.model_names: list[str] = []


class Auth:
    """The questions of /auth, from the choice of a provider to the saved models."""

    def __init__(self, choice: ModelChoice, keys: Keys, environment: MutableMapping[str, str]) -> None:
        """`environment` is modified: the models read their keys and URLs from it, so new keys and URLs go there."""
        self.choice = choice
        self.keys = keys
        self.environment = environment
        self._tell = choice.user.tell
        self._checks = ModelChecks(choice.models, choice.user, choice.emit, environment)

    async def run(self) -> None:
        """Asks until the models are set or the user gives up. No server is contacted before the user has chosen it."""
        with suppress(_DismissedError):
            while True:
                try:
                    return await self._choose()
                except (UserError, ModelError) as error:
                    self._tell(str(error), "error")

    async def _ask(self, title: str, options: Sequence[str], secret: bool = False) -> str:
        """The option that the user chooses, or what they type."""
        answer = await self.choice.user.ask(title, options, secret)
        if answer is None:
            raise _DismissedError
        if isinstance(answer, int):
            return options[answer]
        return answer

    async def _choose(self) -> None:
        provider_rows = [offer.row(self.environment) for offer in choices.offers(self.environment)]
        endpoints = [endpoint.name for endpoint in self.choice.models.endpoints]
        answer = await self._ask(_PROVIDER_QUESTION, [*endpoints, *provider_rows, _OWN_SERVER])
        if answer == _OWN_SERVER:
            answer = await self._ask("The server's URL, like http://127.0.0.1:8080/v1", options=())
        url = choices.server_url(answer)
        offer = choices.offer_for(answer)  # the known provider that the answer names, if any
        means_an_endpoint = answer in endpoints or " " in answer  # one from the settings, or a new "NAME URL"
        if url:
            await self._set_up_server(_OwnServer(url))
        elif offer and answer in provider_rows:  # picked from the list
            await self._set_up_provider(offer)
        elif offer and not means_an_endpoint:  # typed as "provider" or "provider/model"
            _, _, typed_main = answer.partition("/")
            await self._set_up_provider(offer, typed_main)
        else:  # an endpoint or any other model name, handled as /model would
            await self.choice.set(answer, fast=False)

    async def _set_up_provider(self, offer: choices.Offer, typed_main: str = "") -> None:
        """Signs in, and sets the main and the fast model. `typed_main` is the main model, if the user has typed one."""
        shortlist = await self._sign_in(offer)
        main = _with_prefix(offer, typed_main)
        typed_a_usable_model = typed_main and await self._is_usable_by_name(main)
        if not typed_a_usable_model:
            main = await self._choose_model(offer, _MAIN_QUESTION, shortlist.main)
        await self.choice.set(main, fast=False, hint=False)
        fast = await self._choose_model(offer, _FAST_QUESTION, [*shortlist.fast, _NO_LABELS])
        await self.choice.set(fast, fast=True)

    async def _choose_model(self, offer: choices.Offer, title: str, names: Sequence[str]) -> str:
        """Asks until the user gives a model that the provider has, or "off"."""
        while True:
            answer = await self._ask(title, [name for name in names if name not in self._checks.unavailable])
            if answer in (_NO_LABELS, "off"):
                return "off"
            name = _with_prefix(offer, answer)
            if await self._is_usable_by_name(name):
                return name

    async def _sign_in(self, offer: choices.Offer) -> Shortlist:
        """Asks for the region and the API key until the provider accepts them. Returns the models to offer."""
        shortlist = Shortlist(main=[], fast=[], listed=False)  # replaced by `check`, since listing models needs the key
        url_before = self.environment.get(offer.url_variable, "")

        async def check() -> None:
            nonlocal shortlist
            shortlist = await self._checks.shortlist(offer)
            await self._checks.check_key(shortlist.fast)

        while True:
            url = url_before
            if offer.regions:
                url = await self._ask_for_region(offer, url_before)
            self.environment[offer.url_variable] = url  # temporary: the URL is saved only once a key is accepted
            try:
                if await self._ask_for_key(offer.key_variable, offer.prefix, check):
                    break
            finally:
                self.environment[offer.url_variable] = url_before
        if url != url_before:
            self._save_region(offer.url_variable, url)
        if not shortlist.listed:
            self._tell(f"{offer.prefix} gave no list of its models, so those below are the catalogue's.", "warning")
        return shortlist

    async def _ask_for_region(self, offer: choices.Offer, current_url: str) -> str:
        urls = choices.regions(offer, current_url)  # keyed by the menu's row for each region
        while True:
            answer = await self._ask("Which region issued your key? Choose one, or type its URL.", list(urls))
            url = urls.get(answer) or choices.server_url(answer)
            if url:
                return url
            # The answer is not echoed, since the user may have pasted the key here by mistake.
            self._tell("That is neither a region's number nor a URL.", "error")

    def _save_region(self, variable: str, url: str) -> None:
        self.choice.config.save(("env", variable), url)
        self.environment[variable] = url
        self._tell(f"The region is saved as env.{variable} in {self.choice.config.user_file}.")
        exported_url = user_environment().get(variable, "").strip()  # as set in the user's shell
        if exported_url and exported_url != url:
            self._tell(f"{variable} is set to another URL, which wins at the next start. Unset it.", "warning")

    async def _set_up_server(self, server: _OwnServer) -> None:
        await self._check_with_key_if_needed(server, partial(self._list_models, server))
        main = await self._choose_main_at(server)
        self.choice.add_endpoint(main, server.url, server.key_variable)
        await self.choice.set(main, fast=False, hint=False)

        others = [name for name in server.model_names if name != main]
        answer = await self._ask(_FAST_QUESTION, [*others, main, _NO_LABELS])
        fast = "off" if answer == _NO_LABELS else answer
        if fast not in (main, "off"):  # the main model's endpoint is already saved
            self.choice.add_endpoint(fast, server.url, server.key_variable)
        await self.choice.set(fast, fast=True)

    async def _list_models(self, server: _OwnServer) -> None:
        endpoint = Model(name=server.url, base_url=server.url, env_key=server.key_variable)
        server.model_names = own_names(await self._checks.listing(endpoint))

    async def _choose_main_at(self, server: _OwnServer) -> str:
        while True:
            name = await self._ask(_MAIN_QUESTION, server.model_names)
            send_request = partial(self._try_model_at, server, name)
            check = partial(self._check_with_key_if_needed, server, send_request)
            if await self._is_usable(name, check):
                return name

    async def _try_model_at(self, server: _OwnServer, name: str) -> None:
        model = Model(name, base_url=server.url, env_key=server.key_variable, vendor=vendor_at(server.url))
        await self._checks.check_model(model)

    async def _check_with_key_if_needed(self, server: _OwnServer, check: _Check) -> None:
        """Runs a check, and asks for an API key if the server demands one.

        Some servers list their models without a key but need one for a chat request. So both the listing and the chat
        request are run through this method.
        """
        try:
            await check()
        except ModelError as error:
            already_has_key = bool(server.key_variable)
            if error.kind != "auth" or already_has_key:
                raise
            server.key_variable = choices.key_variable_for(server.url)
            key_accepted = False
            while not key_accepted:
                key_accepted = await self._ask_for_key(server.key_variable, server.url, check)

    async def _is_usable_by_name(self, name: str) -> bool:
        return await self._is_usable(name, partial(self._checks.check_named_model, name))

    async def _is_usable(self, name: str, check: _Check) -> bool:
        """Whether the model may be chosen: it answers, or fails with an error that may be temporary."""
        if name in self._checks.answered:
            return True
        self._tell(f"Checking {one_line(name, 80)} with one short request.")
        try:
            await check()
        except ModelError as error:
            if error.kind in ("auth", "not_found"):
                self._checks.unavailable.add(name)
                self._tell(str(error), "error")
                return False
            self._tell(f"The model could not be checked. {error}", "warning")
        return True

    async def _ask_for_key(self, variable: str, provider: str, check: _Check) -> bool:
        """Asks once for an API key, and returns whether it was accepted. A rejected key is neither stored nor used.

        If the check fails for a reason unrelated to the key, such as a timeout, the key is accepted with a warning.
        """
        old_key = self.environment.get(variable, "")
        options = []
        if old_key:
            options.append(f"use {variable}, which is set")
        answer = await self._ask(f"Paste your key for {provider}. It is not shown.", options, secret=True)
        try:
            keeps_old_key = answer in options
            key = old_key if keeps_old_key else choices.bare_key(answer)  # raises UserError for a malformed key
            self.environment[variable] = key  # temporary: `finally` undoes this, even after an interrupt
            await check()
            self._tell("The key works.")
        except (UserError, ModelError) as error:
            if isinstance(error, UserError) or error.kind in ("auth", "no_key", "setup"):
                self._tell(str(error), "error")
                return False
            self._tell(f"The key could not be checked. {error}", "warning")
        finally:
            self.environment[variable] = old_key
        self.environment[variable] = key  # accepted, so this time it stays
        if key != old_key:
            self._store(variable, key, old_key)
        return True

    def _store(self, variable: str, key: str, old_key: str) -> None:
        # An old key that is not in our key file came from the user's own environment.
        set_by_the_user = old_key and old_key != self.keys.load().get(variable)
        self.keys.store(variable, key)
        self._tell(f"It is stored in {self.keys.path}, which only you can read.")
        if set_by_the_user:
            self._tell(f"{variable} is set to another key, which wins at the next start. Unset it.", "warning")


def _with_prefix(offer: choices.Offer, name: str) -> str:
    """A model's name as provider/model. The word "off", which turns labels off, is returned unchanged."""
    if name == "off" or name.startswith(f"{offer.prefix}/"):
        return name
    return f"{offer.prefix}/{name}"
