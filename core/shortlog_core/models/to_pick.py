"""The models to pick from, in /model's list and in an editor's picker.

The names come from the catalogue of known models, so no provider is asked for its list. An "offer" is a provider that
/auth offers.
"""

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

    entry: Callable[[str], Json]  # looks up one model
    everything: Callable[[], Json]  # loads the whole catalogue, which is slow


class ModelsToPick(NamedTuple):
    models: list[Model]
    in_use: str  # the name of one of them, or ""


def names_to_pick(sign_in: SignIn, catalogue: CatalogueAccess, today: str, *, fast: bool = False) -> list[str]:
    """The current model, the endpoints in the settings, and the main or fast models of each provider that has a key."""
    names = []
    if sign_in.model:
        names.append(sign_in.model)
    names += [endpoint.name for endpoint in sign_in.endpoints]
    for offer in OFFERS:
        if sign_in.variables.get(offer.key_variable):
            names += _models_of(offer, catalogue, today, fast=fast)
    return list(dict.fromkeys(names))  # without duplicates


def _models_of(offer: Offer, catalogue: CatalogueAccess, today: str, *, fast: bool) -> list[str]:
    """The provider's recommended models or, if all of those are retired, its other models in the catalogue."""
    # Loading the whole catalogue is slow. So first look up only the recommended models, and pass them to `shortlist` as
    # if they were the provider's own listing. It drops the retired ones.
    recommended = {}
    for name in offer.fast if fast else offer.main:
        model = Model(f"{offer.prefix}/{name}", vendor=offer.prefix)
        recommended[name] = entry_of(model, catalogue.entry)
    offered = shortlist(offer, listing=recommended, entries={}, today=today)
    if not offered.main and not offered.fast:
        offered = shortlist(offer, listing={}, entries=catalogue.everything(), today=today)
    return offered.fast if fast else offered.main
