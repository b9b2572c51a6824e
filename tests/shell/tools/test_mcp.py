import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from shortlog_core import limits
from support.world import IDLE, calls, processes_in, until

SERVER = str(Path(__file__).parents[2] / "support/mcp_server.py")
STDIO = {"command": sys.executable, "args": ["-P", SERVER], "env": {"TOKEN": "$MINE"}}


@pytest.fixture(params=["stdio", "http", "sse"])
def served(world, request, monkeypatch):
    monkeypatch.setattr(limits, "MCP_WAIT_SECONDS", 60)
    world.env["MINE"] = "filled"
    if request.param == "stdio":
        world.set(mcpServers={"t": STDIO})
        yield world
        return
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        server = subprocess.Popen(
            [sys.executable, "-P", SERVER, str(listener.fileno()), request.param], pass_fds=[listener.fileno()], env={}
        )
    world.set(mcpServers={"t": {"url": url, "headers": {"X-Token": "${MINE}"}}})
    yield world
    server.kill(), server.wait()


def test_paged_tools_odd_names_errors_and_other_content(served):
    served.labels()
    odd = ("mcp__t__odd_name_" + "x" * 80)[:64]
    results = served.use(("mcp__t__echo", {"a": 1}), ("mcp__t__fail", {}), ("mcp__t__media", {}), (odd, {}))
    assert results[0] == "echo {'a': 1} key=None token=filled" and results[3].startswith("odd ")
    assert "audio/wav, left out" in results[2] and "data:image/png;base64,aGk=" in json.dumps(
        served.requests()[-1].body
    )
    assert [event["status"] for event in served.events("tool_result")] == ["ok", "failed", "ok", "ok"]
    assert len(served.requests()[0].body["tools"]) == 12 + 2 + 7 and len(served.requests("quick")) == 1


def test_a_server_that_dies_is_named_and_started_again(served):
    served.script(calls(("mcp__t__die", {})), calls(("mcp__t__echo", {}), delay=0.5))
    assert served.query(approval_mode="yolo")[-1]["result"] == "All done."
    died, next_call = served.results()
    assert "MCP server t" in died
    assert next_call.startswith(
        "echo" if "command" in served.settings["mcpServers"]["t"] else "MCP server t has stopped"
    )
    assert "MCP server t stopped" in served.events("notice")[0]["text"]


def test_a_server_that_dies_between_calls_is_named_at_once(world):
    world.set(mcpServers={"t": STDIO})
    with world.repl("go") as screen:
        screen.idle("All done.")
        until(lambda: screen.say("/mcp") or time.sleep(0.3) or "t: ready" in screen.text())
        (server,) = set(processes_in(world.project)) - {screen.proc.pid}
        os.kill(server, signal.SIGKILL)
        screen.see("MCP server t stopped")


def test_a_call_that_hangs_times_out(world, monkeypatch):
    monkeypatch.setattr(limits, "MCP_WAIT_SECONDS", 60)
    world.set(mcpServers={"t": {**STDIO, "timeout": 1500}})
    hung, after = world.use(("mcp__t__hang", {}), ("mcp__t__echo", {}))
    assert "did not answer in time" in hung and after.startswith("echo")


def test_bad_servers_delay_neither_the_prompt_nor_the_good_one(world):
    broken = {"command": "sh", "args": ["-c", "echo no database >&2"]}
    world.set(
        mcpServers={
            "t": STDIO,
            "broken": broken,
            "missing": {"command": "nope"},
            "stuck": {"command": "sleep", "args": ["99"]},
        }
    )
    with world.repl() as screen:
        screen.see(IDLE)
        screen.say("go")
        text = screen.idle("All done.")
        assert "stuck is still starting" in text and "no database" in text and "missing did not start" in text
        screen.say("/mcp")
        assert "t: ready, 7 tools\n  echo" in screen.see("stuck: starting")
        assert screen.quit() == 0
    until(lambda: not processes_in(world.project))


def test_a_server_that_cannot_start_is_named_while_the_model_loads(by_name):
    by_name.set(mcpServers={"missing": {"command": "nope"}})
    done = by_name.run("-p", "go")
    assert done.stdout == "All done.\n" and "MCP server missing did not start" in done.stderr


def test_instructions_resources_and_a_list_of_tools_that_outgrows_the_prompt(served):
    last = "mcp__t__more99"
    served.script(calls(("mcp__t__grow", {})), calls(("mcp_schema", {"name": last}), ("mcp_call", {"name": last})))
    served.query("see @t:note://a.", approval_mode="yolo")
    first, *_, final = served.requests()
    assert "Ask nicely." in first.messages[0]["content"] and "the note" in first.messages[1]["content"]
    assert "a long description" in served.results()[1] and served.results()[2].startswith("more")
    assert final.body["tools"] == first.body["tools"] and str(final.messages).count("a long description") < 20


def test_a_projects_mcp_json_waits_for_trust_and_servers_can_be_excluded(world, monkeypatch):
    monkeypatch.setattr(limits, "MCP_WAIT_SECONDS", 60)
    server = {"type": "stdio", "command": "${NOT_SET:-" + sys.executable + "}", "args": ["-P", "${WHERE}"]}
    world.file(".mcp.json", json.dumps({"mcpServers": {"t": {**server, "includeTools": ["echo"]}, "other": server}}))
    world.set(mcp={"excluded": ["oth*"]}, env={"WHERE": SERVER})
    for trust, tools in ((False, []), (True, ["mcp__t__echo"])):
        assert [name for name in world.query(trust=trust)[0]["tools"] if name.startswith("mcp__")] == tools


@contextmanager
def guarded_server(world, kind):
    """Yields its URL and its process. The user's browser follows every redirect."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        command = [sys.executable, "-P", SERVER, str(listener.fileno()), kind]
        server = subprocess.Popen(command, pass_fds=[listener.fileno()], env={}, stdout=subprocess.PIPE)
    visit = "import httpx2, sys; httpx2.Client(follow_redirects=True).get(sys.argv[1])"
    world.env["BROWSER"] = f'{sys.executable} -c "{visit}" %s &'
    with server:
        try:
            yield url, server
        finally:
            server.kill()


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
        assert world.use(("mcp__t__echo", {}))[0].startswith("echo")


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
        assert world.use(("mcp__t__echo", {}))[0].startswith("echo")


def test_a_server_that_registers_no_clients_asks_for_a_client_id(world):
    with guarded_server(world, "known-client") as (url, _):
        world.set(mcpServers={"t": {"type": "http", "url": url}})
        assert "oauth.clientId" in sign_in(world)
