"""A URL, taken apart for connecting to it."""

import base64
import posixpath
from urllib.parse import quote, unquote_to_bytes, urlsplit

_DEFAULT_PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}
_ALLOWED_IN_A_TARGET = "/?:@!$&'()*+,;=%[]"


class Address:
    def __init__(self, url: str) -> None:
        """Raises ValueError if the URL has no host, a wrong port or an unknown scheme."""
        parts = urlsplit(url)
        if parts.scheme not in _DEFAULT_PORTS or not parts.hostname:
            raise ValueError("a URL needs a scheme and a host")
        self.scheme = parts.scheme
        self.host = parts.hostname.encode("idna").decode()
        self.port = parts.port or _DEFAULT_PORTS[parts.scheme]
        self.user = unquote_to_bytes(parts.username or "")
        self.password = unquote_to_bytes(parts.password or "")
        self.path = parts.path or "/"
        if "/./" in self.path or "/../" in self.path:
            self.path = posixpath.normpath(self.path)
        self._query = parts.query

    @property
    def host_and_port(self) -> str:
        is_ipv6 = ":" in self.host
        host = f"[{self.host}]" if is_ipv6 else self.host
        return f"{host}:{self.port}"

    @property
    def host_header(self) -> str:
        return self.host_and_port.removesuffix(f":{_DEFAULT_PORTS[self.scheme]}")

    @property
    def target(self) -> str:
        """The path and the query, as they stand in a request's first line."""
        target = f"{self.path}?{self._query}" if self._query else self.path
        return quote(target, safe=_ALLOWED_IN_A_TARGET)

    def credentials_as(self, header: str) -> dict[str, str]:
        """The header that carries the URL's user and password, if it has them."""
        if not self.user and not self.password:
            return {}
        return {header: "Basic " + base64.b64encode(self.user + b":" + self.password).decode()}
