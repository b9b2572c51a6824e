import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shortlog_core.changes import line_diff
from shortlog_core.changes.line_diff import changed_lines, diff, replacements

LINES = st.lists(st.sampled_from("abcdefg"), max_size=30)


def numbered(count):
    return b"".join(b"%d\n" % number for number in range(1, count + 1))


def applied(old, new):
    result = list(old)
    for change in reversed(replacements(old, new)):
        result[change.old.start : change.old.stop] = new[change.new.start : change.new.stop]
    return result


def longest_common(old, new):
    lengths = [0] * (len(new) + 1)
    for line in old:
        above = list(lengths)
        for place, other in enumerate(new):
            lengths[place + 1] = above[place] + 1 if line == other else max(lengths[place], above[place + 1])
    return lengths[-1]


@given(LINES, LINES)
def test_the_replacements_give_the_new_lines_and_are_the_fewest(old, new):
    assert applied(old, new) == new
    assert len(old) - sum(len(change.old) for change in replacements(old, new)) == longest_common(old, new)


@given(LINES, LINES)
def test_files_that_are_cut_in_two_still_give_the_new_lines(old, new):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(line_diff, "_MOST_PAIRS", 4)
        assert applied(old, new) == new


def test_a_cut_follows_the_lines_and_not_those_that_moved_far(monkeypatch):
    monkeypatch.setattr(line_diff, "_MOST_PAIRS", 500 * 500)
    old = list(range(4000))
    new = list(old)
    chance = random.Random(1)
    for line in (2000, *chance.sample(old, 19)):
        new.remove(line)
        new.insert(chance.randrange(100), line)
    assert sum(len(change.new) for change in replacements(old, new)) <= 20


def test_a_long_file_in_which_every_line_recurs_is_cut_at_a_run_of_lines(monkeypatch):
    monkeypatch.setattr(line_diff, "_MOST_PAIRS", 500 * 500)
    old = random.Random(1).choices(range(50), k=4000)
    new = old[:5] + [1] * 100 + old[5:-5] + [2] + old[-5:]
    assert sum(len(change.old) for change in replacements(old, new)) == 0


def test_two_edits_at_the_ends_of_a_long_file_count_as_two():
    before = numbered(31_000)
    assert changed_lines(before, b"first" + before[1:-6] + b"last\n") == (2, 2)


@pytest.mark.parametrize(
    ("before", "after", "text"),
    [
        (numbered(20), numbered(20).replace(b"10\n", b"x\ny\n"), "@@ -7 +7 @@\n 7\n 8\n 9\n-10\n+x\n+y\n 11\n 12\n 13"),
        (b"", b"a\n", "@@ -1 +1 @@\n+a"),
        (b"a", b"a\n", "@@ -1 +1 @@\n-a\n+a"),
        (b"\xef\xbb\xbfa\r\nb\r\n", b"\xef\xbb\xbfa\r\nc\r\n", "@@ -1 +1 @@\n a\n-b\n+c"),
        (b"a\n", b"a\n", ""),
        (b"a\n", b"\0", "(binary file)"),
    ],
)
def test_a_diff_as_it_is_shown(before, after, text):
    assert diff(before, after).text == text


@pytest.mark.parametrize(("second_line", "hunks"), [(b"12\n", 1), (b"13\n", 2)])
def test_changes_share_a_hunk_if_their_contexts_touch(second_line, hunks):
    after = numbered(20).replace(b"\n5\n", b"\nx\n").replace(second_line, b"y\n")
    assert diff(numbered(20), after).text.count("@@ -") == hunks
