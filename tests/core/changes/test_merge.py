import pytest
from hypothesis import given
from hypothesis import strategies as st

from shortlog_core.changes.merge import merge_text
from shortlog_core.changes.placing import without_patch


def text(words):
    """A line for each word. `_` is a space, and `.` a blank line."""
    return "".join(f"{word.strip('.').replace('_', ' ')}\n" for word in words.split()).encode()


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        ("a b c", "A b c", "a b C", "A b C"),
        ("a b", "A b", "a B", "A B"),  # neighbours
        ("a b c d", "A b c D", "A b C d", "A b C D"),  # in part the same change
        ("a first", "a", "a first second", "a second"),
        ("a b", "a new more b", "a new b", "a new more b"),  # ours has theirs
        ("a b", "A new b", "a new b", "A new b"),
        ("a . z", "A . new . z", "a . new . Z", None),  # never the new line twice
        ("a b", "a X", "a Y", None),
        ("a b", "a x b", "a y b", None),
        ("a b c", "a", "a b new c", None),
        ("a def _one", "a", "a def _one _two", None),  # the new line is part of the removed function
    ],
)
def test_a_merge(base, ours, theirs, merged):
    result = merge_text(text(base), text(ours), text(theirs))
    assert (result.data if result.is_clean else None) == (merged and text(merged))


def test_no_line_is_joined_to_one_that_has_lost_its_end():
    assert not merge_text(b"a\nb\n", b"a\nB", b"a\nb\nc\n").is_clean


def test_a_change_that_a_later_one_has_replaced_in_ours_is_no_conflict():
    result = merge_text(text("a b c"), text("a later c"), text("a first c"), later=[text("a later c mine")])
    assert result == (text("a later c"), True)


texts = st.lists(st.sampled_from("abc."), max_size=12).map(" ".join).map(text)


@given(texts, texts)
def test_where_only_one_side_has_changed_that_side_wins(base, changed):
    assert merge_text(base, base, changed) == (changed, True)
    assert merge_text(base, changed, base) == (changed, True)
    assert merge_text(base, changed, changed) == (changed, True)


@pytest.mark.parametrize(
    ("now", "patch", "before"),
    [
        (b"top\na\nB\nc\n", b"@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n", b"top\na\nb\nc\n"),
        (b"a\r\nB\r\n", b"@@\n a\n-b\n+B\n", b"a\r\nb\r\n"),
        (b"mine\na\nB\n", b"@@\n top\n a\n-b\n+B\n", b"mine\na\nb\n"),
        (b"a\nB\na\nB\n", b"@@ -3,2 +3,2 @@\n a\n-b\n+B\n", b"a\nB\na\nb\n"),
        (b"a\nB\n", b"@@\n a\n-b\n\\ No newline at end of file\n+B\n", b"a\nb"),
        (b"a\nB\na\nB\n", b"@@\n a\n-b\n+B\n", None),
        (b"a\nmine\n", b"@@\n a\n-b\n+B\n", None),
        (b"a\nb\nc\n", b"@@\n a\n-b\n c\n", None),
        (b"a\n", b"\n", None),
    ],
)
def test_another_agents_diff_is_taken_out_of_the_file_only_where_its_place_is_sure(now, patch, before):
    assert without_patch(now, patch) == before
