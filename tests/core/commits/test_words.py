"""What commits and summaries say, and what a message names."""

import pytest

from shortlog_core.commits.subject import SubjectFacts, guarded_subject, plain_subject
from shortlog_core.commits.work_log import without_outcome
from shortlog_core.context.named_batches import ranges_named_in
from shortlog_core.formats.markdown import with_code_kept
from shortlog_core.formats.summary import caveats_in


def facts(request="fix the expiry check, see #12", recent=("Add logging in (#7)",)):
    return SubjectFacts(request, ["Changed <= to < in session.py"], ["auth/session.py"], recent, background=request)


@pytest.mark.parametrize(
    ("reply", "subject"),
    [
        ('Subject: "Fix the expiry check."', "Fix the expiry check"),
        ("fix(auth): tighten expiry in session.py (#12)\n\nMore.", "fix(auth): tighten expiry in session.py (#12)"),
        ("Fix the expiry check (#8)", ""),
        ("Fix expiry in token_store.py", ""),
        ("Fix expiry; all tests pass", ""),
        ("Improve performance", ""),
        ("Add logging in (#7)", ""),
        ("I cannot write a subject about expiry", ""),
        ("Fix the expiry check " * 4, ""),
    ],
)
def test_the_guard_on_a_subject(reply, subject):
    assert guarded_subject(reply, facts()) == subject


@pytest.mark.parametrize(
    ("request_text", "recent", "subject"),
    [
        ("ok, please fix the expiry check and then commit", ["Add x"], "Fix the expiry check"),
        ("Fix the expiry check.", ["add x"], "fix the expiry check"),
        ("Fix the expiry check", ["feat(ui): add x"], "fix: fix the expiry check"),
        ("fix it please", [], "Changed <= to < in session.py"),
        ("why do sessions last too long?", ["fix: x"], "chore: changed <= to < in session.py"),
        ("", [], "Changed <= to < in session.py"),
    ],
)
def test_the_subject_that_code_writes(request_text, recent, subject):
    assert plain_subject(facts(request_text, recent)) == subject


@pytest.mark.parametrize(
    ("text", "ranges"),
    [
        ("why #7?", [range(7, 8)]),
        ("commit batches 3-4 (and #6–#7)", [range(3, 5), range(6, 8)]),
        ("#10, #0, issue #3, PR #4, a/b#5, `#6`, #1f2, &#8;", []),
    ],
)
def test_the_batches_that_a_message_names(text, ranges):
    assert ranges_named_in(text, last_batch=9) == ranges


def test_caveats_are_the_sentences_that_limit_the_answer():
    answer = """It no longer crashes. I haven't run the slow suite.

Note these:
- `parse` does not copy its input now.
- **Windows** is untested.
```
I did not say this.
```"""
    assert list(caveats_in(answer)) == ["I haven't run the slow suite.", "Windows is untested."]


@pytest.mark.parametrize(
    ("text", "markdown"),
    [
        ("use `a_*b` for *all*", "use `a_*b` for \\*all\\*"),
        ("@me`<b>`", "`@me`\\`\\<b\\>\\`"),
        ("a ``<b>` c", "a \\`\\`\\<b\\>\\` c"),
    ],
)
def test_only_well_formed_code_stays_markup(text, markdown):
    assert with_code_kept(text) == markdown


def test_a_subject_may_use_a_name_from_an_earlier_request():
    subject = "Fix the expiry check of token_store"
    assert guarded_subject(subject, facts()) == ""
    assert guarded_subject(subject, facts()._replace(session="look at token_store")) == subject


@pytest.mark.parametrize(
    ("label", "title"),
    [
        ("Added negative-step slicing and test; checks refused", "Added negative-step slicing and test"),
        ("Extracted _get_by_slice in more.py, 19 tests passed", "Extracted _get_by_slice in more.py"),
        ("Fixed a and b and tests pass", "Fixed a and b"),
        ("Fixed the parser, 2 failed, 3 passed", "Fixed the parser"),
        ("Logged retries and failed logins", "Logged retries and failed logins"),
        ("Made the expiry test pass", "Made the expiry test pass"),
    ],
)
def test_a_title_leaves_the_checks_to_code(label, title):
    assert without_outcome(label) == title
