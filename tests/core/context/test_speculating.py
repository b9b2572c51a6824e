"""What may be done ahead of a suggested message."""

from dataclasses import replace

import pytest

from shortlog_core import events as ev
from shortlog_core.context.speculation import goes_unnoticed, has_room, only_reads, same_findings
from shortlog_core.permissions.policy import Decision
from support.build import step
from support.world import grep, read, shell, write


@pytest.mark.parametrize(("tokens", "window", "fits"), [(800, 1000, True), (801, 1000, False), (10**9, None, True)])
def test_the_conversation_must_fit_well_within_the_window(tokens, window, fits):
    assert has_room(tokens, window) == fits


@pytest.mark.parametrize(
    ("calls", "finish", "may_run"),
    [
        ([read("a"), grep("x"), ("glob", {"pattern": "*"}), ("list_directory", {})], "tool_calls", True),
        ([read("a")], "length", False),
        ([], "stop", False),
        ([read("a"), write("b", "x")], "tool_calls", False),
        ([shell("ls")], "tool_calls", False),
        ([("web_fetch", {"url": "https://example.invalid"})], "tool_calls", False),
        ([("agent", {"description": "d", "prompt": "p"})], "tool_calls", False),
        ([("no_such_tool", {})], "tool_calls", False),
    ],
)
def test_only_a_whole_batch_of_reads_may_run(calls, finish, may_run):
    assert only_reads([step(call).call for call in calls], finish) == may_run


@pytest.mark.parametrize(
    ("verdict", "has_hooks", "may_run"),
    [("allow", False, True), ("allow", True, False), ("ask", False, False), ("deny", False, False)],
)
def test_a_call_that_a_rule_or_a_hook_has_a_say_in_may_not_run(verdict, has_hooks, may_run):
    assert goes_unnoticed(Decision(verdict), has_hooks=has_hooks) == may_run


@pytest.mark.parametrize(
    ("change", "holds"),
    [
        ({"time": 5.0}, True),
        ({"output": "other"}, False),
        ({"status": "failed"}, False),
        ({"seen": (ev.Seen("a", "another version", read=True),)}, False),
        ({"instructions": (ev.Attachment("web/AGENTS.md", "Use tabs."),)}, False),
    ],
)
def test_a_result_holds_only_while_it_says_the_same(change, holds):
    earlier = ev.ToolResult(call_id="c", status="ok", output="text")
    assert same_findings([earlier], [replace(earlier, **change)]) == holds
