"""The log that a session's events give: as rows, followed, as Markdown and as JSON."""

import pytest

from shortlog_core import events as ev
from shortlog_core.formats.log import as_json, as_markdown
from shortlog_core.screen.blocks import Divider
from shortlog_core.screen.following import Following
from shortlog_core.screen.log import log_rows
from shortlog_core.screen.opened_batch import opened_batch
from shortlog_core.screen.receipt import receipt_text
from shortlog_core.session.history import History
from shortlog_core.session.log_entries import first_line_of
from shortlog_core.session.log_lines import LogLines
from shortlog_core.text import excerpt
from shortlog_core.tools.builtin import job
from support.build import batch, change, events_of, ran, step
from support.world import edit, grep, read, shell

GO = ev.UserMessage(text="go")
DONE = [ev.AssistantMessage.of("It works.\n\nMore."), ev.TurnEnded(outcome="done")]
PASSED = ev.JobEnded(job=1, exit_code=0, verdict="3 passed")
FAILED = ev.JobEnded(job=1, exit_code=1, failed=True, verdict="1 failed")


def numbered(number, *steps):
    return events_of(batch(*steps, number=number))


def starting(command="pytest", during=()):
    reply, result, ended = numbered(1, step(shell(command)))
    return [GO, reply, ev.JobStarted(job=1, command=command, call_id=result.call_id), *during, result, ended]


def editing(number, *paths):
    return numbered(number, *(step(edit(path, "x", "y"), changes=(change(path, "x", "y"),)) for path in paths))


def undoing(number, back_to, *paths):
    return [ev.Undone(batch=number, back_to=back_to, changes=tuple(change(path, "y", "x") for path in paths))]


def delegating(*steps, outlives_call):
    reply, result, ended = numbered(1, step(("agent", {"description": "Look"})))
    work = [ev.Nested(parent_id=result.call_id, event=event) for event in numbered(1, *steps)]
    if outlives_call:
        return [GO, reply, result, ended, *work]
    return [GO, reply, *work, result, ended]


def receipt(added):
    return ev.Receipt(files=(ev.NetFile("a", added, 0),))


def requests_of(events, wanted=""):
    lines = LogLines("/project", wanted, detailed=True)
    for event in events:
        lines.apply(event)
    return lines.requests()


def rows(events, wanted=""):
    return [row.text for row in log_rows(requests_of(events, wanted), str)]


def test_a_request_ends_with_its_answer_and_the_session_with_its_totals():
    events = [
        ev.UserMessage(text="go", time=10),
        *editing(1, "a"),
        *numbered(2, ran("make", "", 2)),
        *numbered(3, ran("git commit -m x", "[main 1a2b3c4] x")),
        ev.AssistantMessage.of("It works.\n\nMore."),
        ev.TurnEnded(outcome="done", time=52),
    ]
    assert rows(events)[-2:] == [
        "< It works.",
        "In all: 1 request · 3 batches, 1 failed · 1 file touched · 1 commit · 42s",
    ]


def test_an_interrupted_turn_has_no_answer():
    assert rows([GO, ev.AssistantMessage.of("I will"), ev.TurnEnded(outcome="interrupted")]) == ["> go"]


@pytest.mark.parametrize(
    ("answer", "line"),
    [
        ("## Summary\n\n**All** done.\nMore", "All done."),
        ("# Done", "Done"),
        ("", ""),
        ("#3 is it", "#3 is it"),
        ("```python\nprint(1)\n```\nThat is the fix.", "That is the fix."),
        ("# Code\n~~~\nnever closed", "Code"),
        ("| a | b |\n|---|---|\n| 1 | 2 |\n\nBoth pass.", "Both pass."),
        ("| a | b |\n|---|---|", ""),
        ("Use `a | b`.\nMore", "Use `a | b`."),
    ],
)
def test_an_answers_first_line(answer, line):
    assert first_line_of(answer) == line


@pytest.mark.parametrize(
    ("later", "line", "ok"),
    [
        ([], "#1 ○ Started pytest · in the background", True),
        ([PASSED], "#1 ✓ Ran pytest · 3 passed", True),
        ([FAILED], "#1 ✗ Ran pytest · 1 failed", False),
        ([ev.JobEnded(job=1)], "#1 ■ Ran pytest · stopped before its end", True),
    ],
)
def test_a_background_command_takes_the_mark_of_its_end(later, line, ok):
    for events in ([*starting(), *later], starting(during=later)):
        assert rows(events)[1] == line
        (as_listed,) = as_json(requests_of(events))
        assert as_listed["ok"] == as_listed["calls"][0]["ok"] == ok


