"""The models' HTTP client, against servers and proxies on loopback."""

import asyncio
import base64
import gzip
import os
import socket
import zlib
from contextlib import AsyncExitStack, suppress

import pytest
import trustme

from shortlog.http import client as client_module
from shortlog.http.client import Client
from shortlog.http.connection import BrokenConnection
from shortlog.http.dialling import Unreachable
from support.certificates import server_context

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
AUTHORITY = trustme.CA()


@pytest.fixture(autouse=True)
def environment(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    AUTHORITY.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))


class Loopback:
    """Starts servers, and keeps what they were sent."""

    def __init__(self, stack):
        self.stack = stack
        self.heads = []
        self.connections = 0
        self.tunnels = []

    async def listen(self, handle, scheme, context=None):
        async def guarded(reader, writer):
            with suppress(OSError, EOFError, asyncio.CancelledError):
                await handle(reader, writer)
            writer.close()

        if scheme == "https":
            context = context or server_context(AUTHORITY)
        server = await asyncio.start_server(guarded, "127.0.0.1", 0, ssl=context)
        self.stack.callback(server.close)
        return f"{scheme}://127.0.0.1:{server.sockets[0].getsockname()[1]}"

    async def server(self, answer=OK, scheme="http", context=None, closes=False):
        """`answer` is bytes, or a function of the stream's writer."""

        async def handle(reader, writer):
            self.connections += 1
            while True:
                self.heads.append((await reader.readuntil(b"\r\n\r\n")).decode())
                if callable(answer):
                    await answer(writer)
                else:
                    writer.write(answer)
                if closes:
                    return

        return await self.listen(handle, scheme, context)

    async def proxy(self, scheme):
        return await self.listen(self._socks if scheme.startswith("socks") else self._connect, scheme)

    async def _connect(self, reader, writer):
        head = (await reader.readuntil(b"\r\n\r\n")).decode()
        self.tunnels.append(head)
        if f"Proxy-Authorization: Basic {base64.b64encode(b'me:p@ss').decode()}" not in head:
            writer.write(b"HTTP/1.1 407 Sign in\r\nContent-Length: 0\r\n\r\n")
            return
        writer.write(b"HTTP/1.1 200 Connected\r\n\r\n")
        await self._relay(reader, writer, int(head.split()[1].rpartition(":")[2]))

    async def _socks(self, reader, writer):
        await reader.readexactly(3)
        writer.write(b"\x05\x02")
        is_known = await reader.read(100) == b"\x01\x02me\x04p@ss"
        writer.write(b"\x01\x00" if is_known else b"\x01\x01")
        request = await reader.readexactly(10)
        self.tunnels.append(request)
        writer.write(b"\x05\x00\x00\x01" + bytes(6))
        await self._relay(reader, writer, int.from_bytes(request[-2:]))

    async def _relay(self, reader, writer, port):
        async def copy(source, target):
            while data := await source.read(65536):
                target.write(data)
            target.close()

        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))

    def client(self, url):
        client = Client(url)
        self.stack.callback(client.close)
        return client


def run(scenario):
    async def main():
        async with AsyncExitStack() as stack:
            await scenario(Loopback(stack))

    asyncio.run(main())


async def get(client, path="x", headers=None, silence=20):
    async with client.request("GET", path, headers or {}, (), silence) as response:
        return await response.read_all()


def signed_in(proxy, password="p%40ss"):
    return proxy.replace("://", f"://me:{password}@")


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_connection_is_reused_and_requests_at_once_get_one_each(scheme):
    async def scenario(loopback):
        client = loopback.client(await loopback.server(scheme=scheme))
        assert [await get(client), await get(client)] == [b"ok", b"ok"]
        assert loopback.connections == 1
        assert await asyncio.gather(get(client), get(client)) == [b"ok", b"ok"]
        assert loopback.connections == 2

    run(scenario)


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize("last_words", [b"", b"HTTP/1.1 408 Idle\r\nContent-Length: 0\r\n\r\n"])
def test_a_connection_that_the_server_gave_up_is_not_reused(scheme, last_words):
    writers = []

    async def answer(writer):
        writers.append(writer)
        writer.write(OK)

    async def scenario(loopback):
        client = loopback.client(await loopback.server(answer, scheme))
        await get(client)
        writers[0].write(last_words)
        writers[0].close()
        await writers[0].wait_closed()
        await get(loopback.client(await loopback.server()))  # lets the loop hear of it
        assert await get(client) == b"ok"

    run(scenario)


