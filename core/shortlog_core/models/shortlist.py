"""Choosing which of a provider's models /auth offers.

Built-in recommendations go out of date, so they only set the order. The provider's list says what exists.
"""

from collections.abc import Sequence
from typing import NamedTuple

from shortlog_core.models import catalogue
from shortlog_core.models.choices import Offer
from shortlog_core.models.listing import ModelListing, own_names
from shortlog_core.models.model import Model
from shortlog_core.values import Json

_MOST_OFFERED = 8


class Shortlist(NamedTuple):
    """The models to offer for each role, as provider/model, the best first."""

    main: list[str]
    fast: list[str]
    listed: bool  # True if the provider listed these names; False if they are from recommendations and the catalogue


def shortlist(offer: Offer, listing: ModelListing, entries: Json, today: str) -> Shortlist:
    """The models in the provider's `listing` that are worth offering.

    `listing` is empty if the provider gave no list. `entries` is litellm's catalogue of models. `today` is an ISO date.
    """
    usable = _usable_models(offer, listing or _assumed_listing(offer, entries), entries, today)
    candidates = own_names(usable)  # without aliases
    # Prefer models that are known to call tools. Any other may just be new, but may also be a speech model.
    with_tools = [name for name in candidates if "supports_function_calling" in usable[name]]
    newest = sorted(with_tools or candidates, key=lambda name: usable[name].get("created", 0), reverse=True)
    cheapest = sorted(newest, key=lambda name: _price(usable[name]))

    def best(recommended: Sequence[str], rest: Sequence[str]) -> list[str]:
        names = [name for name in recommended if name in usable]
        # The catalogue has many models that a provider no longer serves. So without a listing, offer the rest only if
        # no recommended model is left.
        if listing or not names:
            names += [name for name in rest if name not in recommended]
        return [f"{offer.prefix}/{name}" for name in names[:_MOST_OFFERED]]

    return Shortlist(main=best(offer.main, newest), fast=best(offer.fast, cheapest), listed=bool(listing))


def _usable_models(offer: Offer, listing: ModelListing, entries: Json, today: str) -> ModelListing:
    """The listed models that can chat and call tools and are not retired, with the catalogue's facts added."""
    usable = {}
    for name, reported in listing.items():
        model = Model(f"{offer.prefix}/{name}", vendor=offer.prefix)
        facts = catalogue.entry_of(model, look_up=lambda key: entries.get(key, {})) | reported
        if _can_chat_and_call_tools(facts) and not catalogue.is_retired(facts, today):
            usable[name] = facts
    return usable


def _assumed_listing(offer: Offer, entries: Json) -> ModelListing:
    """A listing for a provider that gave none: the recommended models, then the catalogue's."""
    names = [*offer.main, *offer.fast]
    for full_name in sorted(catalogue.names(entries), reverse=True):
        prefix, _, name = full_name.partition("/")
        if prefix == offer.prefix:
            names.append(name)
    return {name: {} for name in names}


def _can_chat_and_call_tools(facts: Json) -> bool:
    is_in_catalogue = "mode" in facts
    if not is_in_catalogue:  # assume that it can, unless its endpoint says otherwise
        return facts.get("supports_function_calling") is not False
    return facts["mode"] in catalogue.CHAT_MODES and bool(facts.get("supports_function_calling"))


def _price(facts: Json) -> float:
    """The price of a token of input, to sort by."""
    price = facts.get("input_cost_per_token")
    if tiers := facts.get("tiered_pricing"):  # the price depends on the prompt's size, so take the first tier's
        price = tiers[0].get("input_cost_per_token")
    # Free models sort last, like unpriced ones: their daily request limits are too low to label every batch.
    if not price:
        return float("inf")
    return float(price)
