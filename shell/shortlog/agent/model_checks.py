"""What /auth asks of a provider: its list of models, and whether a model answers with this key."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from shortlog.models import catalogue
from shortlog.models.client import Models
from shortlog.session.log import Emit
from shortlog.user import User
from shortlog_core import limits
from shortlog_core.models.choices import Offer
from shortlog_core.models.errors import ModelError
from shortlog_core.models.listing import ModelListing, lister
from shortlog_core.models.model import Model
from shortlog_core.models.request import Request, Said
from shortlog_core.models.shortlist import Shortlist, shortlist

_MOST_MODELS_FOR_A_KEY = 3


@dataclass
class ModelChecks:
    """The requests of one /auth, and what they have shown so far."""

    models: Models
    user: User
    emit: Emit
    environment: Mapping[str, str]
    answered: set[str] = field(default_factory=set)  # the models that need no second check
    missing: set[str] = field(default_factory=set)  # those that the provider does not have, or not for this key

    async def listing(self, endpoint: Model) -> ModelListing:
        """The endpoint's models, whose windows and prices are kept."""
        listing = await self.models.offered(lister(endpoint, self.environment), self.emit)
        try:
            self.models.keep_listing(endpoint.base_url, listing)
        except OSError as error:
            self.user.tell(f"The models' windows and prices cannot be kept: {error.strerror}.", "warning")
        return listing

    async def shortlist(self, offer: Offer) -> Shortlist:
        """The provider's models that are worth offering."""
        endpoint = await self.models.resolve(f"{offer.prefix}/{offer.main[0]}", self.emit)
        try:
            listing = await self.listing(endpoint)
        except ModelError:  # even a 401 proves nothing: a key may be allowed to chat and not to list
            listing = {}
        entries = await asyncio.to_thread(catalogue.everything)
        return shortlist(offer, listing, entries, today=time.strftime("%Y-%m-%d"))

    async def key(self, names: Sequence[str]) -> None:
        """Tries the key on the first of these models that exists. Raises ModelError."""
        failure = ModelError("not_found", "The provider lists no model to try it on.")
        for name in names[:_MOST_MODELS_FOR_A_KEY]:
            self.user.tell(f"Checking the key with one short request to {name}.")
            try:
                return await self.ask_by_name(name)
            except ModelError as error:
                if error.kind != "not_found":
                    raise
                self.missing.add(name)
                failure = error
        raise failure

    async def ask_by_name(self, name: str) -> None:
        model = await self.models.resolve(name, self.emit)
        await self.ask(model)

    async def ask(self, model: Model) -> None:
        """Sends one short request. Raises ModelError."""
        request = Request("Reply with OK.", [Said(text="OK?")], timeout=limits.KEY_CHECK_SECONDS, effort="off")
        try:
            await self.models.complete(model, request, "key_check", self.emit)
        except ModelError as error:
            showed_how_to_ask = error.kind == "transient" and error.retry_after == 0
            if not showed_how_to_ask:
                raise
            await self.models.complete(model, request, "key_check", self.emit)
        self.answered.add(model.name)
