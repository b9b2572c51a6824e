"""One HTTP/1.1 connection: h11 speaks the protocol, and asyncio moves its bytes."""

import asyncio
from collections.abc import Mapping, Sequence

import h11

_READ_BYTES = 65_536
_MOST_HEAD_BYTES = 100_000


class BrokenConnection(Exception):
    """The connection broke, or what came over it was not HTTP."""


class HttpConnection:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer
        self._protocol = h11.Connection(h11.CLIENT, max_incomplete_event_size=_MOST_HEAD_BYTES)

    def send(self, method: str, target: str, headers: Mapping[str, str], body: Sequence[bytes] = ()) -> None:
        """Does not wait for the bytes to leave, so an answer is heard even if the server refuses to read them all.

        Raises ValueError for a header that cannot be sent.
        """
        try:
            head = h11.Request(method=method, target=target, headers=list(headers.items()))
        except (h11.LocalProtocolError, UnicodeError):
            raise ValueError("a header holds characters that none may have") from None  # h11 would quote the secret
        events = (head, h11.Data(data=b"".join(body)), h11.EndOfMessage())
        self._writer.write(b"".join(self._protocol.send(event) for event in events))

    async def read_head(self, silence: float | None) -> h11.Response:
        """Raises BrokenConnection, or TimeoutError after `silence` seconds without a byte."""
        while True:
            event = await self._next_event(silence)
            if isinstance(event, h11.Response):
                return event
            if not isinstance(event, h11.InformationalResponse):
                raise BrokenConnection

    async def read_body(self, silence: float | None) -> bytes:
        """The body's next piece, or b"" at its end. It raises as `read_head` does."""
        if self._protocol.their_state is not h11.SEND_BODY:
            return b""
        event = await self._next_event(silence)
        return bytes(event.data) if isinstance(event, h11.Data) else b""

    async def _next_event(self, silence: float | None) -> object:
        try:
            while (event := self._protocol.next_event()) is h11.NEED_DATA:
                self._protocol.receive_data(await self._receive(silence))
        except h11.RemoteProtocolError as error:
            raise BrokenConnection from error
        return event

    async def _receive(self, silence: float | None) -> bytes:
        async with asyncio.timeout(silence):
            try:
                return await self._reader.read(_READ_BYTES)
            except OSError as error:
                raise BrokenConnection from error

    def start_again(self) -> bool:
        """Makes the connection ready for another request. Returns False if it cannot take one."""
        both_are_done = self._protocol.our_state is h11.DONE and self._protocol.their_state is h11.DONE
        unasked_for, _ = self._protocol.trailing_data
        if not both_are_done or unasked_for:
            return False
        self._protocol.start_next_cycle()
        return True

    async def is_quiet(self) -> bool:
        """False if the server has closed this idle connection, or has sent something on it, as before closing."""
        try:
            await self._receive(silence=0)
        except TimeoutError:
            return True
        except BrokenConnection:
            return False
        return False

    def close(self) -> None:
        self._writer.transport.abort()
