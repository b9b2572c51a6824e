"""Asking a SOCKS 5 proxy for a tunnel. The proxy looks up the server's name."""

import asyncio
from typing import Any

from socksio import ProtocolError, socks5

from shortlog.http.address import Address

_MOST_REPLY_BYTES = 4096


async def open_tunnel(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter, server: Address, proxy: Address
) -> None:
    """Raises ConnectionError if the proxy refuses."""
    protocol = socks5.SOCKS5Connection()

    async def ask(request: Any) -> object:
        protocol.send(request)
        writer.write(protocol.data_to_send())
        try:
            return protocol.receive_data(await reader.read(_MOST_REPLY_BYTES))
        except ProtocolError as error:
            raise ConnectionError("the proxy does not speak SOCKS 5") from error

    methods = socks5.SOCKS5AuthMethod
    method = methods.USERNAME_PASSWORD if proxy.user else methods.NO_AUTH_REQUIRED
    if await ask(socks5.SOCKS5AuthMethodsRequest([method])) != socks5.SOCKS5AuthReply(method):
        raise ConnectionError("the proxy wants another way to sign in")
    if proxy.user:
        signed_in = await ask(socks5.SOCKS5UsernamePasswordRequest(proxy.user, proxy.password))
        if signed_in != socks5.SOCKS5UsernamePasswordReply(success=True):
            raise ConnectionError("the proxy refused its user or password")
    reply = await ask(
        socks5.SOCKS5CommandRequest.from_address(socks5.SOCKS5Command.CONNECT, (server.host, server.port))
    )
    if not isinstance(reply, socks5.SOCKS5Reply) or reply.reply_code != socks5.SOCKS5ReplyCode.SUCCEEDED:
        raise ConnectionError("the proxy could not reach it")
