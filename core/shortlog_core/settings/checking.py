"""The keys that settings.json may hold, and the validation of one settings file."""

from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType

from shortlog_core.errors import UserError
from shortlog_core.permissions.rules import Rule, cannot_match, meant_tool
from shortlog_core.settings import hooks, servers
from shortlog_core.settings.layers import combine, effort_named, given_variables, own_checks
from shortlog_core.settings.shapes import Droppable, ShapeChecker
from shortlog_core.settings.variables import expanded
from shortlog_core.tools.calls.registry import spec_of
from shortlog_core.values import Json

_NO_VARIABLES: Mapping[str, str] = MappingProxyType({})


def _validate_effort(name: str, variables: Mapping[str, str]) -> None:
    """Raises ValueError if `name` is not a reasoning effort."""
    effort_named(expanded(name, variables))


def _validate_checks(checks: Json, _variables: Mapping[str, str]) -> None:
    own_checks(checks)  # raises ValueError for an unknown kind


def _hooks_shape(event: str) -> Droppable:
    def validate(groups: list[Json], _variables: Mapping[str, str]) -> None:
        hooks.hooks({event: groups})  # raises ValueError for an invalid hook

    return Droppable(hooks.EVENT_SHAPE, validate)


# A shape is a type, [the shape of each item], or {key: shape}, where the key "*" matches any key. `Droppable` marks a
# key that may be dropped with a warning if its value is wrong, instead of making the whole file fail.
_GENERATION = {"contextWindowSize": int, "timeout": int, "extra_body": dict, "modalities": {"image": bool}}
_ENDPOINT = {"id": str, "baseUrl": str, "envKey": str, "generationConfig": _GENERATION}
_SHAPE: Json = {
    "model": {
        "name": str,
        "reasoningEffort": Droppable(str, _validate_effort),
        "generationConfig": Droppable(_GENERATION),
    },
    "fastModel": str,
    "modelProviders": {"openai": [{**_ENDPOINT, "wireApi": str}], "anthropic": [_ENDPOINT]},
    "experimental": {"emitToolUseSummaries": bool},
    "ui": {"compactMode": bool, "enableFollowupSuggestions": bool, "enableSpeculation": Droppable(bool)},
    "tools": {"approvalMode": str, "disabled": Droppable([str])},
    "permissions": {"allow": [str], "ask": [str], "deny": [str]},
    "mcpServers": {"*": servers.SHAPE},
    "mcp": Droppable({"allowed": [str], "excluded": [str]}),
    "hooks": Droppable({event: _hooks_shape(event) for event in hooks.EVENTS}),
    "disableAllHooks": Droppable(bool),
    "receipt": Droppable({"sendBack": Droppable(bool), "checks": Droppable({"*": str}, _validate_checks)}),
    "general": Droppable({"vimMode": Droppable(bool)}),
    "commit": Droppable({"trailer": Droppable(bool)}),
    "env": Droppable(dict),
}


def check(
    document: object, source: str, variables: Mapping[str, str] = _NO_VARIABLES, *, may_drop: bool = False
) -> tuple[Json, list[str]]:
    """Validates parsed settings. Returns them with only the known keys, and warnings such as for a misspelt key.

    Raises UserError for a wrong value. With `may_drop`, a `Droppable` key with a wrong value is left out with a warning
    instead. `source` names the file in messages.
    """
    # `"model": "x"` is short for `"model": {"name": "x"}`.
    if isinstance(document, dict) and isinstance(document.get("model"), str):
        document = {**document, "model": {"name": document["model"]}}
    checker = ShapeChecker(variables, may_drop=may_drop)
    try:
        layer: Json = checker.checked(document, _SHAPE)
        all_variables = {**given_variables(layer), **variables}  # the file's own `env`, overridden by `variables`
        # `combine` raises ValueError for a value that has the right type but is invalid, such as an unknown mode.
        settings = combine([expanded(layer, all_variables)])
    except ValueError as error:
        raise UserError(f"{source}: {error}.") from error
    warnings = [*checker.warnings, *hooks.warnings(layer.get("hooks", {}))]
    if layer.get("tools", {}).get("approvalMode") == "auto":
        warnings.append('approvalMode "auto" is taken as "auto-edit", the nearest mode that asks more.')
    warnings += _useless_rule_warnings([*settings.deny, *settings.ask, *settings.allow])
    return layer, [f"{source}: {warning}" for warning in warnings]


def _useless_rule_warnings(rules: Sequence[Rule]) -> Iterator[str]:
    """A warning for each permission rule that can never match."""
    for rule in rules:
        correct_spelling = meant_tool(rule)  # "" unless the rule seems to misspell a tool's name
        if correct_spelling:
            yield f"the rule {rule.text} names no tool, so it does nothing; did you mean {correct_spelling}?"
        elif cannot_match(rule) and spec_of(rule.kind).known:  # a pattern was given to a built-in tool that takes none
            tool, _, _ = rule.text.partition("(")
            yield f"the rule {rule.text} cannot match, since {tool} takes no pattern. {tool} covers every call."
