"""Making an HTTP client for one URL, with the right proxy and TLS settings."""

import ssl
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx2


def client_for(url: str, **options: Any) -> httpx2.AsyncClient:
    """A client for `url`. It uses HTTP_PROXY, HTTPS_PROXY or ALL_PROXY, unless NO_PROXY excludes the host.

    Raises ValueError if that proxy's URL is unusable. The proxy is chosen here because httpx2 would raise for an
    unusable proxy even when NO_PROXY excludes this host.
    """
    parts = urlsplit(url)
    proxies = getproxies()
    proxy_scheme = parts.scheme if parts.scheme in proxies else "all"
    _, _, host_and_port = parts.netloc.rpartition("@")  # without any "user:password@"
    proxy = proxies.get(proxy_scheme)
    if proxy and proxy_bypass(host_and_port):
        proxy = None
    if proxy and "://" not in proxy:
        proxy = f"http://{proxy}"
    try:
        transport = httpx2.AsyncHTTPTransport(
            verify=_verification(parts.scheme),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=32, keepalive_expiry=60),
            proxy=proxy,
        )
    except ValueError as error:
        raise ValueError(f"{proxy_scheme.upper()}_PROXY must be an http, https or socks5 URL") from error
    return httpx2.AsyncClient(transport=transport, **options)


def _verification(scheme: str) -> bool | ssl.SSLContext:
    if scheme == "https":
        return True
    # Plain HTTP needs no CA certificates, and loading them takes about 50 ms. So it gets a context without any.
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
