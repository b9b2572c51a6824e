"""When a job's end gives the model a turn, and what the folds make of a turn that no message began."""

import pytest

from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.commits.work_log import WorkLog
from shortlog_core.formats.log import as_json, as_markdown
from shortlog_core.session.history import History
from shortlog_core.session.log_lines import LogLines
from shortlog_core.session.reading import before_message
from support.build import batch, change, events_of, step
from support.world import shell, write

DONE = ev.TurnEnded(outcome="done")
ASKED = ev.UserMessage(text="fix the build")
WOKEN = ev.Woken(jobs=(1,), request="fix the build")
OTHER_TURN = [ev.UserMessage(text="what is this?"), DONE]


def starting(job):
    call = step(shell("make", is_background=True))
    reply, *rest = events_of(batch(call, number=job))
    return [reply, ev.JobStarted(job=job, command="make", call_id=call.call.id), *rest]


def editing(number):
    return events_of(batch(step(write("a", "x"), changes=(change("a", f"{number}", f"{number + 1}"),)), number=number))


def ended(job=1, exit_code=0):
    return ev.JobEnded(job=job, exit_code=exit_code)


def folded(fold, events):
    for event in events:
        fold.apply(event)
    return fold


def due(events):
    history = folded(History("/project"), events)
    return history.wake_ups.due(history.unheard)


@pytest.mark.parametrize(
    "events",
    [
        [DONE, ended()],
        [DONE, ended(exit_code=2)],
        [DONE, ended(exit_code=137)],
        [ended(), DONE],
        [DONE, *OTHER_TURN, ended()],
    ],
)
def test_a_job_that_ends_unheard_wakes_the_model_for_its_own_request(events):
    assert due([ASKED, *starting(1), *events]) == WOKEN


@pytest.mark.parametrize(
    "events",
    [
        [DONE],
        [ended()],
        [ended(), ev.Told(text="", ended_jobs=(1,)), DONE],
        [DONE, ended(), WOKEN, ev.Told(text="", ended_jobs=(1,)), DONE],
        [DONE, ended(exit_code=None)],
        [DONE, ended(exit_code=143)],
        [ev.TurnEnded(outcome="interrupted"), ended()],
        [ev.TurnEnded(outcome="failed"), ended()],
        [ev.TurnEnded(outcome="max_budget"), ended()],
        [DONE, ev.Undone(batch=2, back_to=1, changes=()), ended()],
        [ev.JobStarted(job=2, command="make", call_id="a subagent's"), DONE, ended(2)],
        [DONE, ev.JobStarted(job=2, command="from before /clear"), ended(2)],
    ],
)
def test_any_other_end_wakes_nobody(events):
    assert due([ASKED, *starting(1), *events]) is None


def test_a_chain_of_wake_ups_ends_and_the_promise_says_so():
    events = [ASKED, *starting(1), DONE, ended(1)]
    for job in range(2, limits.WAKE_UPS + 2):
        woken = due(events)
        assert woken.jobs == (job - 1,)
        events += [woken, ev.Told(text="", ended_jobs=woken.jobs), *starting(job), DONE, ended(job)]
    assert due(events) is None
    history = folded(History("/project"), events)
    assert history.wake_ups.is_held_back(history.unheard)
    promise = history.wake_ups.promise(may_wake=True, exits_after_turn=False)
    assert promise.startswith("Its end will not give you another turn.")
    assert due([*events, *OTHER_TURN]) is not None


@pytest.mark.parametrize(("between", "turns"), [([], [1, 1]), (OTHER_TURN, [1, 3])])
def test_its_work_is_committed_under_the_request_that_started_the_job(between, turns):
    events = [ASKED, *starting(1), *editing(2), DONE, *between, ended(), WOKEN, *editing(3), DONE]
    log = folded(WorkLog("/project", secrets=(), own_checks={}), events)
    assert [one.turn for one in log.changes.steps()] == turns
    assert log.requests[turns[-1]] == "fix the build"


def test_the_log_does_not_show_it_as_a_message():
    events = [ASKED, *starting(1), DONE, ended(), WOKEN, *editing(2), DONE]
    requests = folded(LogLines("/project"), events).requests()
    lines = list(as_markdown(requests))
    assert [line for line in lines if line.startswith(("#", "*"))] == ["### fix the build", "*Going on after job 1*"]
    assert lines[-1].startswith("In all: 1 request ")
    assert as_json(requests)[-1]["request"] == "fix the build"


def test_a_rewind_goes_back_to_the_users_message():
    events = [ASKED, *starting(1), DONE, ended(), WOKEN, *editing(2), DONE]
    assert folded(History("/project"), events).request_before(2).message == ASKED


def test_a_rewind_to_a_message_that_joined_the_turn_ends_that_turn():
    events = [ASKED, *starting(1), DONE, ended(), WOKEN, *editing(2), *OTHER_TURN]
    assert not folded(History("/project"), before_message(events, place=1)).in_turn
