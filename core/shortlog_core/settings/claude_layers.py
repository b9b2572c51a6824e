"""Turning a project's .claude/settings.json or settings.local.json into layers of our settings.

Most of Claude Code's keys mean nothing here, and are passed over in silence. A restriction that does not hold is named.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shortlog_core.errors import UserError
from shortlog_core.settings import hooks
from shortlog_core.settings.claude_rules import translated
from shortlog_core.settings.layers import given_variables
from shortlog_core.settings.shapes import Droppable, ShapeChecker
from shortlog_core.text import first_few
from shortlog_core.values import Json

_SHAPE = {
    "permissions": Droppable({"allow": Droppable([str]), "ask": object, "deny": object, "defaultMode": Droppable(str)}),
    "hooks": Droppable({"*": object}),
    "disableAllHooks": Droppable(bool),
    "disabledMcpjsonServers": Droppable([str]),
    "env": Droppable(dict),
}
# `bypassPermissions` is left out: another agent's file is no reason to stop asking.
_MODES = {
    "plan": "plan",
    "default": "default",
    "dontAsk": "default",
    "acceptEdits": "auto-edit",
    "auto": "auto-edit",
}
_RESTRICTIONS = r"""(?x)
    sandbox\.enabled | ignorePatterns | availableModels | (allowed|denied)McpServers | claudeMdExcludes
    | permissions \. (disable|block|deny)(?!AutoMode)\w+
"""
# The events at which a hook can refuse something that also happens here.
_GUARDING_EVENTS = ("PreToolUse", "PermissionRequest", "UserPromptSubmit", "Stop", "SubagentStop")
_VARIABLES_OF_CLAUDE_CODE = r"""(?x)
    (ANTHROPIC | CLAUDE_CODE | CLAUDE_AUTOCOMPACT | CLAUDE_BASH | OTEL | ENABLE_PROMPT_CACHING) _ \w+
    | BASH_(DEFAULT|MAX)_\w+ | MAX_\w+_TOKENS | MCP_(TOOL_)?TIMEOUT | ENABLE_TOOL_SEARCH
    | DISABLE_(AUTOUPDATER | TELEMETRY | ERROR_REPORTING | COST_WARNINGS)
"""


class ClaudeLayers(NamedTuple):
    """What one file comes to."""

    free: Json  # applies at once
    guarded: Json  # applies once the user trusts it
    disables_hooks: bool | None  # `disableAllHooks`; None if the file does not say
    warnings: list[str]


def layers_in(document: object, source: str, own: Json) -> ClaudeLayers:
    """Raises UserError, naming `source`, if the document is no object. A wrong value is left out with a warning.

    `own` holds the project's guarded settings from .shortlog. What was copied there is not taken a second time.
    """
    if not isinstance(document, dict):
        raise UserError(f"{source}: the file must be an object.")
    checker = ShapeChecker({}, may_drop=True)
    known = checker.checked(_known_keys(document), _SHAPE)
    permissions = known.get("permissions", {})
    not_holding = list(_restrictions(document))

    free: Json = {"permissions": {}}
    for kind in ("deny", "ask"):
        texts, others = _texts_and_others(permissions.get(kind, []))
        rules = translated(texts, restrictive=True)
        free["permissions"][kind] = rules.holding
        not_holding += (f"{kind} {text}" for text in (*rules.not_holding, *others))
    free["mcp"] = {"excluded": known.get("disabledMcpjsonServers", [])}

    runnable, unrunnable = _sorted_hooks(known.get("hooks", {}), copied=hooks.hooks(own.get("hooks", {})))
    not_holding += unrunnable
    guarded = {
        "hooks": runnable,
        "permissions": _allow_rules(permissions, copied=own.get("permissions", {}).get("allow", ())),
        "tools": _mode(permissions),
        "env": _variables(known),
    }
    warnings = checker.warnings
    if not_holding:
        warnings.append(f"not in force here: {first_few(list(dict.fromkeys(not_holding)), most=8)}.")
    return ClaudeLayers(
        free=free,
        guarded={key: value for key, value in guarded.items() if value},
        disables_hooks=known.get("disableAllHooks"),
        warnings=[f"{source}: {warning}" for warning in warnings],
    )


def seems_to_restrict(broken: bytes) -> bool:
    """Whether a file that cannot be parsed has a list of deny or ask rules that is not empty."""
    as_ascii = broken.replace(b"\0", b"")  # it may be UTF-16
    return re.search(rb"""\b(?:deny|ask)["']?\s*:\s*\[\s*[^\s\]]""", as_ascii) is not None


