"""MCP servers, in the forms in which other clients write them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from shortlog_core import limits
from shortlog_core.permissions.hosts import nearness
from shortlog_core.settings.variables import unset
from shortlog_core.values import Json

SHAPE = {
    **dict.fromkeys(("type", "command", "cwd", "url", "httpUrl"), str),
    **{key: [str] for key in ("args", "includeTools", "excludeTools")},
    "env": {"*": str},
    "headers": {"*": str},
    "timeout": int,
    "disabled": bool,
    # 0.2.0 passed over these, so a wrong value is named here, and the file still loads.
    "headersHelper": object,
    "oauth": object,
}
_OAUTH: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "clientId": ("a string", lambda value: isinstance(value, str)),
    "callbackPort": ("a port number", lambda value: type(value) is int and 0 < value < 65536),
    "scopes": ("a string or a list of strings", lambda value: _scopes(value) is not None),
}


class OAuth(NamedTuple):
    """How to sign in to a server. What is not set here is agreed with the server."""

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
    timeout: float
    only_tools: tuple[str, ...] | None = None
    not_tools: tuple[str, ...] = ()
    headers_helper: str = ""
    oauth: OAuth | None = None  # None: it is never signed in to
    ignored: tuple[str, ...] = ()  # a sentence for each of its settings that has no effect

    def offers(self, tool: str) -> bool:
        return tool not in self.not_tools and (self.only_tools is None or tool in self.only_tools)


def servers(layers: Sequence[Json], choice: Json) -> Iterator[McpServer]:
    """The servers to start. `choice` is the setting `mcp`."""
    for name, entry in _entries(layers).items():
        allowed = any(fnmatchcase(name, glob) for glob in choice.get("allowed", ["*"]))
        excluded = any(fnmatchcase(name, glob) for glob in choice.get("excluded", ()))
        if allowed and not excluded and not entry.get("disabled"):
            yield _server(name, entry)


def warnings(started: Sequence[McpServer], written: Sequence[Json], variables: Mapping[str, str]) -> Iterator[str]:
    """A line for each setting of these servers that is not honoured. `written` are the files' layers, unexpanded."""
    entries = _entries(written)
    for server in started:
        for path, variable in dict.fromkeys(unset(entries.get(server.name), variables)):
            yield f"MCP server {server.name}: {variable} is not set, so it stays as written in {path}."
        for sentence in server.ignored:
            yield f"MCP server {server.name}: {sentence}"


def with_helpers_in(folder: str, layer: Json) -> Json:
    """The layer, in which a `headersHelper` runs in `folder` unless its server has a `cwd`."""
    entries = dict(layer.get("mcpServers", {}))
    for name, entry in entries.items():
        if _helper(entry) and not entry.get("command"):
            entries[name] = {"cwd": folder} | entry
    return layer | {"mcpServers": entries}


def _entries(layers: Sequence[Json]) -> Json:
    """Each server's entry, whole, from the last layer that has one."""
    return {name: entry for layer in layers for name, entry in layer.get("mcpServers", {}).items()}


def _server(name: str, entry: Json) -> McpServer:
    return McpServer(
        name,
        _transports(entry),
        command=entry.get("command", ""),
        args=tuple(entry.get("args", ())),
        env=entry.get("env", {}),
        cwd=entry.get("cwd", ""),
        url=_url(entry),
        headers=entry.get("headers", {}),
        timeout=entry.get("timeout", limits.MCP_CALL_SECONDS * 1000) / 1000,
        only_tools=tuple(entry["includeTools"]) if "includeTools" in entry else None,
        not_tools=tuple(entry.get("excludeTools", ())),
        headers_helper=_helper(entry),
        oauth=_oauth(entry),
        ignored=tuple(_ignored(entry)),
    )


def _transports(entry: Json) -> tuple[str, ...]:
    kind = entry.get("type", "").lower()
    if entry.get("httpUrl") or (entry.get("url") and "http" in kind):
        return ("http",)
    if entry.get("url") and kind in ("", "sse"):
        return ("sse",) if kind else ("http", "sse")  # a bare url is SSE to Qwen Code, and HTTP to Cursor
    return ("stdio",) if entry.get("command") else ()


def _url(entry: Json) -> str:
    return str(entry.get("httpUrl") or entry.get("url", ""))


def _helper(entry: Json) -> str:
    helper = entry.get("headersHelper")
    return helper if isinstance(helper, str) else ""


def _oauth(entry: Json) -> OAuth | None:
    given = entry.get("oauth")
    if given is False or _why_no_oauth(entry):
        return None
    if not isinstance(given, dict):
        return None if _helper(entry) else OAuth()
    valid = {key: given[key] for key, (_, is_valid) in _OAUTH.items() if is_valid(given.get(key))}
    return OAuth(valid.get("clientId", ""), valid.get("callbackPort", 0), _scopes(valid.get("scopes")))


def _why_no_oauth(entry: Json) -> str:
    if "authorization" in map(str.lower, entry.get("headers", ())):
        return "headers has an Authorization of its own"
    try:
        url = urlsplit(_url(entry))
    except ValueError:
        return "the url is not valid"
    if url.scheme != "https" and "this machine" not in nearness(url.hostname or ""):
        return "a token would travel unencrypted"
    return ""


def _scopes(value: object) -> tuple[str, ...] | None:
    if isinstance(value, str):
        return tuple(value.split())
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return tuple(value)
    return None


def _ignored(entry: Json) -> Iterator[str]:
    """Why each known key that has no effect in this entry has none."""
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
    if not _helper(entry):
        unused += ["env", "cwd"]
    for key in unused:
        if entry.get(key):
            yield f"{key} is ignored, since the server is at a URL."
    if entry.get("httpUrl") and entry.get("url"):
        yield "url is ignored, since httpUrl is set."
    if entry.get("httpUrl") and "http" not in entry.get("type", "http").lower():
        yield f"type {entry['type']} is ignored, since httpUrl is set."
    if not isinstance(entry.get("headersHelper", ""), str):
        yield "headersHelper must be a string, so it is ignored."
    if entry.get("oauth"):
        yield from _ignored_of_oauth(entry)


def _ignored_of_oauth(entry: Json) -> Iterator[str]:
    if reason := _why_no_oauth(entry):
        yield f"oauth is ignored, since {reason}."
        return
    if not isinstance(entry["oauth"], dict):
        yield "oauth must be an object or false, so it is ignored."
        return
    for key, value in entry["oauth"].items():
        if key not in _OAUTH:
            yield f"oauth.{key} is not supported, so it is ignored."
            continue
        wanted, is_valid = _OAUTH[key]
        if not is_valid(value):
            yield f"oauth.{key} must be {wanted}, so it is ignored."
