"""An HTTP client for one address."""

import ssl
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx2


def client_for(url: str, **options: Any) -> httpx2.AsyncClient:
    """Raises ValueError for a proxy that cannot be used. httpx2 by itself would, even where this address is exempt."""
    parts, proxies = urlsplit(url), getproxies()
    scheme = parts.scheme if parts.scheme in proxies else "all"
    proxy = proxies.get(scheme) if scheme in proxies and not proxy_bypass(parts.netloc.rpartition("@")[2]) else None
    try:
        transport = httpx2.AsyncHTTPTransport(
            # Loading certificates takes some 50 ms; plain HTTP gets a context that trusts none.
            verify=parts.scheme == "https" or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=32, keepalive_expiry=60),
            proxy=proxy if not proxy or "://" in proxy else f"http://{proxy}",
        )
    except ValueError as error:
        raise ValueError(f"{scheme.upper()}_PROXY must be an http, https or socks5 URL") from error
    return httpx2.AsyncClient(transport=transport, **options)
