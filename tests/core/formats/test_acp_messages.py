import pytest

from shortlog_core.errors import UserError
from shortlog_core.events import Attachment
from shortlog_core.formats import acp_offers, acp_questions, acp_requests, jsonrpc
from shortlog_core.models.model import Model
from shortlog_core.models.sign_in import SignIn
from shortlog_core.permissions import plans
from shortlog_core.permissions.questions import Preview, Question
from shortlog_core.session.summaries import Opening, SessionStamp, opening


@pytest.mark.parametrize(
    ("uri", "name"),
    [
        ("file:///p/a%20b.py", "/p/a b.py"),
        ("file:///p/a.py#L5:15", "/p/a.py (lines 5-15)"),
        ("file:///p/a.py#L5-15", "/p/a.py (lines 5-15)"),
        ("file:///p/a.py#L5-L15", "/p/a.py (lines 5-15)"),
        ("file:///p/a.py#L5", "/p/a.py (line 5)"),
        ("file:///p/a.py?symbol=main#L5:5", "/p/a.py (line 5)"),
        ("file:///p/a%23L5", "/p/a#L5"),
        ("zed:///agent/untitled-buffer#L1:2", "zed:///agent/untitled-buffer#L1:2"),
    ],
)
def test_a_resource_is_named_with_its_lines(uri, name):
    block = {"type": "resource", "resource": {"uri": uri, "text": "x"}}
    assert acp_requests.prompt({"prompt": [block]}).attachments == (Attachment(name, "x"),)


@pytest.mark.parametrize(
    ("read", "params", "named"),
    [
        (acp_requests.prompt, {"prompt": "hello"}, "prompt must be a list"),
        (acp_requests.prompt, {"prompt": ["hello"]}, "item of prompt"),
        (acp_requests.prompt, {"prompt": [{"type": "text", "text": 5}]}, "text must be a string"),
        (acp_requests.prompt, {"prompt": [{"type": "audio"}]}, "audio"),
        (acp_requests.prompt, {"prompt": [{"type": "image", "data": ""}]}, "mimeType is missing"),
        (acp_requests.prompt, {"prompt": [{"type": "resource_link", "uri": "http://["}]}, "no URI"),
        (acp_requests.servers, {"mcpServers": [{"command": "x"}]}, "name is missing"),
        (acp_requests.servers, {"mcpServers": [{"name": "x", "env": {"A": "1"}}]}, "env must be a list"),
        (lambda params: acp_offers.page([], params["cursor"]), {"cursor": "2"}, "cursor"),
    ],
)
def test_a_bad_parameter_is_named(read, params, named):
    with pytest.raises(jsonrpc.RpcError, match=named) as raised:
        read(params)
    assert raised.value.code == jsonrpc.BAD_PARAMETERS


def test_every_field_of_an_editors_server_goes_to_the_settings():
    server = {"name": "t", "command": "x", "env": [{"name": "A", "value": "1"}], "_meta": {}, "timeout": 5}
    entry = {"command": "x", "env": {"A": "1"}, "headers": {}, "timeout": 5}
    assert acp_requests.servers({"mcpServers": [server]}) == {"t": entry}


@pytest.mark.parametrize("error", [UserError("a"), OSError("a")])
def test_an_expected_error_does_not_blame_the_parameters(error):
    assert jsonrpc.error_object(error) == {"code": jsonrpc.FAILED, "message": "a"}


@pytest.mark.parametrize("answer", [{}, {"outcome": "yes"}, {"outcome": {"optionId": "always"}}, {"outcome": None}])
def test_an_answer_that_was_not_offered_chooses_nothing(answer):
    assert acp_questions.chosen_option(answer, {"options": [{"optionId": "once"}]}) == ""


@pytest.mark.parametrize(
    ("capabilities", "kind"),
    [
        ({}, "agent"),
        ({"terminal": True, "auth": {"terminal": False}}, "agent"),
        ({"auth": {"terminal": True}}, "terminal"),
        ({"_meta": {"terminal-auth": True}}, "terminal"),
    ],
)
def test_a_terminal_method_goes_only_to_an_editor_that_can_run_it(capabilities, kind):
    assert acp_offers.auth_method({"clientCapabilities": capabilities}, ["shortlog"])["type"] == kind


def test_a_session_begun_between_two_pages_shifts_nothing():
    stamps = [SessionStamp(number // 3, f"id{number:02}") for number in range(70)]
    first, cursor = acp_offers.page(stamps, "")
    second, _ = acp_offers.page([*stamps, SessionStamp(99, "new")], cursor)
    assert first + second == stamps[::-1]


STARTED = b'{"type":"session","format":1,"id":"a","cwd":"/p"}\n'


@pytest.mark.parametrize(
    ("lines", "found"),
    [
        ([STARTED, b'{"type":"user","text":"hi"}\n'], Opening("/p", "hi")),
        ([STARTED, b'{"type":"user_command","command":"ls"}\n'], Opening("/p", "!ls")),
        ([STARTED, b'{"type":"user","te'], Opening("/p", "(damaged)")),
        ([STARTED], Opening("/p", "(empty)")),
        ([b"[]\n"], None),
        ([], None),
    ],
)
def test_how_a_session_began(lines, found):
    assert opening(lines) == found


@pytest.mark.parametrize(
    ("model", "variables", "lack"),
    [
        ("", {}, "No model is set."),
        ("groq/m", {}, "GROQ_API_KEY, the key of groq/m, is not set."),
        ("groq/m", {"GROQ_API_KEY": "k"}, ""),
        ("anthropic/m", {"ANTHROPIC_AUTH_TOKEN": "k"}, ""),
        ("ollama/m", {}, ""),
        ("bedrock/m", {}, ""),
        ("local", {}, ""),
    ],
)
def test_what_a_sign_in_lacks(model, variables, lack):
    assert SignIn(model, [Model("local", "http://127.0.0.1:1/v1")], variables).lack() == lack


@pytest.mark.parametrize(
    ("question", "names"),
    [
        (Question("Allow editing a.py", Preview("")), ["Allow", "Refuse"]),
        (Question("Undo #3", Preview("")), ["Yes", "No"]),
        (
            plans.question("call", plan="1. Write it", edited=""),
            [
                "Yes, and ask before each edit",
                "Yes, and all edits in this project for this session",
                "No, keep planning",
            ],
        ),
    ],
)
def test_the_buttons_answer_the_question(question, names):
    options = acp_questions.permission(question, "/project", own_id="id")["options"]
    assert [option["name"] for option in options] == names
