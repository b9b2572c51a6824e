"""What settings.json means: checking it and layering it."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from functools import reduce
from types import MappingProxyType
from typing import Any, NamedTuple, cast, get_args
from urllib.parse import urlsplit

from shortlog_core.errors import UserError
from shortlog_core.events import Effort, Json, Mode
from shortlog_core.models.model import Model
from shortlog_core.models.providers import PROVIDERS, before_messages, vendor_at
from shortlog_core.permissions.modes import MODES
from shortlog_core.permissions.rules import Rule, cannot_match, meant_tool, parse_rule
from shortlog_core.settings import hooks, servers
from shortlog_core.settings.hooks import Hook
from shortlog_core.settings.jsonc import APPEND
from shortlog_core.settings.variables import expanded
from shortlog_core.text import closest
from shortlog_core.tools.calls.registry import spec_of

_GENERATION = {"contextWindowSize": int, "timeout": int, "extra_body": dict, "modalities": {"image": bool}}
_ENDPOINT = {"id": str, "baseUrl": str, "envKey": str, "generationConfig": _GENERATION}
_KINDS = ("anthropic", "openai")
_WIRES = {"chat-completions": "chat", "responses": "responses"}
# A list holds its items' shape, and "*" stands for any key.
_SHAPE: Json = {
    "model": {"name": str, "reasoningEffort": str, "generationConfig": _GENERATION},
    "fastModel": str,
    "modelProviders": {"openai": [{**_ENDPOINT, "wireApi": str}], "anthropic": [_ENDPOINT]},
    "experimental": {"emitToolUseSummaries": bool},
    "ui": {"compactMode": bool, "enableFollowupSuggestions": bool, "enableSpeculation": bool},
    "tools": {"approvalMode": str, "disabled": [str]},
    "permissions": {"allow": [str], "ask": [str], "deny": [str]},
    "mcpServers": {"*": servers.SHAPE},
    "mcp": {"allowed": [str], "excluded": [str]},
    "hooks": hooks.SHAPE,
    "disableAllHooks": bool,
    "env": dict,
}
_NEWER = (
    *(("model", "reasoningEffort"), ("model", "generationConfig"), ("ui", "enableSpeculation"), ("tools", "disabled")),
    *(("hooks", event) for event in hooks.EVENTS),
    *(("", key) for key in ("hooks", "disableAllHooks", "mcp", "env")),
)
_TYPE_NAMES = {
    str: "a string",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    dict: "an object",
    list: "a list",
}
# Elsewhere, an unknown key is some other agent's taste. Here it may change what a program does.
_EVERY_KEY_COUNTS = ("hooks.", "mcpServers.", "mcp.")
# Qwen Code's keys on which a user may rely for safety.
_RESTRICTIONS = (
    r"tools\.(?:exclude|core|sandbox|executionSandbox)|(?:exclude|core)Tools|sandbox|proxy|hooks\.[A-Z]\w+"
    r"|model\.(?:max(?:SessionTurns|WallTimeSeconds|ToolCalls|ToolCallsPerTurn)|sessionTokenLimit)"
    r"|permissions\.(?:autoMode\.hints\.\w*[dD]eny|defaultMode|disable\w+)|security\.auth\.enforcedType"
    r"|(?:skills|slashCommands)\.\w*[dD]isabled\w*|context\.fileFiltering\.(?:customIgnoreFiles|respectQwenIgnore)"
)


class Settings(NamedTuple):
    model: str
    fast_model: str
    effort: Effort | None
    generation: Json  # for a main model that is given by name
    endpoints: tuple[Model, ...]
    labels: bool | None
    compact: bool
    suggestions: bool
    mode: Mode
    disabled: tuple[str, ...]
    allow: tuple[Rule, ...]
    ask: tuple[Rule, ...]
    deny: tuple[Rule, ...]
    mcp_servers: tuple[servers.McpServer, ...]
    hooks: tuple[Hook, ...]
    speculation: bool


def without_wrong_newer_keys(document: object, source: str, variables: Mapping[str, str]) -> tuple[object, list[str]]:
    """0.1.0 passed over these keys, so a file with a wrong value in one must still load."""
    if not isinstance(document, dict):
        return document, []
    document, warnings = deepcopy(document), []
    for group, key in _NEWER:
        holder = document.get(group) if group else document
        if isinstance(holder, dict) and key in holder:
            try:
                check({group: {key: holder[key]}} if group else {key: holder[key]}, source, variables)
            except UserError as error:
                del holder[key]
                warnings.append(f"{error} {f'{group}.{key}'.lstrip('.')} is ignored.")
    return document, warnings


def check(document: object, source: str, variables: Mapping[str, str] = MappingProxyType({})) -> tuple[Json, list[str]]:
    """The keys that shortlog knows, and a warning for each near miss. Raises UserError for a wrong value."""
    warnings: list[str] = []
    if isinstance(document, dict) and isinstance(document.get("model"), str):
        document = {**document, "model": {"name": document["model"]}}
    try:
        layer: Json = _checked(document, _SHAPE, "", warnings)
        combined = combine([expanded(layer, {**given_variables(layer), **variables})])
    except ValueError as error:
        raise UserError(f"{source}: {error}.") from error
    warnings += hooks.not_run(layer.get("hooks", {}))
    if layer.get("tools", {}).get("approvalMode") == "auto":
        warnings.append('approvalMode "auto" is taken as "auto-edit", the nearest mode that asks more.')
    for rule in (*combined.deny, *combined.ask, *combined.allow):
        if meant := meant_tool(rule):
            warnings.append(f"the rule {rule.text} names no tool, so it does nothing; did you mean {meant}?")
        elif cannot_match(rule) and spec_of(rule.kind).known:
            whole = rule.text.partition("(")[0]
            warnings.append(
                f"the rule {rule.text} cannot match, since {whole} takes no pattern. {whole} covers every call."
            )
    return layer, [f"{source}: {warning}" for warning in warnings]


def _checked(value: Any, shape: Any, path: str, warnings: list[str]) -> Any:
    wanted: Any = shape if isinstance(shape, type) else type(shape)
    number = wanted in (int, float)
    accepted: Any = (int, float) if wanted is float else wanted
    if not isinstance(value, accepted) or (number and isinstance(value, bool)):
        raise ValueError(f"{path or 'the file'} must be {_TYPE_NAMES[wanted]}, not {json.dumps(value)[:40]}")
    if number and value <= 0:
        raise ValueError(f"{path} must be more than 0")
    if isinstance(shape, list):
        return [_checked(item, shape[0], f"{path}[{at}]", warnings) for at, item in enumerate(value)]
    if not isinstance(shape, dict):
        return value
    known: Json = {}
    for key, item in value.items():
        where = f"{path}.{key}".lstrip(".")
        if inner := shape.get(key, shape.get("*")):
            known |= {} if item is None else {key: _checked(item, inner, where, warnings)}
        elif found := list(_restrictions(item, where)):
            warnings += (
                f"{each} is ignored, so it restricts nothing; use permissions.deny or --sandbox." for each in found
            )
        elif meant := closest(re.sub("[_-]", "", key), shape, 0.87):
            warnings.append(f"{where} is ignored; did you mean {meant}?")
        elif where.startswith(_EVERY_KEY_COUNTS):
            warnings.append(f"{where} is not supported, so it is ignored.")
    return known


def _restrictions(value: object, path: str) -> Iterator[str]:
    if value and value != -1 and re.fullmatch(_RESTRICTIONS, path):  # -1 is no limit
        yield path
    elif isinstance(value, dict) and path.count(".") < 4:
        yield from (found for key, item in value.items() for found in _restrictions(item, f"{path}.{key}"))


def given_variables(layer: Json) -> dict[str, str]:
    """Its `env` block."""
    given = (
        (name, value if isinstance(value, str) else json.dumps(value)) for name, value in layer.get("env", {}).items()
    )
    return {name: value for name, value in given if re.fullmatch(r"\w+", name) and "\0" not in value}


def _merged(lower: Any, upper: Any) -> Any:
    """Later wins, but rules and endpoints add up: a project cannot drop the user's deny rules."""
    if isinstance(lower, dict) and isinstance(upper, dict):
        return lower | {key: _merged(lower.get(key), value) for key, value in upper.items()}
    return lower + upper if isinstance(lower, list) and isinstance(upper, list) else upper


