"""The order of roles on each wire."""

import itertools
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shortlog_core.events import AssistantMessage, ToolCall
from shortlog_core.models.model import Model
from shortlog_core.models.request import Answered, Request, Result, Said
from shortlog_core.models.wires import chat
from shortlog_core.models.wires.registry import wire_of

URL = "http://127.0.0.1:8080/v1"
IMAGE = "data:image/png;base64,AAAA"
CALLING = AssistantMessage.of("", [ToolCall(id="call_1", name="read_file", arguments="{}")])
ANSWER = Answered(reply=AssistantMessage.of("Done."))
BATCH = Answered(reply=CALLING, results=(Result("text"),))
BATCH_WITH_IMAGE = Answered(reply=CALLING, results=(Result("text", image=IMAGE),))
TURNS = st.lists(
    st.sampled_from([Said(text="a"), Said(text="b", images=(IMAGE,)), ANSWER, BATCH, BATCH_WITH_IMAGE]), min_size=1
)


def sent(model, turns):
    body = json.loads(b"".join(wire_of(model).request(model, Request("system", turns)).body))
    return [message for message in body.get("messages") or body["input"] if message.get("role") != "system"]


@pytest.mark.parametrize("wire", ["chat", "messages", "responses"])
@pytest.mark.parametrize("vendor", ["", "groq"])
@given(TURNS)
def test_no_wire_sends_two_user_messages_in_a_row(wire, vendor, turns):
    roles = [message.get("role") for message in sent(Model("m", URL, wire=wire, vendor=vendor), turns)]
    assert ("user", "user") not in itertools.pairwise(roles)


@pytest.mark.parametrize(
    "model",
    [
        Model("any-name", URL),
        Model("lm_studio/any-name", URL, vendor="lm_studio"),
        Model("openai/any-name", URL, vendor="openai"),
        Model("mistral/zai-glm-5", URL, vendor="mistral"),
        Model("openrouter/mistralai/devstral-2512", URL, vendor="openrouter"),
    ],
)
@given(TURNS)
def test_apart_from_calls_the_roles_alternate_where_the_template_may_be_mistrals(model, turns):
    spoken = [message for message in sent(model, turns) if message["role"] != "tool" and "tool_calls" not in message]
    assert [message["role"] for message in spoken] == (["user", "assistant"] * len(spoken))[: len(spoken)]


@pytest.mark.parametrize("model", [Model("groq/m", URL, vendor="groq"), Model("claude-at-a-gateway", URL)])
def test_no_words_are_put_in_for_a_model_that_needs_none(model):
    roles = [message["role"] for message in sent(model, [Said(text="a"), BATCH, Said(text="b")])]
    assert roles == ["user", "assistant", "tool", "user"]


def test_a_joined_message_keeps_every_text_and_image_in_order():
    (message,) = sent(Model("m", URL), [Said(text="a", images=("one",)), Said(text="b", images=("two",))])
    assert [part.get("text") or part["image_url"]["url"] for part in message["content"]] == ["a\n\nb", "one", "two"]


def test_a_joined_message_is_encoded_once():
    model = Model("m", URL)
    request = Request("system", [Said(text="a"), Said(text="b")])
    assert chat.request(model, request).body[-2] is chat.request(model, request).body[-2]


@given(TURNS)
def test_litellm_gets_the_same_messages(turns):
    model = Model("m", URL)
    assert chat.messages(model, Request("system", turns))[1:] == sent(model, turns)
