"""Reading an endpoint's list of models, and choosing from it."""

import pytest

from shortlog_core.models import choices
from shortlog_core.models.choices import Offer
from shortlog_core.models.errors import ModelError
from shortlog_core.models.listing import own_names, read_listing
from shortlog_core.models.providers import with_fallbacks
from shortlog_core.models.shortlist import shortlist

OFFER = Offer("maker", "Maker", main=("pick", "old"), fast=("small",))
CHAT = {"litellm_provider": "maker", "mode": "chat", "supports_function_calling": True}
ENTRIES = {
    "maker/pick": CHAT | {"input_cost_per_token": 5, "deprecation_date": "2030-01-01"},
    "maker/old": CHAT | {"deprecation_date": "2020-01-01"},
    "maker/small": CHAT | {"input_cost_per_token": 2},
    "maker/cheap": CHAT | {"tiered_pricing": [{"input_cost_per_token": 1}]},
    "maker/dear": CHAT | {"input_cost_per_token": 9},
    "maker/embed": {"litellm_provider": "maker", "mode": "embedding"},
}


@pytest.mark.parametrize(
    ("item", "facts"),
    [
        ({"context_length": 9, "top_provider": {"context_length": 8}}, {"max_input_tokens": 8}),
        ({"max_model_len": 8}, {"max_input_tokens": 8}),
        ({"meta": {"n_ctx": 8, "n_ctx_train": 99}}, {"max_input_tokens": 8}),
        ({"meta": {"n_ctx_train": 99}}, {}),
        ({"context_length": "large", "max_model_len": 0, "context_window": True, "meta": None}, {}),
        ({"pricing": {"prompt": "0.5", "completion": "0"}}, {"input_cost_per_token": 0.5, "output_cost_per_token": 0}),
        ({"pricing": {"prompt": "-1", "completion": 0.3}}, {}),
        ({"supported_parameters": ["seed"]}, {"supports_function_calling": False}),
    ],
)
def test_what_a_list_says_of_a_model(item, facts):
    assert read_listing({"data": [{"id": "m", **item}]}) == {"m": facts}


@pytest.mark.parametrize("body", [None, "text", {}, {"data": 5}, {"data": ["m"]}, {"data": [{"name": "m"}]}])
def test_a_list_of_no_known_form_is_an_error(body):
    with pytest.raises(ModelError):
        read_listing(body)


def test_an_alias_is_listed_but_is_no_model_of_its_own():
    listing = read_listing([{"id": "a", "aliases": ["a-latest", "b"]}, {"id": "b"}])
    assert [*listing] == ["a", "a-latest", "b"]
    assert own_names(listing) == ["a", "b"]


@pytest.mark.parametrize(
    ("listed", "today", "main", "fast"),
    [
        ("dear small pick", "2026-01-01", "pick small dear", "small pick dear"),
        ("old embed cheap dear unknown", "2026-01-01", "dear cheap", "cheap dear"),
        ("old embed unknown", "2026-01-01", "unknown", "unknown"),
        ("pick small", "2030-01-01", "small", "small"),
        ("", "2026-01-01", "pick", "small"),
        ("", "2030-01-01", "small dear cheap", "small"),
    ],
)
def test_only_what_is_listed_and_not_retired_is_offered(listed, today, main, fast):
    listing = {name: {"created": at} for at, name in enumerate(listed.split())}
    found = shortlist(OFFER, listing, ENTRIES, today)
    assert [" ".join(names).replace("maker/", "") for names in (found.main, found.fast)] == [main, fast]


@pytest.mark.parametrize(
    ("present", "first"),
    [
        ("", "International"),
        ("https://dashscope.aliyuncs.com/compatible-mode/v1", "China"),
        ("http://127.0.0.1:1/v1", "as in DASHSCOPE_API_BASE"),
    ],
)
def test_the_region_that_is_set_comes_first(present, first):
    assert next(iter(choices.regions(choices.offer_for("dashscope"), present))).startswith(first)


def test_a_blank_variable_gives_way_to_the_next_source():
    found = with_fallbacks(
        {"A": "set", "B": "", "C": " ", "D": ""}, {"A": "given", "B": "given"}, {"B": "x", "C": "stored"}
    )
    assert found == {"A": "set", "B": "given", "C": "stored"}
