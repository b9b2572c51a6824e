"""What a list shows, and what Enter takes from it, as the user types."""

import pytest

from shortlog_core.screen.filtering import filtered, unfiltered

OPTIONS = ("openai/gpt-5-mini", "openai/gpt-5  in use", "office/Straße-70b", "off: no labels")


@pytest.mark.parametrize(
    ("typed", "rows", "taken"),
    [
        ("", [0, 1, 2, 3], 0),
        ("3", [0, 1, 2, 3], 2),
        ("70", [2, "70"], 2),
        ("GPT", [0, 1, "GPT"], 0),
        ("use gpt", [1, "use gpt"], 1),
        ("strasse", [2, "strasse"], 2),
        ("gpt-5", [0, 1, "gpt-5"], 1),
        ("openai/gpt-5", [0, 1, "openai/gpt-5"], 1),
        ("off", [2, 3, "off"], 3),
        ("openai/gpt-5-m", [0, "openai/gpt-5-m"], "openai/gpt-5-m"),
        ("llama", ["llama"], "llama"),
        (".*", [".*"], ".*"),
    ],
)
def test_typing_narrows_a_list(typed, rows, taken):
    shown = filtered(OPTIONS, typed)
    assert list(shown.rows) == rows
    assert shown.rows[shown.marked] == taken


@pytest.mark.parametrize(("typed", "taken"), [("", 0), ("2", 1), ("5", "5"), ("gpt", "gpt")])
def test_a_list_that_is_not_filtered_takes_a_number_or_the_text(typed, taken):
    shown = unfiltered(OPTIONS, typed)
    assert shown.rows[shown.marked] == taken


def test_the_mark_wraps_round_to_the_typed_text():
    shown = filtered(OPTIONS, "gpt").moved(-1)
    assert shown.rows[shown.marked] == "gpt"


def test_the_mark_of_an_empty_list_stays_put():
    assert filtered((), "").moved(1).marked == 0