def test_a_commit_in_the_background_gets_its_hash():
    events = [*starting("git commit -m x"), ev.JobEnded(job=1, exit_code=0, tail="[main 1a2b3c4] x")]
    assert rows(events)[1] == '#1 ✓ Committed 1a2b3c4 "x"'
    assert as_json(requests_of(events))[0]["commit"] == "1a2b3c4"


def test_the_totals_count_every_commit_of_a_batch():
    two = ran("git commit a && git commit b", "[main 1111111] a\n[main 2222222] b")
    assert rows([GO, *numbered(1, two, ran("git commit -qm c"))])[-1].endswith("3 commits")


@pytest.mark.parametrize(
    ("command", "paths", "line"),
    [
        ("black src", ["src/a.py", "b.py"], "Ran black src · changed a.py and b.py"),
        ("black a.py", ["a.py"], "Ran black a.py · changed a.py"),
        ("echo x > a.py", ["a.py"], "Wrote a.py"),
        ("rm a b c", ["a", "b", "c"], "Deleted a, b and c"),
        ("echo x > a.py; make", ["a.py", "a.o"], "Ran make, writing a.py · changed a.o"),
    ],
)
def test_a_line_says_once_that_a_file_changed(command, paths, line):
    changing = step(shell(command), changes=tuple(map(change, paths)))
    assert rows([GO, *numbered(1, changing)])[1] == f"#1 ✓ {line}"


def test_a_subagent_that_outlives_its_call_has_its_changes_on_that_line():
    edited = step(edit("a", "x", "y"), changes=(change("a", "x", "y", added=2),))
    assert rows(delegating(edited, outlives_call=True))[1:] == [
        '#1 ✓ Delegated "Look" · changed a  +2',
        "In all: 1 request · 1 batch · 1 file touched",
    ]


@pytest.mark.parametrize("outlives_call", [False, True])
@pytest.mark.parametrize("inner", [ran("grep x", "a zebra"), step(grep("a zebra"))])
def test_a_search_finds_a_subagents_work(inner, outlives_call):
    events = delegating(inner, outlives_call=outlives_call)
    assert rows(events, "zebra") == ["> go", '#1 ✓ Delegated "Look"', "   │ a zebra"]


@pytest.mark.parametrize(
    ("events", "found"),
    [
        ([GO, ev.AssistantMessage.of("Done.\nIt was a zebra."), ev.TurnEnded(outcome="done")], "< It was a zebra."),
        ([*starting(), ev.JobEnded(job=1, exit_code=0, tail="a zebra")], "   │ a zebra"),
        (
            [GO, *numbered(1, step(read("a"), "<tool_use_error>No. A zebra</tool_use_error>", "failed"))],
            "   │ No. A zebra",
        ),
    ],
)
def test_a_search_finds_answers_and_outputs(events, found):
    assert rows(events, "zebra")[-1] == found


@pytest.mark.parametrize("printed", ["", "collecting"])
def test_an_opened_batch_shows_how_its_background_command_ended(printed):
    go, reply, started, result, ended = starting()
    ending = ev.JobEnded(job=1, exit_code=1, failed=True, verdict="1 failed", tail="boom")
    history = History("/project")
    for event in (go, reply, started, job.started(result.call_id, 1, printed), ended, ending):
        history.apply(event)
    heading, calls = opened_batch(history, numbers=(1,), load=None)
    assert heading == Divider("#1 Ran pytest")
    assert calls.batch.mark == "failed"
    assert calls.batch.steps[0].output.split() == [*printed.split(), "boom"]


def test_a_label_keeps_the_commits_hash():
    reply, *rest = numbered(1, ran("git commit -m x", "[main 1a2b3c4] x"))
    label = ev.Label(call_ids=(reply.calls[0].id,), outcome="shown", text="Committed the fix")
    assert rows([GO, reply, *rest, label])[1] == "#1 ✓ Committed the fix (1a2b3c4)"


def test_polls_and_bookkeeping_take_no_line_but_stay_in_json():
    events = [
        *starting(),
        *numbered(2, step(("job", {"id": 1}))),
        *numbered(3, step(("todo_write", {"todos": []})), step(("ToolSearch", {"query": "x"}))),
        FAILED,
        *numbered(4, step(("job", {"id": 1}), status="failed"), step(read("a"))),
        *numbered(5, step(("job", {"id": 7}), "There is no job 7.", "failed")),
    ]
    assert rows(events)[1:-1] == [
        "#1 ✗ Ran pytest · 1 failed",
        "#4 ✓ Read a",
        "#5 ✗ Failed to check job 7 · There is no job 7",
    ]
    assert [line["ok"] for line in as_json(requests_of(events))] == [False, True, True, False, False]


