"""Hooks, as settings give them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from shortlog_core import limits
from shortlog_core.permissions.rules import Rule, parse_rule
from shortlog_core.values import Json

EVENTS = (
    *("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch"),
    *("PreCompact", "Notification", "Stop", "SubagentStop", "SessionEnd"),
)
_HOOK = {"type": str, "command": str, "timeout": float, "async": bool, "if": str, "onFailure": str}
SHAPE = {event: [{"matcher": str, "hooks": [_HOOK]}] for event in EVENTS}


class Hook(NamedTuple):
    event: str
    matcher: str
    command: str
    timeout: float
    in_background: bool = False
    only_if: Rule | None = None
    failure_blocks: bool = False


def hooks(given: Json) -> Iterator[Hook]:
    """Raises ValueError with the reason."""
    for event, matcher, entry in _entries(given):
        try:
            re.compile(matcher := "" if matcher == "*" else matcher)
        except re.error as error:
            raise ValueError(f"the matcher {matcher!r} of hooks.{event} is no regular expression: {error}") from error
        if entry.get("type", "command") == "command" and entry.get("command"):
            seconds = entry.get("timeout", limits.HOOK_SECONDS)
            yield Hook(
                event,
                matcher,
                entry["command"],
                seconds / 1000 if seconds >= 1000 else seconds,  # Qwen Code once counted in milliseconds
                entry.get("async", False),
                parse_rule(entry["if"]) if entry.get("if") else None,
                entry.get("onFailure") == "block",
            )


def not_run(given: Json) -> Iterator[str]:
    for event, _, entry in _entries(given):
        if (kind := entry.get("type", "command")) != "command" or not entry.get("command"):
            why = "has no command" if kind == "command" else f"is of type {kind}"
            yield f"a hook for {event} {why}, so it does not run."


def _entries(given: Json) -> Iterator[tuple[str, str, Json]]:
    for event, groups in given.items():
        for group in groups:
            yield from ((event, group.get("matcher", ""), entry) for entry in group.get("hooks", [{}]))
