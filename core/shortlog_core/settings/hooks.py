"""Parsing the setting `hooks`: the user's commands that run at events such as PreToolUse."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from shortlog_core import limits
from shortlog_core.permissions.rules import Rule, cannot_match, meant_tool, parse_rule
from shortlog_core.settings.variables import with_plain_variables
from shortlog_core.values import Json

EVENTS = (
    *("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch"),
    *("PreCompact", "Notification", "Stop", "SubagentStop", "SessionEnd"),
)
# The expected JSON types, for validation: of one hook, and of the list under each event's name.
_HOOK = {"type": str, "command": str, "args": [str], "timeout": float, "async": bool, "if": str, "onFailure": str}
GROUP_SHAPE = {"matcher": str, "hooks": [_HOOK]}
EVENT_SHAPE = [GROUP_SHAPE]
SCRIPT_NAME = "shortlog-hook"  # the script that `--attach` gives another agent as a hook
_JOINED_RULES = r"\) *(?:[|,&]+| or ) *\w+\("  # matches `) || Bash(` in `Bash(a) || Bash(b)`


class Hook(NamedTuple):
    event: str
    matcher: str  # a regular expression, such as for the tool's name; "" matches everything
    command: str
    timeout: float  # seconds
    in_background: bool = False
    only_if: Rule | None = None  # the hook's `if`: it runs only for tool calls that match this permission rule
    failure_blocks: bool = False  # "onFailure": "block"
    args: tuple[str, ...] | None = None  # None: bash runs `command`. Otherwise `command` is a program, run directly

    @property
    def text(self) -> str:
        if self.args is None:
            return self.command
        return " ".join((self.command, *self.args))

    def words(self, variables: Mapping[str, str]) -> list[str]:
        """The argv to run. With `args` there is no shell to expand `$NAME`, so `variables` are substituted here."""
        if self.args is None:
            return ["bash", "-c", self.command]
        return [with_plain_variables(word, variables) for word in (self.command, *self.args)]


def hooks(setting: Json) -> tuple[Hook, ...]:
    """The runnable hooks in the setting `hooks`. Raises ValueError with the reason if a hook is invalid."""
    runnable = []
    for event, group, entry in _entries(setting):
        matcher = _validated_matcher(event, group)  # validated even if the hook will not run
        if f"attached/{SCRIPT_NAME}" in entry.get("command", ""):  # shortlog's own sessions do that work themselves
            continue
        if entry.get("type", "command") == "command" and entry.get("command"):
            runnable.append(_hook(event, matcher, entry))
    return tuple(runnable)


def _validated_matcher(event: str, group: Json) -> str:
    matcher: str = group.get("matcher", "")
    if matcher == "*":
        return ""
    try:
        re.compile(matcher)
    except re.error as error:
        raise ValueError(f"the matcher {matcher!r} of hooks.{event} is no regular expression: {error}") from error
    return matcher


def _hook(event: str, matcher: str, entry: Json) -> Hook:
    condition = entry.get("if")
    return Hook(
        event=event,
        matcher=matcher,
        command=entry["command"],
        timeout=entry.get("timeout", limits.HOOK_SECONDS),
        in_background=entry.get("async", False) or event == "Notification",
        only_if=parse_rule(condition) if condition else None,
        failure_blocks=entry.get("onFailure") == "block",
        args=tuple(entry["args"]) if "args" in entry else None,
    )


def warnings(setting: Json) -> Iterator[str]:
    """A warning for each hook that will never run, and for each invalid `onFailure`."""
    for event, _, entry in _entries(setting):
        kind = entry.get("type", "command")
        if kind != "command":
            yield f"a hook for {event} is of type {kind}, so it does not run."
        elif not entry.get("command"):
            yield f"a hook for {event} has no command, so it does not run."
        condition = entry.get("if")
        if condition and never_holds(condition):
            yield f"a hook for {event} does not run, since its `if`, {condition}, is not one rule that can match."
        on_failure = entry.get("onFailure", "continue")
        if on_failure not in ("block", "continue"):
            yield f'a hook for {event} has onFailure "{on_failure}", which is ignored; it can be "block".'


def never_holds(condition: str) -> bool:
    """Whether a hook's `if` can never match. It must be a single valid permission rule, such as `Bash(git *)`."""
    try:
        rule = parse_rule(condition)
    except ValueError:
        return True
    misspells_a_tool = bool(meant_tool(rule))
    if misspells_a_tool or cannot_match(rule):
        return True
    # Several rules joined together, as in `Bash(a) || Bash(b)`, parse as one rule whose pattern is `a) || Bash(b`.
    return re.search(_JOINED_RULES, rule.pattern or "") is not None


def _entries(setting: Json) -> Iterator[tuple[str, Json, Json]]:
    """(event, group, entry) for each hook in a setting of the form {event: [{"matcher": …, "hooks": [entry]}]}.

    A group with no "hooks" key yields one empty entry, so that it gets a warning.
    """
    for event, groups in setting.items():
        for group in groups:
            for entry in group.get("hooks", [{}]):
                yield event, group, entry