@pytest.mark.parametrize(
    ("undos", "expected"),
    [
        (undoing(3, 2, "a", "b"), ["", "undone", ""]),
        (undoing(3, 1, "a", "b"), ["undone", "undone", ""]),
        (undoing(3, 2, "b"), ["", "partly undone", ""]),
        ([*undoing(3, 1, "a", "b"), *undoing(4, 3, "a", "b")], ["", "", "undone", ""]),
    ],
)
def test_an_undone_batch_says_so(undos, expected):
    requests = requests_of([GO, *editing(1, "a"), *editing(2, "a", "b"), *DONE, *undos])
    assert [line.undone for request in requests for line in request.batches] == expected
    assert [line["undone"] for line in as_json(requests)] == [each == "undone" for each in expected]


def test_a_message_in_mid_turn_is_part_of_that_turn():
    events = [GO, *editing(1, "a"), ev.UserMessage(text="and b"), *editing(2, "b"), *DONE, receipt(1)]
    assert rows(events)[:5] == ["> go", "#1 ✓ Edited a", "   > and b", "#2 ✓ Edited b", "< It works."]
    (request,) = requests_of(events)
    assert request.receipt == receipt(1)


def test_a_later_receipt_replaces_its_turns_even_after_an_undo():
    turn, undo = requests_of([GO, *editing(1, "a"), *DONE, receipt(1), *undoing(2, 1, "a"), receipt(2)])
    assert turn.receipt == receipt(2)
    assert undo.receipt is None


def test_following_prints_only_what_is_new():
    lines = LogLines("/project")
    following = Following(str)
    printed = []
    for event in [*starting(), *DONE, receipt(1), FAILED, receipt(2)]:
        lines.apply(event)
        printed += [row.text for row in following.new_rows(lines.requests(), waits_for_labels=True)]
    assert printed == [
        "> go",
        "#1 ○ Started pytest · in the background",
        "< It works.",
        receipt_text(receipt(1)),
        "#1 ✗ Ran pytest · 1 failed",
        receipt_text(receipt(2)),
    ]


def test_following_holds_back_a_batch_that_awaits_its_label():
    requests = requests_of([GO, *events_of(batch(ran("make")), labelling=True)])
    following = Following(str)
    assert [row.text for row in following.new_rows(requests, waits_for_labels=True)] == ["> go"]
    assert following.is_waiting
    assert [row.text for row in following.new_rows(requests, waits_for_labels=False)] == ["#1 ✓ Ran make"]


def test_a_search_shows_the_matching_text_unless_the_line_does():
    events = [
        GO,
        *numbered(1, ran("make", "one\n  the Needle is here\ntwo")),
        *numbered(2, step(read("needle"))),
        *DONE,
    ]
    assert rows(events, "needle") == ["> go", "#1 ✓ Ran make", "   │ the Needle is here", "#2 ✓ Read needle"]


@pytest.mark.parametrize(
    ("text", "wanted", "expected"),
    [
        ("a" * 50 + "X" + "b" * 50, "x", "…" + "a" * 40 + "X" + "b" * 39 + "…"),
        ("ß" * 9 + "\nthe end\nno", "END", "the end"),
        ("a \x1b[2Jb", "b", "a b"),
        ("a", "b", ""),
    ],
)
def test_an_excerpt(text, wanted, expected):
    assert excerpt(text, wanted) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("see #12 and @me", "see `#12` and `@me`"),
        ("https://x/a#12", "https://x/a#12"),
        ("add @types/node.", "add `@types/node`."),
        ("#1#2", "`#1#2`"),
        ("@my_team_ <b>", "`@my_team_` \\<b\\>"),
        ("me@example.org", "me@example.org"),
    ],
)
def test_markdown_makes_no_mention(text, expected):
    assert next(as_markdown(requests_of([ev.UserMessage(text=text)]))) == f"### {expected}"


def test_markdown_keeps_each_batchs_number_across_a_gap():
    events = [GO, *editing(1, "a"), *numbered(2, step(("TaskList", {}))), *editing(3, "b")]
    assert list(as_markdown(requests_of(events)))[2:5] == ["1. ✓ Edited a", "", "3) ✓ Edited b"]


@pytest.mark.parametrize(("answer", "expected"), [("- One", "\\- One"), ("1. One", "1\\. One"), ("3 pass", "3 pass")])
def test_an_answer_stays_a_paragraph_in_markdown(answer, expected):
    events = [GO, ev.AssistantMessage.of(answer), ev.TurnEnded(outcome="done")]
    assert expected in as_markdown(requests_of(events))
