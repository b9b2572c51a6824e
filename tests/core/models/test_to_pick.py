import pytest

from shortlog_core.models.choices import offer_for
from shortlog_core.models.model import Model
from shortlog_core.models.shortlist import shortlist
from shortlog_core.models.sign_in import SignIn
from shortlog_core.models.to_pick import CatalogueAccess, names_to_pick

TODAY = "2026-06-01"
OFFER = offer_for("anthropic")
FIRST, SECOND = OFFER.main
WITH_A_KEY = SignIn(model="", endpoints=[], variables={"ANTHROPIC_API_KEY": "k"})

LIVING = {"litellm_provider": "anthropic", "mode": "chat", "supports_function_calling": True}
RETIRED = LIVING | {"deprecation_date": "2026-01-01"}
DUE_LATER = LIVING | {"deprecation_date": "2027-01-01"}
NO_TOOLS = LIVING | {"supports_function_calling": False}


def catalogue_of(entries):
    return CatalogueAccess(entry=lambda name: entries.get(name, {}), everything=lambda: entries)


@pytest.mark.parametrize(
    ("entries", "names"),
    [
        ({}, [FIRST, SECOND]),
        ({FIRST: DUE_LATER, SECOND: LIVING, "other": LIVING}, [FIRST, SECOND]),
        ({FIRST: RETIRED, SECOND: LIVING, "other": LIVING}, [SECOND]),
        ({FIRST: LIVING, SECOND: NO_TOOLS}, [FIRST]),
        ({FIRST: RETIRED, SECOND: RETIRED, "other": LIVING}, ["other"]),
    ],
)
def test_a_provider_has_the_models_that_auth_offers(entries, names):
    picked = names_to_pick(WITH_A_KEY, catalogue_of(entries), TODAY)
    assert picked == [f"anthropic/{name}" for name in names]
    assert picked == shortlist(OFFER, {}, entries, TODAY).main


def test_the_whole_catalogue_is_not_read_while_a_pick_remains():
    catalogue = catalogue_of({FIRST: RETIRED})._replace(everything=lambda: pytest.fail("It was read."))
    assert names_to_pick(WITH_A_KEY, catalogue, TODAY) == [f"anthropic/{SECOND}"]


def test_the_set_model_and_the_endpoints_come_first_and_once_even_if_retired():
    endpoints = [Model("local", "http://127.0.0.1:1/v1")]
    sign_in = WITH_A_KEY._replace(model=f"anthropic/{SECOND}", endpoints=endpoints)
    for entries in ({}, {SECOND: RETIRED}):
        names = names_to_pick(sign_in, catalogue_of(entries), TODAY)
        assert names == [f"anthropic/{SECOND}", "local", f"anthropic/{FIRST}"]


def test_the_fast_model_is_picked_from_the_small_ones():
    names = names_to_pick(WITH_A_KEY, catalogue_of({}), TODAY, fast=True)
    assert names == [f"anthropic/{name}" for name in OFFER.fast]
