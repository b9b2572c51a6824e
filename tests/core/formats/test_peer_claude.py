import pytest

from shortlog_core import events as ev
from shortlog_core.formats.log import as_json
from shortlog_core.formats.peers.claude_text import tagged
from shortlog_core.secrets import MASK
from shortlog_core.session.log_lines import LogLines
from shortlog_core.session.masking import Masking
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


# What commands changed


def ran(call_id, diff=None, **details):
    """The records of a command that succeeded."""
    details = {"stdout": "", "bashEditDiff": diff, **details}
    return call(call_id, message_id=call_id, command="./fix"), result(call_id, details=details)


def hunk_of(*lines):
    return {**HUNK, "lines": list(lines)}


DIFF = {"files": [{"filePath": "/p/a.py", "hunks": [HUNK]}], "moreFiles": 0}


@pytest.mark.parametrize(
    ("file", "change"),
    [
        ({"hunks": [HUNK]}, ONLY_HUNKS),
        ({"created": True, "hunks": [hunk_of("+x", "+y")]}, {"before": None, "after": "x\ny\n"}),
        ({"deleted": True, "hunks": [hunk_of("-x")]}, {"before": "x\n", "after": None}),
    ],
)
def test_what_a_command_changed(file, change):
    diff = {"files": [{"filePath": "/p/a.py", **file}]}
    assert ReadSession(*ran("a", diff)).change == {"path": "a.py", **change}


def test_a_file_that_a_commands_diff_only_names_is_changed_too():
    diff = DIFF | {"moreFiles": 1, "changedFiles": ["/p/a.py", "/p/b.py"]}
    assert [change.path for change in ReadSession(*ran("a", diff)).result.changes] == ["a.py", "b.py"]


FAILED = (call("b", message_id="m2", command="./fix"), result("b", "Exit code 1", is_error=True))
NEW_MODE = {"type": "permission-mode", "permissionMode": "default"}


@pytest.mark.parametrize(
    ("records", "unwatched"),
    [
        (ran("a"), True),
        (ran("a", DIFF), False),
        (ran("a", DIFF | {"moreFiles": 2}), True),
        (ran("a", {"files": [], "unavailable": True}), True),
        ((*ran("a", DIFF), *ran("b")), False),
        ((*ran("a", DIFF), *FAILED), True),
        ((*ran("a", DIFF), NEW_MODE, *ran("b")), True),
        ((*ran("a", DIFF), *ran("b", backgroundTaskId="t1")), True),
        ((call("a", command="./fix"),), True),
    ],
)
def test_a_command_is_unwatched_unless_the_file_has_all_that_it_changed(records, unwatched):
    assert ReadSession(*records).result.unwatched is unwatched


def test_a_powershell_command_is_judged_too():
    session = ReadSession(call("a", "PowerShell", command="pytest"), result("a", "Exit code 1", is_error=True))
    assert [(check.command, check.ok) for check in session.result.checks] == [("pytest", False)]


def test_a_notebooks_edit_is_a_change():
    assert ReadSession(call("a", "NotebookEdit", notebook_path="/p/a.ipynb"), result("a")).changed == [(1, "a.ipynb")]


def test_a_long_output_is_read_past_its_preview():
    preview = result("a", "<persisted-output>\nOutput too large", details={"stdout": "1 failed in 0.1s"})
    assert ReadSession(call("a", command="pytest | cat"), preview).result.verdict == "1 failed"


# Background commands

IN_BACKGROUND = (
    user("Test it"),
    call("a", command="pytest", run_in_background=True),
    result("a", "Command running in background", details={"stdout": "", "backgroundTaskId": "t1"}),
)


def notification(status, summary=""):
    tags = f"<task-id>t1</task-id><status>{status}</status><summary>{summary}</summary>"
    return f"<task-notification>{tags}</task-notification>\nRead the output file."


def queued(prompt, mode="prompt"):
    return {"type": "attachment", "attachment": {"type": "queued_command", "prompt": prompt, "commandMode": mode}}


