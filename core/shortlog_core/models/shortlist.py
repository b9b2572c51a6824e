"""Which of a provider's models /auth offers. Our own picks only give the order, since names go stale."""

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
    listed: bool  # the provider's own list has them


def shortlist(offer: Offer, listing: ModelListing, entries: Json, today: str) -> Shortlist:
    """The models that the provider lists and the catalogue's `entries` have not retired. `listing` may be empty."""
    living = _living(offer, listing or _stand_in(offer, entries), entries, today)
    candidates = own_names(living)
    # A model that nothing is known of may be a new one, or one for speech. It is offered only for want of others.
    known = [name for name in candidates if "supports_function_calling" in living[name]]
    newest = sorted(known or candidates, key=lambda name: living[name].get("created", 0), reverse=True)
    cheapest = sorted(newest, key=lambda name: _price(living[name]))

    def best(picks: Sequence[str], rest: Sequence[str]) -> list[str]:
        names = [name for name in picks if name in living]
        if listing or not names:  # the catalogue alone vouches for too much
            names += [name for name in rest if name not in picks]
        return [f"{offer.prefix}/{name}" for name in names[:_MOST_OFFERED]]

    return Shortlist(main=best(offer.main, newest), fast=best(offer.fast, cheapest), listed=bool(listing))


def _living(offer: Offer, listing: ModelListing, entries: Json, today: str) -> ModelListing:
    """The listed models that can do the work and are not retired, with the catalogue's facts added."""
    living = {}
    for name, reported in listing.items():
        model = Model(f"{offer.prefix}/{name}", vendor=offer.prefix)
        facts = catalogue.entry_of(model, look_up=lambda key: entries.get(key, {})) | reported
        if _can_work(facts) and not catalogue.is_retired(facts, today):
            living[name] = facts
    return living


def _stand_in(offer: Offer, entries: Json) -> ModelListing:
    """What is believed to exist where the provider gives no list."""
    names = [*offer.main, *offer.fast]
    for full_name in sorted(catalogue.names(entries), reverse=True):
        prefix, _, name = full_name.partition("/")
        if prefix == offer.prefix:
            names.append(name)
    return {name: {} for name in names}


def _can_work(facts: Json) -> bool:
    """Whether it can chat and call tools, as far as is known."""
    if "mode" not in facts:
        return facts.get("supports_function_calling") is not False
    return facts["mode"] in catalogue.CHAT_MODES and bool(facts.get("supports_function_calling"))


def _price(facts: Json) -> float:
    """The price of a token of input, to sort by."""
    tiers = facts.get("tiered_pricing") or [facts]
    price = tiers[0].get("input_cost_per_token")
    if not price:  # a free model comes last, with the unpriced: it has too few requests a day to label every batch
        return float("inf")
    return float(price)
