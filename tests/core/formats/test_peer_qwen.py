"""Qwen Code's results have Gemini CLI's form, whose cases are in test_peer_gemini.py."""

import pytest

from shortlog_core import events as ev
from support.peers import ReadSession


def record(kind, *parts, **fields):
    return {"type": kind, "cwd": "/p", "message": {"parts": list(parts)}, **fields}


def call(call_id, name="run_shell_command", **args):
    return {"functionCall": {"id": call_id, "name": name, "args": args}}


def result(response, **report):
    return record("tool_result", {"functionResponse": {"response": response}}, toolCallResult={"callId": "a", **report})


def test_a_batch_is_the_calls_of_one_record():
    session = ReadSession(record("assistant", call("a"), call("b")), record("assistant", call("c")))
    assert session.batches == [["a", "b"], ["c"]]


def test_thoughts_are_left_out():
    session = ReadSession(record("assistant", {"text": "Hmm", "thought": True}, {"text": "Done"}))
    assert session.of(ev.AssistantMessage)[0].text == "Done"


def test_a_subagents_records_are_left_out():
    session = ReadSession(record("user", {"text": "Fix it"}), record("user", {"text": "Search"}, isSidechain=True))
    assert session.typed == ["Fix it"]


@pytest.mark.parametrize(
    ("ended", "ending"),
    [
        (result({"output": "Output: hi\nExit Code: 0"}, status="success"), ("ok", 0, "hi")),
        (result({"error": "Output: no way\nExit Code: 2"}), ("failed", 2, "no way")),
        (result({}, status="error", resultDisplay="No shell"), ("failed", None, "No shell")),
        (result({"output": "half"}, resultDisplay={"status": "cancelled"}), ("interrupted", None, "half")),
    ],
)
def test_how_a_command_ended(ended, ending):
    assert ReadSession(record("assistant", call("a", command="./build")), ended).ending == ending


@pytest.mark.parametrize(("in_background", "checks"), [(False, ["pytest"]), (True, [])])
def test_a_command_in_the_background_is_no_check(in_background, checks):
    started = record("assistant", call("a", command="pytest", is_background=in_background))
    session = ReadSession(started, result({"output": "Output: 1 passed in 0.1s"}))
    assert [check.command for check in session.result.checks] == checks


def test_what_an_edit_changed():
    edited = result({}, resultDisplay={"originalContent": "old\n", "newContent": "new\n"})
    session = ReadSession(record("assistant", call("a", "edit", file_path="/p/a.py")), edited)
    assert session.change == {"path": "a.py", "before": "old\n", "after": "new\n"}


def compression(*texts):
    history = [{"parts": [{"text": text}]} for text in texts]
    return {"type": "system", "subtype": "chat_compression", "systemPayload": {"compressedHistory": history}}


SUMMARY = compression("So far…", "Got it. Thanks for the additional context!")


@pytest.mark.parametrize(
    ("records", "summaries"),
    [([SUMMARY], ["So far…"]), ([SUMMARY, SUMMARY], ["So far…"]), ([compression("Fix it", "Done")], [])],
)
def test_a_compression_counts_if_it_has_a_new_summary(records, summaries):
    session = ReadSession(record("user", {"text": "Fix it"}), *records)
    assert [compacted.summary for compacted in session.of(ev.Compacted)] == summaries


def test_a_message_sent_in_mid_turn_joins_the_turn():
    steering = record("user", {"text": "In a.py"}, subtype="mid_turn_user_message")
    session = ReadSession(record("user", {"text": "Fix it"}), steering)
    assert session.kinds(ev.UserMessage, ev.TurnEnded) == ["UserMessage", "UserMessage", "TurnEnded"]