def poll(name, details):
    return call("b", name, message_id="m2", task_id="t1"), result("b", details=details)


FAILURE = notification("failed", 'Background command "Test" failed with exit code 3')
POLLED = poll("TaskOutput", {"task": {"status": "failed", "exitCode": 3, "output": "1 failed in 0.1s"}})
OUTPUT_READ = (call("b", "Read", "m2", file_path="/tasks/t1.output"), result("b", "     1\t1 failed in 0.1s"))


@pytest.mark.parametrize(
    ("records", "endings"),
    [
        ((), []),
        (poll("TaskOutput", {"task": {"status": "running", "exitCode": None}}), []),
        (POLLED, [(3, "1 failed")]),
        (poll("BashOutput", {"status": "completed", "exitCode": 0, "stdout": "2 passed in 0.1s"}), [(0, "2 passed")]),
        (poll("KillShell", {}), [(None, "")]),
        ((user(FAILURE),), [(3, "")]),
        ((queued(FAILURE, "task-notification"),), [(3, "")]),
        (({"type": "queue-operation", "content": FAILURE}, user(FAILURE)), [(3, "")]),
        ((user(notification("completed")),), [(0, "")]),
        ((user(notification("killed")),), [(None, "")]),
        ((user(FAILURE), *POLLED), [(3, "1 failed")]),
        ((user(FAILURE), *OUTPUT_READ), [(3, "1 failed")]),
    ],
)
def test_how_a_background_command_ended(records, endings):
    session = ReadSession(*IN_BACKGROUND, *records)
    assert session.of(ev.JobStarted) == [ev.JobStarted(job=1, command="pytest", call_id="a")]
    assert [(ended.exit_code, ended.verdict) for ended in session.of(ev.JobEnded)] == endings
    assert session.typed == ["Test it"]


PIPED = (user("Test it"), call("a", command="pytest | tail -5"), IN_BACKGROUND[-1], user(notification("completed")))
PASS_READ = (OUTPUT_READ[0], result("b", "1\t2 passed in 0.1s"))


@pytest.mark.parametrize(
    ("records", "verdict", "certain"),
    [
        ((), "output not read", False),
        (poll("TaskStop", {}), "output not read", False),
        ((OUTPUT_READ[0], result("b", "File does not exist.", is_error=True)), "output not read", False),
        (OUTPUT_READ, "1 failed", True),
        (poll("TaskOutput", {"task": {"status": "completed", "output": ""}}), "", True),
        ((user("Well?"), *OUTPUT_READ), "1 failed", True),
        ((user("Well?"), *PASS_READ), "2 passed", True),
    ],
)
def test_a_background_check_whose_status_is_hidden_is_uncertain_until_its_output_is_read(records, verdict, certain):
    (ending,) = ReadSession(*PIPED, *records).of(ev.JobEnded)
    assert ending.verdict == verdict
    assert [check.certain for check in ending.checks] == [certain]


def test_a_background_check_whose_exit_code_is_its_own_needs_no_output():
    (ending,) = ReadSession(*IN_BACKGROUND, user(notification("completed"))).of(ev.JobEnded)
    assert [(check.ok, check.certain) for check in ending.checks] == [(True, True)]


def test_a_poll_is_a_call_of_our_job_tool():
    polling = ReadSession(*IN_BACKGROUND, *poll("TaskStop", {})).calls[-1]
    assert (polling.name, polling.args) == ("job", {"id": 1, "action": "stop"})


def logged_calls(session):
    """The name and the input of each call, as a masked `--log -o json` has them."""
    masking = Masking(known=["hunter2hunter2"])
    lines = LogLines("/p", detailed=True)
    for event in session.events:
        lines.apply(masking.masked(event))
    return [(call["name"], call["input"]) for batch in as_json(lines.requests()) for call in batch["calls"]]


@pytest.mark.parametrize(
    ("name", "args", "logged"),
    [
        ("TaskOutput", {"task_id": "t1", "block": True}, {"task_id": "t1", "block": True}),
        ("PowerShell", {"command": "echo hunter2hunter2"}, {"command": f"echo {MASK}"}),
    ],
)
def test_the_json_log_has_a_call_as_the_model_wrote_it(name, args, logged):
    session = ReadSession(*IN_BACKGROUND, call("b", name, message_id="m2", **args), result("b"))
    assert logged_calls(session)[-1] == (name, logged)


