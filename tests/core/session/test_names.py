import pytest

from shortlog_core.errors import UserError
from shortlog_core.session.names import checked_name, is_same_name, without_quotes


@pytest.mark.parametrize("name", ["auth", "fix/login v1.2", "cafe", "2026", "it's $(this); *", "修复", "a" * 49 + "z"])
def test_most_text_is_a_name(name):
    assert checked_name(name) == name


def test_white_space_is_tidied():
    assert checked_name(" fix\t the\r\nlogin ") == "fix the login"


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        (" ", "empty"),
        ("x" * 51, "at most 50"),
        ("a\x1b[2Jb", r"control characters, as \"a\\x1b\[2Jb\""),
        ("a\u202eb", "control characters"),
        ("a\udcffb", "control characters"),
        ("-y", "a flag or a path"),
        ("./x.jsonl", "a flag or a path"),
        ("3f2a9c1d", "looks like a session's id"),
        ("3F2A9C1D-0000", "looks like a session's id"),
    ],
)
def test_a_name_that_cannot_work_is_refused_with_the_cause(typed, cause):
    with pytest.raises(UserError, match=cause):
        checked_name(typed)


def test_case_and_the_form_of_an_accent_make_no_other_name():
    assert is_same_name("Caf\u00e9", "cafe\u0301")
    assert not is_same_name("cafe", "caf\u00e9")


@pytest.mark.parametrize(("typed", "name"), [('"a b"', "a b"), ("'a b'", "a b"), ("dogs'", "dogs'"), ('"', '"')])
def test_only_a_pair_of_quotes_is_taken_off(typed, name):
    assert without_quotes(typed) == name