def combine(layers: Sequence[Json]) -> Settings:
    merged: Json = reduce(_merged, layers, {})
    ui, permissions = merged.get("ui", {}), merged.get("permissions", {})
    mode = merged.get("tools", {}).get("approvalMode", "default").replace("_", "-")
    mode = "auto-edit" if mode == "auto" else mode
    if mode not in MODES:
        raise ValueError(f"tools.approvalMode must be one of {', '.join(MODES)}, not {mode!r}")
    allow, ask, deny = (tuple(map(parse_rule, permissions.get(key, ()))) for key in ("allow", "ask", "deny"))
    fast_model = merged.get("fastModel", "").strip()
    effort = merged.get("model", {}).get("reasoningEffort")
    effort = {"none": "off", "minimal": "low", "": None}.get(effort, effort)
    if effort not in (None, *get_args(Effort)):
        raise ValueError(f"model.reasoningEffort must be one of {', '.join(get_args(Effort))}, not {effort!r}")
    return Settings(
        effort=cast(Effort | None, effort),
        generation=merged.get("model", {}).get("generationConfig", {}),
        model=merged.get("model", {}).get("name", "").strip(),
        fast_model="" if fast_model == "off" else fast_model,
        endpoints=tuple(each for layer in layers for kind in _KINDS for each in _endpoints(layer, kind)),
        labels=merged.get("experimental", {}).get("emitToolUseSummaries"),
        compact=ui.get("compactMode", True),
        suggestions=ui.get("enableFollowupSuggestions", False),
        mode=cast(Mode, mode),
        disabled=tuple(merged.get("tools", {}).get("disabled", ())),
        allow=allow,
        ask=ask,
        deny=deny,
        mcp_servers=tuple(servers.servers(layers, merged.get("mcp", {}))),
        hooks=() if merged.get("disableAllHooks") else tuple(hooks.hooks(merged.get("hooks", {}))),
        speculation=ui.get("enableSpeculation", False),
    )


