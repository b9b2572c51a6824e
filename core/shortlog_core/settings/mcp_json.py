"""What a project's .mcp.json means. Other clients read it too, so nothing in it stops a session."""

from shortlog_core.errors import UserError
from shortlog_core.settings.checking import check
from shortlog_core.values import Json


def servers_in(document: object, source: str) -> tuple[Json, list[str]]:
    """The file's servers by name, and a warning for all else in it. A wrong value costs only its own server."""
    if not isinstance(document, dict) or not isinstance(document.get("mcpServers", {}), dict):
        return {}, [f"{source}: the file must be an object with the object mcpServers. Its servers are left out."]
    servers: Json = {}
    others = [key for key in document if key not in ("mcpServers", "$schema")]
    warnings = [f"{source}: {key} is ignored; only mcpServers is read here." for key in others]
    for name, entry in document.get("mcpServers", {}).items():
        try:
            layer, about_this_server = check({"mcpServers": {name: entry}}, source)
        except UserError as error:
            warnings.append(f"{error} That server is left out.")
        else:
            servers |= layer["mcpServers"]
            warnings += about_this_server
    return servers, warnings
