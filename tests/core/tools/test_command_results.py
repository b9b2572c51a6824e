import pytest

from shortlog_core import events as ev
from shortlog_core.bash.syntax import parse
from shortlog_core.tools.builtin.command_results import Ran, result_of, with_changes
from support.build import change

RESULT = ev.ToolResult(call_id="c", status="ok", output="done")
MANY = [change(f"f{number}", "1", "2") for number in range(25)]


@pytest.mark.parametrize(
    ("changes", "note"),
    [
        ([], ""),
        ([change("a", "1", "2"), change("b", "", "1"), change("c", "1")], "Files changed: a, b (new), c (deleted)."),
        ([change("a", "", "1"), change("a", "1", "2")], "Files changed: a (new)."),
        ([change("a", "", "1"), change("a", "1")], ""),
        ([change("denied", "1", "2")], ""),
        ([change("a\n\x1bb", "1", "2")], r"Files changed: a\n\x1bb."),
        (MANY, "Files changed: f0, f1, f2, f3, f4, f5, f6, f7, f8, f9 and 15 more."),
    ],
)
def test_the_changed_files_are_named_apart_from_the_output(changes, note):
    result = with_changes(RESULT, changes, may_name=lambda path: path != "denied")
    assert (result.output, result.note, result.changes) == ("done", note, tuple(changes))


@pytest.mark.parametrize(("seconds", "advice"), [(120, "raise timeout"), (3600, "timeout cannot be raised")])
def test_a_timeout_says_how_to_get_more_time(seconds, advice):
    note = result_of("c", parse("make"), Ran("", exit_code=None, timed_out_after=seconds)).note
    assert advice in note
    assert "is_background" in note
