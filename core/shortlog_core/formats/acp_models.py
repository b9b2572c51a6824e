"""The Agent Client Protocol: the models in an editor's picker. They are what /auth offers when it gets no list."""

from collections.abc import Callable
from typing import NamedTuple

from shortlog_core.models.catalogue import entry_of
from shortlog_core.models.choices import OFFERS, Offer
from shortlog_core.models.model import Model
from shortlog_core.models.shortlist import shortlist
from shortlog_core.models.sign_in import SignIn
from shortlog_core.values import Json


class CatalogueAccess(NamedTuple):
    """The two ways to read the catalogue of models."""

    entry: Callable[[str], Json]
    everything: Callable[[], Json]  # slow


def names_to_pick(sign_in: SignIn, catalogue: CatalogueAccess, today: str) -> list[str]:
    """The model that is set, the endpoints, and the main models of each provider that has a key."""
    names = []
    if sign_in.model:
        names.append(sign_in.model)
    names += [endpoint.name for endpoint in sign_in.endpoints]
    for offer in OFFERS:
        if sign_in.variables.get(offer.key_variable):
            names += _main_models(offer, catalogue, today)
    return list(dict.fromkeys(names))


def _main_models(offer: Offer, catalogue: CatalogueAccess, today: str) -> list[str]:
    # While one of our own picks remains, the shortlist has no others. So their entries are usually all it needs.
    picks = {}
    for name in offer.main:
        model = Model(f"{offer.prefix}/{name}", vendor=offer.prefix)
        picks[name] = entry_of(model, catalogue.entry)
    remaining = shortlist(offer, listing=picks, entries={}, today=today).main
    if remaining:
        return remaining
    return shortlist(offer, listing={}, entries=catalogue.everything(), today=today).main
