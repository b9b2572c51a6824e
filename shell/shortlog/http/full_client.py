"""Making an httpx2 client for one URL, with the right proxy and TLS settings."""

import ssl
from typing import Any
from urllib.parse import urlsplit

import httpx2

from shortlog.http import tls
from shortlog.http.proxies import proxy_for


def client_for(url: str, **options: Any) -> httpx2.AsyncClient:
    """Raises ValueError if the URL's proxy is unusable."""
    parts = urlsplit(url)
    transport = httpx2.AsyncHTTPTransport(
        verify=_verification(parts.scheme),
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=32, keepalive_expiry=60),
        proxy=proxy_for(url) or None,
    )
    return httpx2.AsyncClient(transport=transport, **options)


def _verification(scheme: str) -> ssl.SSLContext:
    if scheme == "https":
        return tls.context()
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # plain HTTP needs no certificates, which are slow to load