def _texts_and_others(rules: object) -> tuple[list[str], list[str]]:
    """The strings in a list of rules, and its other items as JSON. One wrong item must not lose the other rules."""
    items = rules if isinstance(rules, list) else [rules]
    texts = [item for item in items if isinstance(item, str)]
    others = [json.dumps(item) for item in items if not isinstance(item, str)]
    return texts, others


def _known_keys(document: Json) -> Json:
    """The document without the keys that `ShapeChecker` would warn of, as it does in a file of ours."""
    known = {key: value for key, value in document.items() if key in _SHAPE}
    permissions = known.get("permissions")
    if isinstance(permissions, dict):
        known["permissions"] = {key: permissions[key] for key in permissions if not _restricts(f"permissions.{key}")}
        known["permissions"].pop("disableAutoMode", None)
    return known


def _restricts(path: str) -> bool:
    return re.fullmatch(_RESTRICTIONS, path) is not None


def _restrictions(document: Json) -> Iterator[str]:
    """The keys that are set, and that restrict Claude Code in a way that shortlog lacks."""
    for key, value in document.items():
        if value and _restricts(key):
            yield key
        elif isinstance(value, dict):
            yield from (f"{key}.{inner}" for inner in value if value[inner] and _restricts(f"{key}.{inner}"))


def _allow_rules(permissions: Json, copied: Sequence[str]) -> Json:
    written = (text for text in permissions.get("allow", ()) if text not in copied)
    rules = translated(written, restrictive=False).holding
    return {"allow": rules} if rules else {}


def _mode(permissions: Json) -> Json:
    mode = _MODES.get(permissions.get("defaultMode", ""))
    return {"approvalMode": mode} if mode else {}


def _variables(known: Json) -> dict[str, str]:
    variables = given_variables(known)
    return {name: value for name, value in variables.items() if not re.fullmatch(_VARIABLES_OF_CLAUDE_CODE, name)}


def _sorted_hooks(setting: Json, copied: Sequence[hooks.Hook]) -> tuple[Json, list[str]]:
    """The hooks that can run here, as a setting; and words for those that are broken, or would guard but cannot run.

    Each hook is judged alone, so that one mistake does not lose the others.
    """
    runnable: Json = {}
    unrunnable = []
    for event, groups in setting.items():
        if event not in hooks.EVENTS:
            if event in _GUARDING_EVENTS and groups:
                unrunnable.append(f"the hooks for {event}")
            continue
        for group in _with_one_hook_each(groups):
            try:
                checked = ShapeChecker({}, may_drop=False).checked(group, hooks.GROUP_SHAPE, f"hooks.{event}")
                parsed = hooks.hooks({event: [checked]})
            except ValueError as error:
                unrunnable.append(f"a hook for {event} ({error})")
                continue
            problem = _problem(event, checked)
            if problem:
                unrunnable.append(problem)
            elif parsed and parsed[0] not in copied:
                runnable.setdefault(event, []).append(checked)
    return runnable, unrunnable


def _with_one_hook_each(groups: object) -> Iterator[object]:
    """The groups, split up. Whatever has not the form of a group is passed on as it is, to be named as wrong."""
    for group in groups if isinstance(groups, list) else [groups]:
        if isinstance(group, dict) and isinstance(group.get("hooks"), list):
            yield from (group | {"hooks": [entry]} for entry in group["hooks"])
        else:
            yield group


def _problem(event: str, group: Json) -> str:
    """Words for the group's one hook if it should be named, or ""."""
    (entry,) = group.get("hooks", [{}])
    kind = entry.get("type", "command")
    if kind != "command":
        return f"the {kind} hooks for {event}" if event in _GUARDING_EVENTS else ""
    if not entry.get("command"):
        return f"a hook for {event} (it has no command)"
    if entry.get("if") and hooks.never_holds(entry["if"]):
        return f"a hook for {event} (its `if` is not one rule that can match)"
    return ""


def without_disabled_hooks(files: dict[str, ClaudeLayers]) -> dict[str, ClaudeLayers]:
    """Applies `disableAllHooks`, as the last file that has it sets it. It never turns off shortlog's own hooks."""
    choices = [layers.disables_hooks for layers in files.values() if layers.disables_hooks is not None]
    if not choices or not choices[-1]:
        return files
    return {
        name: layers._replace(guarded={key: value for key, value in layers.guarded.items() if key != "hooks"})
        for name, layers in files.items()
    }
