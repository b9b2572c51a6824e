"""The host of a URL, and whether it is a private address."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from shortlog_core.errors import ToolError

ON_THIS_MACHINE = "a private address, on this machine"
_USUAL_PORTS = (80, 443)


class Host(NamedTuple):
    name: str
    port: int | None = None  # None if the URL gives no port, or gives 80 or 443

    def __str__(self) -> str:
        return f"{self.name}:{self.port}" if self.port else self.name


def host_of(url: str) -> Host:
    """The URL's host.

    Raises ToolError if the URL is not http(s), holds credentials, or has odd characters that an HTTP client might parse
    differently than `urlsplit` does.
    """
    try:
        parts = urlsplit(url)
        if "@" in parts.netloc:
            raise ToolError("A URL may not hold a user name or password, since none is ever sent.")
        name = (parts.hostname or "").rstrip(".").encode("idna").decode()
        has_no_odd_characters = re.fullmatch(r"[\w.:-]+", name) and url.isprintable()
        if parts.scheme in ("http", "https") and has_no_odd_characters:
            if parts.port in _USUAL_PORTS:
                return Host(name)
            return Host(name, parts.port)
    except ValueError:  # a malformed URL, host name or port
        pass
    raise ToolError(f"{url[:100]!r} is not a URL that starts with http:// or https://.")


def nearness(name: str) -> str:
    """A phrase for the kind of private address that `name` is, such as link-local.

    It is "" for a public IP address, and for any host name other than localhost: no DNS lookup is made.
    """
    from ipaddress import IPv6Address, ip_address

    if name == "localhost" or name.endswith(".localhost"):
        return ON_THIS_MACHINE
    try:
        address = ip_address(name)
    except ValueError:
        return ""
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        address = address.ipv4_mapped
    if address.is_link_local:
        return "a link-local address, where cloud machines keep their credentials"
    if address.is_loopback or address.is_unspecified:
        return ON_THIS_MACHINE
    return "" if address.is_global else "a private address"
