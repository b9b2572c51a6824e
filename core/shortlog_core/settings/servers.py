"""Parsing the setting `mcpServers`, in the formats that other MCP clients use too."""

from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple
from urllib.parse import urlsplit

from shortlog_core import limits
from shortlog_core.permissions.hosts import ON_THIS_MACHINE, nearness
from shortlog_core.settings.variables import unset_variables
from shortlog_core.values import Json

# The type of each key of a server's entry. [str] is a list of strings, and {"*": str} an object of strings.
SHAPE = {
    "type": str,
    "command": str,
    "cwd": str,
    "url": str,
    "httpUrl": str,
    "args": [str],
    "includeTools": [str],
    "excludeTools": [str],
    "env": {"*": str},
    "headers": {"*": str},
    "timeout": int,
    "disabled": bool,
    # shortlog 0.2.0 ignored these two, so a file with a wrong value in them must still load.
    # Any type is accepted here, and `_ignored_settings` warns about a wrong one.
    "headersHelper": object,
    "oauth": object,
}
_OAUTH_TYPES = {"clientId": "a string", "callbackPort": "a port number", "scopes": "a string or a list of strings"}
_HIGHEST_PORT = 65535


class OAuth(NamedTuple):
    """How to sign in to a server. Whatever is not set here is negotiated with the server."""

    client_id: str = ""
    callback_port: int = 0
    scopes: tuple[str, ...] | None = None


class McpServer(NamedTuple):
    name: str
    transports: tuple[str, ...]  # to try in turn: stdio, http or sse
    command: str
    args: tuple[str, ...]
    env: dict[str, str]
    cwd: str
    url: str
    headers: dict[str, str]
    timeout: float  # seconds for a call; the setting is in milliseconds
    only_tools: tuple[str, ...] | None = None  # includeTools; None means all tools
    not_tools: tuple[str, ...] = ()  # excludeTools
    headers_helper: str = ""  # a shell command that prints more HTTP headers
    oauth: OAuth | None = None  # None if OAuth is not used for this server
    ignored: tuple[str, ...] = ()  # a warning for each setting in the server's entry that has no effect

    def offers(self, tool: str) -> bool:
        if tool in self.not_tools:
            return False
        return self.only_tools is None or tool in self.only_tools


def servers(layers: Sequence[Json], name_filter: Json) -> Iterator[McpServer]:
    """The servers to start. `name_filter` is the setting `mcp`, whose "allowed" and "excluded" match server names."""
    for name, entry in _entries(layers).items():
        allowed = any(fnmatchcase(name, glob) for glob in name_filter.get("allowed", ["*"]))
        excluded = any(fnmatchcase(name, glob) for glob in name_filter.get("excluded", ()))
        if allowed and not excluded and not entry.get("disabled"):
            yield _server(name, entry)


def warnings(started: Sequence[McpServer], written: Sequence[Json], variables: Mapping[str, str]) -> Iterator[str]:
    """A warning for each unset variable and each ignored setting of the `started` servers.

    `written` holds the contents of the settings files, before their variables are expanded.
    """
    entries = _entries(written)
    for server in started:
        unset = unset_variables(entries.get(server.name), variables)
        for path, variable in dict.fromkeys(unset):  # without duplicates
            yield f"MCP server {server.name}: {variable} is not set, so it stays as written in {path}."
        for sentence in server.ignored:
            yield f"MCP server {server.name}: {sentence}"


def with_helpers_in(folder: str, layer: Json) -> Json:
    """A copy of the settings in which `headersHelper` commands run in `folder`, unless the server sets its own `cwd`.

    A server that has a `command` is left alone, since `cwd` is where that command runs.
    """
    entries = dict(layer.get("mcpServers", {}))
    for name, entry in entries.items():
        if _headers_helper(entry) and not entry.get("command"):
            entries[name] = {"cwd": folder} | entry
    return layer | {"mcpServers": entries}


def _entries(layers: Sequence[Json]) -> Json:
    """Each server's entry by name. A later settings layer replaces an entry whole; entries are not merged."""
    entries: Json = {}
    for layer in layers:
        entries |= layer.get("mcpServers", {})
    return entries


def _server(name: str, entry: Json) -> McpServer:
    return McpServer(
        name=name,
        transports=_transports(entry),
        command=entry.get("command", ""),
        args=tuple(entry.get("args", ())),
        env=entry.get("env", {}),
        cwd=entry.get("cwd", ""),
        url=_url(entry),
        headers=entry.get("headers", {}),
        timeout=entry.get("timeout", limits.MCP_CALL_SECONDS * 1000) / 1000,
        only_tools=tuple(entry["includeTools"]) if "includeTools" in entry else None,
        not_tools=tuple(entry.get("excludeTools", ())),
        headers_helper=_headers_helper(entry),
        oauth=_oauth(entry),
        ignored=tuple(_ignored_settings(entry)),
    )


