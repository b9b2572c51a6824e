"""Which of a provider's models /auth offers. Our own picks only give the order, since names go stale."""

from collections.abc import Sequence
from typing import NamedTuple

from shortlog_core.models import catalogue
from shortlog_core.models.choices import Offer
from shortlog_core.models.listing import ModelListing
from shortlog_core.models.model import Model
from shortlog_core.values import Json

_MOST = 8


class Shortlist(NamedTuple):
    """Names with their provider's prefix, the best first."""

    main: list[str]
    fast: list[str]
    listed: bool  # the provider's own list has them


def shortlist(offer: Offer, listing: ModelListing, entries: Json, today: str) -> Shortlist:
    """The models that the provider lists and the catalogue's `entries` have not retired. `listing` may be empty."""
    living = {}
    for name, reported in (listing or _stand_in(offer, entries)).items():
        model = Model(f"{offer.prefix}/{name}", vendor=offer.prefix)
        facts = catalogue.entry_of(model, lambda key: entries.get(key, {})) | reported
        if _can_work(facts) and not catalogue.is_retired(facts, today):
            living[name] = facts
    others = [name for name, facts in living.items() if "alias_of" not in facts]
    # A model that nothing is known of may be a new one, or one for speech. It is offered only for want of others.
    others = [name for name in others if "supports_function_calling" in living[name]] or others
    newest = sorted(others, key=lambda name: -living[name].get("created", 0))
    cheapest = sorted(newest, key=lambda name: _price(living[name]))

    def best(picks: Sequence[str], rest: Sequence[str]) -> list[str]:
        names = [name for name in picks if name in living]
        if listing or not names:  # the catalogue alone vouches for too much
            names += [name for name in rest if name not in picks]
        return [f"{offer.prefix}/{name}" for name in names[:_MOST]]

    return Shortlist(best(offer.main, newest), best(offer.fast, cheapest), listed=bool(listing))


def _stand_in(offer: Offer, entries: Json) -> ModelListing:
    """What is believed to exist where the provider gives no list."""
    split = (name.partition("/") for name in sorted(catalogue.names(entries), reverse=True))
    known = [name for prefix, _, name in split if prefix == offer.prefix]
    return {name: {} for name in (*offer.main, *offer.fast, *known)}


def _can_work(facts: Json) -> bool:
    """Whether it can chat and call tools, as far as is known."""
    if "mode" not in facts:
        return facts.get("supports_function_calling") is not False
    return facts["mode"] in ("chat", "responses") and bool(facts.get("supports_function_calling"))


def _price(facts: Json) -> float:
    """A free model comes last, with the unpriced: it has too few requests a day to label every batch."""
    first_tier = facts.get("tiered_pricing") or [facts]
    return float(first_tier[0].get("input_cost_per_token") or "inf")
