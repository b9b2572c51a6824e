"""Adding shortlog's hooks to another agent's settings, and taking them out again."""

import json
import re
from collections.abc import Callable

from shortlog_core.errors import UserError
from shortlog_core.formats.peer_hooks import COMMAND_TOOLS, EDIT_TOOLS
from shortlog_core.settings import jsonc
from shortlog_core.settings.hooks import SCRIPT_NAME
from shortlog_core.values import Json

AGENT_NAMES = {"claude": "Claude Code", "codex": "Codex"}
_EVENTS = {
    "claude": ("UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop", "StopFailure"),
    "codex": ("UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "Interrupt"),
}
_SECONDS = 90  # a project's first checkpoint gives up before this
_INTERRUPT_SECONDS = 3  # Codex allows no more
_BYTE_ORDER_MARK = "\ufeff"


def parsed(text: str, source: str) -> Json:
    """Raises UserError, naming `source`, unless the text is settings to which hooks can be added."""
    text = text.removeprefix(_BYTE_ORDER_MARK)
    try:
        settings = json.loads(text) if text.strip() else {}
    except json.JSONDecodeError as error:
        raise UserError(f"{source}, line {error.lineno}: {error.msg}. The file is left alone.") from error
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(isinstance(groups, list) for groups in hooks.values()):
        raise UserError(f'{source} is no object with a list for each event under "hooks". The file is left alone.')
    return dict(settings)


def is_ours(hook: object) -> bool:
    return isinstance(hook, dict) and SCRIPT_NAME in str(hook.get("command"))


def _hooks_in(group: object) -> list[object]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return hooks if isinstance(hooks, list) else []


def our_commands(settings: Json) -> dict[str, str]:
    """The command of our hook, for each event that has one."""
    return {
        event: hook["command"]
        for event, groups in settings.get("hooks", {}).items()
        for group in groups
        for hook in _hooks_in(group)
        if isinstance(hook, dict) and is_ours(hook)
    }


def missing_groups(settings: Json, agent: str, command: str) -> dict[str, Json]:
    """What to add under each event that lacks our hook."""
    present = our_commands(settings)
    groups = {}
    for event in _EVENTS[agent]:
        if event in present:
            continue
        group: Json = {"matcher": "|".join((*COMMAND_TOOLS, *EDIT_TOOLS))} if "Tool" in event else {}
        seconds = _INTERRUPT_SECONDS if event == "Interrupt" else _SECONDS
        groups[event] = group | {"hooks": [{"type": "command", "command": command, "timeout": seconds}]}
    return groups


def with_groups(text: str, groups: dict[str, Json]) -> str:
    """Each group goes last in its list, since Codex knows the hooks that it trusts by their places."""
    settings = parsed(text, source="")
    write = _writer_like(text)
    if text.strip() and write(settings) != text:  # it is laid out by hand, so only insertions keep that
        for event, group in groups.items():
            text = jsonc.with_value(text, ("hooks", event, jsonc.APPEND), group)
        return text
    for event, group in groups.items():
        settings.setdefault("hooks", {}).setdefault(event, []).append(group)
    return write(settings)


def without_ours(text: str) -> str:
    """The settings without our hooks, and without the groups and lists that only held those."""
    settings = parsed(text, source="")
    for event in our_commands(settings):
        groups = []
        for group in settings["hooks"][event]:
            others = [hook for hook in _hooks_in(group) if not is_ours(hook)]
            if others == _hooks_in(group):
                groups.append(group)
            elif others:
                groups.append(group | {"hooks": others})
        settings["hooks"][event] = groups
        if not groups:
            del settings["hooks"][event]
    if not settings.get("hooks"):
        settings.pop("hooks", None)
    return _writer_like(text)(settings)


def _writer_like(text: str) -> Callable[[Json], str]:
    """Writes JSON with the indentation and the line ends of `text`."""
    indentation = re.search(r"\n([ \t]+)", text)
    start = _BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else ""
    end = "" if text.endswith("}") else "\n"

    def write(settings: Json) -> str:
        written = json.dumps(settings, indent=indentation[1] if indentation else 2, ensure_ascii=False) + end
        return start + (written.replace("\n", "\r\n") if "\r\n" in text else written)

    return write
