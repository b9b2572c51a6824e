"""Opening a connection to a server: directly or through a proxy, and with TLS if its URL asks for it."""

import asyncio
import os
import re
import ssl

from shortlog.http import tls
from shortlog.http.address import Address
from shortlog.http.connection import BrokenConnection, HttpConnection

_CONNECT_SECONDS = 20
_NEXT_ADDRESS_SECONDS = 0.25  # of a host's addresses, the next is tried if one has not answered by then


class Unreachable(Exception):
    """No connection could be made. The message says why."""


def is_forwarded(server: Address, proxy: Address) -> bool:
    """Whether the proxy gets the requests themselves, and not a tunnel for them."""
    return server.scheme == "http" and proxy.scheme in ("http", "https")


async def dial(server: Address, proxy: Address | None) -> HttpConnection:
    """Raises Unreachable, or OSError if the trusted certificates cannot be read."""
    first_hop = proxy or server
    context = None
    if "https" in (server.scheme, first_hop.scheme):
        context = await asyncio.to_thread(tls.context)
    try:
        async with asyncio.timeout(_CONNECT_SECONDS):
            return await _connect(server, proxy, context)
    except TimeoutError as error:
        raise Unreachable("timed out") from error
    except (BrokenConnection, EOFError) as error:
        raise Unreachable("the proxy closed the connection") from error
    except OSError as error:
        raise Unreachable(_reason(error)) from error


async def _connect(server: Address, proxy: Address | None, context: ssl.SSLContext | None) -> HttpConnection:
    first_hop = proxy or server
    reader, writer = await asyncio.open_connection(
        first_hop.host,
        first_hop.port,
        ssl=context if first_hop.scheme == "https" else None,
        happy_eyeballs_delay=_NEXT_ADDRESS_SECONDS,
    )
    try:
        if proxy and not is_forwarded(server, proxy):
            await _open_tunnel(reader, writer, server, proxy)
        if proxy and context and server.scheme == "https":
            await _start_tls(writer, context, server.host)
    except BaseException:
        writer.transport.abort()
        raise
    return HttpConnection(reader, writer)


async def _start_tls(writer: asyncio.StreamWriter, context: ssl.SSLContext, host: str) -> None:
    try:
        await writer.start_tls(context, server_hostname=host)
    except TypeError as error:  # before Python 3.11.8, asyncio trips over a failed handshake inside a proxy's TLS
        if isinstance(error.__context__, OSError):
            raise error.__context__ from None
        raise


async def _open_tunnel(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter, server: Address, proxy: Address
) -> None:
    if proxy.scheme.startswith("socks"):
        from shortlog.http import socks

        await socks.open_tunnel(reader, writer, server, proxy)
        return
    asking = HttpConnection(reader, writer)
    headers = {"Host": server.host_and_port, **proxy.credentials_as("Proxy-Authorization")}
    asking.send("CONNECT", server.host_and_port, headers)
    answer = await asking.read_head(silence=None)
    if answer.status_code // 100 != 2:
        raise ConnectionError(f"the proxy answered {answer.status_code} {answer.reason.decode(errors='replace')}")


def _reason(error: OSError) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted: {error.verify_message or error}"
    if isinstance(error, ConnectionError) and error.errno:
        return os.strerror(error.errno).lower()  # asyncio's own words are only "Connect call failed"
    # If a host has several addresses, as localhost has, asyncio joins their errors into one text.
    numbers = re.findall(r"\[Errno (\d+)\] Connect call failed", str(error))
    if numbers:
        return " or ".join(sorted({os.strerror(int(number)).lower() for number in numbers}))
    return error.strerror or str(error) or "it closed the connection"
