"""MCP servers that misbehave, and settings that they cannot have as written."""

import json
import os
import signal
import sys
from pathlib import Path

import pytest

from shortlog.settings.config import Config, Options
from shortlog.tools.mcp import stdio
from shortlog_core import limits
from shortlog_core.formats import acp_requests
from support.faulty_mcp_server import Hosted
from support.provider import Reply
from support.world import IDLE, calls, processes_in, until

SERVER = str(Path(__file__).parents[2] / "support/faulty_mcp_server.py")
STDIO = {"command": sys.executable, "args": ["-P", SERVER]}
ECHO = ("mcp__t__echo", {})
TOO_LONG = "MCP server t: it sent a message longer than the limit of 16 MiB."


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(limits, "MCP_WAIT_SECONDS", 60)


@pytest.fixture
def no_time_to_exit(monkeypatch):
    """For a server that does not exit at the end of its input."""
    monkeypatch.setattr(stdio, "_EXIT_SECONDS", 0)


def between_requests(world, first, change, *later):
    """Runs a turn in which `change` happens just before the second reply."""
    world.script(first, *later)
    scripted = world.main

    def main(request):
        if len(world.requests()) == 2:
            change()
        return scripted(request)

    world.main = main
    world.query(approval_mode="yolo")
    return world.results()


def notices(world):
    return [event["text"] for event in world.events("notice")]


def mcp_json(world, **servers):
    world.file(".mcp.json", json.dumps({"mcpServers": servers}))


# Servers that die, or never start

BROKEN = {"command": "sh", "args": ["-c", "echo no database >&2"]}
STUCK = {"command": "sh", "args": ["-c", "while read -r _; do :; done"]}


def test_a_server_that_dies_in_a_call_is_named_and_started_again(world):
    world.set(mcpServers={"t": STDIO})
    died, next_call = world.use(("mcp__t__noisy", {"mib": 0}), ECHO)
    assert died.startswith("MCP server t: the connection closed")
    assert notices(world)[0].startswith("MCP server t stopped")
    assert "args" in next_call


def test_servers_that_cannot_start_are_named_and_leave_the_good_one_alone(world):
    world.set(mcpServers={"t": STDIO, "broken": BROKEN, "missing": {"command": "nope"}})
    assert "args" in world.use(ECHO)[0]
    broken, missing = sorted(notices(world))
    assert broken.startswith("MCP server broken did not start")
    assert "no database" in broken
    assert missing.startswith("MCP server missing did not start")


def test_a_server_that_is_stuck_is_named_and_holds_up_neither_the_turn_nor_the_good_one(world, monkeypatch):
    monkeypatch.setattr(limits, "MCP_WAIT_SECONDS", 0.01)
    world.set(mcpServers={"t": STDIO, "stuck": STUCK})
    assert "args" in world.use(ECHO)[0]
    assert "stuck is still starting" in notices(world)[0]


def test_a_server_that_cannot_start_is_named_while_the_model_loads(by_name):
    by_name.set(mcpServers={"missing": {"command": "nope"}})
    done = by_name.run("-p", "go")
    assert done.stdout == "All done.\n"
    assert "MCP server missing did not start" in done.stderr


def test_the_prompt_waits_for_no_server_and_tells_how_each_stands(world):
    home_of_t = world.file("t/a").parent
    world.set(mcpServers=with_tools({"name": "bad"}, cwd=str(home_of_t)) | {"broken": BROKEN, "stuck": STUCK})
    with world.repl() as screen:
        screen.see(IDLE)
        screen.see("no database")
        screen.see("left out bad")  # so t is ready
        screen.say("/mcp")
        assert "t: ready, 4 tools\n  echo" in screen.see("stuck: starting")
        (server,) = processes_in(home_of_t)
        os.kill(server, signal.SIGKILL)
        screen.see("MCP server t stopped")
        assert screen.quit() == 0
    until(lambda: not processes_in(world.project))


# Sessions


def restart(server):
    server.session += 1


@pytest.mark.parametrize(
    "refusal",
    [
        (404, b""),
        (404, b'{"jsonrpc": "2.0", "id": null, "error": {"code": -32001, "message": "Not found"}}'),
        (400, b'{"jsonrpc": "2.0", "id": null, "error": {"code": -32000, "message": "No valid session ID"}}'),
        (400, b"Unknown session"),
    ],
)
def test_a_forgotten_session_is_begun_again_and_the_call_runs_once(world, refusal):
    with Hosted() as server:
        server.unknown_session = refusal
        world.set(mcpServers={"t": server.settings})
        results = between_requests(world, calls(ECHO), lambda: restart(server), calls(ECHO))
    assert results == ['{"session": 1}', '{"session": 2}']
    assert len(server.ran) == 2


