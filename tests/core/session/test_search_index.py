"""The forms in which a log is cached give what the log itself gives."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shortlog_core import events as ev
from shortlog_core.formats.log import as_json
from shortlog_core.screen.log import log_rows
from shortlog_core.session.log_entries import requests_since
from shortlog_core.session.log_lines import LogLines
from shortlog_core.session.mentions import EveryText
from shortlog_core.session.search_index import index_of, search_index
from shortlog_core.session.stored_log import decode_log, encode_log
from support.build import batch, change, events_of, ran, step
from support.world import edit, shell

LETTERS = "qQzZßéÉ→\ud800 \n"
TEXTS = st.lists(st.text(st.sampled_from(LETTERS), max_size=8), min_size=9, max_size=9)


def session(texts):
    """Each of the nine texts is in another kind of place."""
    request, output, label, mid_turn, early, late, tail, first_answer, last_answer = texts
    listing = batch(ran("ls", output), number=1)
    delegating, delegated, ended = events_of(batch(step(("agent", {"description": "Look"})), number=2))
    starting, started, _ = events_of(batch(step(shell("make")), number=3))
    edited = change("a.py", "x", "y", added=1)

    def subagent(text):
        return [ev.Nested(parent_id=delegated.call_id, event=event) for event in events_of(batch(ran("ls", text)))]

    return [
        ev.UserMessage(text=request, time=10),
        *events_of(listing, labelling=True),
        ev.Label(call_ids=listing.ids, outcome="shown", text=label),
        ev.UserMessage(text=mid_turn),
        *(delegating, *subagent(early), delegated, ended, *subagent(late)),
        *(starting, ev.JobStarted(job=1, command="make", call_id=started.call_id), started, ended),
        ev.JobEnded(job=1, exit_code=1, failed=True, verdict="1 failed", tail=tail.strip("\n")),
        *events_of(batch(step(edit("a.py", "x", "y"), changes=(edited,)), number=4)),
        ev.AssistantMessage.of(first_answer),
        ev.AssistantMessage.of(last_answer),
        ev.TurnEnded(outcome="done", time=20),
        ev.Receipt(files=(ev.NetFile("a.py", 1, 0),), seconds=10),
        ev.Undone(batch=5, back_to=4, changes=(change("a.py", "y", "x"),), time=30),
        ev.Committed(hash="1a2b3c4d", subject="Do it", batches=(1,)),
    ]


def requests_of(events, wanted="", **options):
    lines = LogLines("/project", wanted, **options)
    for event in events:
        lines.apply(event)
    return lines.requests()


def rows(requests):
    return list(log_rows(requests, str))


@given(TEXTS, st.one_of(st.text(st.sampled_from(LETTERS), min_size=1, max_size=3), st.sampled_from(["SS", "a.py"])))
def test_the_index_finds_what_a_search_of_the_events_finds(texts, wanted):
    events = session(texts)
    index = index_of(requests_of(events, EveryText()))
    assert rows(search_index(index.__getitem__, wanted)) == rows(requests_of(events, wanted))


@pytest.mark.parametrize("place", range(9))
def test_a_text_is_found_in_each_kind_of_place(place):
    texts = ["other"] * 9
    texts[place] = "one\nthe STRAßE here\nthree"
    index = index_of(requests_of(session(texts), EveryText()))
    assert "the STRAßE here" in "\n".join(row.text for row in rows(search_index(index.__getitem__, "strasse")))


def test_a_stored_log_shows_the_same():
    requests = requests_of(session(["words \ud800"] * 9), detailed=True)
    stored = decode_log(encode_log(requests))
    assert rows(stored) == rows(requests)
    assert as_json(stored) == as_json(requests)


@pytest.mark.parametrize(("since", "kept"), [(10, ["go", "/undo"]), (20, ["go", "/undo"]), (21, ["/undo"]), (31, [])])
def test_a_request_is_recent_if_its_work_is(since, kept):
    assert [request.text for request in requests_since(requests_of(session(["go"] * 9)), since)] == kept
