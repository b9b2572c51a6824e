import json

import pytest

from shortlog_core.permissions import plans, trust
from shortlog_core.permissions.modes import next_mode
from shortlog_core.permissions.questions import Answer, Preview, Question, read_answer

ABOUT_A_CALL = Question("this", Preview(""), for_session="such calls", takes_words=True)


@pytest.mark.parametrize(
    ("text", "about_a_call", "otherwise"),
    [
        ("y", Answer("once"), Answer("once")),
        (" Yes. ", Answer("once"), Answer("once")),
        ("NO", Answer("no"), Answer("no")),
        ("a", Answer("session"), None),
        ("always", None, None),
        ("", None, None),
        ("yes please", Answer("once"), Answer("once")),
        ("OK, go ahead. Thanks!", Answer("once"), Answer("once")),
        ("no thanks", Answer("no"), Answer("no")),
        ("a please", Answer("session"), None),
        ("yes, but only in src", None, None),
        ("yes no", None, None),
        ("ok?", None, None),
        ("do it in src", None, None),
        ("thanks", Answer("no", "thanks"), None),
        ("not ok", Answer("no", "not ok"), None),
        ("yesterday's file", Answer("no", "yesterday's file"), None),
        ("always use tabs", Answer("no", "always use tabs"), None),
    ],
)
def test_answers(text, about_a_call, otherwise):
    assert read_answer(text, ABOUT_A_CALL) == about_a_call
    assert read_answer(text, Question("this", Preview(""))) == otherwise


@pytest.mark.parametrize(
    ("saved", "version"), [("1. a\r\n2. b\r\n", ""), ("\n", ""), ("1. a\r\n2. c\r\n", "1. a\n2. c")]
)
def test_a_plan_counts_as_edited_only_if_its_text_changed(saved, version):
    assert plans.users_version("1. a\n2. b\n", saved) == version


@pytest.mark.parametrize("answer", [Answer("once"), Answer("no"), Answer("no", "shorter")])
def test_the_model_gets_an_edited_plan_whatever_the_answer(answer):
    _, result = plans.outcome("call", answer, edited="1. Mine")
    assert result.output.endswith("replaces yours:\n\n1. Mine")


def test_yolo_is_in_the_cycle_only_for_a_session_that_started_in_it():
    modes = ("plan", "default", "auto-edit", "yolo")
    assert [next_mode(mode, "auto-edit") for mode in modes] == ["default", "auto-edit", "plan", "plan"]
    assert [next_mode(mode, "yolo") for mode in modes] == ["default", "auto-edit", "yolo", "plan"]


def test_what_is_not_known_to_be_harmless_needs_trust():
    free = {"ui": {"compactMode": False}, "experimental": {"emitToolUseSummaries": False}}
    guarded = {"later": {"run": "x"}, "flag": 1, "ui": {"enableFollowupSuggestions": True, "later": 1}}
    assert trust.split_by_trust(free) == (free, {})
    assert trust.split_by_trust(guarded) == ({}, guarded)


def test_an_answer_about_trust_holds_for_those_settings_also_from_format_1():
    asked = {"tools": {"approvalMode": "yolo"}}
    more = {**asked, "ui": {"enableFollowupSuggestions": True}}
    old = json.dumps({"project": "/p", "settings": asked, "trusted": True}).encode()
    assert trust.recorded_answer(old, "/p", more) is True
    assert trust.recorded_answer(trust.record("/p", asked, False), "/p", asked) is False
    assert trust.recorded_answer(trust.record("/p", asked, True), "/p", more) is None
    assert trust.recorded_answer(old, "/q", asked) is None
    assert trust.recorded_answer(b"{", "/p", asked) is None
