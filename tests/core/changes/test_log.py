"""Each change is in the fold once, in its batch, however the events repeat it."""

import pytest

from shortlog_core import events as ev
from shortlog_core.changes.steps import changes_of
from support.build import batch, change, events_of, step
from support.changes import brief, folded, logged
from support.world import edit, shell

GO = ev.UserMessage(text="go")
DONE = ev.TurnEnded(outcome="done")
EDITED = change("a", "1", "2")
FORMATTED = change("a", "2", "3")
EDIT = edit("a", "", "")
AGENT = ("agent", {"description": "d", "prompt": "p"})


def batch_with(call, *changes, records=(), number=1):
    """A batch of one call, with these records before its result."""
    reply, result, ended = events_of(batch(step(call, changes=changes), number=number))
    return [reply, *records, result, ended]


def nested(*events):
    return [ev.Nested(parent_id="parent", event=event) for event in events]


def made(*changes, by="edit"):
    return ev.Changed(by=by, changes=changes)


def summary(log):
    return [(step.batch, step.record.by, list(step.changes)) for step in log.steps() if step.changes]


SESSIONS = {
    "a result repeats its record": (
        batch_with(EDIT, EDITED, records=[made(EDITED)]),
        [(1, "edit", [EDITED])],
    ),
    "a result is the only record": (
        batch_with(shell("x"), EDITED),
        [(1, "command", [EDITED])],
    ),
    "the same change in a later batch counts again": (
        [*batch_with(EDIT, EDITED, records=[made(EDITED)]), *batch_with(EDIT, EDITED, number=2)],
        [(1, "edit", [EDITED]), (2, "edit", [EDITED])],
    ),
    "a hook after a subagent": (
        batch_with(
            AGENT,
            EDITED,
            FORMATTED,
            records=[made(EDITED), *nested(*batch_with(EDIT, EDITED)), made(FORMATTED, by="hook")],
        ),
        [(1, "edit", [EDITED]), (1, "hook", [FORMATTED])],
    ),
    "0.2.0: a hook after a subagent": (
        batch_with(AGENT, EDITED, FORMATTED, records=nested(*batch_with(EDIT, EDITED, number=7))),
        [(1, "edit", [EDITED]), (1, "hook", [FORMATTED])],
    ),
    "0.2.0: a subagent's Stop hook": (
        batch_with(
            AGENT, EDITED, records=nested(*batch_with(EDIT, EDITED), ev.Watched(changes=(FORMATTED,), by_hook=True))
        ),
        [(1, "edit", [EDITED]), (1, "hook", [FORMATTED])],
    ),
    "0.2.0: a subagent makes the same change twice": (
        batch_with(AGENT, EDITED, EDITED, records=nested(*batch_with(EDIT, EDITED), *batch_with(EDIT, EDITED))),
        [(1, "edit", [EDITED]), (1, "edit", [EDITED])],
    ),
    "a Stop hook counts with the last batch": (
        [*batch_with(EDIT, EDITED), ev.AssistantMessage.of("Done."), made(FORMATTED, by="hook")],
        [(1, "edit", [EDITED]), (1, "hook", [FORMATTED])],
    ),
    "0.2.0: a plain change beside the result was ignored": (
        batch_with(shell("x"), records=[ev.Watched(changes=(EDITED,))]),
        [(1, "command", [EDITED._replace(ignored=True)])],
    ),
    "an undo": (
        [*batch_with(EDIT, EDITED), DONE, ev.Undone(batch=2, back_to=1, changes=(FORMATTED,), others=(EDITED,))],
        [(1, "edit", [EDITED]), (2, "undo", [EDITED, FORMATTED])],
    ),
    "0.2.0: an undo in two records": (
        [
            *batch_with(EDIT),
            DONE,
            ev.Watched(changes=(change("d", "755:folder"),)),
            ev.Undone(batch=2, back_to=1, changes=(EDITED,)),
        ],
        [(2, "undo", [change("d", "755:folder")]), (2, "undo", [EDITED])],
    ),
}


@pytest.mark.parametrize("name", SESSIONS)
def test_the_steps_of_a_session(name):
    events, steps = SESSIONS[name]
    assert summary(folded(GO, *events)) == steps


WATCHING = ev.Watching(picture="p", root="/p", since=0)
WRITING = ev.Writing(changes=(EDITED,), root="/p")


@pytest.mark.parametrize(
    ("events", "pending"),
    [
        ([WATCHING], (WATCHING, None)),
        ([WATCHING, made(by="command")], (None, None)),
        ([WATCHING, WRITING], (WATCHING, WRITING)),
        ([WATCHING, WRITING, made(EDITED)], (WATCHING, None)),
        ([WRITING, ev.Undone(batch=1, back_to=1, changes=())], (None, None)),
        ([WATCHING, WRITING, ev.BatchEnded()], (None, None)),
    ],
)
def test_what_a_resume_would_have_to_look_at(events, pending):
    log = folded(GO, *events)
    assert (log.watching, log.writing) == pending


def test_what_is_only_about_to_be_written_is_no_change():
    assert folded(GO, WRITING).steps() == []


def test_a_message_in_mid_turn_does_not_begin_a_turn():
    earlier = [GO, *batch_with(EDIT, EDITED), DONE]
    log = folded(*earlier, GO, *batch_with(EDIT, EDITED, number=2), GO, *batch_with(EDIT, FORMATTED, number=3))
    assert [step.batch for step in log.last_turn()] == [2, 3]
    assert [step.batch for step in log.steps(first=1, last=2)] == [1, 2]


def test_a_file_that_is_stored_later_is_known_by_its_hash_in_earlier_steps():
    learnt = ev.Changed(by="command", hashes=(ev.Hashed("~1-2-3", "abc"),))
    [step] = folded(GO, made(change("a", after="644:~1-2-3"), by="command"), learnt).steps()
    assert step.changes == (change("a", after="abc"),)


def test_the_folders_that_an_edit_made_are_changes_once():
    steps = [logged(change("x/y/z/a", after="1", folders=2), change("x/y/b", after="1", folders=1))]
    assert brief(changes_of(steps)) == [
        ("x/y/z", "", "folder"),
        ("x/y", "", "folder"),
        ("x/y/z/a", "", "1"),
        ("x/y/b", "", "1"),
    ]
