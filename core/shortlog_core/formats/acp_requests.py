"""The Agent Client Protocol: what an editor sends, checked and put in our terms."""

import re
from collections.abc import Collection
from typing import NamedTuple, TypeVar
from urllib.parse import unquote, urlsplit

from shortlog_core.context.mentions import as_mention
from shortlog_core.events import Attachment, Json
from shortlog_core.formats.jsonrpc import BAD_PARAMETERS, RpcError, list_of, optional, required
from shortlog_core.text import one_line

Choice = TypeVar("Choice", bound=str)


class Prompt(NamedTuple):
    text: str
    attachments: tuple[Attachment, ...]


class _Place(NamedTuple):
    """What a resource's URI points at."""

    name: str  # a file's path, or else the whole URI
    is_file: bool = False
    lines: str = ""  # of a selection in a file, like " (lines 5-15)"


def session_id(params: Json) -> str:
    given = required(params, "sessionId", str)
    if not given:
        raise RpcError(BAD_PARAMETERS, "sessionId is empty.")
    return given


def one_of(params: Json, name: str, offered: Collection[Choice]) -> Choice:
    given = required(params, name, str)
    for choice in offered:
        if choice == given:
            return choice
    raise RpcError(BAD_PARAMETERS, f'{name} cannot be "{one_line(given, 60)}". Give one of {", ".join(offered)}.')


def servers(params: Json) -> Json:
    """An editor's MCP servers, as settings would give them."""
    return {required(server, "name", str): _server(server) for server in list_of(params, "mcpServers", dict)}


def _server(server: Json) -> Json:
    """Fields that the protocol does not have are passed on too, so that the settings can honour or name them."""
    for key in ("type", "command", "url"):
        optional(server, key, str)
    list_of(server, "args", str)
    entry = {key: value for key, value in server.items() if key not in ("name", "_meta")}
    for key in ("env", "headers"):
        pairs = list_of(server, key, dict)
        entry[key] = {required(pair, "name", str): required(pair, "value", str) for pair in pairs}
    return entry


def prompt(params: Json) -> Prompt:
    required(params, "prompt", list)
    parts = [_part(block) for block in list_of(params, "prompt", dict)]
    words = [part for part in parts if isinstance(part, str)]
    attachments = [part for part in parts if isinstance(part, Attachment)]
    return Prompt(" ".join(words).strip(), tuple(attachments))


def _part(block: Json) -> str | Attachment:
    kind = one_of(block, "type", ("text", "image", "resource", "resource_link"))
    if kind == "text":
        return required(block, "text", str)
    if kind == "image":
        url = f"data:{required(block, 'mimeType', str)};base64,{required(block, 'data', str)}"
        return Attachment(_place(optional(block, "uri", str)).name or "image", image=url)
    resource = required(block, "resource", dict) if kind == "resource" else block
    place = _place(required(resource, "uri", str))
    if "text" in resource:
        return Attachment(place.name + place.lines, required(resource, "text", str))
    return as_mention(place.name) + place.lines if place.is_file else place.name


def _place(uri: str) -> _Place:
    try:
        parts = urlsplit(uri)
    except ValueError as error:
        raise RpcError(BAD_PARAMETERS, f"{one_line(uri, 100)} is no URI: {error}.") from error
    if parts.scheme != "file":
        return _Place(uri)
    return _Place(unquote(parts.path), is_file=True, lines=_lines(parts.fragment))


def _lines(fragment: str) -> str:
    """A selection's lines, in words. Editors write L5:15, L5-15, L5-L15 or L5."""
    found = re.fullmatch(r"L(\d+)(?:[:-]L?(\d+))?", fragment)
    if not found:
        return ""
    first, last = found.groups()
    return f" (line {first})" if last in (None, first) else f" (lines {first}-{last})"


def chosen_option(answer: Json, question: Json) -> str:
    """The id of the option that the user chose; "" if the answer names none that was offered."""
    outcome = answer.get("outcome")
    chosen = outcome.get("optionId") if isinstance(outcome, dict) else None
    offered = [option["optionId"] for option in question["options"]]
    return str(chosen) if chosen in offered else ""
