"""The Agent Client Protocol: validating the parameters of an editor's requests, and converting them to our types."""

import re
from collections.abc import Collection
from typing import NamedTuple, TypeVar
from urllib.parse import unquote, urlsplit

from shortlog_core.context.mentions import as_mention
from shortlog_core.events import Attachment, Json
from shortlog_core.formats.jsonrpc import BAD_PARAMETERS, RpcError, list_of, optional, required
from shortlog_core.text import one_line

_Choice = TypeVar("_Choice", bound=str)
_SELECTION = r"L(\d+)(?:[:-]L?(\d+))?"  # editors write L5:15, L5-15, L5-L15 or L5


class Prompt(NamedTuple):
    text: str
    attachments: tuple[Attachment, ...]


class _UriTarget(NamedTuple):
    """What a resource's URI points at."""

    name: str  # a file's path, or else the whole URI
    is_file: bool = False
    lines: str = ""  # the selected lines of a file, like " (lines 5-15)"


def session_id(params: Json) -> str:
    value = required(params, "sessionId", str)
    if not value:
        raise RpcError(BAD_PARAMETERS, "sessionId is empty.")
    return value


def one_of(params: Json, name: str, offered: Collection[_Choice]) -> _Choice:
    """The value of the parameter `name`, which must be one of the `offered` strings."""
    value = required(params, name, str)
    for choice in offered:  # returning `choice` rather than `value` keeps its narrower type
        if choice == value:
            return choice
    raise RpcError(BAD_PARAMETERS, f'{name} cannot be "{one_line(value, 60)}". Give one of {", ".join(offered)}.')


def servers(params: Json) -> Json:
    """The editor's MCP servers, in the form of the `mcpServers` setting."""
    return {required(server, "name", str): _server(server) for server in list_of(params, "mcpServers", dict)}


def _server(server: Json) -> Json:
    """One server's entry in the settings.

    Fields that the protocol does not define are kept, so that the settings loader can use them or warn about them.
    """
    # These calls only validate: they raise RpcError for a value of the wrong type.
    for key in ("type", "command", "url"):
        optional(server, key, str)
    list_of(server, "args", str)
    entry = {key: value for key, value in server.items() if key not in ("name", "_meta")}
    for key in ("env", "headers"):  # [{"name": N, "value": V}] becomes {N: V}
        pairs = list_of(server, key, dict)
        entry[key] = {required(pair, "name", str): required(pair, "value", str) for pair in pairs}
    return entry


def prompt(params: Json) -> Prompt:
    required(params, "prompt", list)  # raises if it is absent, which `list_of` would allow
    parts = [_part(block) for block in list_of(params, "prompt", dict)]
    words = [part for part in parts if isinstance(part, str)]
    attachments = [part for part in parts if isinstance(part, Attachment)]
    return Prompt(" ".join(words).strip(), tuple(attachments))


def _part(block: Json) -> str | Attachment:
    kind = one_of(block, "type", ("text", "image", "resource", "resource_link"))
    if kind == "text":
        return required(block, "text", str)
    if kind == "image":
        return _image(block)
    if kind == "resource":
        return _resource(required(block, "resource", dict))
    return _resource(block)  # a "resource_link" has its `uri` in the block itself


def _image(block: Json) -> Attachment:
    media_type = required(block, "mimeType", str)
    data = required(block, "data", str)
    name = _parse_uri(optional(block, "uri", str)).name
    return Attachment(name or "image", image=f"data:{media_type};base64,{data}")


def _resource(resource: Json) -> str | Attachment:
    """An attachment if the editor sent the resource's text; otherwise an `@path` mention, or the bare URI."""
    target = _parse_uri(required(resource, "uri", str))
    if "text" in resource:
        return Attachment(target.name + target.lines, text=required(resource, "text", str))
    if target.is_file:
        return as_mention(target.name) + target.lines
    return target.name


def _parse_uri(uri: str) -> _UriTarget:
    try:
        parts = urlsplit(uri)
    except ValueError as error:
        raise RpcError(BAD_PARAMETERS, f"{one_line(uri, 100)} is no URI: {error}.") from error
    if parts.scheme != "file":
        return _UriTarget(uri)
    return _UriTarget(unquote(parts.path), is_file=True, lines=_selection_in_words(parts.fragment))


def _selection_in_words(fragment: str) -> str:
    """Turns a URI fragment like "L5-15" into " (lines 5-15)". Returns "" if the fragment does not select lines."""
    selection = re.fullmatch(_SELECTION, fragment)
    if not selection:
        return ""
    first, last = selection.groups()
    if last is None or last == first:
        return f" (line {first})"
    return f" (lines {first}-{last})"
