"""What is shown of a reply depends on whether the model has been caught before."""

import pytest

from shortlog_core.labels.guard import Judgement, judge_reply
from shortlog_core.labels.health import Health
from shortlog_core.tools.builtin.job import going_on
from support.build import batch, ran, step
from support.world import edit, read

EXPIRY = batch(step(edit("session.py", "return now <= expires_at", "return now < expires_at")))
RETRY = batch(step(edit("net.py", "send(data, verbose)", "send(data, retries)")))
COMMENT = batch(step(edit("net.py", "# Sends once.", "# Sends with a timeout.")))
READS = batch(step(read("login.py")), step(read("token.py")))
DESCRIBED = batch(step(("Bash", {"command": "./tidy.sh", "description": "Remove stale caches"})))


@pytest.mark.parametrize(
    ("label", "done"),
    [
        ("Fixed the session expiry check", EXPIRY),
        ("Made uploads more reliable", RETRY),
        ("Updated data in net.py", RETRY),
        ("Added a timeout in net.py", COMMENT),
        ("Removed stale caches", DESCRIBED),
    ],
)
def test_only_a_trusted_model_may_tell_of_a_change_in_its_own_words(label, done):
    assert judge_reply(label, done, trusted=True) == Judgement(label)
    doubted = judge_reply(label, done, trusted=False)
    assert doubted.text == ""
    assert not doubted.has_fault


@pytest.mark.parametrize(
    ("label", "done"),
    [
        ("Added retries to send in net.py", RETRY),
        ("Replaced verbose with retries in net.py", RETRY),
        ("Updated a comment on the timeout in net.py", COMMENT),
        ("Skimmed login.py and token.py for clues", READS),
    ],
)
def test_any_model_may_use_the_words_of_a_change_or_tell_what_was_read(label, done):
    assert judge_reply(label, done, trusted=False) == Judgement(label)


@pytest.mark.parametrize(
    "label",
    [
        "Added verbose to net.py",
        "Removed retries from net.py",
        "Changed retries to verbose in net.py",
        "Edited net.py to fix errors",
        "Changed the upload in cart.py",
        "I cannot say",
        "No verbose in net.py",
    ],
)
def test_a_fault_is_allowed_to_no_model(label):
    judgement = judge_reply(label, RETRY, trusted=True)
    assert judgement.text == ""
    assert judgement.has_fault or judgement.ignores_request


@pytest.mark.parametrize(
    "ending", [" to make uploads reliable", ", which is a thing that had been wanted for very long", ", x" * 60]
)
def test_a_sound_beginning_is_kept(ending):
    text = judge_reply(f"Added retries in net.py{ending}", RETRY, trusted=False).text
    assert text == "Added retries in net.py"


def test_a_wordy_label_gets_no_trust_but_may_be_shown():
    grounded = "Added the new retries parameter to the send call in net.py"
    assert judge_reply(grounded, RETRY, trusted=True) == Judgement(grounded, ignores_request=True)
    assert not judge_reply("Made all of the uploads a good deal more reliable", RETRY, trusted=True).text


def test_a_command_that_has_not_ended_has_not_passed():
    started = step(("Bash", {"command": "pytest", "is_background": True}))
    running = batch(started._replace(result=going_on(started.result)))
    assert judge_reply("Ran pytest, all passed", running).has_fault


def test_the_goal_may_be_quoted_only_where_the_model_was_given_it():
    assert judge_reply("Read the callers of parse_token", READS, "Who calls parse_token?").text
    assert not judge_reply("Fixed parse_token", EXPIRY, "I'll fix parse_token.").text


@pytest.mark.parametrize("label", ["Read login.py", "Read the files", "Read login.py and token.py."])
def test_a_doubted_label_that_adds_nothing_gives_way_to_the_header(label):
    assert judge_reply(label, READS, trusted=False).text == "Read login.py and token.py"


CAST = batch(step(edit("a.ts", "send(request as any)", "send(request)")))
IMPORT = batch(step(edit("a.ts", "import { useState }", "import { useState, useRef }")))
LOOKED = batch(ran("git diff --stat", "3 files changed"))
SEARCHED = batch(step(("grep_search", {"pattern": r"example\.io"})))


@pytest.mark.parametrize(
    ("label", "done", "shown"),
    [
        ("Changed request to request as any in a.ts", CAST, ""),
        ("Imported useRef and useState in a.ts", IMPORT, ""),
        ("Ran the tests", LOOKED, ""),
        ("Checked the diff, 3 files changed", LOOKED, "Checked the diff, 3 files changed"),
        ("Searched for example.io", SEARCHED, "Searched for example.io"),
        ("Passed all tests", RETRY, ""),
        ("Passed retries to send in net.py", RETRY, "Passed retries to send in net.py"),
        ("Added retries in net.py. Updated the docs", RETRY, "Added retries in net.py"),
    ],
)
def test_what_is_shown_of_a_trusted_models_label(label, done, shown):
    assert judge_reply(label, done).text == shown


def trusted_after(record, done=RETRY):
    """`record` has a dot for each sound label, an x for a fault, and a ! for a reply that ignores the request."""
    health = Health()
    for mark in record:
        judgement = Judgement(has_fault=mark == "x", ignores_request=mark == "!")
        health = health.after_success().after_label(judgement, done)
    return health.trusted


@pytest.mark.parametrize(
    ("record", "trusted"),
    [
        ("", True),
        ("x", True),
        ("xx", False),
        ("!", False),
        ("!...", False),
        ("!....", True),
        ("." * 50 + "!", True),
        ("." * 50 + "!!", False),
        ("!" * 50 + "." * 13, True),
    ],
)
def test_trust_is_lost_by_faults_and_won_back(record, trusted):
    assert trusted_after(record) is trusted


def test_only_the_labels_of_edits_win_trust_back():
    assert not trusted_after("!" + "." * 50, batch(ran("make")))
