"""What a project may set before the user trusts it. This is an allow-list, so a new setting is guarded at once."""

import json
from collections.abc import Callable
from typing import Any

from shortlog_core.permissions.questions import Preview, Question
from shortlog_core.values import Json

_FREE: dict[tuple[str, str], Callable[[Any], bool]] = {
    ("ui", "compactMode"): lambda _: True,
    ("permissions", "deny"): lambda _: True,
    ("permissions", "ask"): lambda _: True,
    # Turned on, these send text to the fast model.
    ("ui", "enableFollowupSuggestions"): lambda on: not on,
    ("ui", "enableSpeculation"): lambda on: not on,
    ("experimental", "emitToolUseSummaries"): lambda on: not on,
}
_FREE_IN_FORMAT_1 = ("ui", "experimental")


def split_by_trust(layer: Json) -> tuple[Json, Json]:
    """What any project may set, and what only a trusted one may."""
    free: Json = {}
    guarded: Json = {key: value for key, value in layer.items() if not isinstance(value, dict)}
    for group in (key for key in layer if key not in guarded):
        for key, value in layer[group].items():
            is_free = (group, key) in _FREE and _FREE[group, key](value)
            if is_free or value != []:
                (free if is_free else guarded).setdefault(group, {})[key] = value
    return free, guarded


def question(guarded: Json) -> Question:
    settings = Preview(
        json.dumps(guarded, indent=2, ensure_ascii=False),
        title=".shortlog/settings.json and .mcp.json" if "mcpServers" in guarded else ".shortlog/settings.json",
    )
    reason = "trust it only if you know the project: they can run programs and send your code elsewhere"
    return Question("this project's settings", settings, reason)


def record(root: str, guarded: Json, trusted: bool) -> bytes:
    return json.dumps({"format": 2, "project": root, "settings": guarded, "trusted": trusted}, sort_keys=True).encode()


def recorded_answer(stored: bytes, root: str, guarded: Json) -> bool | None:
    """None if the user was not asked about these very settings."""
    try:
        found = json.loads(stored)
        if "format" not in found:
            guarded = {key: value for key, value in guarded.items() if key not in _FREE_IN_FORMAT_1}
        same = found["project"] == root and split_by_trust(found["settings"])[1] == guarded
        return found["trusted"] is True if same else None
    except (AttributeError, KeyError, TypeError, ValueError):
        return None
