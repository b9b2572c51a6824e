"""`web_fetch`, against a site on loopback."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from shortlog_core.permissions.calls import decide
from shortlog_core.permissions.places import Disk
from shortlog_core.permissions.policy import Policy
from support.build import use
from support.world import calls

PAGES = {
    "/page": ("text/html", b'<meta charset="latin-1"><script>x()</script><h1>Caf\xe9</h1><a href="/b">link</a>'),
    "/long": ("text/plain", b"a" * 20_000 + b"the end"),
    "/huge": ("text/plain", b"a" * 6_000_000),
    "/image": ("image/png", b"\x89PNG"),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.path, self.headers))
        kind, body = PAGES.get(self.path, ("text/plain", b""))
        target = self.path.partition("?to=")[2]
        if target:
            self.send_response(302)
        else:
            self.send_response(200 if body else 404)
        for name, value in {"Content-Type": kind, "Location": target, "Set-Cookie": "a=b"}.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen = []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def fetch(url, **more):
    return "web_fetch", {"url": url, **more}


def test_pages_come_as_markdown_in_pieces_and_bad_ones_as_errors(world, site):
    paths = ("/?to=/page", "/long", "/huge", "/image", "/gone", f"/?to={world.file('local').as_uri()}")
    some = [*(fetch(site.url + path) for path in paths), fetch(site.url + "/long", offset=20_000)]
    some += [fetch(site.url.replace("//", "//me:key@"))]
    page, start, huge, image, gone, local, end, keyed = world.use(
        *some, mode="plan", allowed_tools=["WebFetch(domain:127.0.0.1)"]
    )
    assert page == "# Café\n\n[link](/b)"
    assert start.endswith("go on with offset=20000.]")
    assert end == "the end"
    assert "over 5 MiB" in huge
    assert "image/png, not text" in image
    assert "404" in gone
    assert "is not a URL" in local
    assert "password" in keyed
    assert not any("Cookie" in headers or "Authorization" in headers for _, headers in site.seen)
    assert sum(event["purpose"] == "web_fetch" for event in world.events("request")) == len(site.seen)


def test_a_redirect_to_another_host_asks_again(world, site):
    world.script(calls(fetch(f"{site.url}/?to=http://localhost:{site.server_port}/page")))
    with world.repl(cols=160) as screen:
        screen.say("go")
        screen.answer("a", "a private address")
        screen.answer("n", "Allow fetching http://localhost")
        screen.idle("All done.")
    assert len(site.seen) == 1
    assert "refused" in world.results()[0]


@pytest.mark.parametrize(
    ("host", "reason"),
    [
        ("10.1.2.3", "private"),
        ("169.254.1.1", "link-local"),
        ("[::ffff:127.0.0.1]", "this machine"),
        ("[fe80::1]", "link"),
    ],
)
def test_the_question_names_a_near_address(host, reason):
    assert reason in decide(use(fetch(f"http://{host}/")), Policy("/p", "/h"), Disk(str)).reason
