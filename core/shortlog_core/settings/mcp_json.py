"""Reading a project's .mcp.json. Other MCP clients use the file too, so a problem in it is only ever a warning."""

from shortlog_core.errors import UserError
from shortlog_core.settings.checking import check
from shortlog_core.values import Json


def servers_in(document: object, source: str) -> tuple[Json, list[str]]:
    """The file's servers by name, and warnings about what is ignored. A server with a wrong value is left out."""
    if not isinstance(document, dict) or not isinstance(document.get("mcpServers", {}), dict):
        return {}, [f"{source}: the file must be an object with the object mcpServers. Its servers are left out."]
    servers: Json = {}
    ignored_keys = [key for key in document if key not in ("mcpServers", "$schema")]
    warnings = [f"{source}: {key} is ignored; only mcpServers is read here." for key in ignored_keys]
    for name, entry in document.get("mcpServers", {}).items():
        try:  # each server is validated alone, so that one bad entry does not lose the rest
            layer, server_warnings = check({"mcpServers": {name: entry}}, source)
        except UserError as error:
            warnings.append(f"{error} That server is left out.")
        else:
            servers |= layer["mcpServers"]
            warnings += server_warnings
    return servers, warnings
