"""The Agent Client Protocol: the sign-in methods, pickers, slash commands and saved sessions offered to an editor."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from shortlog_core.context.prompts import Document
from shortlog_core.events import Json, Mode
from shortlog_core.formats.jsonrpc import BAD_PARAMETERS, RpcError, optional
from shortlog_core.session.summaries import Opening, SessionStamp
from shortlog_core.text import one_line


class _OfferedCommand(NamedTuple):
    description: str
    hint: str  # a placeholder for the command's arguments


class SessionPage(NamedTuple):
    stamps: list[SessionStamp]  # each session's modification time and id, newest first
    next_cursor: str  # "" on the last page


CAPABILITIES = {
    "loadSession": True,
    "promptCapabilities": {"image": True, "embeddedContext": True},
    "mcpCapabilities": {"http": True, "sse": True},
    "sessionCapabilities": {"list": {}, "close": {}},
}
AUTH_METHOD = "auth"
COMMANDS = {
    "undo": _OfferedCommand("Put files back as before the last batch that changed any", hint="[N] [PATH…]"),
    "revert": _OfferedCommand("Take back those batches alone, and keep the later ones", hint="N[-M]"),
    "commit": _OfferedCommand("Make a git commit for each request, or for each range", hint="[N[-M] …]"),
    "log": _OfferedCommand("List the batches, with their numbers", hint="[TEXT]"),
    "diff": _OfferedCommand("Show the net change", hint="[N[-M]] [--stat] [PATH…]"),
    "summary": _OfferedCommand("Write Markdown for a pull request", hint=""),
    "review": _OfferedCommand("Have a subagent that cannot edit review the net change", hint="[FOCUS]"),
    "compact": _OfferedCommand("Shrink the context", hint="[FOCUS]"),
}
_HIDING_CUSTOM_ONES = ("undo", "compact")  # the others give way to a custom command, which may be older than they are
_AUTH_REQUIRED = -32000  # the protocol's JSON-RPC error code
_AUTH_FLAG = "--auth"
_MODES: dict[Mode, str] = {
    "plan": "Only reads",
    "default": "Asks before edits and commands",
    "auto-edit": "Asks before commands",
    "yolo": "Runs all that no rule denies",
}
_SESSIONS_IN_A_PAGE = 50
_CURSOR = r"(?P<modified_ns>-?\d{1,30}):(?P<id>.+)"
_TITLE_CHARS = 100


def auth_method(params: Json, command: Sequence[str]) -> Json:
    """The sign-in method for an editor, given the `params` of its `initialize`. `command` is shortlog's argv."""
    capabilities = optional(params, "clientCapabilities", dict)
    # An editor has two ways to declare that it can open a terminal for signing in:
    # - `auth.terminal`, the standard: the editor appends our `args` to the command with which it starts shortlog.
    # - `_meta.terminal-auth`, an older extension: we must send the editor the whole command.
    has_standard_terminal = optional(capabilities, "auth", dict).get("terminal")
    has_legacy_terminal = optional(capabilities, "_meta", dict).get("terminal-auth")
    if not (has_standard_terminal or has_legacy_terminal):
        # The protocol forbids offering this editor a "terminal" method, so tell the user what to run.
        about = f"Run `shortlog {_AUTH_FLAG}` in a terminal, then choose this."
        return {"id": AUTH_METHOD, "type": "agent", "name": "Use the model set in a terminal", "description": about}
    method: Json = {
        "id": AUTH_METHOD,
        "type": "terminal",
        "name": "Choose a model",
        "description": "Choose a provider, give its key and pick models, in a terminal.",
        "args": [_AUTH_FLAG],
    }
    if has_legacy_terminal:
        launch = {"label": "shortlog", "command": command[0], "args": [*command[1:], _AUTH_FLAG]}
        method["_meta"] = {"terminal-auth": launch}
    return method


def sign_in_first(cause: str) -> RpcError:
    """The "authentication required" error, which makes an editor show the sign-in methods."""
    return RpcError(_AUTH_REQUIRED, f"{cause} To sign in, run `shortlog {_AUTH_FLAG}` in a terminal.")


def modes(current: Mode) -> Json:
    """The picker of permission modes, for an editor that does not support `configOptions`."""
    offered = [{"id": mode, "name": mode, "description": about} for mode, about in _MODES.items()]
    return {"currentModeId": current, "availableModes": offered}


def config_options(mode: Mode, model: str, models: Iterable[str]) -> list[Json]:
    """The pickers of mode and model, with their current values."""
    mode_rows = [{"value": name, "name": name, "description": about} for name, about in _MODES.items()]
    options = [_picker("mode", mode, mode_rows)]
    if model:  # a picker must have a current value
        options.append(_picker("model", model, [{"value": name, "name": name} for name in models]))
    return options


def _picker(subject: str, current: str, rows: list[Json]) -> Json:
    return {
        "id": subject,
        "name": subject.capitalize(),
        "category": subject,
        "type": "select",
        "currentValue": current,
        "options": rows,
    }


def is_built_in(name: str, custom: Container[str]) -> bool:
    return name in COMMANDS and (name in _HIDING_CUSTOM_ONES or name not in custom)


def commands_update(custom: Mapping[str, Document]) -> Json:
    """The update that lists the slash commands.

    Every command declares an `input`. An editor may send a command that has no `input` as soon as the user picks it,
    before the user can type arguments.
    """
    commands = {name: _OfferedCommand(document.description, hint="[ARGUMENTS]") for name, document in custom.items()}
    commands |= {name: command for name, command in COMMANDS.items() if is_built_in(name, custom)}
    listed = [
        {"name": name, "description": command.description, "input": {"hint": command.hint}}
        for name, command in commands.items()
    ]
    return {"sessionUpdate": "available_commands_update", "availableCommands": listed}


def page(stamps: Iterable[SessionStamp], cursor: str) -> SessionPage:
    """One page of `session/list`: the sessions that follow the cursor.

    A cursor names a session rather than an index, so a session created between two requests does not shift the pages.
    """
    rest = sorted(stamps, reverse=True)
    if cursor:
        last_seen = _parse_cursor(cursor)
        rest = [stamp for stamp in rest if stamp < last_seen]  # the older sessions
    if len(rest) <= _SESSIONS_IN_A_PAGE:
        return SessionPage(rest, next_cursor="")
    shown = rest[:_SESSIONS_IN_A_PAGE]
    last = shown[-1]
    return SessionPage(shown, next_cursor=f"{last.modified_ns}:{last.id}")


def _parse_cursor(cursor: str) -> SessionStamp:
    parts = re.fullmatch(_CURSOR, cursor)
    if not parts:
        raise RpcError(BAD_PARAMETERS, "That cursor is not one that session/list gave.")
    return SessionStamp(int(parts["modified_ns"]), parts["id"])


def session_info(stamp: SessionStamp, opening: Opening, name: str) -> Json:
    """One session's entry in the response to `session/list`."""
    updated = datetime.fromtimestamp(stamp.modified_ns / 1e9, UTC)
    return {
        "sessionId": stamp.id,
        "cwd": opening.folder,
        "title": name or one_line(opening.first_message, _TITLE_CHARS),
        "updatedAt": updated.isoformat(timespec="seconds"),
    }
