import pytest

from shortlog_core.settings import layers, servers
from shortlog_core.settings.checking import check
from shortlog_core.settings.mcp_json import servers_in
from shortlog_core.settings.servers import OAuth
from shortlog_core.settings.variables import expanded

VARIABLES = {"SET": "value $UNSET", "EMPTY": ""}
URL = {"url": "https://example.invalid/mcp"}


def started(entry):
    """The servers that this entry makes, and all warnings about it."""
    layer, warnings = check({"mcpServers": {"t": entry}}, "s.json")
    found = layers.combine([expanded(layer, VARIABLES)]).mcp_servers
    warnings += servers.warnings(found, [layer], VARIABLES)
    return found, [warning.removeprefix("MCP server t: ") for warning in warnings]


@pytest.mark.parametrize("text", ["${UNSET}", "$UNSET", "${lower}", "$lower", "${input:api-key}", "${env:SET}"])
def test_a_variable_that_is_not_set_is_named_once(text):
    _, warnings = started({"command": "x", "args": [text, text]})
    assert warnings == [f"{text} is not set, so it stays as written in args."]


@pytest.mark.parametrize("text", ["$SET", "${EMPTY}", "${UNSET:-}", "$$UNSET", "pa$word", "$1", "echo $f"])
def test_other_dollars_get_no_warning(text):
    assert started({"command": "x", "env": {"A": text}})[1] == []


def test_a_server_that_does_not_start_gets_no_warning_about_variables():
    assert started({"command": "${UNSET}", "disabled": True}) == ((), [])


def test_a_helpers_variables_are_left_to_its_shell():
    (server,), warnings = started(URL | {"headersHelper": "echo $SET $UNSET"})
    assert server.headers_helper == "echo $SET $UNSET"
    assert warnings == []


@pytest.mark.parametrize(
    ("entry", "warning"),
    [
        ({"command": "x", "trust": True}, "s.json: mcpServers.t.trust is not supported, so it is ignored."),
        ({"command": "x", "headers": {"a": "b"}}, "headers is ignored, since the server is run as a command."),
        ({"command": "x", "type": "ws"}, "type ws is ignored, since the server is run as a command."),
        (
            {"command": "x", "excludeTools": ["rm_*"]},
            "rm_* in excludeTools matches no tool, since it takes whole names.",
        ),
        (URL | {"env": {"A": "b"}}, "env is ignored, since the server is at a URL."),
        (URL | {"command": "x"}, "command is ignored, since the server is at a URL."),
        (URL | {"httpUrl": URL["url"]}, "url is ignored, since httpUrl is set."),
        (URL | {"headersHelper": ["x"]}, "headersHelper must be a string, so it is ignored."),
        (URL | {"oauth": "yes"}, "oauth must be an object or false, so it is ignored."),
        (URL | {"oauth": {"clientSecret": "x"}}, "oauth.clientSecret is not supported, so it is ignored."),
        (URL | {"oauth": {"callbackPort": "80"}}, "oauth.callbackPort must be a port number, so it is ignored."),
        (
            {"url": "http://example.invalid", "oauth": {"clientId": "x"}},
            "oauth is ignored, since a token would travel unencrypted.",
        ),
    ],
)
def test_a_setting_that_has_no_effect_is_named(entry, warning):
    assert started(entry)[1] == [warning]


@pytest.mark.parametrize(
    ("entry", "oauth"),
    [
        ({}, OAuth()),
        ({"oauth": False}, None),
        ({"oauth": {"clientId": "a", "callbackPort": 80, "scopes": "b c"}}, OAuth("a", 80, ("b", "c"))),
        ({"oauth": {"clientId": 1, "scopes": ["b"]}}, OAuth(scopes=("b",))),
        ({"headers": {"AUTHORIZATION": "x"}}, None),
        ({"headersHelper": "x"}, None),
        ({"headersHelper": "x", "oauth": {}}, OAuth()),
    ],
)
def test_how_a_server_is_signed_in_to(entry, oauth):
    (server,), _ = started(URL | entry)
    assert server.oauth == oauth


@pytest.mark.parametrize(
    ("document", "warning"),
    [
        ({"$schema": "x", "servers": {"t": URL}}, "f: servers is ignored; only mcpServers is read here."),
        ({"mcpServers": {"t": {"args": 1}}}, "f: mcpServers.t.args must be a list, not 1. That server is left out."),
        ([], "f: the file must be an object with the object mcpServers. Its servers are left out."),
    ],
)
def test_what_is_not_taken_from_mcp_json_is_named(document, warning):
    assert servers_in(document, "f") == ({}, [warning])


def test_an_unknown_key_of_the_setting_mcp_is_named():
    _, warnings = check({"mcp": {"serverCommand": "x"}}, "s.json")
    assert warnings == ["s.json: mcp.serverCommand is not supported, so it is ignored."]
