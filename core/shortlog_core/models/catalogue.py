"""Reading a model's limits, wire and prices from its entry in litellm's catalogue of models."""

import re
from collections.abc import Callable

from shortlog_core.events import Usage
from shortlog_core.models.model import LITELLM, Model
from shortlog_core.values import Json

CHAT_MODES = ("chat", "responses")
_LONG_PROMPT_RATE = r"(?P<rate>\w+)_above_(?P<thousands>\d+)k_tokens"  # as in input_cost_per_token_above_200k_tokens


def described(model: Model, look_up: Callable[[str], Json], reported: Json | None = None) -> Model:
    """The model with its catalogue entry attached, and its context window, image support and wire filled in.

    The user's settings win, then the facts that the endpoint has `reported`, then the catalogue. `look_up` returns the
    catalogue's entry for a key, or {}.
    """
    entry = entry_of(model, look_up)
    model = model._replace(entry=entry or None, reported=reported or None)
    if not model.window:
        model = model._replace(window=model.fact("max_input_tokens"))
    if model.images is None:
        model = model._replace(images=entry.get("supports_vision"))
    # Only OpenAI's Responses API carries reasoning from one turn to the next. Models that need this ("all_turns")
    # refuse tools on any other API.
    needs_responses = entry.get("mode") == "responses" or "all_turns" in entry.get("reasoning_contexts", ())
    if needs_responses and model.remote_name and model.vendor == "openai":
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
    if model.by_name and not model.remote_name:  # it goes through litellm, so its name still has the provider prefix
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
    reports_each_cost = model.vendor == "openrouter"
    return reports_each_cost or "input_cost_per_token" in _rates(model, prompt_tokens=0)


def priced(model: Model, usage: Usage) -> Usage:
    """The usage with its cost, if the provider gave none and the model's prices are known."""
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
    matches = (re.fullmatch(_LONG_PROMPT_RATE, key) for key in rates)
    long_prompt_rates = [match for match in matches if match]
    for match in sorted(long_prompt_rates, key=lambda match: int(match["thousands"])):
        if prompt_tokens > int(match["thousands"]) * 1000:
            long_prompt_key = match.string
            rates[match["rate"]] = rates[long_prompt_key]
    for tier in rates.get("tiered_pricing", ()):
        if "range" not in tier:
            continue
        start = tier["range"][0]
        if start == 0 or prompt_tokens > start:
            rates |= tier
    return rates
