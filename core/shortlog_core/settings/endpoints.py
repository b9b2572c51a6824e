"""The setting `modelProviders`: models at URLs that the user gives."""

from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import urlsplit

from shortlog_core.errors import UserError
from shortlog_core.models.model import Model
from shortlog_core.models.providers import PROVIDERS, before_messages, vendor_at
from shortlog_core.settings.jsonc import APPEND
from shortlog_core.values import Json

_WIRES = {"chat-completions": "chat", "responses": "responses"}  # our name for each value of `wireApi`
_OPENAI_ENTRIES = ("modelProviders", "openai")


class SettingChange(NamedTuple):
    """A value to write into settings.json, and the keys that lead to its place."""

    path: tuple[str, ...]
    value: object


def endpoints_in(layer: Json) -> list[Model]:
    """The models that one settings file defines under `modelProviders`. Raises ValueError if an entry is wrong."""
    return [*_endpoints_of_kind("anthropic", layer), *_endpoints_of_kind("openai", layer)]


def _endpoints_of_kind(kind: str, layer: Json) -> Iterator[Model]:
    entries = layer.get("modelProviders", {}).get(kind, ())
    for index, entry in enumerate(entries):
        yield _endpoint(kind, entry, index)


def _endpoint(kind: str, entry: Json, index: int) -> Model:
    name = entry.get("id")
    if not name:
        raise ValueError(f"modelProviders.{kind}[{index}] needs an id")
    written_url = entry.get("baseUrl", PROVIDERS[kind].url)
    if not _is_url(written_url.strip()):
        raise ValueError(f"the baseUrl of {name} must be a URL like http://127.0.0.1:8080/v1, not {written_url!r}")
    url = written_url.strip().rstrip("/")
    model = Model(name, base_url=url, env_key=entry.get("envKey", ""), vendor=vendor_at(url))
    if kind == "anthropic":
        # A Claude model is still Anthropic's when a proxy serves it.
        vendor = "anthropic" if name.startswith("claude") else model.vendor
        base_url = before_messages(url)  # without any trailing /v1 or /v1/messages
        model = model._replace(wire="messages", base_url=base_url, vendor=vendor)
    else:
        model = model._replace(wire=_openai_wire(model, entry))
    return configured(model, entry.get("generationConfig", {}))


def _is_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        has_address = bool(parts.hostname) and parts.port != 0  # `.port` raises ValueError if the port is invalid
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and has_address and text.isprintable()


def _openai_wire(model: Model, entry: Json) -> str:
    default = "responses" if model.vendor == "openai" else "chat-completions"
    api = entry.get("wireApi", default)
    if api not in _WIRES:
        raise ValueError(f"the wireApi of {model.name} must be one of {', '.join(_WIRES)}, not {api!r}")
    return _WIRES[api]


def configured(model: Model, generation: Json) -> Model:
    """The model with a `generationConfig` applied."""
    seconds = None
    if "timeout" in generation:
        seconds = generation["timeout"] / 1000  # the setting is in milliseconds
    return model._replace(
        timeout=seconds,
        extra_body=generation.get("extra_body"),
        window=generation.get("contextWindowSize"),
        images=generation.get("modalities", {}).get("image"),
    )


def endpoint_change(saved: Json, name: str, url: str, env_key: str = "") -> SettingChange:
    """The change that makes the user's settings (`saved`) serve the model `name` from `url`.

    `env_key` names the environment variable that holds the API key. Raises UserError if the model already has an entry
    with a key at another host, since changing the URL would send that key to the new host.
    """
    entry = {"id": name, "baseUrl": url}
    try:
        wanted = _endpoint("openai", entry, index=0)
    except ValueError as error:
        raise UserError(f"/model: {error}.") from error
    existing = list(_endpoints_of_kind("openai", saved))
    same_name_indexes = [index for index, model in enumerate(existing) if model.name == name]
    if same_name_indexes:
        index = same_name_indexes[-1]  # of entries with the same name, the last one is used
        old = existing[index]
        if old.env_key and old.provider != wanted.provider:  # an endpoint's `provider` is its host
            raise UserError(f"{name} is at {old.provider}, with {old.env_key}. To move it, edit settings.json.")
        has_new_env_key = env_key not in ("", old.env_key)
        if has_new_env_key and old.base_url == wanted.base_url:
            return SettingChange((*_OPENAI_ENTRIES, str(index), "envKey"), env_key)
        return SettingChange((*_OPENAI_ENTRIES, str(index), "baseUrl"), url)

    # A new entry with no key of its own shares the key of another model at the same URL.
    keys_at_that_url = [model.env_key for model in existing if model.base_url == wanted.base_url]
    if not env_key and keys_at_that_url:
        env_key = keys_at_that_url[0]
    if env_key:
        entry["envKey"] = env_key
    return SettingChange((*_OPENAI_ENTRIES, APPEND), entry)
