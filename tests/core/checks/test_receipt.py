import pytest

from shortlog_core import events as ev
from shortlog_core.changes.log import ChangeLog
from shortlog_core.checks.log import CheckLog
from shortlog_core.checks.receipt import receipt_of
from shortlog_core.screen.receipt import receipt_text
from support.build import batch, change, events_of, step
from support.changes import load
from support.world import edit, shell

PASS = ev.Check("pytest", ok=True)
FAIL = ev.Check("pytest", ok=False)
ONE_LINE = change("a", "1", "2")


def edited(one=ONE_LINE):
    return step(edit("a", "", ""), changes=(one,))


def ran(command, *checks, changes=()):
    return step(shell(command), exit_code=0, checks=checks, changes=changes, time=1.0)


def receipt(*items):
    """The line after a turn of these batches, each of one step, and of any other events between them."""
    changes = ChangeLog()
    checks = CheckLog(changes)
    events = [ev.SessionStarted(format=2, id="", cwd="/project"), ev.UserMessage(text="go")]
    for item in items:
        number = 1 + sum(isinstance(event, ev.BatchEnded) for event in events)
        events += [item] if isinstance(item, ev.Stored) else events_of(batch(item, number=number))
    for event in events:
        changes.apply(event)
        checks.apply(event)
    turn = checks.finished_turn(ended=0)
    found = turn and receipt_of(turn, load, is_ignored=lambda path: False)
    return found and receipt_text(found).removeprefix("── ")


JOB = ev.JobStarted(job=1, command="pytest")
JOB_PASSED = ev.JobEnded(job=1, exit_code=0, checks=(PASS,))
OLD_RUN = step(shell("pytest"), exit_code=0, verdict="1 passed")
TURNS = {
    "nothing": ([ran("ls")], None),
    "changed and changed back": ([edited(), edited(change("a", "2", "1"))], None),
    "never checked": ([edited()], "1 file +1 -1 · not checked"),
    "checked": ([edited(), ran("pytest", PASS)], "1 file +1 -1 · ✓ pytest (#2)"),
    "the last run counts": ([ran("pytest", FAIL), edited(), ran("pytest", PASS)], "1 file +1 -1 · ✓ pytest (#3)"),
    "changed since": ([ran("pytest", PASS), edited()], "1 file +1 -1 · ✓ pytest (#1) · not checked since #2"),
    "only an ignored file changed since": (
        [ran("pytest", PASS), ran("make", changes=(change("out", "", "1", ignored=True),))],
        "✓ pytest (#1)",
    ),
    "changed before, in one command": (
        [ran("echo x >> a && pytest && git add a", PASS, changes=(ONE_LINE,))],
        "1 file +1 -1 · ✓ pytest (#1)",
    ),
    "changed after, in one command": (
        [ran("pytest && python fix.py", PASS, changes=(ONE_LINE,))],
        "1 file +1 -1 · ✓ pytest (#1) · not checked since #1",
    ),
    "another state was checked": (
        [edited(), ran("git stash -q && pytest; git stash pop -q", PASS)],
        "1 file +1 -1 · not checked",
    ),
    "two folders": (
        [ran("cd bad && pytest", FAIL), ran("cd good; pytest", PASS)],
        "✗ pytest (in bad) (#1) · ✓ pytest (in good) (#2)",
    ),
    "one folder, reached in two ways": (
        [ran("cd bad && pytest", FAIL), ran("(cd ./bad; pytest)", PASS)],
        "✓ pytest (#2)",
    ),
    "a loop": (
        [ran("for d in a b; do pytest $d; done", ev.Check("pytest $d", ok=False), ev.Check("pytest $d", ok=True))],
        "✗ pytest $d (#1)",
    ),
    "a job saw the files as at its start": (
        [ran("true"), JOB, edited(), JOB_PASSED],
        "1 file +1 -1 · ✓ pytest (#1) · not checked since #2",
    ),
    "a job that has not ended": ([edited(), JOB], "1 file +1 -1 · not checked"),
    "a job of an earlier turn": ([JOB, ev.TurnEnded(outcome="done"), ev.UserMessage(text="more"), JOB_PASSED], None),
    "format 1 stored no checks": ([OLD_RUN], "✓ pytest: 1 passed (#1)"),
    "another agent's hunks add up": (
        [edited(change("a", "hunks:", "hunks:1", added=1)), edited(change("a", "hunks:", "hunks:2", added=2))],
        "1 file +3 · not checked",
    ),
}


@pytest.mark.parametrize("name", TURNS)
def test_the_receipt_of_a_turn(name):
    items, line = TURNS[name]
    assert receipt(*items) == line
