"""Merging layers of settings into one `Settings`. A layer is one validated settings file, or the command's flags."""

import json
import re
from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple, cast, get_args

from shortlog_core.events import CheckKind, Effort, Mode
from shortlog_core.models.model import Model
from shortlog_core.permissions.modes import MODES
from shortlog_core.permissions.rules import Rule, parse_rule
from shortlog_core.settings import hooks, servers
from shortlog_core.settings.endpoints import endpoints_in
from shortlog_core.settings.hooks import Hook
from shortlog_core.values import Json

_EFFORT_ALIASES = {"none": "off", "minimal": "low"}


class Settings(NamedTuple):
    model: str
    fast_model: str
    effort: Effort | None
    # `model.generationConfig`. It applies to the main model, unless the model has its own entry in `modelProviders`.
    generation: Json
    endpoints: tuple[Model, ...]
    labels: bool | None  # whether batches get labels; None if no layer says
    compact: bool  # start in the compact view
    vi_keys: bool
    suggestions: bool  # suggest the user's next message
    mode: Mode
    disabled: tuple[str, ...]  # the names of tools that are turned off
    allow: tuple[Rule, ...]
    ask: tuple[Rule, ...]
    deny: tuple[Rule, ...]
    mcp_servers: tuple[servers.McpServer, ...]
    hooks: tuple[Hook, ...]
    speculation: bool  # let the fast model start on the suggested message before the user accepts it
    send_back: bool  # an unbacked claim goes back to the model
    own_checks: dict[str, CheckKind]  # commands that the rules cannot tell to be checks, and their kinds
    commit_trailer: bool  # /commit adds `Assisted-by`


def combine(layers: Sequence[Json]) -> Settings:
    """The settings that result from these layers, where a later layer wins. Raises ValueError for an invalid value."""
    merged: Json = reduce(_merged, layers, {})
    model = merged.get("model", {})
    permissions = merged.get("permissions", {})
    tools = merged.get("tools", {})
    ui = merged.get("ui", {})
    receipt = merged.get("receipt", {})
    fast_model = merged.get("fastModel", "").strip()
    hook_settings = {} if merged.get("disableAllHooks") else merged.get("hooks", {})
    return Settings(
        mode=_mode_named(tools.get("approvalMode", "default")),
        allow=_rules(permissions, "allow"),
        ask=_rules(permissions, "ask"),
        deny=_rules(permissions, "deny"),
        model=model.get("name", "").strip(),
        fast_model="" if fast_model == "off" else fast_model,
        effort=effort_named(model.get("reasoningEffort", "")),
        generation=model.get("generationConfig", {}),
        endpoints=tuple(endpoint for layer in layers for endpoint in endpoints_in(layer)),
        labels=merged.get("experimental", {}).get("emitToolUseSummaries"),
        compact=ui.get("compactMode", True),
        vi_keys=merged.get("general", {}).get("vimMode", False),
        suggestions=ui.get("enableFollowupSuggestions", False),
        speculation=ui.get("enableSpeculation", False),
        disabled=tuple(tools.get("disabled", ())),
        mcp_servers=tuple(servers.servers(layers, merged.get("mcp", {}))),
        hooks=hooks.hooks(hook_settings),
        send_back=receipt.get("sendBack", False),
        own_checks=own_checks(receipt.get("checks", {})),
        commit_trailer=merged.get("commit", {}).get("trailer", False),
    )


def own_checks(given: Json) -> dict[str, CheckKind]:
    """The value of `receipt.checks`. Raises ValueError for an unknown kind."""
    kinds = get_args(CheckKind)
    for command, kind in given.items():
        if kind not in kinds:
            raise ValueError(f"receipt.checks: the kind of {command!r} must be one of {', '.join(kinds)}, not {kind!r}")
    return given


def _merged(lower: Any, upper: Any) -> Any:
    """A deep merge in which `upper` wins. Lists are concatenated, so a project cannot drop the user's deny rules."""
    if isinstance(lower, dict) and isinstance(upper, dict):
        return lower | {key: _merged(lower.get(key), value) for key, value in upper.items()}
    if isinstance(lower, list) and isinstance(upper, list):
        return lower + upper
    return upper


def _mode_named(name: str) -> Mode:
    mode = name.replace("_", "-")
    # "auto" is a mode of another coding agent. Our nearest mode is "auto-edit", which asks for permission more often.
    if mode == "auto":
        return "auto-edit"
    if mode not in MODES:
        raise ValueError(f"tools.approvalMode must be one of {', '.join(MODES)}, not {mode!r}")
    return mode


def _rules(permissions: Json, key: str) -> tuple[Rule, ...]:
    return tuple(parse_rule(text) for text in permissions.get(key, ()))


def effort_named(name: str) -> Effort | None:
    """The effort for a value of `reasoningEffort`, or None for "". Raises ValueError for an unknown value."""
    if not name:
        return None
    effort = _EFFORT_ALIASES.get(name, name)
    if effort not in get_args(Effort):
        raise ValueError(f"model.reasoningEffort must be one of {', '.join(get_args(Effort))}, not {effort!r}")
    return cast(Effort, effort)


def given_variables(layer: Json) -> dict[str, str]:
    """The environment variables that the layer's `env` sets, except any with an invalid name or a NUL in its value."""
    variables = {}
    for name, value in layer.get("env", {}).items():
        text = value if isinstance(value, str) else json.dumps(value)
        if re.fullmatch(r"\w+", name) and "\0" not in text:
            variables[name] = text
    return variables
