"""The question about trusting a project, and the warning for one that is not trusted."""

import json
from collections.abc import Iterator, Mapping

from shortlog_core.permissions.questions import Preview, Question
from shortlog_core.permissions.trust import MCP_FILE, OWN_FILE
from shortlog_core.settings import hooks
from shortlog_core.values import Json

_OWN_FILES = (OWN_FILE, MCP_FILE)
_REASON = "only if you know the project: they can run programs and send your code elsewhere"
_PLAIN_NAMES = {"permissions": "allow rules", "tools": "approval mode", "env": "variables"}


def question(files: Mapping[str, Json]) -> Question:
    """One question about the guarded settings of these files, which are given by name."""
    shown = {_title(name, guarded): _text(name, guarded) for name, guarded in files.items()}
    if len(shown) == 1:
        ((title, text),) = shown.items()
    else:
        title = "The project's settings"
        text = "\n\n".join(f"{file}\n{settings}" for file, settings in shown.items())
    return Question("Trust this project's settings", Preview(text, title=title), _REASON, starts_on_no=True)


def _title(name: str, guarded: Json) -> str:
    if name == OWN_FILE and "mcpServers" in guarded:
        return f"{name} and {MCP_FILE}"
    return name


def _text(name: str, guarded: Json) -> str:
    if name in _OWN_FILES:
        return json.dumps(guarded, indent=2, ensure_ascii=False)
    # Claude Code's files often have dozens of rules and hooks, which as JSON would fill several screens.
    return "\n".join(line.replace("\n", r"\n") for line in _summary(guarded))


def _summary(guarded: Json) -> Iterator[str]:
    """All that a file of Claude Code's would put in force."""
    if "permissions" in guarded:
        yield f"Allow without asking: {', '.join(guarded['permissions']['allow'])}"
    if "env" in guarded:
        variables = ", ".join(f"{name}={value}" for name, value in guarded["env"].items())
        yield f"Set for commands: {variables}"
    for hook in hooks.hooks(guarded.get("hooks", {})):
        occasion = f"{hook.event} ({hook.matcher})" if hook.matcher else hook.event
        yield f"Run at {occasion}: {hook.text}"
    if "tools" in guarded:
        yield f"Start in mode: {guarded['tools']['approvalMode']}"


def warning(files: Mapping[str, Json]) -> str:
    """Says which guarded settings are ignored, since these files are not trusted."""
    if all(name in _OWN_FILES for name in files):
        ignored = ", ".join(key for guarded in files.values() for key in guarded)
        return f"This project is not trusted, so its settings for {ignored} are ignored. --trust applies them."
    ignored = "; ".join(_ignored(name, guarded) for name, guarded in files.items())
    return f"Some settings are not trusted, so they are ignored: {ignored}. --trust applies them."


def _ignored(name: str, guarded: Json) -> str:
    names = {} if name in _OWN_FILES else _PLAIN_NAMES
    keys = ", ".join(names.get(key, key) for key in guarded)
    return f"{_title(name, guarded)} ({keys})"
