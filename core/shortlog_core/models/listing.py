"""An endpoint's own list of models: where it is, and what it says of each under the catalogue's keys."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from shortlog_core.models.errors import ModelError
from shortlog_core.models.model import Model
from shortlog_core.values import Json

ModelListing = dict[str, Json]  # by the model's name at the endpoint

_WINDOWS = (
    "context_length",  # OpenRouter, Together
    "top_provider.context_length",  # OpenRouter
    "max_model_len",  # vLLM, SGLang
    "meta.n_ctx",  # llama.cpp: what a slot holds, where n_ctx_train is what the model could
    "context_window",  # Groq
    "max_context_length",  # Mistral
    "max_input_tokens",  # Anthropic
)
_PRICES = {
    "pricing.prompt": "input_cost_per_token",
    "pricing.completion": "output_cost_per_token",
    "pricing.input_cache_read": "cache_read_input_token_cost",
    "pricing.input_cache_write": "cache_creation_input_token_cost",
}
_LASTING = ("max_input_tokens", *_PRICES.values())
# Dollars a token come as text. A number is in some other unit, and "-1" means that the price varies.
_DOLLARS = r"\d+(?:\.\d+)?(?:e-\d+)?"
_GEMINI_URL = "https://generativelanguage.googleapis.com/v1beta"


def lister(model: Model, environment: Mapping[str, str]) -> Model:
    """The endpoint that lists the models of this one's provider."""
    if model.vendor == "gemini" and not model.base_url:  # its requests go through litellm, which has no list
        url = (environment.get("GEMINI_API_BASE") or _GEMINI_URL).rstrip("/")
        return model._replace(base_url=f"{url}/openai", env_key=model.key_variable, remote_name="models")
    if model.vendor == "deepseek":
        return model._replace(base_url=model.base_url.removesuffix("/beta"))
    return model


def read_listing(body: object, vendor: str = "") -> ModelListing:
    """The models in an answer from `/models`. An alias is listed too, with `alias_of`."""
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
    if vendor == "anthropic":  # it lists some only by their dated names
        yield re.sub(r"-\d{8}$", "", name)


def _facts(item: Json) -> Json:
    facts: Json = {}
    sizes = (_at(item, path) for path in _WINDOWS)
    windows = [size for size in sizes if _is_count(size)]
    if windows:
        facts["max_input_tokens"] = min(windows)
    for path, key in _PRICES.items():
        price = _at(item, path)
        if isinstance(price, str) and re.fullmatch(_DOLLARS, price):
            facts[key] = float(price)
    if isinstance(item.get("supported_parameters"), list):
        facts["supports_function_calling"] = "tools" in item["supported_parameters"]
    elif isinstance(_at(item, "capabilities.function_calling"), bool):
        facts["supports_function_calling"] = item["capabilities"]["function_calling"]
    if _is_count(item.get("created")):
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


def _is_count(value: object) -> bool:
    return type(value) is int and value > 0


def _is_amount(value: Any) -> bool:
    return type(value) in (int, float) and value >= 0


def own_names(listing: ModelListing) -> list[str]:
    """The names, without aliases."""
    return [name for name, facts in listing.items() if "alias_of" not in facts]


def lasting(facts: object) -> Json:
    """The window and the prices among a model's facts, which are what later runs need."""
    if not isinstance(facts, dict):
        return {}
    return {key: facts[key] for key in _LASTING if _is_amount(facts.get(key))}