# Turns


def test_a_message_sent_in_mid_turn_joins_the_turn():
    session = ReadSession(user("Fix it"), call("a"), result("a"), queued("In a.py"))
    assert session.typed == ["Fix it", "In a.py"]
    assert session.kinds(ev.UserMessage, ev.TurnEnded) == ["UserMessage", "UserMessage", "TurnEnded"]


def said(text, **fields):
    return {"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}, **fields}


@pytest.mark.parametrize(
    ("record", "outcome"),
    [
        (said("Done"), "done"),
        (user("[Request interrupted by user]"), "interrupted"),
        (said("API Error: 401", isApiErrorMessage=True), "failed"),
    ],
)
def test_how_a_turn_ended(record, outcome):
    assert [ending.outcome for ending in ReadSession(user("Fix it"), record).of(ev.TurnEnded)] == [outcome]


def enqueued(text):
    return {"type": "queue-operation", "operation": "enqueue", "content": text}


def operation(name, **fields):
    return {"type": "queue-operation", "operation": name, **fields}


TYPED = enqueued("In a.py")
REMOVED = operation("remove")


@pytest.mark.parametrize(
    ("records", "typed"),
    [
        ((TYPED, REMOVED), ["In a.py"]),
        ((TYPED, enqueued("And b.py"), REMOVED, REMOVED), ["In a.py", "And b.py"]),
        ((enqueued('{"task_id":"t1"}'), enqueued(FAILURE), TYPED, REMOVED), ["In a.py"]),
        ((enqueued('{"task_id":"t1"}'), enqueued("/clear"), REMOVED), []),
        ((TYPED,), []),
        ((TYPED, operation("popAll"), REMOVED), []),
        ((TYPED, operation("dequeue"), user("In a.py"), REMOVED), ["In a.py"]),
        ((TYPED, REMOVED, queued("In a.py")), ["In a.py"]),
        ((TYPED, REMOVED, *ran("c"), queued("In a.py")), ["In a.py"]),
        ((TYPED, queued("In a.py"), operation("remove", content="In a.py")), ["In a.py"]),
    ],
)
def test_a_queued_message_is_shown_once_if_it_reached_the_model(records, typed):
    assert ReadSession(user("Fix it"), *ran("a"), *records, *ran("b")).typed == ["Fix it", *typed]


def test_a_queued_message_comes_after_the_replies_that_began_before_its_delivery():
    session = ReadSession(user("Fix it"), *at(2, [TYPED, REMOVED]), *at(1, ran("a")), *at(3, ran("b")))
    assert session.kinds(ev.UserMessage, ev.BatchEnded) == ["UserMessage", "BatchEnded", "UserMessage", "BatchEnded"]


# Patches


def edited(old, new, *shown, **details):
    """The records of an edit of a.go. `shown` has the lines of its patch, in which a leading tab is two spaces."""
    details |= {"filePath": "/p/a.go", "oldString": old, "newString": new, "structuredPatch": [hunk_of(*shown)]}
    return call(new, "Edit", message_id=new), result(new, details=details)


def looked_at(*lines):
    numbered = "\n".join(f"{number}\t{line}" for number, line in enumerate(lines, start=40))
    return call("r", "Read", message_id="r", file_path="/p/a.go", offset=40), result("r", numbered)


IN_MID_LINE = edited("b()", "c()", "   if a {", "-    b()", "+    c()")
WITH_TABS = " \tif a {\n-\t\tb()\n+\t\tc()\n"
WITH_SPACES = "   if a {\n-    b()\n+    c()\n"
GUESSED = "Some indentation is guessed, as the session's file shows tabs as spaces: a.go"


@pytest.mark.parametrize(
    ("records", "lines", "remarks"),
    [
        ((*looked_at("\tif a {", "\t\tb()"), *IN_MID_LINE), WITH_TABS, []),
        ((*looked_at("  if a {", "    b()"), *IN_MID_LINE), WITH_SPACES, []),
        ((*looked_at("\tif a {", "\t  b()"), *IN_MID_LINE), " \tif a {\n-\t  b()\n+\t  c()\n", []),
        ((*edited("z", "b", originalFile="\tif a {\n\t\tz()\n"), *IN_MID_LINE), WITH_TABS, []),
        (
            (*looked_at("\tif a {", "\t\tz()"), *edited("z", "b", "-    z()", "+    b()"), *IN_MID_LINE),
            WITH_TABS,
            [],
        ),
        (edited("/*\n\t   x", "/*\n\t   y", " /*", "-     x", "+     y"), " /*\n-\t   x\n+\t   y\n", []),
        (edited("\t\tb()", "\t\tc()", "   if a {", "-    b()", "+    c()"), WITH_TABS, [GUESSED]),
        (edited("  a\nb", "\ta\nc", "   a", "-b", "+c"), " \ta\n-b\n+c\n", [GUESSED]),
        (IN_MID_LINE, WITH_SPACES, [GUESSED]),
    ],
)
def test_the_tabs_that_a_patch_shows_as_spaces_are_looked_up_or_else_said_to_be_guessed(records, lines, remarks):
    patch, found_remarks = ReadSession(*records).patch
    assert patch.endswith(f"@@\n{lines}")
    assert found_remarks == remarks


def test_a_patch_leaves_out_all_of_a_file_if_it_lacks_one_of_its_changes():
    only_named = {"files": [], "moreFiles": 1, "changedFiles": ["/p/a.py"]}
    patch, remarks = ReadSession(*ran("a", DIFF), *ran("b", only_named)).patch
    assert patch == ""
    assert remarks == ["Left out, as the session's file does not hold the whole change: a.py"]


def test_the_unwatched_batches_are_those_that_did_more_than_look():
    session = ReadSession(call("a", command="ls"), result("a"), *ran("b"), *ran("c", DIFF))
    assert session.change_log.unwatched_batches() == [2]


# Subagents


def step(call_id, name, output="", **args):
    """A subagent's call and its result, which has no details."""
    return call(call_id, name, message_id=call_id, **args), result(call_id, output)


def delegated(details=None, **args):
    return call("task", "Agent", **args), result("task", details={"agentId": "sub", **(details or {})})


def at(second, records):
    return [record | {"timestamp": f"2026-01-01T00:00:{second:02}Z"} for record in records]


WROTE = step("w", "Write", "File created successfully", file_path="/p/new.py", content="x\n")
READ = step("r", "Read", "1\tone\n2\ttwo\n3\t", file_path="/p/a.py")
EDITED = step("e", "Edit", file_path="/p/a.py", old_string="two", new_string="three")


def test_a_subagents_edits_and_checks_come_from_its_file():
    tested = step("t", "Bash", "1 failed in 0.1s", command="pytest | tail")
    session = ReadSession(*delegated(), related={"sub": [user("Do it"), *WROTE, *tested]})
    assert session.changed == [(1, "new.py")]
    assert [change.path for change in session.result.changes] == ["new.py"]
    assert not session.result.unwatched
    assert {nested.parent_id for nested in session.of(ev.Nested)} == {"task"}
    results = [nested.event for nested in session.of(ev.Nested) if isinstance(nested.event, ev.ToolResult)]
    assert [(check.command, check.ok) for check in results[-1].checks] == [("pytest", False)]


@pytest.mark.parametrize(
    ("records", "change"),
    [
        (WROTE, {"path": "new.py", "before": None, "after": "x\n"}),
        ((*READ, *EDITED), {"path": "a.py", "before": "one\ntwo\n", "after": "one\nthree\n"}),
        (EDITED, {"path": "a.py", "hunks": "@@\n-two\n+three\n"}),
        (
            (*step("r", "Read", "1\tone\n2\ttwo\n[cut]", file_path="/p/a.py"), *EDITED),
            {"path": "a.py", "hunks": "@@\n-two\n+three\n"},
        ),
    ],
)
def test_a_subagents_edit_is_worked_out_from_its_call(records, change):
    assert ReadSession(*delegated(), related={"sub": records}).change == change


@pytest.mark.parametrize("related", [{}, {"sub": WROTE}])
def test_older_files_hold_a_subagents_records_which_count_once(related):
    progress = [
        {
            "type": "progress",
            "parentToolUseID": "task",
            "data": {"type": "agent_progress", "agentId": "sub", "message": record},
        }
        for record in WROTE
    ]
    start, end = delegated()
    assert ReadSession(start, *progress, end, related=related).changed == [(1, "new.py")]


def test_a_subagent_in_the_background_is_read_in_step_with_its_parent_and_counts_for_its_own_batch():
    parent = [*at(1, delegated({"isAsync": True})), *at(2, ran("b", DIFF)), *at(4, ran("c", DIFF))]
    session = ReadSession(*parent, related={"sub": at(3, WROTE)})
    assert session.changed == [(2, "a.py"), (1, "new.py"), (3, "a.py")]


def test_a_subagents_background_command_is_told_from_its_outputs():
    started = step("t", "Bash", "Command running in background with ID: t1. Output is being written", command="pytest")
    state = "<status>failed</status><exit_code>1</exit_code><output>1 failed in 0.1s</output>"
    session = ReadSession(*delegated(), related={"sub": [*started, *step("p", "TaskOutput", state, task_id="t1")]})
    endings = [nested.event for nested in session.of(ev.Nested) if isinstance(nested.event, ev.JobEnded)]
    assert [(ending.exit_code, ending.verdict) for ending in endings] == [(1, "1 failed")]


def test_a_subagent_that_names_its_own_file_is_read_once():
    inner = call("inner", "Agent", message_id="m9"), result("inner", details={"agentId": "sub"})
    assert ReadSession(*delegated(), related={"sub": [*WROTE, *inner]}).changed == [(1, "new.py")]


def test_damage_in_a_subagents_file_is_reported():
    session = ReadSession(*delegated(), related={"sub": ["not a record", *WROTE]})
    assert session.changed == [(1, "new.py")]
    assert session.warnings == ["The file of sub, which is part of this session, has damaged lines."]


@pytest.mark.parametrize(
    ("records", "unwatched"),
    [
        (delegated(), True),
        (delegated(subagent_type="Explore"), False),
        (delegated({"toolStats": {"readCount": 3, "bashCount": 0}}), False),
        (delegated({"toolStats": {"readCount": 3, "bashCount": 1}}), True),
    ],
)
def test_a_subagent_whose_work_is_not_found_is_unwatched_unless_it_only_read(records, unwatched):
    assert ReadSession(*records).result.unwatched is unwatched


@pytest.mark.parametrize("records", [[], ["not a record"], [*WROTE, "not a record"]])
def test_a_subagent_whose_file_is_empty_or_damaged_is_unwatched(records):
    assert ReadSession(*delegated(), related={"sub": records}).result.unwatched


@pytest.mark.parametrize("later", [[], at(3, [user("Stop"), *ran("b")])])
def test_the_work_of_a_subagent_whose_call_has_no_result_is_found_by_the_call(later):
    session = ReadSession(*at(1, [user("Go"), call("task", "Agent")]), *later, related={"task": at(2, WROTE)})
    cut_off = session.of(ev.ToolResult)[0]
    assert session.changed == [(1, "new.py")]
    assert [change.path for change in cut_off.changes] == ["new.py"]
    assert (cut_off.status, cut_off.unwatched) == ("interrupted", True)


@pytest.mark.parametrize(
    ("text", "inside"),
    [("<a>x</a><a>y</a>", "x"), ("</a><a>x\ny</a>", "x\ny"), ("<a>" * 200_000, ""), ("x</a>", "")],
    ids=["first", "lines", "never closed", "never opened"],
)
def test_the_text_in_a_tag(text, inside):
    assert tagged("a", text) == inside
