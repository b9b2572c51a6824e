import json

import pytest

from shortlog_core import events as ev
from support.peers import ReadSession

HEADER = {"type": "session_meta", "payload": {"cwd": "/p"}}
PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-old\n+new\n*** End Patch"


def read(*records):
    return ReadSession(HEADER, *records)


def item(kind, **fields):
    return {"type": "response_item", "payload": {"type": kind, **fields}}


def event(kind, /, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


def completed(kind, /, **fields):
    return event("item_completed", item={"type": kind, **fields})


def call(call_id, name="exec_command", **args):
    return item("function_call", call_id=call_id, name=name, arguments=json.dumps(args))


def output(call_id, content=""):
    return item("function_call_output", call_id=call_id, output=content)


def test_a_batch_is_the_calls_between_two_outputs():
    session = read(call("a"), call("b"), output("a"), output("b"), call("c"), output("c"))
    assert session.batches == [["a", "b"], ["c"]]


def test_a_newer_file_says_which_calls_are_a_batch():
    sampled = {"metadata": {"sampled_through_sequence": 7}}
    assert read(call("a") | sampled, output("a"), call("b") | sampled, output("b")).batches == [["a", "b"]]


@pytest.mark.parametrize(
    ("record", "typed"),
    [
        (event("user_message", message="Fix it"), ["Fix it"]),
        (completed("UserMessage", content=[{"text": "Fix it"}]), ["Fix it"]),
        (event("user_message", message="Be brief", kind="user_instructions"), []),
        (item("message", role="user", content="The same words, as the model got them"), []),
    ],
)
def test_only_what_the_user_typed_is_a_message(record, typed):
    assert read(record).typed == typed


def test_the_oldest_files_have_only_bare_items():
    session = ReadSession(
        {"record_type": "state"},
        {"type": "message", "role": "user", "content": "<environment_context><cwd>/p</cwd></environment_context>"},
        {"type": "message", "role": "user", "content": "Fix it"},
        {"type": "message", "role": "assistant", "content": "Done"},
    )
    assert session.root == "/p"
    assert session.typed == ["Fix it"]
    assert session.of(ev.AssistantMessage)[0].text == "Done"


def test_a_summary_is_kept():
    assert read({"type": "compacted", "payload": {"message": "So far…"}}).of(ev.Compacted)[0].summary == "So far…"


@pytest.mark.parametrize(
    ("record", "name", "args"),
    [
        (call("a", "shell", command=["bash", "-lc", "ls | wc"]), "shell", {"command": "ls | wc"}),
        (call("a", "shell", command=["cat", "a b"]), "shell", {"command": "cat 'a b'"}),
        (item("local_shell_call", call_id="a", action={"command": ["ls"]}), "shell", {"command": "ls"}),
        (call("a", "shell", command=["apply_patch", PATCH]), "apply_patch", {"patch": PATCH}),
        (call("a", "shell", command=f"apply_patch <<EOF\n{PATCH}\nEOF"), "apply_patch", {"patch": PATCH}),
        (item("custom_tool_call", call_id="a", name="apply_patch", input=PATCH), "apply_patch", {"input": PATCH}),
        (item("function_call", call_id="a", namespace="mcp__db", name="query"), "mcp__db__query", {}),
    ],
)
def test_each_form_of_a_call(record, name, args):
    assert [(call.name, call.args) for call in read(record).calls] == [(name, args)]


def test_a_call_that_the_provider_ran_needs_no_output():
    assert read(item("web_search_call", id="a", status="completed")).result.status == "ok"


@pytest.mark.parametrize(
    ("content", "ending"),
    [
        ("Exit code: 0\nOutput:\nhi", ("ok", 0, "hi")),
        ({"content": "Exit code: 0\nOutput:\nerror: none"}, ("ok", 0, "error: none")),
        ("Wall time: 1s\nProcess exited with code 2\nOutput:\nno way", ("failed", 2, "no way")),
        ('{"output": "no way", "metadata": {"exit_code": 2}}', ("failed", 2, "no way")),
        ("failed in sandbox with exit code: 1, stdout: denied, stderr: ", ("failed", 1, "denied")),
        ("exec command rejected by user", ("refused", None, "exec command rejected by user")),
        ("aborted by user", ("interrupted", None, "aborted by user")),
        ("failed to parse arguments", ("failed", None, "failed to parse arguments")),
    ],
)
def test_how_a_command_ended(content, ending):
    assert read(call("a", cmd="./build"), output("a", content)).ending == ending


def test_an_events_details_beat_the_output():
    details = event("exec_command_end", call_id="a", exit_code=2, aggregated_output="all of it")
    assert read(call("a", cmd="./build"), details, output("a", "cut")).ending == ("failed", 2, "all of it")


@pytest.mark.parametrize(
    ("details", "status"),
    [
        ({"result": {"Ok": {}}}, "ok"),
        ({"result": {"Ok": {"isError": True}}}, "failed"),
        ({"result": {"isError": True}}, "failed"),
        ({"result": {"Err": "gone"}}, "failed"),
        ({"success": False}, "failed"),
        ({"status": "declined"}, "refused"),
    ],
)
def test_how_an_mcp_call_ended(details, status):
    ended = event("mcp_tool_call_end", call_id="a", **details)
    assert read(call("a", "mcp__db__query"), ended, output("a")).result.status == status


def running(call_id, printed=""):
    return output(call_id, f"Process running with session ID 7\nOutput:\n{printed}")


def test_a_command_that_outlives_its_call_is_a_job_that_is_judged_on_all_that_it_printed():
    session = read(
        call("a", cmd="pytest"),
        running("a", "1 failed in 0.1s\n"),
        call("b", "write_stdin", session_id=7, chars=""),
        output("b", "Process exited with code 1\nOutput:\n"),
    )
    assert session.kinds(ev.JobStarted, ev.JobEnded, ev.ToolResult) == [
        "JobStarted",
        "ToolResult",
        "JobEnded",
        "ToolResult",
    ]
    assert session.of(ev.JobStarted) == [ev.JobStarted(job=1, command="pytest", call_id="a")]
    assert (session.calls[1].name, session.calls[1].args) == ("job", {"id": 1})
    written = session.calls[1].as_written
    assert (written.name, written.args) == ("write_stdin", {"session_id": 7, "chars": ""})
    (ended,) = session.of(ev.JobEnded)
    assert (ended.exit_code, ended.failed, ended.verdict) == (1, True, "1 failed")
    assert [(check.command, check.ok) for check in ended.checks] == [("pytest", False)]


def test_a_job_that_nobody_polls_ends_by_its_event():
    ended = event("exec_command_end", call_id="a", process_id="7", exit_code=0, aggregated_output="3 passed in 0.1s")
    (ending,) = read(call("a", cmd="pytest"), running("a"), ended).of(ev.JobEnded)
    assert (ending.exit_code, ending.verdict) == (0, "3 passed")


def test_a_command_that_ends_before_it_is_reported_as_running_is_a_job_all_the_same():
    ended = event("exec_command_end", call_id="a", process_id="7", exit_code=1, aggregated_output="1 failed in 0.1s")
    polled = call("b", "write_stdin", session_id=7), output("b", "Process exited with code 1\nOutput:\n")
    session = read(call("a", cmd="pytest"), ended, running("a"), *polled)
    assert [(ending.job, ending.verdict) for ending in session.of(ev.JobEnded)] == [(1, "1 failed")]
    assert (session.calls[1].name, session.calls[1].args) == ("job", {"id": 1})


def test_a_job_whose_end_is_not_recorded_has_no_end_and_no_checks():
    session = read(call("a", cmd="pytest"), running("a"), call("b", "write_stdin", session_id=7), running("b"))
    assert session.of(ev.JobEnded) == []
    assert [result.checks for result in session.of(ev.ToolResult)] == [(), ()]


@pytest.mark.parametrize(
    ("content", "unwatched"), [("Exit code: 0\nOutput:\n", True), ("exec command rejected by user", False)]
)
def test_a_command_that_ran_is_unwatched(content, unwatched):
    assert read(call("a", cmd="./build"), output("a", content)).result.unwatched is unwatched


def test_a_message_during_a_task_joins_its_turn_and_an_aborted_turn_is_interrupted():
    session = read(
        event("task_started"),
        event("user_message", message="Fix it"),
        event("user_message", message="In a.py"),
        event("turn_aborted"),
    )
    assert session.kinds(ev.UserMessage, ev.TurnEnded) == ["UserMessage", "UserMessage", "TurnEnded"]
    assert session.of(ev.TurnEnded)[0].outcome == "interrupted"


def test_the_closing_message_stands_apart_from_commentary():
    session = read(
        item("message", role="assistant", content="Looking", phase="commentary"),
        item("message", role="assistant", content="Done", phase="final_answer"),
    )
    assert session.of(ev.AssistantMessage)[-1].text == "Done"


def test_a_scripts_calls_take_its_place():
    session = read(
        item("custom_tool_call", call_id="script", name="exec", input="await run()"),
        completed("McpToolCall", id="a", server="db", tool="query"),
        completed("FileChange", id="b", changes={"/p/a.py": {"type": "add", "content": "new\n"}}),
        completed("CommandExecution", id="c", command=["sh", "-c", "./build"], exit_code=2, stdout="no way"),
        output("script", "Script completed"),
    )
    assert [call.name for call in session.calls] == ["mcp__db__query", "apply_patch", "exec_command"]
    assert session.ending == ("failed", 2, "no way")


@pytest.mark.parametrize(
    ("reported", "change"),
    [
        ({"type": "add", "content": "new\n"}, {"before": None, "after": "new\n"}),
        ({"type": "delete", "content": "old\n"}, {"before": "old\n", "after": None}),
        ({"type": "update", "unified_diff": "@@ -1 +1 @@\n-a\n+b\n"}, {"hunks": "@@ -1 +1 @@\n-a\n+b\n"}),
        ({"type": "update", "unified_diff": "@@ -1 +1 @@\n-a\n+b\n", "move_path": "/p/b.py"}, {"hunks": "\n"}),
    ],
)
def test_what_an_event_says_was_changed(reported, change):
    details = event("patch_apply_end", call_id="a", changes={"/p/a.py": reported})
    assert read(call("a", "apply_patch"), details, output("a")).change == {"path": "a.py", **change}


@pytest.mark.parametrize(
    ("patch", "change"),
    [
        (PATCH, {"hunks": "@@\n-old\n+new\n"}),
        ("*** Begin Patch\n*** Add File: a.py\n+new\n*** End Patch", {"before": None, "after": "new\n"}),
    ],
)
def test_with_no_event_the_patch_says_what_was_changed(patch, change):
    assert read(call("a", "apply_patch", patch=patch), output("a")).change == {"path": "a.py", **change}


def test_a_patch_that_failed_changed_nothing():
    session = read(call("a", "apply_patch", patch=PATCH), output("a", "apply_patch verification failed"))
    assert session.result.changes == ()


# Commands that outlive a script


def script(call_id, source):
    return item("custom_tool_call", call_id=call_id, name="exec", input=source)


LEFT_RUNNING = (
    script("s1", 'text(await tools.exec_command({cmd:"pytest"}))'),
    output("s1", 'Script completed\n{"chunk_id":"c","session_id":7,"output":""}'),
)
PROCESS_ENDED = completed(
    "CommandExecution", id="x", process_id="7", command=["pytest"], exit_code=1, aggregated_output="1 failed in 0.1s"
)


def test_a_command_that_a_script_leaves_running_is_a_job():
    polling = script("s2", "text(await tools.write_stdin({session_id:7}))")
    session = read(*LEFT_RUNNING, polling, PROCESS_ENDED, output("s2", "Script completed"))
    assert [(call.name, call.args) for call in session.calls] == [
        ("exec_command", {"cmd": "pytest"}),
        ("job", {"id": 1}),
    ]
    assert [ended.verdict for ended in session.of(ev.JobEnded)] == ["1 failed"]


def test_a_command_that_ends_long_after_its_script_is_not_lost():
    closing = item("message", role="assistant", content="Started")
    session = read(script("s1", "await run()"), output("s1", "Script completed"), closing, PROCESS_ENDED)
    assert session.result.verdict == "1 failed"


# Forks and subagents


def header(**fields):
    return {"type": "session_meta", "payload": {"cwd": "/p", **fields}}


def turn(name, turn_id=""):
    """A turn that adds the file `name`."""
    patch = f"*** Begin Patch\n*** Add File: {name}\n+new\n*** End Patch"
    return [
        event("task_started", turn_id=turn_id),
        event("user_message", message=f"Add {name}"),
        call(name, "apply_patch", patch=patch),
        output(name),
    ]


def numbered(records, start=0):
    return [record | {"ordinal": ordinal} for ordinal, record in enumerate(records, start)]


def based_on(file_id, end):
    return header(history_base={"thread_id": file_id, "end_ordinal_exclusive": end})


def test_a_fork_has_the_turns_of_its_bases_up_to_where_it_left_them():
    related = {
        "first": numbered([header(), *turn("a.py"), *turn("reverted.py")]),
        "second": numbered([based_on("first", end=5), *turn("b.py")], start=5),
    }
    session = ReadSession(based_on("second", end=10), *turn("c.py"), related=related)
    assert session.typed == ["Add a.py", "Add b.py", "Add c.py"]
    assert session.warnings == []


def test_a_missing_base_is_reported():
    session = ReadSession(based_on("gone", end=5), *turn("a.py"))
    assert session.typed == ["Add a.py"]
    assert session.warnings == ["The earlier turns are left out: they are in the file of gone, which was not found."]


SUBAGENT = {"id": "0002", "forked_from_id": "0000", "source": {"subagent": {}}}
COPY_AND_OWN = [header(), *turn("parents.py", turn_id="0001"), *turn("own.py", turn_id="0003")]
SUBAGENTS_FILE = numbered([header(**SUBAGENT, subagent_history_start_ordinal=6), *COPY_AND_OWN])


@pytest.mark.parametrize("records", [SUBAGENTS_FILE, [header(**SUBAGENT), *COPY_AND_OWN]])
def test_a_subagents_file_is_read_without_the_copy_of_its_parents_history(records):
    assert ReadSession(*records).changed == [(1, "own.py")]


@pytest.mark.parametrize(
    "started",
    [
        [completed("SubAgentActivity", id="s", kind="started", agent_thread_id="0002"), output("s")],
        [output("s", '{"agent_id":"0002"}')],
    ],
)
def test_a_subagents_edits_count_once_for_its_parent(started):
    records = [HEADER, *turn("parents.py"), call("s", "spawn_agent", message="Add own.py"), *started]
    session = ReadSession(*records, related={"0002": SUBAGENTS_FILE})
    assert session.changed == [(1, "parents.py"), (2, "own.py")]
    assert not session.result.unwatched
    assert ReadSession(*records).result.unwatched
