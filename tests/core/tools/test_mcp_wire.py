import json

import pytest

from shortlog_core import limits
from shortlog_core.tools.mcp import LeftOut, ServerState, left_out_warning, may_belong_to
from shortlog_core.tools.mcp_wire import Messages, ServerFault, answered_id, helper_headers, refusal

STREAM = 'Starting up\n{"a": "é\u2028"}\r\n\n {"b": 1}\n{"unfinished'.encode()


@pytest.mark.parametrize("size", [1, 7, len(STREAM)])
def test_messages_are_the_same_however_the_bytes_arrive(size):
    messages = Messages()
    found = [line for at in range(0, len(STREAM), size) for line in messages.feed(STREAM[at : at + size])]
    assert [*map(json.loads, found)] == [{"a": "é\u2028"}, {"b": 1}]


def test_a_line_fails_at_the_limit_before_it_ends():
    messages = Messages()
    messages.feed(b"x" * limits.MCP_MESSAGE_BYTES)
    with pytest.raises(ServerFault, match="16 MiB"):
        messages.feed(b"x")


@pytest.mark.parametrize(
    ("line", "request_id"),
    [('{"id": 3, "result": "\\ud800"}', 3), ('{"id": 3, "level": "info"}', None), ('{"error": 1}', None), ("{", None)],
)
def test_only_a_malformed_answer_has_an_id(line, request_id):
    assert answered_id(line) == request_id


@pytest.mark.parametrize(
    ("status", "body", "in_session", "meant"),
    [
        (400, b"Invalid session ID", True, 404),
        (400, b"Server not initialized", True, 404),
        (400, b"Invalid session ID", False, 400),
        (400, b"Invalid arguments", True, 400),
        (400, b'{"error": {"code": -32602, "message": "session must be a string"}}', True, 400),
        (500, b"The session failed half-way", True, 500),
    ],
)
def test_which_errors_mean_an_unknown_session(status, body, in_session, meant):
    assert refusal(status, body, in_session).status == meant


@pytest.mark.parametrize("output", [b"", b"secret", b"[]", b'{"a": 1}', b'{"a b": "c"}', b'{"a": "secret\\nb"}'])
def test_a_helpers_wrong_output_is_refused_and_not_quoted(output):
    with pytest.raises(ServerFault) as raised:
        helper_headers(0, output)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("name", "expected"), [("mcp__my_docs__find", True), ("mcp__my_docs", True), ("mcp__my_docs2__find", False)]
)
def test_which_names_may_be_a_servers(name, expected):
    assert may_belong_to("my.docs", name) == expected


def test_a_tool_that_is_left_out_is_listed_with_the_others():
    state = ServerState("t", "ready", "", ("good",), (LeftOut("bad\x1b[2J", "it is wrong"),))
    assert state.describe() == "t: ready, 1 tool\n  good\n  left out: bad, since it is wrong"


def test_a_warning_names_only_the_first_tools_that_are_left_out():
    warning = left_out_warning("t", [LeftOut(str(number), "x") for number in range(12)])
    assert warning.endswith("9, since x; and 2 more, which /mcp lists.")
