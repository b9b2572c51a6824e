"""The first run and /auth: from a provider and its key to a main and a fast model."""

from collections.abc import Awaitable, Callable, MutableMapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from shortlog.agent.model_choice import ModelChoice
from shortlog.settings.keys import Keys
from shortlog_core import limits
from shortlog_core.errors import UserError
from shortlog_core.models import choices
from shortlog_core.models.errors import ModelError
from shortlog_core.models.model import Model
from shortlog_core.models.request import Request, Said

_SERVER = "a server of your own, by URL"
_NO_LABELS = "off: no labels"


class _LeftError(Exception):
    """The user gave no answer."""


@dataclass
class Auth:
    choice: ModelChoice
    keys: Keys
    environment: MutableMapping[str, str]  # from which the models take their keys

    async def run(self) -> None:
        """It contacts no address before the user has chosen it."""
        with suppress(_LeftError):
            while True:
                try:
                    return await self._choose()
                except (UserError, ModelError) as error:
                    self.choice.user.tell(str(error), "error")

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

    async def _provider(self, offer: choices.Offer, main: str) -> None:
        models, emit, fast = self.choice.models, self.choice.emit, f"{offer.prefix}/{offer.fast}"

        async def check() -> None:
            self.choice.user.tell(f"Checking the key with one short request to {fast}.")
            request = Request("Reply with OK.", [Said(text="OK?")], timeout=limits.KEY_CHECK_SECONDS, effort="off")
            await models.complete(await models.resolve(fast, emit), request, "key_check", emit)

        def named(name: str) -> str:
            return name if name == "off" or name.startswith(f"{offer.prefix}/") else f"{offer.prefix}/{name}"

        await self._key(offer.key_variable, offer.prefix, check)
        main = main or await self._main([*map(named, offer.main)])
        await self.choice.set(named(main), fast=False, hint=False)
        await self.choice.set(named(await self._fast([fast])), fast=True)

    async def _server(self, url: str) -> None:
        variable = ""
        names: list[str] = []

        async def list_models() -> None:
            names[:] = await self.choice.models.offered(Model(url, url, variable), self.choice.emit)

        try:
            await list_models()
        except ModelError as error:
            if error.kind != "auth":
                raise
            await self._key(variable := choices.key_variable_for(url), url, list_models)
        main = await self._main(names)
        self.choice.add_endpoint(main, url, variable)
        await self.choice.set(main, fast=False, hint=False)
        fast = await self._fast(sorted(names or [main], key=lambda name: name == main))
        if fast not in (main, "off"):
            self.choice.add_endpoint(fast, url, variable)
        await self.choice.set(fast, fast=True)

    async def _main(self, names: Sequence[str]) -> str:
        return await self._ask("Which main model? It does the work. Choose one, or type its name.", names)

    async def _fast(self, names: Sequence[str]) -> str:
        answer = await self._ask("Which fast model? It labels each batch of tool calls.", [*names, _NO_LABELS])
        return "off" if answer == _NO_LABELS else answer

    async def _key(self, variable: str, whose: str, check: Callable[[], Awaitable[None]]) -> None:
        """A key that is refused is neither stored nor used."""
        tell, present = self.choice.user.tell, self.environment.get(variable, "")
        keep = [f"use {variable}, which is set"] if present else []
        while True:
            answer = await self._ask(f"Paste your key for {whose}. It is not shown.", keep, secret=True)
            try:
                key = self.environment[variable] = present if answer in keep else choices.bare_key(answer)
                await check()
                tell("The key works.")
                break
            except (UserError, ModelError) as error:
                if isinstance(error, ModelError) and error.kind not in ("auth", "setup"):
                    tell(f"The key could not be checked. {error}", "warning")
                    break
                tell(str(error), "error")
            finally:
                self.environment[variable] = present
        self.environment[variable] = key
        if key != present:
            shadowed = present and present != self.keys.load().get(variable)
            self.keys.store(variable, key)
            tell(f"It is stored in {self.keys.path}, which only you can read.")
            if shadowed:
                tell(f"{variable} is set to another key, which wins at the next start. Unset it.", "warning")
