"""MCP servers, in the forms in which other clients write them."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from shortlog_core import limits
from shortlog_core.values import Json

SHAPE = {
    **dict.fromkeys(("type", "command", "cwd", "url", "httpUrl"), str),
    **{key: [str] for key in ("args", "includeTools", "excludeTools")},
    "env": {"*": str},
    "headers": {"*": str},
    "timeout": int,
    "disabled": bool,
}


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

    def offers(self, tool: str) -> bool:
        return tool not in self.not_tools and (self.only_tools is None or tool in self.only_tools)


def servers(layers: Sequence[Json], choice: Json) -> Iterator[McpServer]:
    """`choice` is the setting `mcp`."""
    for name, entry in {name: each for layer in layers for name, each in layer.get("mcpServers", {}).items()}.items():
        allowed = any(fnmatchcase(name, glob) for glob in choice.get("allowed", ["*"]))
        if (
            allowed
            and not any(fnmatchcase(name, glob) for glob in choice.get("excluded", ()))
            and not entry.get("disabled")
        ):
            yield McpServer(
                name,
                _transports(entry),
                command=entry.get("command", ""),
                args=tuple(entry.get("args", ())),
                env=entry.get("env", {}),
                cwd=entry.get("cwd", ""),
                url=entry.get("httpUrl") or entry.get("url", ""),
                headers=entry.get("headers", {}),
                timeout=entry.get("timeout", limits.MCP_CALL_SECONDS * 1000) / 1000,
                only_tools=tuple(entry["includeTools"]) if "includeTools" in entry else None,
                not_tools=tuple(entry.get("excludeTools", ())),
            )


def _transports(entry: Json) -> tuple[str, ...]:
    kind = entry.get("type", "").lower()
    if entry.get("httpUrl") or (entry.get("url") and "http" in kind):
        return ("http",)
    if entry.get("url") and kind in ("", "sse"):
        return ("sse",) if kind else ("http", "sse")  # a bare url is SSE to Qwen Code, and HTTP to Cursor
    return ("stdio",) if entry.get("command") else ()
