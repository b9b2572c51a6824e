"""What an entry of litellm's catalogue means for a model: its limits, its wire and its prices."""

import re
from collections.abc import Callable

from shortlog_core.events import Usage
from shortlog_core.models.model import LITELLM, Model
from shortlog_core.values import Json


def described(model: Model, look_up: Callable[[str], Json], reported: Json | None = None) -> Model:
    """The model with all that is known of it. What the user has set wins, and then what its endpoint has `reported`."""
    entry = entry_of(model, look_up)
    model = model._replace(entry=entry or None, reported=reported or None)
    # Only Responses can carry reasoning across turns, and the models that do so refuse tools without it.
    needs_responses = entry.get("mode") == "responses" or "all_turns" in entry.get("reasoning_contexts", ())
    return model._replace(
        window=model.window or model.fact("max_input_tokens"),
        images=entry.get("supports_vision") if model.images is None else model.images,
        wire="responses" if needs_responses and model.remote_name and model.vendor == "openai" else model.wire,
    )


def entry_of(model: Model, look_up: Callable[[str], Json]) -> Json:
    if not model.vendor:
        return {}
    name = model.remote_name or (model.name.removeprefix(LITELLM).partition("/")[2] if model.by_name else model.name)
    for key in dict.fromkeys((f"{model.vendor}/{name}", name, name.rpartition("/")[2])):
        entry = look_up(key)
        entry = look_up(entry["alias_of"]) if "alias_of" in entry else entry
        if str(entry.get("litellm_provider")).startswith(model.vendor):
            return entry
    return {}


def is_retired(entry: Json, today: str) -> bool:
    """`today` is an ISO date, as the catalogue's are."""
    return "deprecation_date" in entry and str(entry["deprecation_date"]) <= today


def names(entries: Json) -> set[str]:
    """Every model that can chat, as `provider/model`."""
    chats = ((name, entry) for name, entry in entries.items() if entry.get("mode") in ("chat", "responses"))
    named = ((name, re.sub("^vertex_ai-.*", "vertex_ai", entry["litellm_provider"])) for name, entry in chats)
    return {f"{provider}/{name.removeprefix(provider + '/')}" for name, provider in named}


def has_price(model: Model) -> bool:
    return model.vendor == "openrouter" or "input_cost_per_token" in _rates(model, 0)  # OpenRouter reports each cost


def priced(model: Model, usage: Usage) -> Usage:
    rates = _rates(model, usage.input)
    if usage.cost is not None or "input_cost_per_token" not in rates:
        return usage
    fresh = rates["input_cost_per_token"]
    cost = (usage.input - usage.cached - usage.cache_written) * fresh
    cost += usage.cached * (rates.get("cache_read_input_token_cost") or fresh)
    cost += usage.cache_written * (rates.get("cache_creation_input_token_cost") or fresh)
    return usage._replace(cost=cost + usage.output * rates.get("output_cost_per_token", 0))


def _rates(model: Model, tokens: int) -> Json:
    """A long prompt moves the whole request to higher prices."""
    rates = (model.entry or {}) | (model.reported or {})
    tiers = (re.fullmatch(r"(\w+)_above_(\d+)k_tokens", key) for key in rates)
    for tier in sorted(filter(None, tiers), key=lambda tier: int(tier[2])):
        if tokens > int(tier[2]) * 1000:
            rates[tier[1]] = rates[tier[0]]
    for step in rates.get("tiered_pricing", ()):
        if "range" in step and (tokens > step["range"][0] or not step["range"][0]):
            rates |= step
    return rates
