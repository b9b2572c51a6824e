"""Parsing an endpoint's `/models` list. Each model's facts are renamed to the keys that litellm's catalogue uses."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from shortlog_core.models.errors import ModelError
from shortlog_core.models.model import Model
from shortlog_core.values import Json

ModelListing = dict[str, Json]  # each model's facts, keyed by its name at the endpoint

# Where servers put the size of the context window, as dotted paths into a listed model.
_WINDOW_PATHS = (
    "context_length",  # OpenRouter, Together
    "top_provider.context_length",  # OpenRouter
    "max_model_len",  # vLLM, SGLang
    "meta.n_ctx",  # llama.cpp: the size that the server runs with; n_ctx_train is only the model's maximum
    "context_window",  # Groq
    "max_context_length",  # Mistral
    "max_input_tokens",  # Anthropic
)
_PRICE_KEY_BY_PATH = {
    "pricing.prompt": "input_cost_per_token",
    "pricing.completion": "output_cost_per_token",
    "pricing.input_cache_read": "cache_read_input_token_cost",
    "pricing.input_cache_write": "cache_creation_input_token_cost",
}
_SAVED_KEYS = ("max_input_tokens", *_PRICE_KEY_BY_PATH.values())
# Only a price given as a string, such as "0.000003", is in dollars per token. Servers that give a JSON number use
# other units. The pattern also excludes "-1", which means that the price varies.
_DOLLARS = r"\d+(?:\.\d+)?(?:e-\d+)?"
_GEMINI_URL = "https://generativelanguage.googleapis.com/v1beta"


def listing_endpoint(model: Model, environment: Mapping[str, str]) -> Model:
    """The endpoint to ask for the provider's list of models. Usually that is `model` itself."""
    # Gemini is reached through litellm, which cannot list models, so ask Google's OpenAI-compatible endpoint.
    if model.vendor == "gemini" and not model.base_url:
        url = (environment.get("GEMINI_API_BASE") or _GEMINI_URL).rstrip("/")
        # Any `remote_name` marks this as Google's own endpoint. An empty one would mark it as the user's.
        return model._replace(base_url=f"{url}/openai", env_key=model.key_variable, remote_name="unused")
    if model.vendor == "deepseek":  # its chat endpoint is under /beta, but its list is not
        return model._replace(base_url=model.base_url.removesuffix("/beta"))
    return model


def read_listing(body: object, vendor: str = "") -> ModelListing:
    """The models in an answer from `/models`. Each alias gets its own entry, whose "alias_of" is the real name."""
    items = body
    if isinstance(body, dict):
        items = body.get("data")
    if not isinstance(items, list) or not all(_names_a_model(item) for item in items):
        raise ModelError("rejected", "its list of models has an unknown form")
    listing: ModelListing = {}
    for item in items:
        name = str(item["id"])
        if vendor == "gemini":
            name = name.removeprefix("models/")
        facts = _facts(item)
        listing[name] = facts
        for alias in _aliases(name, item, vendor):
            listing.setdefault(alias, {**facts, "alias_of": name})
    return listing


def _names_a_model(item: object) -> bool:
    return isinstance(item, dict) and "id" in item


def _aliases(name: str, item: Json, vendor: str) -> Iterator[str]:
    if isinstance(item.get("aliases"), list):
        yield from map(str, item["aliases"])
    if vendor == "anthropic":  # it lists some models only as NAME-20250514, so add the plain NAME
        yield re.sub(r"-\d{8}$", "", name)


def _facts(item: Json) -> Json:
    facts: Json = {}
    sizes = (_at(item, path) for path in _WINDOW_PATHS)
    windows = [size for size in sizes if _is_positive_int(size)]
    if windows:
        facts["max_input_tokens"] = min(windows)
    for path, key in _PRICE_KEY_BY_PATH.items():
        price = _at(item, path)
        if isinstance(price, str) and re.fullmatch(_DOLLARS, price):
            facts[key] = float(price)
    if isinstance(item.get("supported_parameters"), list):
        facts["supports_function_calling"] = "tools" in item["supported_parameters"]
    elif isinstance(_at(item, "capabilities.function_calling"), bool):
        facts["supports_function_calling"] = item["capabilities"]["function_calling"]
    if _is_positive_int(item.get("created")):
        facts["created"] = item["created"]
    return facts


def _at(item: Json, path: str) -> Any:
    """The value at a dotted path, or None."""
    value: Any = item
    for key in path.split("."):
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def _is_positive_int(value: object) -> bool:
    return type(value) is int and value > 0


def _is_non_negative_number(value: Any) -> bool:
    return type(value) in (int, float) and value >= 0


def own_names(listing: ModelListing) -> list[str]:
    """The names of the listed models, without their aliases."""
    return [name for name, facts in listing.items() if "alias_of" not in facts]


def window_and_prices(facts: object) -> Json:
    """The facts about a model that are worth saving for later runs: its context window and its prices."""
    if not isinstance(facts, dict):
        return {}
    return {key: facts[key] for key in _SAVED_KEYS if _is_non_negative_number(facts.get(key))}
