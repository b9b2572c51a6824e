"""Where a URL leads."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from shortlog_core.errors import ToolError


class Host(NamedTuple):
    name: str
    port: int | None = None

    def __str__(self) -> str:
        return f"{self.name}:{self.port}" if self.port else self.name


def host_of(url: str) -> Host:
    """Raises ToolError for a URL that may not be fetched, or that two parsers might read differently."""
    try:
        parts = urlsplit(url)
        if "@" in parts.netloc:
            raise ToolError("A URL may not hold a user name or password, since none is ever sent.")
        name = (parts.hostname or "").rstrip(".").encode("idna").decode()
        if parts.scheme in ("http", "https") and re.fullmatch(r"[\w.:-]+", name) and url.isprintable():
            return Host(name, None if parts.port in (80, 443) else parts.port)
    except ValueError:
        pass
    raise ToolError(f"{url[:100]!r} is not a URL that starts with http:// or https://.")


def nearness(name: str) -> str:
    """What kind of address it is, if it is not one on the public internet."""
    from ipaddress import ip_address

    try:
        address = ip_address("127.0.0.1" if f".{name}".endswith(".localhost") else name)
    except ValueError:
        return ""
    address = getattr(address, "ipv4_mapped", None) or address
    if address.is_link_local:
        return "a link-local address, where cloud machines keep their credentials"
    if address.is_loopback or address.is_unspecified:
        return "a private address, on this machine"
    return "" if address.is_global else "a private address"
