"""What hooks' answers do to a message, a call, a result and the end of a turn."""

import json

import pytest

from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.formats import hook_effects as effects
from shortlog_core.formats.hook_answers import HookAnswer
from shortlog_core.formats.hooks import calls_of
from shortlog_core.tools.calls.registry import use_of
from support.build import step
from support.world import shell


@pytest.mark.parametrize(
    ("answer", "objection"),
    [
        (HookAnswer(context="fine"), ""),
        (HookAnswer(block="a secret"), "A hook kept the message from being sent: a secret"),
        (HookAnswer(stop="closed"), "A hook kept the message from being sent: closed"),
    ],
)
def test_what_keeps_a_message_from_being_sent(answer, objection):
    assert effects.objection_to_message(answer) == objection


@pytest.mark.parametrize(
    ("for_each_file", "for_the_patch"),
    [
        (["allow", "allow"], "allow"),
        (["allow", ""], ""),
        (["allow", "ask"], "ask"),
        (["", "ask"], "ask"),
        ([], ""),
    ],
)
def test_a_patch_is_allowed_only_if_each_of_its_files_is(for_each_file, for_the_patch):
    answers = [HookAnswer(permission=permission) for permission in for_each_file]
    assert effects.answer_for_call(answers).permission == for_the_patch


def rewritten(arguments):
    call = step(shell("make", is_background=True)).call
    as_heard = calls_of(use_of(call), absolute=str)
    return effects.rewritten(call, as_heard, HookAnswer(arguments=arguments))


@pytest.mark.parametrize("arguments", [None, {"command": "make", "run_in_background": True}])
def test_a_call_whose_input_comes_back_the_same_is_not_rewritten(arguments):
    assert rewritten(arguments) is None


@pytest.mark.parametrize(
    ("from_hook", "to_run"),
    [
        ({"command": "make -n"}, {"command": "make -n", "is_background": True}),
        ({"run_in_background": False}, {"command": "make", "is_background": False}),
    ],
)
def test_a_hooks_arguments_go_over_the_models_under_our_names(from_hook, to_run):
    assert json.loads(rewritten(from_hook).arguments) == to_run


def test_the_model_is_told_of_context_and_of_new_arguments():
    new_call = ev.ToolCall(id="c", name="glob", arguments='{"pattern": "*"}')
    notes = effects.notes_before(HookAnswer(context="mind"), new_call)
    assert notes == ("mind", 'It changed the arguments to {"pattern": "*"}')


@pytest.mark.parametrize(
    ("status", "event"),
    [("ok", "PostToolUse"), ("failed", "PostToolUseFailure"), ("refused", None), ("interrupted", None)],
)
def test_hooks_hear_only_of_a_call_that_ran_to_its_end(status, event):
    assert effects.event_after(ev.ToolResult(call_id="c", status=status, output="")) == event


@pytest.mark.parametrize(
    ("replacement", "output", "verdict", "image"),
    [
        (None, "old", "3 passed", "data:"),
        ("[hidden]", "[hidden]", "", ""),
        ("", "", "", ""),
        (" still 3 passed ", "still 3 passed", "3 passed", ""),
    ],
)
def test_a_replaced_output_leaves_nothing_of_the_old(replacement, output, verdict, image):
    old = ev.ToolResult(call_id="c", status="ok", output="old", verdict="3 passed", image="data:")
    new = effects.with_output(old, HookAnswer(output=replacement), shorten=str.strip)
    assert new == ev.ToolResult(call_id="c", status="ok", output=output, verdict=verdict, image=image)


@pytest.mark.parametrize(
    ("answer", "changed", "notes"),
    [
        (HookAnswer(), [], []),
        (HookAnswer(block="lint fails", context="see CI"), [], ["lint fails", "see CI"]),
        (HookAnswer(), ["a", "b"], ["It changed a, b."]),
        (HookAnswer(), ["a"] * 21, ["It changed " + ", ".join(["a"] * 20) + "."]),
    ],
)
def test_the_notes_after_a_call(answer, changed, notes):
    assert effects.notes_after(answer, changed) == notes


def test_notes_follow_the_output_and_say_whose_they_are():
    result = effects.with_notes(ev.ToolResult(call_id="c", status="ok", output="done"), ["mind"])
    assert result.output == "done\n[From the user's hook: mind]"


def test_only_a_block_after_a_call_is_shown_to_the_user():
    assert effects.complaint(HookAnswer(block="lint fails")).text == "A hook reports: lint fails"
    assert effects.complaint(HookAnswer(context="see CI")) is None


@pytest.mark.parametrize(
    ("answer", "times_blocked", "goes_on", "why_overruled"),
    [
        (HookAnswer(), 0, False, ""),
        (HookAnswer(block="more"), 0, True, ""),
        (HookAnswer(block="more", stop="enough"), 0, False, ""),
        (HookAnswer(block="more"), limits.HOOK_STOP_BLOCKS - 1, True, ""),
        (HookAnswer(block="more"), limits.HOOK_STOP_BLOCKS, False, "It has asked 9 times to go on: more"),
    ],
)
def test_a_hook_can_keep_a_turn_going_only_so_often(answer, times_blocked, goes_on, why_overruled):
    outcome = effects.at_stop(answer, times_blocked)
    assert outcome.goes_on == goes_on
    assert outcome.why_overruled == why_overruled


def test_the_user_and_the_model_are_told_why_a_turn_goes_on():
    assert effects.at_stop(HookAnswer(block="run the tests"), times_blocked=0).events == (
        ev.Notice(text="A hook asks to go on: run the tests"),
        ev.Told(text="[From the user's hook:]\nrun the tests", aside=False),
    )
