import pytest

from shortlog_core.changes import git_patch, previews
from shortlog_core.changes.net_diff import NetDiff
from support.build import change
from support.changes import brief, load, logged

LEFT_OUT = "Left out, as ignored or too large: a"
BETWEEN = "Also changed by something else in between, which is included: a"


def net_of(*changes, ignored_now=()):
    return NetDiff([logged(each) for each in changes], load, lambda path: path in ignored_now)


@pytest.mark.parametrize(
    ("changes", "net", "remarks"),
    [
        ([change("a", "1", "2"), change("a", "2", "3")], [("a", "1", "3")], []),
        ([change("a", "1", "2"), change("a", "2", "1")], [], []),
        ([change("a", "", "1"), change("a", "1", "")], [], []),
        ([change("a", "1", "2"), change("a", "mine", "3")], [("a", "1", "3")], [BETWEEN]),
        ([change("a", "1", "2"), change("a", "2", "1"), change("a", "mine", "3")], [("a", "mine", "3")], []),
        ([change("a", "1", "755:folder"), change("a/b", "", "2")], [("a", "1", ""), ("a/b", "", "2")], []),
        ([change("a", "755:folder", "700:folder")], [], []),
        ([change("a", "", "644:~1-2-3")], [], [LEFT_OUT]),
        ([change("a", "1", "644:~1-2-3"), change("a", "644:~1-2-3", "2")], [("a", "1", "2")], []),
        ([change("a", "1", "2", ignored=True)], [], [LEFT_OUT]),
        ([change("a", "", "key", ignored=True), change("a", "key", "")], [], []),
        ([change("a", "1", "2", ignored=True), change("a", "2", "3")], [], [LEFT_OUT]),
        ([change("__pycache__/a.pyc", "", "1", ignored=True)], [], []),
    ],
)
def test_the_net_change(changes, net, remarks):
    diff = net_of(*changes)
    assert brief(diff.changes) == net
    assert diff.remarks == remarks


def test_a_file_that_is_ignored_now_is_left_out_whatever_its_record_says():
    diff = net_of(change("a", "key", ""), ignored_now={"a"})
    assert (diff.changes, diff.remarks) == ([], [LEFT_OUT])


def test_lines_are_counted_from_first_to_last_and_a_move_has_none():
    diff = net_of(
        change("a", "1|2", "1|x|y", added=2, removed=1),
        change("a", "1|x|y", "1|y", removed=1),
        change("from", "p|q", "", removed=2),
        change("to", "", "p|q", added=2),
    )
    assert [(each.path, each.added, each.removed) for each in diff.counts()] == [
        ("a", 1, 1),
        ("from", 0, 0),
        ("to", 0, 0),
    ]
    assert [preview.title.strip() for preview in previews.of_net_diff(diff)] == ["a +1 -1", "from → to"]


def test_files_with_the_same_contents_move_in_pairs():
    diff = net_of(change("a/1", "x", ""), change("a/2", "x", ""), change("b/1", "", "x"), change("b/2", "", "x"))
    assert [(file.moved_from, file.change.path) for file in diff.files()] == [("a/1", "b/1"), ("a/2", "b/2")]


@pytest.mark.parametrize(
    ("one", "remark"),
    [
        (change("/etc/a", "1", "2"), "Left out, as outside the project: /etc/a"),
        (change("a", "gone", "2"), "Left out, as the contents are not kept: a"),
        (change("a", "hunks:", "hunks:@@|+x"), "Left out, as the session's file does not hold the whole change: a"),
    ],
)
def test_what_a_patch_cannot_hold_is_named(one, remark):
    diff = net_of(one)
    assert list(git_patch.patch(diff, prefix="")) == []
    assert diff.remarks == [remark]


@pytest.mark.parametrize(
    ("one", "lines"),
    [
        (change("a", "1", "755:1"), ["old mode 100644", "new mode 100755"]),
        (
            change("a", "1|2", "1|3"),
            ["--- a/sub/a", "+++ b/sub/a", "@@ -1,2 +1,2 @@", " 1", "-2", "+3"],
        ),
        (change("a", "", "1"), ["new file mode 100644", "--- /dev/null", "+++ b/sub/a", "@@ -0,0 +1,1 @@", "+1"]),
    ],
)
def test_a_patch_as_git_writes_it(one, lines):
    head, *rest = b"".join(git_patch.patch(net_of(one), prefix="sub/")).decode().splitlines()
    assert head == "diff --git a/sub/a b/sub/a"
    assert [line for line in rest if not line.startswith("index ")] == lines
