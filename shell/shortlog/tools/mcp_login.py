"""OAuth for an MCP server, by the SDK's own flow. No browser opens before the user asks for it."""

import asyncio
import webbrowser
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
from mcp.client.oauth import FileOAuthStore, OAuthApp, authorize_in_browser

from shortlog import disk
from shortlog_core.permissions.hosts import nearness
from shortlog_core.settings.servers import McpServer


def authorisation(server: McpServer, tokens: Path, tell: Callable[[str], None] | None) -> httpx2.Auth | None:
    """None where the settings give a token of their own, or one would travel unencrypted."""
    safe = server.url.startswith("https:") or "this machine" in nearness(urlsplit(server.url).hostname or "")
    if not safe or "authorization" in map(str.lower, server.headers):
        return None

    async def open_url(url: str) -> None:
        assert tell
        tell(f"To sign in to {server.name}, open {url}")
        await asyncio.to_thread(webbrowser.open, url)

    app = OAuthApp(
        "shortlog",
        store=FileOAuthStore(disk.private_folder(tokens), encryption_key=None),
        authorization_handler=partial(authorize_in_browser, open_url=open_url) if tell else None,
    )
    return app.auth(server.url, user_id="local")
