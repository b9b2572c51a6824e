"""MCP servers that keep to the protocol, over each transport, and signing in to them."""

import json
import re
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from shortlog_core import limits
from support.provider import Reply
from support.world import calls, until

SERVER = str(Path(__file__).parents[2] / "support/mcp_server.py")
STDIO = {"command": sys.executable, "args": ["-P", SERVER], "env": {"TOKEN": "$MINE"}}
ECHO = ("mcp__t__echo", {})
TRANSPORTS = ["stdio", "http", "sse"]


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(limits, "MCP_WAIT_SECONDS", 60)


@contextmanager
def listening_server(kind):
    """Yields the URL and the process of a server on loopback."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        command = [sys.executable, "-P", SERVER, str(listener.fileno()), kind]
        server = subprocess.Popen(command, pass_fds=[listener.fileno()], env={}, stdout=subprocess.PIPE)
    with server:
        try:
            yield url, server
        finally:
            server.kill()


@contextmanager
def served(world, transport):
    """Sets the server `t`, which is given a token from the user's environment."""
    world.env["MINE"] = "filled"
    if transport == "stdio":
        world.set(mcpServers={"t": STDIO})
        yield
        return
    with listening_server(transport) as (url, _):
        world.set(mcpServers={"t": {"url": url, "headers": {"X-Token": "${MINE}"}}})
        yield


def test_paged_tools_odd_names_errors_and_other_content(world):
    world.labels()
    odd_name = ("mcp__t__odd_name_" + "x" * 80)[:64]
    with served(world, "stdio"):
        echo, _, media, odd = world.use(
            ("mcp__t__echo", {"a": 1}), ("mcp__t__fail", {}), ("mcp__t__media", {}), (odd_name, {})
        )
    offered = [tool["function"]["name"] for tool in world.requests()[0].body["tools"]]
    assert len([name for name in offered if name.startswith("mcp__t__")]) == 7
    assert {"mcp_call", "mcp_schema"} <= set(offered)
    assert echo == "echo {'a': 1} key=None token=filled"
    assert odd.startswith("odd ")
    assert "audio/wav, left out" in media
    assert "data:image/png;base64,aGk=" in json.dumps(world.requests()[-1].body)
    assert [event["status"] for event in world.events("tool_result")] == ["ok", "failed", "ok", "ok"]
    assert len(world.requests("quick")) == 1


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_transport_carries_the_token_instructions_resources_and_a_list_of_tools_that_grows(world, transport):
    late_tool = {"name": "mcp__t__more99"}
    world.script(calls(("mcp__t__grow", {})), calls(("mcp_schema", late_tool), ("mcp_call", late_tool)))
    with served(world, transport):
        world.query("see @t:note://a.", approval_mode="yolo")
    first, *_, final = world.requests()
    _, schema, answer = world.results()
    assert "Ask nicely." in first.messages[0]["content"]
    assert "the note" in first.messages[1]["content"]
    assert "a long description" in schema
    assert answer == "more {} key=None token=filled"
    assert final.body["tools"] == first.body["tools"]
    assert str(final.messages).count("a long description") < 20


@pytest.mark.parametrize("transport", ["http", "sse"])
def test_a_server_at_a_url_that_dies_is_named_and_tried_again(world, transport):
    replies = iter([calls(("mcp__t__die", {})), calls(ECHO), Reply("All done.")])

    def main(request):
        if request.results:
            until(lambda: world.events("notice"))
        return next(replies)

    world.main = main
    with served(world, transport):
        messages = world.query(approval_mode="yolo")
    died, next_call = world.results()
    assert messages[-1]["result"] == "All done."
    assert "MCP server t stopped" in world.events("notice")[0]["text"]
    assert "MCP server t" in died
    assert next_call.startswith("MCP server t has stopped")


def test_a_call_that_hangs_times_out(world):
    world.set(mcpServers={"t": STDIO | {"timeout": 1500}})
    hung, after = world.use(("mcp__t__hang", {}), ECHO)
    assert "did not answer in time" in hung
    assert after.startswith("echo")


# Signing in


@contextmanager
def guarded_server(world, kind):
    """Yields its URL and its process. The user's browser follows every redirect."""
    visit = "import httpx2, sys; httpx2.Client(follow_redirects=True).get(sys.argv[1])"
    world.env["BROWSER"] = f'{sys.executable} -c "{visit}" %s &'
    with listening_server(kind) as url_and_process:
        yield url_and_process


def sign_in(world):
    """Returns the screen's text once the attempt has ended."""
    with world.repl() as screen:
        screen.see("/mcp login t")
        screen.say("/mcp login t")
        return screen.see(re.compile("t: (ready|failed)"))


def test_signing_in_waits_for_the_user_and_lasts(world):
    with guarded_server(world, "oauth") as (url, _):
        world.set(mcpServers={"t": {"type": "http", "url": url}})
        assert "t: ready" in sign_in(world)
        world.env.pop("BROWSER")
        assert world.use(ECHO)[0].startswith("echo")


def test_signing_in_as_a_given_client_uses_its_id_port_and_scopes_and_lasts(world):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with guarded_server(world, "known-client") as (url, server):
        oauth = {"clientId": "ours", "callbackPort": port, "scopes": "read write"}
        world.set(mcpServers={"t": {"type": "http", "url": url, "oauth": oauth}})
        assert "t: ready" in sign_in(world)
        asked = json.loads(server.stdout.readline())
        assert asked["client_id"] == "ours"
        assert asked["redirect_uri"] == f"http://localhost:{port}/callback"
        assert asked["scope"] == "read write"
        assert world.use(ECHO)[0].startswith("echo")


def test_a_server_that_registers_no_clients_asks_for_a_client_id(world):
    with guarded_server(world, "known-client") as (url, _):
        world.set(mcpServers={"t": {"type": "http", "url": url}})
        assert "oauth.clientId" in sign_in(world)