def test_an_old_connection_is_not_reused(monkeypatch):
    monkeypatch.setattr(client_module, "_KEEP_ALIVE_SECONDS", -1)

    async def scenario(loopback):
        client = loopback.client(await loopback.server())
        await get(client)
        await get(client)
        assert loopback.connections == 2

    run(scenario)


def test_a_response_that_was_left_unread_is_not_taken_for_the_next():
    async def scenario(loopback):
        client = loopback.client(await loopback.server())
        async with client.request("GET", "x", {}, (), 20):
            pass
        assert await get(client) == b"ok"
        assert loopback.connections == 2

    run(scenario)


@pytest.mark.parametrize(
    "answer",
    [
        b"HTTP/1.0 200 OK\r\n\r\nok",
        b"HTTP/1.1 103 Early Hints\r\n\r\n" + OK,
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\no\r\n1\r\nk\r\n0\r\nTrailer: x\r\n\r\n",
    ],
)
def test_ways_to_frame_a_body(answer):
    async def scenario(loopback):
        assert await get(loopback.client(await loopback.server(answer, closes=True))) == b"ok"

    run(scenario)


@pytest.mark.parametrize("answer", [b"", b"SSH-2.0-OpenSSH\r\n\r\n", OK[:-1]])
def test_a_cut_or_foreign_answer_is_a_lost_connection(answer):
    async def scenario(loopback):
        with pytest.raises(BrokenConnection):
            await get(loopback.client(await loopback.server(answer, closes=True)))

    run(scenario)


@pytest.mark.parametrize("before_the_silence", [b"", OK[:-1]])
def test_silence_times_out(before_the_silence):
    async def scenario(loopback):
        with pytest.raises(TimeoutError):
            await get(loopback.client(await loopback.server(before_the_silence)), silence=0.05)

    run(scenario)


def test_a_refusal_is_heard_before_the_request_has_been_sent():
    async def refuse(writer):
        writer.write(b"HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n")
        await asyncio.Future()  # and never reads the body

    async def scenario(loopback):
        client = loopback.client(await loopback.server(refuse))
        async with client.request("POST", "x", {}, [bytes(20_000_000)], 20) as response:
            assert response.status == 413

    run(scenario)


@pytest.mark.parametrize(
    ("authority", "host", "reason"),
    [(trustme.CA(), "127.0.0.1", "unable to get local issuer"), (AUTHORITY, "other.invalid", "mismatch")],
    ids=["another authority", "another host"],
)
@pytest.mark.parametrize("proxy", ["", "http", "https", "socks5"])
def test_a_certificate_is_checked(monkeypatch, authority, host, reason, proxy):
    async def scenario(loopback):
        if proxy:
            monkeypatch.setenv("HTTPS_PROXY", signed_in(await loopback.proxy(proxy)))
        url = await loopback.server(scheme="https", context=server_context(authority, host))
        with pytest.raises(Unreachable, match=f"certificate is not trusted: .*{reason}"):
            await get(loopback.client(url))
        assert not loopback.heads

    run(scenario)


@pytest.mark.parametrize(
    ("proxy", "scheme"), [("http", "https"), ("https", "https"), ("socks5", "https"), ("socks5h", "http")]
)
def test_a_tunnel_is_signed_in_to_and_reused_and_its_password_goes_no_further(monkeypatch, proxy, scheme):
    async def scenario(loopback):
        monkeypatch.setenv("ALL_PROXY", signed_in(await loopback.proxy(proxy)))
        client = loopback.client(await loopback.server(scheme=scheme))
        assert [await get(client, headers={"x-api-key": "k3y"}), await get(client)] == [b"ok", b"ok"]
        (tunnel,) = loopback.tunnels
        assert "k3y" not in str(tunnel)
        assert loopback.heads[0].startswith("GET /x HTTP/1.1")
        assert "Proxy" not in loopback.heads[0]

    run(scenario)


