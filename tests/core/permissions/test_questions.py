import json

import pytest

from shortlog_core.permissions import trust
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
        ("yes, but only in src", Answer("no", "yes, but only in src"), None),
    ],
)
def test_answers(text, about_a_call, otherwise):
    assert read_answer(text, ABOUT_A_CALL) == about_a_call
    assert read_answer(text, Question("this", Preview(""))) == otherwise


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
