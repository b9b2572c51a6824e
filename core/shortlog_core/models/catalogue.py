"""Reading a model's limits, wire and prices from its entry in litellm's catalogue of models."""

import re
from collections.abc import Callable
from typing import NamedTuple

from shortlog_core.events import Usage
from shortlog_core.models.model import LITELLM, Model
from shortlog_core.values import Json

CHAT_MODES = ("chat", "responses")
_LONG_PROMPT_KEY = r"(?P<base_key>\w+)_above_(?P<thousands>\d+)k_tokens"


class _LongPromptRate(NamedTuple):
    """A price that replaces the usual one when the prompt is longer than `threshold` tokens."""

    key: str  # such as "input_cost_per_token_above_200k_tokens"
    base_key: str  # the key of the usual price, such as "input_cost_per_token"
    threshold: int


def described(model: Model, look_up: Callable[[str], Json], reported: Json | None = None) -> Model:
    """The model with its catalogue entry attached, and its context window, image support and wire filled in.

    A value from the user's settings is kept. Next in priority is `reported`, the facts from the endpoint's own list of
    models, and last is the catalogue. `look_up` returns the catalogue's entry for a key, or {}.
    """
    entry = entry_of(model, look_up)
    model = model._replace(entry=entry or None, reported=reported or None)
    if not model.window:
        model = model._replace(window=model.fact("max_input_tokens"))
    if model.images is None:
        model = model._replace(images=entry.get("supports_vision"))
    # "all_turns" marks a model that needs its earlier reasoning sent back. Only OpenAI's Responses API can do that, so
    # the model refuses tools on any other API.
    needs_responses = entry.get("mode") == "responses" or "all_turns" in entry.get("reasoning_contexts", ())
    has_openai_prefix = model.vendor == "openai" and bool(model.remote_name)  # openai/MODEL, reached directly
    if needs_responses and has_openai_prefix:
        model = model._replace(wire="responses")
    return model


def entry_of(model: Model, look_up: Callable[[str], Json]) -> Json:
    """The model's entry, or {}. An entry of the same name from another provider does not count."""
    if not model.vendor:
        return {}
    for key in _possible_keys(model):
        entry = look_up(key)
        if "alias_of" in entry:
            entry = look_up(entry["alias_of"])
        if str(entry.get("litellm_provider")).startswith(model.vendor):
            return entry
    return {}


def _possible_keys(model: Model) -> list[str]:
    """The keys under which the catalogue may list the model, the most specific first."""
    name = model.name_at_endpoint
    goes_through_litellm = model.by_name and not model.remote_name
    if goes_through_litellm:  # the name still has its provider prefix
        _, _, name = model.name.removeprefix(LITELLM).partition("/")
    _, _, last_part = name.rpartition("/")
    return list(dict.fromkeys([f"{model.vendor}/{name}", name, last_part]))


def is_retired(entry: Json, today: str) -> bool:
    """Whether the model's deprecation date is today or earlier. Both are ISO dates, so they compare as strings."""
    return "deprecation_date" in entry and str(entry["deprecation_date"]) <= today


def names(entries: Json) -> set[str]:
    """Every model that can chat, as `provider/model`."""
    full_names = set()
    for name, entry in entries.items():
        if entry.get("mode") in CHAT_MODES:
            provider = entry["litellm_provider"]
            if provider.startswith("vertex_ai-"):  # the catalogue subdivides it, as in "vertex_ai-language-models"
                provider = "vertex_ai"
            full_names.add(f"{provider}/{name.removeprefix(provider + '/')}")
    return full_names


def has_price(model: Model) -> bool:
    reports_each_cost = model.vendor == "openrouter"  # its replies state their own cost
    return reports_each_cost or "input_cost_per_token" in _rates(model, prompt_tokens=0)


def priced(model: Model, usage: Usage) -> Usage:
    """The usage with `cost` filled in. It is unchanged if the provider reported a cost, or the prices are unknown."""
    rates = _rates(model, usage.input)
    if usage.cost is not None or "input_cost_per_token" not in rates:
        return usage
    input_rate = rates["input_cost_per_token"]
    cost = (usage.input - usage.cached - usage.cache_written) * input_rate
    cost += usage.cached * (rates.get("cache_read_input_token_cost") or input_rate)
    cost += usage.cache_written * (rates.get("cache_creation_input_token_cost") or input_rate)
    cost += usage.output * rates.get("output_cost_per_token", 0)
    return usage._replace(cost=cost)


def _rates(model: Model, prompt_tokens: int) -> Json:
    """The per-token prices for a request with a prompt of this size.

    Above a threshold, the whole request is charged at higher prices. The catalogue gives those either in keys like
    "input_cost_per_token_above_200k_tokens" or in a "tiered_pricing" list.
    """
    rates = (model.entry or {}) | (model.reported or {})
    for long_prompt in _long_prompt_rates(rates):
        if prompt_tokens > long_prompt.threshold:
            rates[long_prompt.base_key] = rates[long_prompt.key]
    for tier in rates.get("tiered_pricing", ()):
        if "range" not in tier:
            continue
        threshold = tier["range"][0]
        if threshold == 0 or prompt_tokens > threshold:  # the last tier that the prompt reaches wins
            rates |= tier
    return rates


def _long_prompt_rates(rates: Json) -> list[_LongPromptRate]:
    """The prices that apply only above some prompt size, the lowest threshold first."""
    found = []
    for key in rates:
        if match := re.fullmatch(_LONG_PROMPT_KEY, key):
            found.append(_LongPromptRate(key, base_key=match["base_key"], threshold=int(match["thousands"]) * 1000))
    return sorted(found, key=lambda rate: rate.threshold)
