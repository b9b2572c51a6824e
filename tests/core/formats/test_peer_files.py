"""What holds for every agent's file: how it is recognised, followed and resumed."""

import pytest

from shortlog_core import events as ev
from shortlog_core.errors import UserError
from shortlog_core.formats.peers.files import PeerFile
from shortlog_core.formats.peers.resuming import as_ours
from support import peers
from support.peers import ReadSession, as_lines

every_agent = pytest.mark.parametrize("agent", peers.AGENTS)


def new_file():
    return PeerFile("session.jsonl", "/here")


def reply(*call_ids, name="bash"):
    calls = [{"type": "toolCall", "id": call_id, "name": name} for call_id in call_ids]
    return {"type": "message", "message": {"role": "assistant", "content": calls}}


def user(text, **fields):
    return {"type": "message", "message": {"role": "user", "content": text}, **fields}


@every_agent
def test_the_same_work_reads_the_same_from_every_agent(agent):
    session = ReadSession(*agent("/p"))
    results = session.of(ev.ToolResult)
    assert session.root == "/p"
    assert session.typed == ["Fix it"]
    assert session.batches == [["r1", "r2"], ["t1"], ["x1"], ["e1"], ["t2"]]
    assert [result.call_id for result in results if result.status != "ok"] == ["t1", "x1"]
    changes = [change for result in results for change in result.changes]
    assert [(change.path, change.added, change.removed) for change in changes] == [("calc.py", 1, 1)]
    assert session.result.checks == (ev.Check("pytest", ok=True, outcome="1 passed", kind="test"),)


@every_agent
def test_a_file_that_is_followed_gives_each_batch_once_as_it_ends(agent):
    *earlier, last_result = as_lines(agent("/p"))
    file = new_file()
    so_far = list(file.take(earlier, ended=False))
    rest = list(file.take([last_result], ended=False))
    assert so_far.count(ev.BatchEnded()) == 4
    assert [type(event) for event in rest] == [ev.AssistantMessage, ev.ToolResult, ev.BatchEnded]


def test_a_followed_reply_keeps_its_number_if_a_result_comes_before_its_next_call():
    def ran(call_id, message_id):
        use = {"type": "tool_use", "id": call_id, "name": "Read"}
        yield {"type": "assistant", "message": {"id": message_id, "content": [use]}}
        yield {"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": call_id}]}}

    file = new_file()
    numbers = []
    for records in (ran("a", "m1"), ran("b", "m1"), ran("c", "m1"), ran("d", "m2")):
        events = file.take(as_lines(records), ended=False)
        numbers += [event.batch for event in events if isinstance(event, ev.AssistantMessage)]
    assert numbers == [1, 1, 1, 2]


@pytest.mark.parametrize("lines", [[], [b"\xff\x00\x01"], [b'{"a": 1}\n'], [b"{\n", b"}\n"]])
def test_a_file_of_no_agent_is_refused(lines):
    with pytest.raises(UserError, match="is no session"):
        list(new_file().take(lines, ended=True))


def test_damaged_lines_are_counted_and_unknown_records_passed_over():
    first, last = as_lines([user("one"), user("two")])
    file = new_file()
    events = list(file.take([first, b'{"type":"new"}\n', b'{"cut\n', b"\n", b"[1]\n", last], ended=True))
    assert file.damaged == [3, 5]
    assert [event.text for event in events if isinstance(event, ev.UserMessage)] == ["one", "two"]


def test_a_call_with_no_result_counts_as_interrupted():
    assert ReadSession(reply("a")).result.status == "interrupted"


def test_a_call_with_no_result_does_not_hold_the_rest_back_for_ever():
    lines = as_lines([reply("a"), *[user("again")] * 6])
    assert ev.BatchEnded() not in new_file().take(lines[:-1], ended=False)
    assert ev.BatchEnded() in new_file().take(lines, ended=False)


def test_an_id_that_is_used_again_or_missing_is_made_unique():
    assert ReadSession(reply("a"), reply("a"), reply("")).batches == [["a"], ["a-1"], ["-2"]]


@pytest.mark.parametrize("time", [None, "soon", "9999-12-31T23:59:59-23:00", "0001-01-01T00:00:00+23:00", "0001-01-01"])
def test_a_record_with_no_possible_time_has_that_of_the_one_before(time):
    session = ReadSession(user("one", timestamp="1970-01-01T00:01:00Z"), user("two", timestamp=time))
    assert [message.time for message in session.of(ev.UserMessage)] == [60, 60]


@every_agent
def test_a_resumed_session_has_our_ids_and_keeps_its_changes(agent):
    events = list(as_ours(ReadSession(*agent("/p")).events))
    call_ids = [call.id for event in events if isinstance(event, ev.AssistantMessage) for call in event.calls]
    results = [event for event in events if isinstance(event, ev.ToolResult)]
    assert call_ids[:3] == ["call_1_0", "call_1_1", "call_2_0"]
    assert [result.call_id for result in results] == call_ids
    assert [change.path for result in results for change in result.changes] == ["calc.py"]


@pytest.mark.parametrize(("theirs", "ours"), [("bash", "run_shell_command"), ("a.b é", "a_b__"), ("x" * 70, "x" * 64)])
def test_a_resumed_call_has_a_name_that_any_provider_takes(theirs, ours):
    events = as_ours(ReadSession(reply("a", name=theirs)).events)
    assert [event.calls[0].name for event in events if isinstance(event, ev.AssistantMessage)] == [ours]
