"""Requests to one server, over connections that are kept for reuse. No redirect is followed, and no cookie kept."""

import time
import zlib
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager

import h11

from shortlog.http.address import Address
from shortlog.http.connection import BrokenConnection, HttpConnection
from shortlog.http.dialling import dial, is_forwarded
from shortlog.http.proxies import proxy_for

_KEEP_ALIVE_SECONDS = 60
_USUAL_HEADERS = {"User-Agent": "shortlog", "Accept": "*/*", "Accept-Encoding": "identity"}
_COMPRESSIONS = ("gzip", "deflate")  # some gateways compress although they were asked not to
_GZIP_OR_DEFLATE = zlib.MAX_WBITS | 32  # zlib tells which from the first bytes


class Response:
    def __init__(self, path: str, head: h11.Response, connection: HttpConnection, silence: float | None) -> None:
        self.path = path
        self.status = head.status_code
        self.is_success = self.status // 100 == 2
        self.reason = head.reason.decode("latin-1")
        self.headers = {name.decode(): value.decode("latin-1") for name, value in head.headers}  # in lower case
        self._connection = connection
        self._silence = silence
        is_compressed = self.headers.get("content-encoding", "").lower() in _COMPRESSIONS
        self._unpacker = zlib.decompressobj(_GZIP_OR_DEFLATE) if is_compressed else None

    async def read(self) -> bytes:
        """The body's next piece, or b"" at its end."""
        while piece := await self._connection.read_body(self._silence):
            unpacked = self._unpacked(piece)
            if unpacked:
                return unpacked
        return b""

    def _unpacked(self, piece: bytes) -> bytes:
        if self._unpacker is None:
            return piece
        try:
            return self._unpacker.decompress(piece)
        except zlib.error as error:
            raise BrokenConnection from error

    async def read_all(self) -> bytes:
        body = bytearray()
        while piece := await self.read():
            body += piece
        return bytes(body)


class Client:
    def __init__(self, base_url: str) -> None:
        """Raises ValueError if the URL or its proxy is unusable."""
        self._base_url = base_url.removesuffix("/")
        proxy = proxy_for(base_url)
        self._proxy = Address(proxy) if proxy else None
        self._idle: list[tuple[HttpConnection, float]] = []  # each with the time until which it may be reused

    @asynccontextmanager
    async def request(
        self, method: str, path: str, headers: Mapping[str, str], body: Sequence[bytes], silence: float | None
    ) -> AsyncIterator[Response]:
        """Raises Unreachable, BrokenConnection, or TimeoutError after `silence` seconds without a byte.

        The connection is kept only if the response has been read to its end.
        """
        server = Address(f"{self._base_url}/{path.removeprefix('/')}")
        target = server.target
        headers = {"Host": server.host_header, **_USUAL_HEADERS, **headers, **server.credentials_as("Authorization")}
        if body:
            headers["Content-Length"] = str(sum(map(len, body)))
        if self._proxy and is_forwarded(server, self._proxy):
            target = f"http://{server.host_header}{target}"
            headers |= self._proxy.credentials_as("Proxy-Authorization")
        connection = await self._idle_connection() or await dial(server, self._proxy)
        try:
            connection.send(method, target, headers, body)
            yield Response(server.path, await connection.read_head(silence), connection, silence)
        finally:
            self._keep_or_close(connection)

    async def _idle_connection(self) -> HttpConnection | None:
        while self._idle:
            connection, expiry = self._idle.pop()
            with ExitStack() as closing:
                closing.callback(connection.close)
                if time.time() < expiry and await connection.is_quiet():
                    closing.pop_all()
                    return connection
        return None

    def _keep_or_close(self, connection: HttpConnection) -> None:
        if connection.start_again():
            # Not the monotonic clock, which stands still while a laptop sleeps and its connections die.
            self._idle.append((connection, time.time() + _KEEP_ALIVE_SECONDS))
        else:
            connection.close()

    def close(self) -> None:
        while self._idle:
            connection, _ = self._idle.pop()
            connection.close()