def test_subagents_that_meet_a_forgotten_session_together_all_get_their_answer(world):
    def main(request):
        if len(world.requests()) == 1:
            restart(server)
            return calls(*[("agent", {"description": f"look {number}", "prompt": "look"}) for number in range(3)])
        return Reply("Done.") if request.results else calls(ECHO)

    with Hosted() as server:
        world.set(mcpServers={"t": server.settings})
        world.main = main
        world.query(approval_mode="yolo")
    assert [headers["Mcp-Session-Id"] for headers in server.ran] == ["2", "2", "2"]


def test_a_server_that_forgets_every_session_is_given_up(world):
    with Hosted() as server:
        server.keeps_sessions = False
        world.set(mcpServers={"t": server.settings})
        assert world.use(ECHO) == ["MCP server t: it has forgotten the session."]


def test_an_sse_server_that_forgets_the_session_gets_a_new_one(world):
    with Hosted("sse") as server:
        world.set(mcpServers={"t": server.settings})
        results = between_requests(world, calls(ECHO), lambda: restart(server), calls(ECHO))
    assert results == ['{"session": 1}', '{"session": 2}']


def test_a_message_that_an_sse_server_refuses_fails_at_once_and_the_next_call_works(world):
    with Hosted("sse") as server:
        world.set(mcpServers={"t": server.settings | {"timeout": 10_000, "oauth": False}})
        results = between_requests(world, calls(ECHO), lambda: restart(server), calls(ECHO, ECHO))
    assert results[1:] == ["MCP server t: it refused a message with HTTP status 404.", '{"session": 2}']


def test_an_http_error_is_named_by_its_status(world):
    with Hosted() as server:
        server.token = "secret"
        world.set(mcpServers={"t": server.settings | {"headers": {"Authorization": "wrong"}}})
        world.query()
    assert notices(world) == ["MCP server t did not start: it answered with HTTP status 401"]


# Too much output


def test_a_line_past_the_limit_fails_its_call_and_the_next_call_works(world):
    world.set(mcpServers={"t": STDIO})
    too_long, after = world.use(("mcp__t__big", {"mib": 40}), ECHO)
    assert too_long == TOO_LONG
    assert "args" in after


@pytest.mark.parametrize("form", ["json", "error", "events", "sse"])
def test_an_answer_past_the_limit_is_not_read_to_its_end(world, form):
    with Hosted(form) as server:
        world.set(mcpServers={"t": server.settings})
        assert world.use(("mcp__t__big", {"mib": 100})) == [TOO_LONG]
        assert server.cut_off.wait(30)


def test_an_answer_is_measured_unpacked(world):
    with Hosted("gzip") as server:
        world.set(mcpServers={"t": server.settings})
        assert world.use(("mcp__t__big", {"mib": 40}), ECHO) == [TOO_LONG, '{"session": 1}']


@pytest.mark.parametrize("form", ["events", "sse"])
def test_events_within_the_limit_arrive_however_many_there_are(world, form):
    with Hosted(form) as server:
        world.set(mcpServers={"t": server.settings})
        world.use(("mcp__t__big", {"mib": 9}), ("mcp__t__big", {"mib": 9}))
    assert [event["status"] for event in world.events("tool_result")] == ["ok", "ok"]


def test_a_flood_on_stderr_takes_no_disk_and_its_last_line_is_told(world):
    world.set(mcpServers={"t": STDIO})
    world.use(("mcp__t__noisy", {"mib": 20}))
    assert notices(world) == ["MCP server t stopped: the connection closed (0 MiB of stderr are on disk)"]


def test_a_server_that_floods_stdout_holds_up_nothing_and_is_ended(world, monkeypatch, no_time_to_exit):
    monkeypatch.setattr(limits, "MCP_WAIT_SECONDS", 0.1)
    world.set(mcpServers={"t": {"command": "yes"}})
    assert world.query()[-1]["result"] == "All done."
    assert processes_in(world.project) == []


def test_a_server_that_floods_requests_and_reads_no_answer_is_ended(world, monkeypatch, no_time_to_exit):
    monkeypatch.setattr(limits, "MCP_START_SECONDS", 15)
    world.set(mcpServers={"t": {"command": "yes", "args": ['{"jsonrpc": "2.0", "id": 1, "method": "ping"}']}})
    world.query()
    assert notices(world) == ["MCP server t did not start: it sends requests faster than it takes the answers"]


def test_an_argument_that_is_not_valid_text_fails_only_its_call(world):
    world.set(mcpServers={"t": STDIO})
    (result,) = world.use(("mcp__t__echo", '{"a": "\\ud800"}'))
    assert result.startswith("An argument is not valid text")
    assert notices(world) == []


