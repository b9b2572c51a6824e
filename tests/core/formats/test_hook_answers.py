"""What a hook's exit status and output are taken to say."""

import json

import pytest

from shortlog_core.formats.hook_answers import Ended, HookAnswer, combined, read_answer
from shortlog_core.permissions.policy import Decision
from shortlog_core.settings.hooks import Hook


def answer_of(printed, event="PreToolUse", exit_code=0, stderr="", **settings):
    stdout = printed if isinstance(printed, str) else json.dumps(printed)
    hook = Hook(event, matcher="", command="guard", timeout=5, **settings)
    return read_answer(hook, Ended(exit_code, stdout, stderr))


def specific(**fields):
    return {"hookSpecificOutput": fields}


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        ("", HookAnswer()),
        ("only text", HookAnswer()),
        (specific(permissionDecision="allow"), HookAnswer(permission="allow")),
        ({"decision": "approve"}, HookAnswer(permission="allow")),
        ({"decision": "allow"}, HookAnswer()),
        (
            specific(permissionDecision="ask", permissionDecisionReason="sure?"),
            HookAnswer(permission="ask", why_ask="sure?"),
        ),
        (specific(permissionDecision="deny", permissionDecisionReason="not now"), HookAnswer(block="not now")),
        ({"decision": "block", "reason": "no", **specific(permissionDecision="allow")}, HookAnswer(block="no")),
        ('checking\n{"decision": "block", "reason": "no"}', HookAnswer(block="no")),
        ({"continue": False, "stopReason": "over quota"}, HookAnswer(stop="over quota")),
        (specific(updatedInput={"command": "ls"}), HookAnswer(arguments={"command": "ls"})),
        (specific(hookEventName="PreToolUse", additionalContext="mind"), HookAnswer(context="mind")),
    ],
)
def test_what_an_answer_says(printed, expected):
    assert answer_of(printed) == expected


@pytest.mark.parametrize("printed", [specific(permissionDecision="defer"), {"decision": "Block"}])
def test_a_verdict_that_is_not_known_asks(printed):
    assert answer_of(printed).permission == "ask"


@pytest.mark.parametrize("failure_blocks", [False, True])
@pytest.mark.parametrize(
    ("printed", "exit_code", "failure"),
    [
        ('{"decision": "block",}', 0, "printed JSON that cannot be read."),
        ("", 1, "failed with exit code 1. last"),
        ("", None, "timed out after 5 s. last"),
    ],
)
def test_a_failure_is_shown_and_blocks_only_if_the_settings_say_so(printed, exit_code, failure, failure_blocks):
    answer = answer_of(printed, exit_code=exit_code, stderr="first\nlast\n", failure_blocks=failure_blocks)
    assert [notice.text for notice in answer.notices] == [f"The PreToolUse hook `guard` {failure}"]
    assert bool(answer.block) == failure_blocks


@pytest.mark.parametrize(
    ("printed", "stderr", "reason"),
    [
        ("", "hands off\n", "hands off"),
        (specific(permissionDecision="allow"), "", "The PreToolUse hook `guard` blocked it."),
        ({"continue": False, "stopReason": "over quota"}, "", "over quota"),
        ({"continue": False, "reason": "over quota"}, "", "over quota"),
    ],
)
def test_exit_status_2_blocks_with_the_best_reason_at_hand(printed, stderr, reason):
    answer = answer_of(printed, exit_code=2, stderr=stderr)
    assert answer.objection == reason
    assert answer.permission == ""


@pytest.mark.parametrize(
    ("event", "printed", "named"),
    [
        ("PreToolUse", {"terminalSequence": "x"}, "terminalSequence"),
        ("PreToolUse", {"decision": "refuse"}, 'decision "refuse"'),
        ("PreToolUse", specific(updatedToolOutput="x"), "updatedToolOutput"),
        ("PreToolUse", specific(updatedInput="ls"), "updatedInput"),
        ("PreToolUse", {"continue": "false"}, 'continue "false"'),
        ("PostToolUse", specific(permissionDecision="ask"), 'permissionDecision "ask"'),
        ("Stop", specific(additionalContext="x"), "additionalContext"),
        ("SessionStart", {"continue": False, "stopReason": "not on main"}, "not on main"),
    ],
)
def test_what_is_not_honoured_is_named(event, printed, named):
    [warning] = answer_of(printed, event).warnings
    assert named in warning


def test_plain_text_is_context_at_the_start_unless_the_hook_is_async():
    assert answer_of("on main", "SessionStart").context == "on main"
    assert answer_of("on main", "SessionStart", in_background=True).context == ""


@pytest.mark.parametrize(
    "printed",
    [
        specific(updatedToolOutput="[hidden]"),
        specific(updatedToolOutput={"stdout": "[hidden]", "stderr": "", "interrupted": False}),
        specific(updatedToolOutput={"success": True, "output": "[hidden]"}),
        specific(updatedMCPToolOutput=[{"type": "text", "text": "[hidden]"}]),
    ],
)
def test_each_form_of_a_new_output_is_read(printed):
    assert answer_of(printed, "PostToolUse").output == "[hidden]"


def test_of_several_answers_the_strictest_permission_and_the_last_replacement_count():
    first = HookAnswer(permission="ask", context="same", output="first")
    second = HookAnswer(permission="allow", context="same", output="")
    assert combined([first, second, HookAnswer()]) == HookAnswer(permission="ask", context="same", output="")


@pytest.mark.parametrize(
    ("permission", "decision", "verdict"),
    [
        ("allow", Decision("ask", grant=("touch",)), "allow"),
        ("allow", Decision("ask", "a rule says to ask"), "ask"),
        ("allow", Decision("deny"), "deny"),
        ("ask", Decision("allow"), "ask"),
        ("ask", Decision("deny"), "deny"),
        ("", Decision("ask", grant=("touch",)), "ask"),
    ],
)
def test_what_a_hook_can_overrule(permission, decision, verdict):
    assert HookAnswer(permission=permission).overrule(decision).verdict == verdict
