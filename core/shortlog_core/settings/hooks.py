"""Hooks, as settings give them."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from shortlog_core import limits
from shortlog_core.permissions.rules import Rule, cannot_match, meant_tool, parse_rule
from shortlog_core.values import Json

EVENTS = (
    *("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch"),
    *("PreCompact", "Notification", "Stop", "SubagentStop", "SessionEnd"),
)
_HOOK = {"type": str, "command": str, "args": [str], "timeout": float, "async": bool, "if": str, "onFailure": str}
SHAPE = {event: [{"matcher": str, "hooks": [_HOOK]}] for event in EVENTS}


class Hook(NamedTuple):
    event: str
    matcher: str
    command: str
    timeout: float
    in_background: bool = False
    only_if: Rule | None = None
    failure_blocks: bool = False
    args: tuple[str, ...] | None = None  # with these, `command` is a program, and no shell reads any of it

    @property
    def text(self) -> str:
        return " ".join((self.command, *(self.args or ())))

    def words(self, variables: Mapping[str, str]) -> list[str]:
        """What to run. Where no shell does it, `variables` are filled in here."""
        if self.args is None:
            return ["bash", "-c", self.command]

        def filled(found: re.Match[str]) -> str:
            return variables.get(found[1] or found[2], found[0])

        return [re.sub(r"\$\{(\w+)\}|\$(\w+)", filled, word) for word in (self.command, *self.args)]


def hooks(given: Json) -> Iterator[Hook]:
    """Raises ValueError with the reason."""
    for event, matcher, entry in _entries(given):
        try:
            re.compile(matcher := "" if matcher == "*" else matcher)
        except re.error as error:
            raise ValueError(f"the matcher {matcher!r} of hooks.{event} is no regular expression: {error}") from error
        if entry.get("type", "command") == "command" and entry.get("command"):
            yield Hook(
                event,
                matcher,
                entry["command"],
                timeout=entry.get("timeout", limits.HOOK_SECONDS),
                in_background=entry.get("async", False) or event == "Notification",
                only_if=parse_rule(entry["if"]) if entry.get("if") else None,
                failure_blocks=entry.get("onFailure") == "block",
                args=tuple(entry["args"]) if "args" in entry else None,
            )


def not_run(given: Json) -> Iterator[str]:
    for event, _, entry in _entries(given):
        if (kind := entry.get("type", "command")) != "command" or not entry.get("command"):
            why = "has no command" if kind == "command" else f"is of type {kind}"
            yield f"a hook for {event} {why}, so it does not run."
        if entry.get("if") and _never_holds(parse_rule(entry["if"])):
            yield f"a hook for {event} does not run, since its `if`, {entry['if']}, is not one rule that can match."
        if entry.get("onFailure", "continue") not in ("block", "continue"):
            yield f'a hook for {event} has onFailure "{entry["onFailure"]}", which is ignored; it can be "block".'


def _never_holds(rule: Rule) -> bool:
    joins_rules = re.search(r"\) *(?:[|,&]+| or ) *\w+\(", rule.pattern or "")
    return bool(meant_tool(rule) or cannot_match(rule) or joins_rules)


def _entries(given: Json) -> Iterator[tuple[str, str, Json]]:
    for event, groups in given.items():
        for group in groups:
            yield from ((event, group.get("matcher", ""), entry) for entry in group.get("hooks", [{}]))