def _endpoints(layer: Json, kind: str) -> Iterator[Model]:
    for at, entry in enumerate(layer.get("modelProviders", {}).get(kind, ())):
        if not (name := entry.get("id")):
            raise ValueError(f"modelProviders.{kind}[{at}] needs an id")
        url = _url(entry.get("baseUrl", PROVIDERS[kind].url), f"the baseUrl of {name}")
        model = Model(name, url, entry.get("envKey", ""), vendor=vendor_at(url))
        api = entry.get("wireApi", "responses" if model.vendor == "openai" else "chat-completions")
        if api not in _WIRES:
            raise ValueError(f"the wireApi of {name} must be one of {', '.join(_WIRES)}, not {api!r}")
        if kind == "anthropic":
            vendor = kind if name.startswith("claude") else model.vendor
            model = model._replace(wire="messages", base_url=before_messages(url), vendor=vendor)
        else:
            model = model._replace(wire=_WIRES[api])
        yield configured(model, entry.get("generationConfig", {}))


def configured(model: Model, generation: Json) -> Model:
    return model._replace(
        timeout=generation["timeout"] / 1000 if "timeout" in generation else None,
        extra_body=generation.get("extra_body"),
        window=generation.get("contextWindowSize"),
        images=generation.get("modalities", {}).get("image"),
    )


def endpoint_change(saved: Json, name: str, url: str, env_key: str = "") -> tuple[tuple[str, ...], object]:
    """The path and the value that give the model `name` this URL in the user's settings. No key changes host."""
    entry = {"id": name, "baseUrl": url}
    layer, _ = check({"modelProviders": {"openai": [entry]}}, "/model")
    endpoints, (wanted,) = list(_endpoints(saved, "openai")), _endpoints(layer, "openai")
    for at, old in reversed(list(enumerate(endpoints))):
        if old.name == name:
            if old.env_key and old.provider != wanted.provider:
                raise UserError(f"{name} is at {old.provider}, with {old.env_key}. To move it, edit settings.json.")
            if env_key and env_key != old.env_key and old.base_url == wanted.base_url:
                return ("modelProviders", "openai", str(at), "envKey"), env_key
            return ("modelProviders", "openai", str(at), "baseUrl"), url
    env_key = env_key or next((old.env_key for old in endpoints if old.base_url == wanted.base_url), "")
    return ("modelProviders", "openai", APPEND), entry | ({"envKey": env_key} if env_key else {})


def _url(url: str, what: str) -> str:
    try:
        parts = urlsplit(url.strip())
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.strip().isprintable():
            return url.strip().rstrip("/")
    except ValueError:
        pass
    raise ValueError(f"{what} must be a URL like http://127.0.0.1:8080/v1, not {url!r}")
