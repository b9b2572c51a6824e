import hashlib

import pytest

from shortlog_core import events as ev
from support.peers import ReadSession

HEADER = {"projectHash": hashlib.sha256(b"/p").hexdigest()}


def read(*records):
    return ReadSession(HEADER, *records)


def user(record_id, content, **fields):
    return {"id": record_id, "type": "user", "content": content, **fields}


def reply(record_id, *calls, text=""):
    return {"id": record_id, "type": "gemini", "content": text, "toolCalls": list(calls)}


def call(name, args, output="", status="success", display=""):
    result = [{"functionResponse": {"response": {"output": output}}}]
    return {"id": "a", "name": name, "args": args, "status": status, "result": result, "resultDisplay": display}


def command(output="", status="success"):
    return call("run_shell_command", {"command": "./build"}, output, status)


def test_a_record_that_is_written_again_counts_once():
    ended = reply("r", command("Output: hi"))
    session = read(user("u", "Fix it"), user("u", "Fix it"), reply("r", command(status="scheduled")), ended, ended)
    assert session.typed == ["Fix it"]
    assert session.batches == [["a"]]
    assert session.result.output == "hi"


def test_the_last_text_of_a_reply_wins():
    session = read(reply("r", text="Do"), reply("r", text="Done"))
    assert [message.text for message in session.of(ev.AssistantMessage)] == ["Done"]


@pytest.mark.parametrize(
    ("record", "typed"),
    [
        (user("u", "See a.py, which holds…", displayContent="See @a.py"), ["See @a.py"]),
        (user("u", [{"text": "<session_context>x</session_context>"}]), []),
        ({"messages": [user("u", "Fix it")]}, ["Fix it"]),
        ({"$set": {"messages": [user("u", "Fix it")]}}, ["Fix it"]),
    ],
)
def test_only_what_the_user_typed_is_a_message(record, typed):
    assert read(record).typed == typed


@pytest.mark.parametrize(("path", "root"), [("/p/src/deep/a.py", "/p"), ("/rewritten/src/a.py", "/rewritten/src")])
def test_the_folder_is_found_by_its_hash_or_else_guessed(path, root):
    assert read(reply("r", call("read_file", {"file_path": path}))).root == root


@pytest.mark.parametrize(
    ("ended", "ending"),
    [
        (command("Output: hi\nProcess Group PGID: 7"), ("ok", 0, "hi")),
        (command("Output: no way\nExit Code: 2"), ("failed", 2, "no way")),
        (command("<untrusted_context>\nOutput: (empty)\n</untrusted_context>"), ("ok", 0, "")),
        (command("Command: ./build\nDirectory: .\nStdout: hi\nExit Code: 0\nSignal: (none)"), ("ok", 0, "hi")),
        (command("Output: half\nSignal: 9"), ("failed", None, "half")),
        (command("Command timed out"), ("failed", None, "Command timed out")),
        (command("No shell", status="error"), ("failed", None, "No shell")),
        (command("User denied it", status="cancelled"), ("refused", None, "User denied it")),
        (command("Stopped", status="cancelled"), ("interrupted", None, "Stopped")),
    ],
)
def test_how_a_command_ended(ended, ending):
    assert read(reply("r", ended)).ending == ending


@pytest.mark.parametrize(
    ("output", "display", "change"),
    [
        ("", {"originalContent": "old\n", "newContent": "new\n"}, {"before": "old\n", "after": "new\n"}),
        ("", {"originalContent": "", "newContent": "new\n", "isNewFile": True}, {"before": None, "after": "new\n"}),
        ("Successfully created a.py", "", {"before": None, "after": "written\n"}),
        ("", {"fileDiff": "--- a.py\n+++ a.py\n@@ -1 +1 @@\n-a\n+b"}, {"hunks": "@@ -1 +1 @@\n-a\n+b\n"}),
    ],
)
def test_what_a_write_changed(output, display, change):
    write = call("write_file", {"file_path": "/p/a.py", "content": "written\n"}, output, display=display)
    assert read(reply("r", write)).change == {"path": "a.py", **change}