def _transports(entry: Json) -> tuple[str, ...]:
    """The transports to try, in order. Empty if the entry does not say how to reach the server."""
    kind = entry.get("type", "").lower()
    if entry.get("httpUrl") or (entry.get("url") and "http" in kind):
        return ("http",)
    if entry.get("url") and kind == "sse":
        return ("sse",)
    if entry.get("url") and not kind:
        return ("http", "sse")  # other clients disagree: Qwen Code takes a url with no type as SSE, Cursor as HTTP
    if entry.get("command"):
        return ("stdio",)
    return ()


def _url(entry: Json) -> str:
    return str(entry.get("httpUrl") or entry.get("url", ""))


def _headers_helper(entry: Json) -> str:
    helper = entry.get("headersHelper")
    return helper if isinstance(helper, str) else ""


def _oauth(entry: Json) -> OAuth | None:
    setting = entry.get("oauth")
    if setting is False or _why_no_oauth(entry):
        return None
    if isinstance(setting, dict):
        valid = {key: value for key, value in setting.items() if _is_valid_for_oauth(key, value)}
        return OAuth(
            client_id=valid.get("clientId", ""),
            callback_port=valid.get("callbackPort", 0),
            scopes=_scopes(valid.get("scopes")),
        )
    if _headers_helper(entry):  # the headersHelper is assumed to supply the token
        return None
    return OAuth()


def _is_valid_for_oauth(key: str, value: object) -> bool:
    match key:
        case "clientId":
            return isinstance(value, str)
        case "callbackPort":
            return type(value) is int and 0 < value <= _HIGHEST_PORT
        case "scopes":
            return _scopes(value) is not None
    return False


def _why_no_oauth(entry: Json) -> str:
    """The reason why OAuth cannot be used with this server, or "" if it can."""
    if "authorization" in map(str.lower, entry.get("headers", ())):
        return "headers has an Authorization of its own"
    try:
        url = urlsplit(_url(entry))
    except ValueError:
        return "the url is not valid"
    is_loopback = nearness(url.hostname or "") == ON_THIS_MACHINE
    if url.scheme != "https" and not is_loopback:
        return "a token would travel unencrypted"
    return ""


def _scopes(value: object) -> tuple[str, ...] | None:
    """The scopes in a space-separated string or a list of strings, or None for any other value."""
    if isinstance(value, str):
        return tuple(value.split())
    if isinstance(value, list) and all(isinstance(scope, str) for scope in value):
        return tuple(value)
    return None


def _ignored_settings(entry: Json) -> Iterator[str]:
    """A sentence for each known key that has no effect in this entry, with the reason."""
    transports = _transports(entry)
    if transports == ("stdio",):
        yield from _ignored_on_stdio(entry)
    elif transports:
        yield from _ignored_at_a_url(entry)
    for key in ("includeTools", "excludeTools"):
        for tool in entry.get(key, ()):
            if "*" in tool:
                yield f"{tool} in {key} matches no tool, since it takes whole names."


def _ignored_on_stdio(entry: Json) -> Iterator[str]:
    if entry.get("type", "").lower() not in ("", "stdio"):
        yield f"type {entry['type']} is ignored, since the server is run as a command."
    for key in ("url", "headers", "headersHelper", "oauth"):
        if entry.get(key):
            yield f"{key} is ignored, since the server is run as a command."


def _ignored_at_a_url(entry: Json) -> Iterator[str]:
    unused = ["command", "args"]
    if not _headers_helper(entry):  # a headersHelper would use env and cwd
        unused += ["env", "cwd"]
    for key in unused:
        if entry.get(key):
            yield f"{key} is ignored, since the server is at a URL."
    if entry.get("httpUrl") and entry.get("url"):
        yield "url is ignored, since httpUrl is set."
    names_another_type = "type" in entry and "http" not in entry["type"].lower()
    if entry.get("httpUrl") and names_another_type:
        yield f"type {entry['type']} is ignored, since httpUrl is set."
    if not isinstance(entry.get("headersHelper", ""), str):
        yield "headersHelper must be a string, so it is ignored."
    if entry.get("oauth"):
        yield from _ignored_in_oauth(entry)


def _ignored_in_oauth(entry: Json) -> Iterator[str]:
    if reason := _why_no_oauth(entry):
        yield f"oauth is ignored, since {reason}."
        return
    if not isinstance(entry["oauth"], dict):
        yield "oauth must be an object or false, so it is ignored."
        return
    for key, value in entry["oauth"].items():
        if key not in _OAUTH_TYPES:
            yield f"oauth.{key} is not supported, so it is ignored."
        elif not _is_valid_for_oauth(key, value):
            yield f"oauth.{key} must be {_OAUTH_TYPES[key]}, so it is ignored."