def test_a_malformed_answer_fails_its_call_at_once(world):
    world.set(mcpServers={"t": STDIO | {"timeout": 10_000}})
    assert world.use(("mcp__t__malformed", {})) == ["MCP server t: its answer is malformed."]


# Tools


def with_tools(*tools, **more):
    return {"t": STDIO | {"env": {"TOOLS": json.dumps(tools)}} | more}


@pytest.mark.parametrize(
    ("tool", "said"),
    [
        ({"name": "bad", "inputSchema": {"type": "string"}}, "bad, since its inputSchema.type is not valid"),
        ({"name": "bad"}, "bad, since its inputSchema is missing"),
        (
            {"name": "bad", "inputSchema": {"type": "object", "required": True}},
            "bad, since its inputSchema.required is not valid",
        ),
        (
            {"name": "bad", "inputSchema": {"type": "object"}, "description": 1},
            "bad, since its description is not valid",
        ),
        (None, "a tool with no name, since its definition is not valid"),
    ],
)
def test_a_malformed_tool_is_left_out_by_name_and_the_others_work(world, tool, said):
    world.set(mcpServers=with_tools(tool))
    assert "args" in world.use(ECHO)[0]
    assert notices(world) == [f"MCP server t: left out {said}."]


def test_a_malformed_tool_that_is_excluded_is_not_mentioned(world):
    world.set(mcpServers=with_tools({"name": "bad"}, excludeTools=["bad"]))
    world.query()
    assert notices(world) == []


def test_a_flawed_output_schema_does_not_fail_a_call_that_ran(world):
    flawed = {"type": "object", "properties": {"n": {"exclusiveMinimum": True}}}
    world.set(mcpServers=with_tools({"name": "odd", "inputSchema": {"type": "object"}, "outputSchema": flawed}))
    assert "args" in world.use(("mcp__t__odd", {}))[0]


# A slow start


def with_a_slow_server(world, monkeypatch, *some, server=STDIO):
    """Runs these calls. The server can start only once the model has been asked."""
    monkeypatch.setattr(limits, "MCP_WAIT_SECONDS", 0.01)
    world.set(mcpServers={"t": server | {"env": {"GATE": "open"}}})

    def main(request):
        world.file("open")
        return Reply("Done.") if request.results else calls(*some)

    world.main = main
    world.query(approval_mode="yolo")
    return world.results()


@pytest.mark.parametrize("call", [ECHO, ("mcp_call", {"name": "mcp__t__echo"})])
def test_a_call_waits_for_a_server_that_is_still_starting(world, monkeypatch, call):
    assert "args" in with_a_slow_server(world, monkeypatch, call)[0]


def test_the_model_is_told_how_to_wait_for_a_slow_servers_tools(world, monkeypatch):
    world.set(tools={"disabled": ["mcp__t__noisy"]})
    results = with_a_slow_server(world, monkeypatch, ("mcp_schema", {"name": "mcp__t"}))
    assert 'call mcp_schema with "mcp__t"' in world.requests()[0].messages[0]["content"]
    assert results == ["Its tools: mcp__t__echo, mcp__t__big, mcp__t__malformed"]


def test_a_call_that_waited_in_vain_says_why(world, monkeypatch):
    failing = {"command": "sh", "args": ["-c", "until [ -f open ]; do sleep 0.01; done; echo no database >&2"]}
    (result,) = with_a_slow_server(world, monkeypatch, ECHO, server=failing)
    assert result.startswith("MCP server t did not start")
    assert "no database" in result


# Settings


@pytest.mark.parametrize(("trust", "expected"), [(False, []), (True, ["mcp__t__echo"])])
def test_a_projects_mcp_json_waits_for_trust_and_servers_can_be_excluded(world, trust, expected):
    server = {"type": "stdio", "command": "${NOT_SET:-" + sys.executable + "}", "args": ["-P", "${WHERE}"]}
    mcp_json(world, t=server | {"includeTools": ["echo"]}, other=server)
    world.set(mcp={"excluded": ["oth*"]}, env={"WHERE": SERVER})
    offered = world.query(trust=trust)[0]["tools"]
    assert [name for name in offered if name.startswith("mcp__")] == expected


def test_the_projects_folder_is_filled_in_and_inherited(world):
    world.env["CLAUDE_PROJECT_DIR"] = "/another/agents/project"
    mcp_json(world, t={"command": sys.executable, "args": ["-P", SERVER, "${CLAUDE_PROJECT_DIR}/data"]})
    (result,) = world.use(ECHO, trust=True)
    assert json.loads(result) == {"args": [f"{world.project}/data"], "project": str(world.project)}


