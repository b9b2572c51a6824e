import pytest

from shortlog_core import events as ev
from support.peers import ReadSession


def user(content, **fields):
    return {"type": "user", "cwd": "/p", "message": {"content": content}, **fields}


def call(call_id, name="Bash", message_id="m1", **args):
    block = {"type": "tool_use", "id": call_id, "name": name, "input": args}
    return {"type": "assistant", "cwd": "/p", "message": {"id": message_id, "content": [block]}}


def result(call_id, output="", is_error=False, details=None):
    block = {"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": is_error}
    return user([block], toolUseResult=details)


def test_a_batch_is_the_records_of_one_message_and_its_results_come_in_any_order():
    session = ReadSession(
        call("a"), call("b"), result("b", "B"), result("a", "A"), call("c", message_id="m2"), result("c", "C")
    )
    assert session.batches == [["a", "b"], ["c"]]
    assert [result.output for result in session.of(ev.ToolResult)] == ["A", "B", "C"]


@pytest.mark.parametrize(
    ("record", "typed"),
    [
        (user(" Fix it\n"), ["Fix it"]),
        (user([{"text": "<system-reminder>x</system-reminder>"}, {"text": "Fix it"}, {"type": "image"}]), ["Fix it"]),
        (user("<b>Fix it</b>"), ["<b>Fix it</b>"]),
        (user("<command-name>/review</command-name><command-args>a.py</command-args>"), ["/review a.py"]),
        (user("<command-name>/clear</command-name>"), ["/clear"]),
        (user("[Request interrupted by user]"), []),
        (user("A caveat", isMeta=True), []),
        (user("So far…", isCompactSummary=True), []),
    ],
)
def test_only_what_the_user_typed_is_a_message(record, typed):
    assert ReadSession(record).typed == typed


def test_a_subagents_records_count_only_in_a_file_of_its_own():
    task = user("Search", isSidechain=True)
    assert ReadSession(user("Fix it"), task).typed == ["Fix it"]
    assert ReadSession(task).typed == ["Search"]


def test_a_summary_stands_for_the_batches_before_it():
    session = ReadSession(call("a"), result("a"), user("So far…", isCompactSummary=True))
    assert session.of(ev.Compacted) == [ev.Compacted(keep_from=2, summary="So far…")]


def test_a_reply_after_the_turns_end_begins_another():
    session = ReadSession(user("Fix it"), {"type": "system", "subtype": "turn_duration"}, call("a"))
    assert session.typed == ["Fix it", "(went on)"]


@pytest.mark.parametrize(
    ("record", "ending"),
    [
        (result("a", "hi", details={"stdout": "hi"}), ("ok", 0, "hi")),
        (result("a", "Exit code 2\nno way", is_error=True), ("failed", 2, "no way")),
        (result("a", "Exit code 2"), ("ok", None, "Exit code 2")),
        (result("a", "1 failed in 0.1s", details={"stdout": ""}), ("failed", 0, "1 failed in 0.1s")),
        (result("a", "half", details={"interrupted": True}), ("interrupted", None, "half")),
    ],
)
def test_how_a_command_ended(record, ending):
    assert ReadSession(call("a", command="pytest | tail"), record).ending == ending


@pytest.mark.parametrize(
    ("output", "status"),
    [
        ("The user doesn't want to proceed.", "refused"),
        ("Permission to use Bash has been denied.", "refused"),
        ("<tool_use_error>Sibling tool call errored</tool_use_error>", "refused"),
        ("[Request interrupted by user for tool use]", "interrupted"),
        ("<tool_use_error>Bad input</tool_use_error>", "failed"),
    ],
)
def test_an_error_is_told_apart_by_its_words(output, status):
    assert ReadSession(call("a", command="grep x y"), result("a", output, is_error=True)).result.status == status


HUNK = {"oldStart": 1, "oldLines": 1, "newStart": 1, "newLines": 1, "lines": ["-a a", "+b a"]}
EDIT = {"originalFile": "a a\n", "oldString": "a", "newString": "b"}
TWO_EDITS = [{"old_string": "a a", "new_string": "b"}, {"old_string": "b", "new_string": "c"}]
ONLY_HUNKS = {"hunks": "@@ -1,1 +1,1 @@\n-a a\n+b a\n"}


@pytest.mark.parametrize(
    ("details", "change"),
    [
        ({"type": "create", "content": "new\n"}, {"before": None, "after": "new\n"}),
        ({"originalFile": "old\n", "content": "new\n"}, {"before": "old\n", "after": "new\n"}),
        (EDIT, {"before": "a a\n", "after": "b a\n"}),
        (EDIT | {"replaceAll": True}, {"before": "a a\n", "after": "b b\n"}),
        ({"originalFileContents": "a a\n", "edits": TWO_EDITS}, {"before": "a a\n", "after": "c\n"}),
        (EDIT | {"userModified": True}, ONLY_HUNKS),
        (EDIT | {"oldString": "absent"}, ONLY_HUNKS),
        (EDIT | {"originalFile": None}, ONLY_HUNKS),
    ],
)
def test_what_an_edit_changed(details, change):
    details = {"filePath": "/p/src/a.py", "structuredPatch": [HUNK], **details}
    assert ReadSession(call("a", "Edit"), result("a", details=details)).change == {"path": "src/a.py", **change}
