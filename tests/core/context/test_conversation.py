import json

from hypothesis import given
from hypothesis import strategies as st

from shortlog_core import events as ev
from shortlog_core.context import compaction
from shortlog_core.context.conversation import Conversation
from shortlog_core.models.model import Model
from shortlog_core.models.request import Request
from shortlog_core.models.wires import chat, chat_reply
from shortlog_core.session.history import History
from shortlog_core.session.turns import ending_after
from support.build import batch, events_of, ran, step
from support.provider import violation
from support.world import read


class Folds:
    def __init__(self, events):
        self.history = History("/project")
        self.conversation = Conversation("/project", self.history.labels)
        self.apply(events)

    def apply(self, events):
        for event in events:
            self.history.apply(event)
            self.conversation.apply(event)

    def sent(self, provider=""):
        body = chat.request(Model(f"{provider}/m"), Request("", self.conversation.turns())).body
        return json.loads(b"".join(body))["messages"][1:]


@st.composite
def turns(draw):
    events = [ev.UserMessage(text="go")]
    for number in range(1, draw(st.integers(1, 5)) + 1):
        steps = [
            step(read("a"), "x" * 500, image=draw(st.sampled_from(["", "data:"])))
            for _ in range(draw(st.integers(1, 3)))
        ]
        message, *results, end = events_of(batch(*steps, number=number), "Text")
        events += [ev.TextDelta(text="Text"), message, *draw(st.permutations(results)), end]
        between = [
            ev.UserMessage(text="also"),
            ev.Compacted(keep_from=number),
            ev.Compacted(keep_from=number, summary="Summary"),
            ev.Retrying(reason="", attempt=1, delay=0),
        ]
        events += draw(st.lists(st.sampled_from(between), max_size=2))
    return events


@given(turns(), st.data())
def test_an_interrupt_at_any_event_leaves_a_valid_next_request(events, data):
    folds = Folds(events[: data.draw(st.integers(1, len(events)))])
    folds.apply([*folds.history.closing_events("interrupted"), ev.UserMessage(text="next")])
    sent = folds.sent()
    assert violation(sent) is None
    assert all(message["content"] or message.get("tool_calls") for message in sent)
    results = [message["content"] for message in sent if message["role"] == "tool"]
    assert all(result.startswith(("xxx", "[Output removed", "The program ended before")) for result in results)
    assert sent[0]["content"].startswith("go")
    last = sent[-1]["content"]
    assert (last if isinstance(last, str) else last[0]["text"]).endswith("next")


def test_reasoning_goes_back_to_its_own_provider_only():
    call = ev.ToolCall(
        id="call_1__thought__c2ln+/=",
        name="bad name",
        arguments="{oops",
        opaque={"extra_content": {"signature": "c2ln"}},
    )
    message = ev.AssistantMessage(
        parts=(*chat_reply.reasoning_parts({"reasoning_content": "c2ln"}), call),
        batch=1,
        provider="gemini",
        wire="chat",
    )
    folds = Folds(
        [
            ev.UserMessage(text="go"),
            message,
            ev.ToolResult(call_id=call.id, status="failed", output="no"),
            ev.BatchEnded(),
        ]
    )
    assert json.dumps(folds.sent("gemini")).count("c2ln") == 4
    assert "c2ln" not in json.dumps(folds.sent("openai"))
    assert violation(folds.sent("openai")) is None
    assert folds.sent("openai")[1]["tool_calls"][0]["function"] == {"name": "bad_name", "arguments": "{}"}


def long_session():
    batches = [batch(step(read(f"{number}.txt"), "x" * 4000), number=number) for number in range(1, 9)]
    events = [event for done in batches for event in events_of(done)]
    return Folds(
        [
            ev.UserMessage(text="my request"),
            *events,
            ev.Label(call_ids=batches[0].ids, outcome="shown", text="Read the intro"),
        ]
    )


def test_old_output_gives_way_to_labels_and_targets():
    folds = long_session()
    before = folds.conversation.tokens
    keep_from = compaction.first_recent_batch(folds.conversation, 9, 10_000)
    folds.apply([compaction.trim(folds.conversation, keep_from)])
    outputs = [message["content"] for message in folds.sent() if message["role"] == "tool"]
    assert "Read the intro (1.txt)" in outputs[0]
    assert [len(output) == 4000 for output in outputs] == [False] * 6 + [True] * 2
    assert folds.conversation.tokens < before / 3
    assert compaction.trim(folds.conversation, keep_from) is None


def test_a_summary_keeps_the_users_messages_and_the_log():
    folds = long_session()
    folds.apply([ev.Compacted(keep_from=8, summary="It went well.")])
    assert [message["role"] for message in folds.sent()] == ["user", "assistant", "tool"]
    assert folds.sent()[0]["content"].startswith("my request\n\n")
    assert len(folds.history.batches) == 8


def test_three_identical_failures_are_stuck():
    def stuck(*commands, exit_code=1, since=1):
        batches = (batch(ran(command, "", exit_code), number=at) for at, command in enumerate(commands, 1))
        events = [event for done in batches for event in events_of(done)]
        return ending_after(events[0], Folds(events).history, since)

    assert stuck("b", "a", "a", "a")
    assert not any([stuck("a", "a"), stuck("a", "b", "a"), stuck(*"aaa", exit_code=0), stuck(*"aaa", since=2)])
