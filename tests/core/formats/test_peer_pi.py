import json

import pytest

from shortlog_core import events as ev
from shortlog_core.formats.peers.pi_branch import lines_to_resume
from support.peers import ReadSession, as_lines

HEADER = {"type": "session", "cwd": "/p"}


def message(role, content, **fields):
    return {"type": "message", "message": {"role": role, "content": content, **fields}}


def call(call_id, name="bash", **args):
    return {"type": "toolCall", "id": call_id, "name": name, "arguments": args}


def one_call(block, output="", **fields):
    return ReadSession(HEADER, message("assistant", [block]), message("toolResult", output, toolCallId="a", **fields))


def test_a_batch_is_the_calls_of_one_message():
    session = ReadSession(HEADER, message("assistant", [call("a"), call("b")]), message("assistant", [call("c")]))
    assert session.batches == [["a", "b"], ["c"]]


def test_a_file_that_has_lost_its_first_line_is_read():
    assert ReadSession(message("user", "Fix it")).typed == ["Fix it"]


def test_a_summary_is_kept():
    assert ReadSession(HEADER, {"type": "compaction", "summary": "So far…"}).of(ev.Compacted)[0].summary == "So far…"


@pytest.mark.parametrize(
    ("output", "is_error", "ending"),
    [
        ("hi", False, ("ok", 0, "hi")),
        ("no way\n\nCommand exited with code 2", True, ("failed", 2, "no way")),
        ("no way\n\nCommand exited with code 2", False, ("failed", 2, "no way")),
        ("Command timed out after 5s", False, ("failed", None, "Command timed out after 5s")),
        ("Command aborted", True, ("interrupted", None, "Command aborted")),
        ("Skipped due to a message", True, ("interrupted", None, "Skipped due to a message")),
    ],
)
def test_how_a_command_ended(output, is_error, ending):
    assert one_call(call("a", command="./build"), output, isError=is_error).ending == ending


def test_a_file_that_only_speaks_of_an_exit_code_was_read_well():
    text = "Command exited with code 2"
    assert one_call(call("a", "read", path="log"), text).ending == ("ok", None, text)


@pytest.mark.parametrize(
    ("block", "details", "hunks"),
    [
        (call("a", "edit", path="a.py"), {"patch": "--- a.py\n@@ -1 +1 @@\n-a\n+b\n"}, "@@ -1 +1 @@\n-a\n+b\n"),
        (call("a", "edit", path="a.py"), {"diff": "  9 same\n-10 a\n+10 b"}, " same\n-a\n+b\n"),
        (call("a", "write", path="a.py", content="one\ntwo\n"), {}, "+one\n+two\n"),
    ],
)
def test_what_an_edit_changed(block, details, hunks):
    assert one_call(block, details=details).change == {"path": "a.py", "hunks": hunks}


def entry(entry_id, parent, kind="message", **fields):
    return {"type": kind, "id": entry_id, "parentId": parent, **fields}


def summary(entry_id, parent, first_kept):
    return entry(entry_id, parent, "compaction", firstKeptEntryId=first_kept)


@pytest.mark.parametrize(
    ("entries", "resumed"),
    [
        ([entry("a", None), entry("b", "a"), entry("c", "a")], "ac"),
        ([entry("a", None), entry("b", None)], "b"),
        ([entry("a", None), entry("c", "lost")], "ac"),
        ([entry("a", None), entry("b", "a"), summary("S", "b", first_kept="b"), entry("c", "S")], "aSbc"),
        ([entry("a", None), summary("S", "a", first_kept="S")], "aS"),
        ([entry("a", None), summary("S", "a", first_kept="a"), summary("T", "S", first_kept="a")], "Ta"),
        ([entry("a", None), summary("S", "a", first_kept="a"), entry("b", "a")], "ab"),
    ],
)
def test_a_session_resumes_on_its_current_branch_with_the_summary_before_what_it_keeps(entries, resumed):
    _header, *lines = lines_to_resume(as_lines([HEADER, *entries]))
    assert "".join(json.loads(line)["id"] for line in lines if line.strip()) == resumed


def test_an_aborted_reply_interrupts_its_turn():
    session = ReadSession(HEADER, message("user", "Fix it"), message("assistant", [], stopReason="aborted"))
    assert [ending.outcome for ending in session.of(ev.TurnEnded)] == ["interrupted"]