@pytest.mark.parametrize(("proxy", "said"), [("http", "the proxy answered 407 Sign in"), ("socks5", "or password")])
def test_a_proxy_that_refuses_is_named(monkeypatch, proxy, said):
    async def scenario(loopback):
        monkeypatch.setenv("https_proxy", signed_in(await loopback.proxy(proxy), password="wrong"))
        with pytest.raises(Unreachable, match=said):
            await get(loopback.client(await loopback.server(scheme="https")))

    run(scenario)


def test_what_a_url_holds_is_sent_in_its_place():
    async def scenario(loopback):
        url = await loopback.server()
        await get(loopback.client(signed_in(url) + "/é v1/"), path="models?limit=1")
        lines = loopback.heads[0].split("\r\n")
        assert lines[:2] == ["GET /%C3%A9%20v1/models?limit=1 HTTP/1.1", f"Host: {url.removeprefix('http://')}"]
        assert "Authorization: Basic bWU6cEBzcw==" in lines

    run(scenario)


@pytest.mark.parametrize("value", ["secret\r\nX-Other: 1", "sécret"])
def test_a_header_stays_one_header_and_is_not_quoted(value):
    async def scenario(loopback):
        with pytest.raises(ValueError, match=r"^a header holds characters that none may have$"):
            await get(loopback.client(await loopback.server()), headers={"X-Org": value})
        assert not loopback.heads

    run(scenario)


def encoded(encoding, body):
    """An answer whose body comes one byte at a time."""
    chunks = b"".join(b"1\r\n%c\r\n" % byte for byte in body)
    head = f"HTTP/1.1 200 OK\r\nContent-Encoding: {encoding}\r\nTransfer-Encoding: chunked\r\n\r\n"
    return head.encode() + chunks + b"0\r\n\r\n"


@pytest.mark.parametrize(
    ("encoding", "body"),
    [("GZip", gzip.compress(b"ok", mtime=0)), ("deflate", zlib.compress(b"ok")), ("identity", b"ok"), ("utf-8", b"ok")],
    ids=["gzip", "deflate", "identity", "no compression"],
)
def test_a_body_that_comes_compressed_unasked_is_unpacked(encoding, body):
    async def scenario(loopback):
        client = loopback.client(await loopback.server(encoded(encoding, body)))
        assert [await get(client), await get(client)] == [b"ok", b"ok"]
        assert loopback.connections == 1

    run(scenario)


def test_a_damaged_compressed_body_is_a_lost_connection():
    async def scenario(loopback):
        with pytest.raises(BrokenConnection):
            await get(loopback.client(await loopback.server(encoded("gzip", b"plain text"))))

    run(scenario)


@pytest.mark.parametrize(("base", "path"), [("/v1/../v2", "/v2/x"), ("/./v1", "/v1/x"), ("/a//b", "/a//b/x")])
def test_dots_in_a_path_are_resolved(base, path):
    async def scenario(loopback):
        await get(loopback.client(await loopback.server() + base))
        assert loopback.heads[0].startswith(f"GET {path} ")

    run(scenario)


@pytest.mark.parametrize("password", ["hunter2#x", "hunter2/x", "[hunter2]"])
def test_a_wrong_proxy_is_named_without_its_password(monkeypatch, password):
    monkeypatch.setenv("HTTP_PROXY", signed_in("http://127.0.0.1:9", password))
    with pytest.raises(ValueError, match=r"^HTTP_PROXY ") as raised:
        Client("http://127.0.0.1:9")
    assert "hunter2" not in str(raised.value)


def test_a_refusal_at_each_of_a_hosts_addresses_is_said_once(monkeypatch):
    with socket.socket() as first, socket.socket() as second:  # bound, but not listening
        first.bind(("127.0.0.1", 0))
        second.bind(("127.0.0.1", 0))
        found = [(socket.AF_INET, socket.SOCK_STREAM, 0, "", each.getsockname()) for each in (first, second)]
        monkeypatch.setattr(socket, "getaddrinfo", lambda *_: found)
        with pytest.raises(Unreachable, match=r"^connection refused$"):
            asyncio.run(get(Client("http://localhost")))
