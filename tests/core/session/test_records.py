import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shortlog_core import events as ev
from shortlog_core.context.conversation import Conversation
from shortlog_core.errors import UserError
from shortlog_core.models.model import Model
from shortlog_core.models.request import Request
from shortlog_core.models.wires import chat
from shortlog_core.session import reading, records
from shortlog_core.session.history import History
from support.build import batch, change, events_of, step
from support.provider import violation
from support.world import read

START = records.encode(ev.SessionStarted(format=2, id="", cwd=""))


@given(st.text(st.characters() | st.sampled_from("\u2028\ud800\n\r\\")).filter(lambda text: "\ud800" not in text[:-1]))
def test_any_text_survives_the_session_file(text):
    done = batch(step(read(text), text, changes=(change(text, after="ab", added=1),)))
    events = [
        ev.UserMessage(text=text, attachments=(ev.Attachment(text, text),)),
        *events_of(done, text),
        ev.Label(call_ids=done.ids, outcome="shown", text=text),
    ]
    for event in [*events, ev.RequestEnded(purpose="main", model="m", usage=ev.Usage(1, 2, 0, 0.5))]:
        line = records.encode(event)
        assert line.count(b"\n") == 1
        assert repr(records.event_of(json.loads(line))) == repr(event)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([b'{"type":"session","format":3}\n'], "f is in format 3"),
        ([b"hello\n"], "not a shortlog session"),
        ([START, b'{"type":"format","format":3}\n'], "f is in format 3"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_by_name(lines, message):
    with pytest.raises(UserError, match=message):
        reading.read(lines, "f")


def test_events_of_different_types_differ():
    assert ev.TextDelta(text="a") != ev.ImagesRefused(model="a")


def test_what_a_later_release_added_is_passed_over():
    later = [b'{"type":"mood","is":"good"}\n', b'{"type":"nested","parent_id":"a","event":{"type":"mood"}}\n']
    contents = reading.read([START, *later, b'{"type":"user","text":"hi","tone":1}\n'], "f")
    assert (contents.events[1:], contents.damaged) == ([ev.UserMessage(text="hi")], [])


def session_lines():
    events = []
    for number in (1, 2, 3):
        changing = step(read("b"), changes=(change(f"f{number}", after="a"),))
        events += [ev.UserMessage(text="go"), *events_of(batch(step(read("a")), changing, number=number))]
        events += [ev.AssistantMessage.of("Done."), ev.TurnEnded(outcome="done")]
    return [START, *map(records.encode, events)]


DAMAGE = [b"{oops", b"\0\0\0", b"\xff", b"[]", b'{"type":"user","text":5}', b'{"type":"turn_ended","outcome":"x"}']


@given(st.sets(st.integers(2, len(session_lines())), min_size=1, max_size=4), st.sampled_from(DAMAGE))
def test_damaged_lines_are_named_and_the_rest_makes_a_valid_session(numbers, damage):
    lines = [damage + b"\n" if number in numbers else line for number, line in enumerate(session_lines(), 1)]
    contents = reading.read(lines, "f")
    assert contents.damaged == sorted(numbers) and str(min(numbers)) in contents.damage("f")
    history = History("")
    conversation = Conversation("", history.labels)
    for events in (lambda: contents.events, history.left_open):
        for event in events():
            history.apply(event), conversation.apply(event)
    sent = chat.messages(Model("m"), Request("", conversation.turns()))
    assert violation(sent) is None and sent[1]["role"] == "user"
    assert len(history.shown_changes()) == b"".join(lines).count(b'"changes"')
    assert not any(each.running for each in history.batches.values())


def test_an_effort_is_read_back():
    event = ev.ModelsSet(main="m", effort="high")
    assert records.event_of(json.loads(records.encode(event))) == event


def test_a_success_keeps_the_arguments_that_a_hook_gave_it_when_outputs_are_skipped():
    result = ev.ToolResult(call_id="c", status="ok", output="x", seen=(ev.Seen("b", "v"),), arguments='{"path": "b"}')
    assert list(reading.OwnFile("f", outputs=False).take([START, records.encode(result)]))[1:] == [result]


def test_going_back_to_a_message_in_mid_turn_leaves_a_turn_that_was_not_interrupted():
    first = [ev.UserMessage(text="go"), *events_of(batch(step(read("a"))))]
    events = [*first, ev.UserMessage(text="also"), ev.TurnEnded(outcome="done")]
    assert reading.before_message(events, place=1) == [*first, ev.TurnEnded(outcome="done")]
    assert reading.before_message(events, place=0) == []
