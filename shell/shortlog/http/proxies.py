"""Which proxy a URL is reached through."""

import os
import sys
from urllib.parse import urlsplit

_SCHEMES = ("http", "https", "socks5", "socks5h")


def proxy_for(url: str) -> str:
    """The URL in HTTP_PROXY, HTTPS_PROXY or ALL_PROXY, or "" if there is none or NO_PROXY excludes the host.

    Raises ValueError if that proxy cannot be used.
    """
    if not _may_have_proxy():
        return ""
    from urllib.request import getproxies, proxy_bypass

    parts = urlsplit(url)
    proxies = getproxies()
    variable = parts.scheme if parts.scheme in proxies else "all"
    proxy = proxies.get(variable)
    _, _, host_and_port = parts.netloc.rpartition("@")  # without any "user:password@"
    if not proxy or proxy_bypass(host_and_port):
        return ""
    if "://" not in proxy:
        proxy = f"http://{proxy}"
    problem = _problem_with(proxy)
    if problem:
        raise ValueError(f"{variable.upper()}_PROXY {problem}")
    return proxy


def _problem_with(proxy: str) -> str:
    try:
        parts = urlsplit(proxy)
        _ = parts.port
    except ValueError:  # its message would quote a part of the password
        return "has a wrong host or port, or a password with a character such as # or / that is not percent-encoded"
    if parts.scheme not in _SCHEMES:
        return "must be an http, https or socks5 URL"
    return ""


def _may_have_proxy() -> bool:
    """Spares most starts the import of urllib.request. macOS also has proxies in its own settings."""
    return sys.platform == "darwin" or any(name.lower().endswith("_proxy") for name in os.environ)