def test_a_variable_that_is_not_set_is_named(world):
    mcp_json(world, t=STDIO | {"env": {"TOKEN": "${NO_TOKEN}"}})
    assert "MCP server t: ${NO_TOKEN} is not set" in world.run("-p", "go", "--trust").stderr


def test_a_variable_that_is_not_set_is_named_once_the_project_is_trusted(world):
    mcp_json(world, t=STDIO | {"env": {"TOKEN": "${NO_TOKEN}"}})
    with world.repl() as screen:
        screen.answer("y")
        screen.see("${NO_TOKEN} is not set", seconds=15)


@pytest.mark.parametrize("file", [".mcp.json", ".shortlog/settings.json", "../home/.config/shortlog/settings.json"])
def test_a_field_that_is_not_honoured_is_named_with_its_file(world, file):
    server = {"alwaysLoad": True, "disabled": True}
    world.file(file, json.dumps(world.settings | {"mcpServers": {"t": server}}))
    assert f"{Path(file).name}: mcpServers.t.alwaysLoad is not supported" in world.run("-p", "go", "--trust").stderr


def test_a_field_of_an_editors_server_that_is_not_honoured_is_named(world):
    given = acp_requests.servers(
        {"mcpServers": [{"name": "t", "command": "x", "env": [], "_meta": {}, "alwaysLoad": True}]}
    )
    config = Config(str(world.project), Options(mcp_servers=given), home=world.config)
    assert config.warnings == ["The editor: mcpServers.t.alwaysLoad is not supported, so it is ignored."]


def test_a_wrong_value_in_mcp_json_costs_only_its_own_server(world):
    mcp_json(world, wrong={"command": "x", "args": "one"}, t=STDIO)
    assert "args" in world.use(ECHO, trust=True)[0]


# The headers helper

PRINT_TOKEN = """printf '{"Authorization": "%s", "X-Name": "%s"}' "$(cat token)" "$CLAUDE_CODE_MCP_SERVER_NAME" """


@pytest.mark.parametrize("form", ["json", "sse"])
def test_a_helpers_headers_replace_the_fixed_ones_and_are_renewed_when_refused(world, form):
    def issue(token):
        server.token = token
        (world.config / "token").write_text(token)

    with Hosted(form) as server:
        issue("first")
        world.set(mcpServers={"t": server.settings | {"headers": {"x-name": "fixed"}, "headersHelper": PRINT_TOKEN}})
        between_requests(world, calls(ECHO), lambda: issue("second"), calls(ECHO))
    sent = [(headers["Authorization"], headers.get_all("X-Name")) for headers in server.ran]
    assert sent == [("first", ["t"]), ("second", ["t"])]


@pytest.mark.parametrize(
    ("helper", "problem"),
    [
        ("echo secret; echo secret >&2; exit 3", "its headersHelper exited with status 3"),
        ("yes", "its headersHelper printed more than 64 KiB"),
        ("""echo '{"Authorization": "old"}'""", "it refused its headersHelper's headers, with HTTP status 401"),
    ],
)
def test_a_helper_that_fails_is_named(world, helper, problem):
    with Hosted() as server:
        server.token = "new"
        world.set(mcpServers={"t": server.settings | {"headersHelper": helper}})
        world.query()
    assert notices(world) == [f"MCP server t did not start: {problem}"]


def test_a_helper_that_hangs_is_ended(world, monkeypatch):
    monkeypatch.setattr(limits, "MCP_HELPER_SECONDS", 0.1)
    with Hosted() as server:
        world.set(mcpServers={"t": server.settings | {"headersHelper": "sleep 99"}})
        world.query()
    assert notices(world) == ["MCP server t did not start: its headersHelper took more than 0.1 s"]
    assert processes_in(world.config) == []


def test_what_a_helper_leaves_running_is_ended(world):
    with Hosted() as server:
        world.set(mcpServers={"t": server.settings | {"headersHelper": "sleep 99 & echo {}"}})
        assert world.use(ECHO) == ['{"session": 1}']
    assert processes_in(world.config) == []


def test_a_helper_added_to_a_trusted_project_is_shown_before_it_runs(world):
    with Hosted() as server:
        mcp_json(world, t=server.settings)
        Config(str(world.project), Options(), home=world.data).remember_trust(True)
        mcp_json(world, t=server.settings | {"headersHelper": "touch ran; echo {}"})
        with world.repl("go") as screen:
            screen.see('"headersHelper": "touch ran; echo {}"', seconds=15)
            assert not (world.project / "ran").exists()
            screen.answer("y")
            screen.idle("All done.")
    assert (world.project / "ran").exists()
