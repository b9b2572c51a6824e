"""OAuth for an MCP server, using the MCP SDK's flow. A browser opens only after the user has asked to sign in."""

import asyncio
import webbrowser
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import httpx2
from mcp.client.oauth import (
    Discovery,
    FileOAuthStore,
    OAuthApp,
    OAuthSteps,
    RegisteredClient,
    ServerSettings,
    StepContext,
    authorize_in_browser,
)

from shortlog import disk
from shortlog_core.settings.servers import McpServer, OAuth


def authorisation(
    server: McpServer, token_folder: Path, show_sign_in: Callable[[str], None] | None
) -> httpx2.Auth | None:
    """The `auth` that adds the stored OAuth token to each request, or None if the server does not use OAuth.

    `show_sign_in` shows the user where to sign in. It is None unless the user has asked to sign in.
    """
    if server.oauth is None:
        return None

    async def open_url(url: str) -> None:
        assert show_sign_in
        show_sign_in(f"To sign in to {server.name}, open {url}")
        await asyncio.to_thread(webbrowser.open, url)

    open_browser = partial(authorize_in_browser, open_url=open_url)
    client_id = server.oauth.client_id
    app = OAuthApp(
        "shortlog",
        store=FileOAuthStore(disk.private_folder(token_folder), encryption_key=None),
        authorization_handler=open_browser if show_sign_in else None,
        server_settings={server.url: _settings(server.oauth)},
        steps=_PreRegisteredClient(client_id) if client_id else None,
    )
    return app.auth(server.url, user_id="local")


def _settings(oauth: OAuth) -> ServerSettings:
    if not oauth.client_id and not oauth.callback_port:
        return ServerSettings(scopes=oauth.scopes)
    # A client that is configured in .mcp.json was registered with a redirect URI of this form.
    # Some servers accept only the exact URI that was registered.
    callback = f"http://localhost:{oauth.callback_port}/callback"
    return ServerSettings(scopes=oauth.scopes, redirect_uri=callback, allow_fixed_redirect_uri=True)


class _PreRegisteredClient(OAuthSteps):
    """Signs in with a configured client id, skipping dynamic client registration.

    The SDK's own setting for a client id also needs the OAuth issuer, which is known only after discovery.
    """

    def __init__(self, client_id: str) -> None:
        self._client_id = client_id

    async def get_client(self, ctx: StepContext, discovery: Discovery, scopes: Sequence[str], /) -> RegisteredClient:
        return RegisteredClient(issuer=discovery.authorization_server.issuer, client_id=self._client_id)
