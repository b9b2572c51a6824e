"""The table of `--sessions`."""

import pytest
from rich.cells import cell_len

from shortlog_core import events as ev
from shortlog_core.screen.sessions import session_rows
from shortlog_core.session.overview import SessionOutline, SessionOverview


def overview(title, *states, claims=(), agent="claude", session_id="3f2a9c1d-0000"):
    standing = tuple(ev.Standing(kind, state, "make", "", 1) for kind, state in states)
    receipt = ev.Receipt(files=(ev.NetFile("a", 12, 3),), standing=standing, claims=claims)
    return SessionOverview(session_id, agent, "/home/me/app", 1.0, title, receipt)


def rows(*overviews, width=100, with_projects=False):
    return [row.text for row in session_rows(overviews, lambda _: "14:10", width, with_projects=with_projects)]


def test_each_session_has_a_row_under_the_totals():
    failing = overview("Fix it", ("test", "failed"), claims=(ev.Claim("All pass", "test", backed=False),))
    passing = overview("Add a flag", ("test", "passed"), agent="pi", session_id="77aa")
    assert rows(failing, passing) == [
        "2 sessions · 1 left tests failing · 1 unbacked claim",
        "3f2a9c1d  claude  14:10  Fix it      1 file +12 -3  ✗ tests ! claim",
        "77aa      pi      14:10  Add a flag  1 file +12 -3  ✓ tests",
    ]


@pytest.mark.parametrize(
    ("states", "shown"),
    [
        ([("test", "passed"), ("lint", "passed")], "✓ tests"),
        ([("test", "stale"), ("lint", "failed")], "? tests ✗ lint"),
        ([("build", "passed")], "✓ build"),
        ([], "-3"),
    ],
)
def test_a_row_ends_with_the_tests_and_any_failure(states, shown):
    assert rows(overview("Fix it", *states))[1].endswith(shown)


@pytest.mark.parametrize("width", [60, 80, 100])
@pytest.mark.parametrize("title", ["word " * 50, "修复" * 50])
def test_a_long_title_gives_way_to_the_checks(width, title):
    table = rows(overview(title, ("test", "failed")), width=width, with_projects=True)
    assert max(map(cell_len, table)) <= width
    assert table[1].endswith("✗ tests")


def test_a_session_that_began_with_clear_is_titled_by_its_first_request():
    outline = SessionOutline("/app")
    for text in ("/clear", "Fix it", "Thanks"):
        outline.apply(ev.UserMessage(text=text))
    assert outline.title == "Fix it"
