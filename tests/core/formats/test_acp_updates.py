import pytest

from shortlog_core import events as ev
from shortlog_core.formats import acp, acp_content, acp_questions
from shortlog_core.permissions.questions import Preview, Question
from support.build import step
from support.world import grep, read, shell


def updates(*events, replaying=False):
    fold = acp.Updates("/project", load=lambda version: b"")
    return [update for event in events for update in fold.of(event, replaying)]


def texts(*events, replaying=False):
    return [update["content"]["text"] for update in updates(*events, replaying=replaying)]


@pytest.mark.parametrize(
    ("events", "sent"),
    [
        ([ev.TextDelta(text="Hi"), ev.AssistantMessage.of("Hi"), ev.AssistantMessage.of("Bye")], ["Hi", "Bye"]),
        ([ev.Activity(thought="So"), ev.Activity(thought="So"), ev.Activity(thought="So, no")], ["So", ", no"]),
        ([ev.Activity(thought="So"), ev.AssistantMessage(), ev.Activity(thought="Or")], ["So", "Or"]),
        ([ev.Notice(text="Use ```")], ["\n\n````\nUse ```\n````\n\n"]),
    ],
)
def test_each_piece_of_text_is_sent_once(events, sent):
    assert texts(*events) == sent


def test_the_users_message_is_sent_only_in_a_replay():
    message = ev.UserMessage(text="Review a.py with care", typed="/review a.py")
    assert texts(message) == []
    assert texts(message, replaying=True) == ["/review a.py"]


@pytest.mark.parametrize(
    ("call", "kind"), [(read("a"), "read"), (grep("x"), "search"), (shell("make"), "execute"), (("new", {}), "other")]
)
def test_a_call_has_the_protocols_kind(call, kind):
    (update,) = updates(ev.AssistantMessage.of("", [step(call).call]))
    assert update["kind"] == kind


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize(("status", "shown"), [("ok", "completed"), ("refused", "failed")])
def test_a_call_is_pending_then_in_progress_then_ended(status, shown, nested):
    call, result = step(shell("make"), "built", status=status)
    reply = ev.AssistantMessage.of("", [call])
    if nested:
        reply = ev.Nested(parent_id="parent", event=reply)
        result = ev.Nested(parent_id="parent", event=result)
    activity = ev.Activity(call_id=call.id)
    sent = updates(reply, activity, result, activity)
    assert [update["status"] for update in sent] == ["pending", "in_progress", shown]
    assert sent[-1]["content"] == [acp_content.code("built")]


@pytest.mark.parametrize(
    ("old", "new", "content"),
    [
        (None, b"a", {"type": "diff", "path": "/a", "oldText": None, "newText": "a"}),
        (b"a", None, {"type": "diff", "path": "/a", "oldText": "a", "newText": ""}),
        (b"a", b"\0", {"type": "content", "content": {"type": "text", "text": "/a is binary."}}),
    ],
)
def test_a_changed_file(old, new, content):
    assert acp_content.file_diff("/a", old, new) == content


@pytest.mark.parametrize(
    ("offers", "options"),
    [
        ({}, ["once", "no"]),
        ({"for_session": "make"}, ["once", "session", "no"]),
        ({"for_session": "make", "rules": ("Bash(make)",)}, ["once", "session", "always", "no"]),
    ],
)
def test_a_question_has_only_the_options_that_it_offers(offers, options):
    request = acp_questions.permission(Question("make", Preview(""), **offers), "/project", own_id="q")
    assert [option["optionId"] for option in request["options"]] == options
