import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shortlog_core.events import AssistantMessage, ToolCall
from shortlog_core.models.errors import ModelError, error_from, retry_delay, seconds_to_wait
from shortlog_core.models.model import Model
from shortlog_core.models.providers import choose_by_bare_name
from shortlog_core.models.request import Answered, Request, Result, Said, Tool
from shortlog_core.models.wires import chat
from shortlog_core.models.wires.chat_reply import ChatReply

STYLES = {
    "standard": lambda n, first, name: {"index": n} | ({"id": f"id{n}", "name": name} if first else {}),
    "index 0": lambda n, first, name: {"index": 0} | ({"id": f"id{n}", "name": name} if first else {}),
    "no index": lambda n, first, name: {"id": f"id{n}", "name": name} if first else {},
    "no id": lambda n, first, name: {"index": 0, "id": ""} | ({"name": name} if first else {}),
    "one id": lambda n, first, name: {"index": 0, "id": "same"} | ({"name": name} if first else {}),
    "name again": lambda n, first, name: {"index": n, "id": f"id{n}", "name": name},
    "only the name": lambda n, first, name: {"name": name},
}


def assembled(deltas):
    reply = ChatReply(Model("m"), Request("", []))
    for delta in deltas:
        reply.feed({"choices": [{"delta": delta}]})
    return reply


def pieces(data, text):
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)), max_size=5)))
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]


ARGUMENTS = st.dictionaries(st.sampled_from("ab"), st.sampled_from(["}", "{}", '"', {"x": {}}]), min_size=1).map(
    json.dumps
)


@given(
    st.text(),
    st.lists(st.tuples(st.sampled_from(["read", "edit"]), ARGUMENTS), max_size=4),
    st.sampled_from([*STYLES]),
    st.data(),
)
def test_any_chunking_in_any_style_gives_the_same_message(text, calls, style, data):
    deltas = [{"content": piece} for piece in pieces(data, text)]
    for number, (name, arguments) in enumerate(calls):
        for at, piece in enumerate(pieces(data, arguments)):
            head = STYLES[style](number, at == 0, name)
            deltas.append({"tool_calls": [{"function": {"name": head.pop("name", None), "arguments": piece}, **head}]})
    reply = assembled(deltas)
    made = reply.message(Model("m"), 1, {"id1"}, "fresh").calls
    assert reply.text == text
    assert [(call.name, call.arguments) for call in made] == calls
    assert len({call.id for call in made} - {"", "id1"}) == len(calls)


def test_empty_arguments_and_a_split_surrogate_pair():
    calls = [{"tool_calls": [{"index": 0, "id": name, "function": {"name": "ls", "arguments": ""}}]} for name in "ab"]
    reply = assembled([{"content": "\ud83d"}, {"content": "\ude00\ud800"}, *calls])
    assert reply.text == "😀\ufffd"
    assert [(call.id, call.arguments) for call in reply.message(Model("m"), 1, (), "").calls] == [
        ("a", "{}"),
        ("b", "{}"),
    ]


@pytest.mark.parametrize(
    ("text", "reasoning", "answer"),
    [
        ("\n<think>Hm, </b></think>Yes", "Hm, </b>", "Yes"),
        ("A <think>b</think>", "", "A <think>b</think>"),
        ("<thi", "", "<thi"),
    ],
)
@pytest.mark.parametrize("size", [1, 4, 64])
def test_a_leading_think_block_is_reasoning(text, reasoning, answer, size):
    reply = assembled({"content": text[start : start + size]} for start in range(0, len(text), size))
    reply.feed({"done": True})
    assert reply.reasoning == reasoning
    assert reply.text == answer


def test_reasoning_details_are_joined():
    details = [
        {"type": "reasoning.text", "index": 0, **part} for part in ({"text": "a"}, {"text": "b"}, {"signature": "s"})
    ]
    echo = assembled([{"reasoning_details": [detail]} for detail in details]).reasoning_fields
    assert echo == {"reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "ab", "signature": "s"}]}


@pytest.mark.parametrize("chunk", [[], {"choices": "x"}, {"choices": [{"delta": {"content": 5}}]}, {"error": "busy"}])
def test_a_chunk_of_no_known_shape_is_an_error(chunk):
    with pytest.raises(ModelError):
        ChatReply(Model("m"), Request("", [])).feed(chunk)


@pytest.mark.parametrize(
    ("status", "error", "kind"),
    [
        (400, {"code": "context_length_exceeded", "message": "no"}, "overflow"),
        (400, {"message": "prompt is too long: 210000 tokens > 200000 maximum"}, "overflow"),
        (400, {"message": "the request exceeds the available context size"}, "overflow"),
        (429, {"message": "Too many tokens, please wait"}, "rate_limit"),
        (429, {"code": "insufficient_quota", "message": "pay"}, "quota"),
        (None, {"code": 401, "message": "no"}, "auth"),
        (529, "Overloaded", "transient"),
    ],
)
def test_kinds_of_error(status, error, kind):
    assert error_from(status, {"error": error}).kind == kind


def test_backoff():
    assert [retry_delay(ModelError("transient", ""), n, 0) for n in range(1, 7)] == [0.5, 1, 2, 4, 8, None]
    assert retry_delay(ModelError("transient", "", 7), 1, 1) == 7
    assert retry_delay(ModelError("auth", ""), 1, 0) is None
    assert [seconds_to_wait(value, 0) for value in ("3", "Thu, 01 Jan 1970 00:00:09 GMT", "soon")] == [3, 9, None]


def test_bare_names():
    catalogue = {"a/one", "a/two", "b/two"}
    assert choose_by_bare_name("one", "b", catalogue, []) == "a/one"
    assert choose_by_bare_name("two", "b", catalogue, []) == "b/two"
    with pytest.raises(ModelError, match="a/two, b/two"):
        choose_by_bare_name("two", "c", catalogue, [])
    with pytest.raises(ModelError, match="Choices: main, quick"):
        choose_by_bare_name("three", "c", catalogue, ["main", "quick"])


def test_cache_markers_go_only_where_they_are_needed_and_can_count():
    calling = AssistantMessage.of("x", [ToolCall(id="a", name="t", arguments="{}")])
    turns = [
        Said(text="x"),
        Answered(reply=AssistantMessage.of("x")),
        Said(text="x"),
        Answered(reply=calling, results=(Result("x"),)),
    ]
    long_tools = [Tool("t", "x" * 5000, {})]

    def marked(name, tools):
        model = Model(name)
        request = Request("x", turns, tools)
        messages = chat.messages(model, request)
        assert json.loads(b"".join(chat.request(model, request).body))["messages"] == messages
        return [at for at, message in enumerate(messages) if "cache_control" in str(message)]

    assert marked("anthropic/claude-x", long_tools) == [0, 3, 5]
    assert marked("anthropic/claude-x", []) == marked("openai/gpt", long_tools) == []
