"""The rows of /resume, /rewind and /model."""

import pytest

from shortlog_core import events as ev
from shortlog_core.file_version import Version
from shortlog_core.models.model import Model
from shortlog_core.models.to_pick import ModelsToPick
from shortlog_core.screen.lists import model_rows, resume_row, rewind_rows
from shortlog_core.session.history import History
from shortlog_core.session.summaries import SessionSummary, last_label


@pytest.mark.parametrize(
    ("facts", "row"),
    [
        ({}, " 3m ago  Fix it"),
        ({"last_label": "Ran the tests"}, " 3m ago  Fix it  → Ran the tests"),
        ({"name": "auth", "origin": "3f2a9c1d3f2a9c1d"}, " 3m ago  [auth] (copy) Fix it"),
        ({"origin": "/home/me/.codex/sessions/rollout.jsonl"}, " 3m ago  (imported copy) Fix it"),
    ],
)
def test_a_sessions_name_and_whether_it_is_a_copy_come_before_its_words(facts, row):
    assert resume_row(SessionSummary("id", modified=0, first_message="Fix\n\x1b[2Jit", **facts), now=185) == row


def test_the_last_label_is_the_last_that_has_text():
    lines = [b'{"type":"label","outcome":"failed"}', b'{"type":"label","te', b'{"type":"label","text":"Read a"}']
    assert last_label([b'{"type":"user","text":"no label"}', *lines]) == "Read a"


def batch(number, *paths):
    call = ev.ToolCall(id=str(number), name="edit", arguments="{}")
    changes = tuple(ev.FileChange(path, Version("644:a"), Version("644:b")) for path in paths)
    result = ev.ToolResult(call_id=call.id, status="ok", output="", changes=changes)
    return [ev.AssistantMessage.of("", [call], batch=number), result, ev.BatchEnded()]


def history_of(*events):
    history = History("/app")
    for event in events:
        history.apply(event)
    return history


def test_a_request_shows_its_batches_and_how_many_files_they_changed():
    history = history_of(
        ev.UserMessage(text="Fix it"),
        *batch(1, "a"),
        *batch(2, "a", "b"),
        ev.UserMessage(text="Why?"),
        ev.UserMessage(text="A long prompt", typed="/check"),
        *batch(3),
    )
    assert rewind_rows(history) == [
        "#1-2  2 files  Fix it",
        "               Why?",
        "#3             /check",
    ]


def test_a_conversation_without_batches_has_no_empty_columns():
    assert rewind_rows(history_of(ev.UserMessage(text="Why?"))) == ["Why?"]


def test_a_model_shows_what_is_known_of_it():
    prices = {"input_cost_per_token": 3e-7, "output_cost_per_token": 1.5e-5}
    models = [
        Model("local", "http://me:secret@127.0.0.1:1/v1"),
        Model("a/big", entry=prices, window=10**6),
        Model("a/b"),
    ]
    assert model_rows(ModelsToPick(models, in_use="local")) == [
        "local  in use · 127.0.0.1:1",
        "a/big  $0.3/$15 · 1M context",
        "a/b",
    ]
