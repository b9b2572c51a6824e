"""The requests that /auth sends to a provider: to list its models, and to test whether a model answers."""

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
from shortlog_core.models.listing import ModelListing, listing_endpoint
from shortlog_core.models.model import Model
from shortlog_core.models.request import Request, Said
from shortlog_core.models.shortlist import Shortlist, shortlist
from shortlog_core.text import duration

_MOST_MODELS_FOR_A_KEY = 3  # a key is tried on at most this many models, if the earlier ones do not exist


@dataclass
class ModelChecks:
    """The test requests of one run of /auth, and their results so far."""

    models: Models
    user: User
    emit: Emit
    environment: Mapping[str, str]
    answered: set[str] = field(default_factory=set)  # models that have answered, and need no second check
    unavailable: set[str] = field(default_factory=set)  # models that do not exist, or that this key may not use

    async def listing(self, endpoint: Model) -> ModelListing:
        """Fetches the endpoint's list of models, and saves their context window sizes and prices."""
        listing = await self.models.offered(listing_endpoint(endpoint, self.environment), self.emit)
        try:
            self.models.keep_listing(endpoint.base_url, listing)
        except OSError as error:
            self.user.tell(f"The models' windows and prices cannot be kept: {error.strerror}.", "warning")
        return listing

    async def shortlist(self, offer: Offer) -> Shortlist:
        """The main and fast models to show to the user. `offer` is a provider in the /auth menu."""
        # Any model of the provider resolves to the provider's URL and key, so take the first recommended one.
        endpoint = await self.models.resolve(f"{offer.prefix}/{offer.main[0]}", self.emit)
        try:
            listing = await self.listing(endpoint)
        except ModelError:  # even a 401 proves nothing: a key may be allowed to chat and not to list
            listing = {}
        catalogue_entries = await asyncio.to_thread(catalogue.everything)
        return shortlist(offer, listing, catalogue_entries, today=time.strftime("%Y-%m-%d"))

    async def check_key(self, names: Sequence[str]) -> None:
        """Tests the API key on the first of these models that exists. Raises ModelError if the test fails."""
        failure = ModelError("not_found", "The provider lists no model to try it on.")
        for name in names[:_MOST_MODELS_FOR_A_KEY]:
            self.user.tell(f"Checking the key with one short request to {name}.")
            try:
                return await self.check_named_model(name)
            except ModelError as error:
                if error.kind != "not_found":
                    raise
                self.unavailable.add(name)
                failure = error
        raise failure

    async def check_named_model(self, name: str) -> None:
        """Looks up a model by its name, such as "openai/gpt-5", and runs `check_model` on it."""
        model = await self.models.resolve(name, self.emit)
        await self.check_model(model)

    async def check_model(self, model: Model) -> None:
        """Tests the model with one short request. Raises ModelError if that fails."""
        request = Request("Reply with OK.", [Said(text="OK?")], timeout=limits.KEY_CHECK_SECONDS, effort="off")
        began = time.monotonic()
        try:
            await self.models.complete(model, request, "key_check", self.emit)
        except ModelError as error:
            # A transient error with no delay is how the client reports that the provider rejected a request option. The
            # client corrects that option in the next request.
            retry_at_once = error.kind == "transient" and error.retry_after == 0
            if not retry_at_once:
                raise
            await self.models.complete(model, request, "key_check", self.emit)
        self.answered.add(model.name)
        seconds = time.monotonic() - began
        if seconds > limits.LABEL_SECONDS:
            self.user.tell(_too_slow_for_labels(model.name, seconds), "warning")


def _too_slow_for_labels(name: str, seconds: float) -> str:
    return (
        f"{name} took {duration(seconds)} to answer, and a label may take only {duration(limits.LABEL_SECONDS)}. "
        "If it stays that slow, choose another fast model. The setting is fastModel, and /model --fast NAME changes it."
    )
