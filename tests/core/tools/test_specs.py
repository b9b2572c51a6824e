"""What the specs make of a call: its arguments, its names and its place in a batch."""

import pytest

from shortlog_core.bash import syntax
from shortlog_core.errors import ToolError
from shortlog_core.events import ToolCall
from shortlog_core.labels import batch_of, contradiction, fast_path_label, label_messages
from shortlog_core.permissions.calls import decide
from shortlog_core.permissions.places import Disk
from shortlog_core.permissions.policy import Policy
from shortlog_core.session.headers import header
from shortlog_core.session.targets import targets
from shortlog_core.tools.builtin.run_shell_command import seconds_allowed
from shortlog_core.tools.calls.arguments import checked_arguments
from shortlog_core.tools.calls.schedule import stages
from shortlog_core.tools.mcp import mcp_tool_name
from support.build import batch, step
from support.world import edit, grep, read, shell


def checked_read(arguments):
    return checked_arguments(ToolCall(id="id", name="read_file", arguments=arguments))


def test_a_number_may_come_as_a_string_and_null_means_absent():
    assert checked_read('{"file_path": "a", "limit": "5", "offset": null}') == {"file_path": "a", "limit": 5}


@pytest.mark.parametrize(
    "arguments", ['{"file_path": "a",}', "[]", "{}", '{"file_path": 5}', '{"file_path": "a", "limit": true}']
)
def test_wrong_arguments_are_not_repaired(arguments):
    with pytest.raises(ToolError):
        checked_read(arguments)


def test_only_neighbouring_reads_run_together():
    names = ["read_file", "glob", "edit", "edit", "read_file", "agent"]
    calls = [ToolCall(id="", name=name, arguments="") for name in names]
    assert [len(stage) for stage in stages(calls)] == [2, 1, 1, 2]


def test_mcp_names_fit_every_provider():
    first = mcp_tool_name("my server", "é.x" * 40, ())
    second = mcp_tool_name("my server", "é.x" * 41, {first})
    assert first.startswith("mcp__my_server____x")
    assert first != second
    assert len(first) == len(second) == 64


@pytest.mark.parametrize(
    "call", [shell("ls", cwd="sub"), read("a", lines=3), ("read_file", {"file_path": "a", "path": "b"})]
)
def test_an_unknown_argument_is_named(call):
    with pytest.raises(ToolError, match=f"has no argument {[*call[1]][1]}. Nothing ran. It takes: "):
        checked_arguments(step(call).call)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (("exec_command", {"cmd": "ls", "workdir": "sub"}), shell("ls", directory="sub")),
        (("Bash", {"command": "ls", "run_in_background": True}), shell("ls", is_background=True)),
        (("read", {"path": "a", "file_path": None}), read("a")),
        (("edit", {"path": "a", "oldText": "1", "newText": "2"}), edit("a", "1", "2")),
        (("search_file_content", {"pattern": "x", "dir_path": "d", "include": "*.c"}), grep("x", path="d", glob="*.c")),
    ],
)
def test_other_agents_names_are_mapped(theirs, ours):
    assert (step(theirs).spec.name, checked_arguments(step(theirs).call)) == ours


def test_a_recorded_batch_under_other_names_is_judged_as_ours():
    failing = batch_of([{"name": "Bash", "args": {"command": "pytest | tail"}, "output": "1 failed in 1s"}])
    reading = batch_of([{"name": "Read", "args": {"file_path": "src/a.py"}}])
    editing = batch_of([{"name": "Edit", "args": {"file_path": "a.py", "old_string": "1", "new_string": "2"}}])
    assert failing.failed
    assert fast_path_label(reading) == "Read a.py"
    assert contradiction("Fixed the bug", reading)
    assert label_messages(editing)[-1]["content"] == "Draft: Edited a.py\nEdited a.py\nOld: 1\nNew: 2"


def test_a_command_is_parsed_once(monkeypatch):
    real = syntax._parser
    parses = []
    monkeypatch.setattr(syntax, "_parser", lambda: parses.append(None) or real())
    done = batch(step(shell("make test-parsed-once")))  # no other test has put this in the cache
    decide(done.steps[0].use, Policy("/project", "/home", "plan"), Disk(str))
    header([done])
    targets([done])
    label_messages(done)
    contradiction("Ran make", done)
    assert len(parses) == 1


def test_a_negative_timeout_is_an_error():
    with pytest.raises(ToolError, match="0 or more, not -5"):
        seconds_allowed({"timeout": -5})
