from collections import defaultdict

import pytest

from shortlog_core.changes import undo_plan as rules
from shortlog_core.changes import undo_text
from shortlog_core.changes.reflog import head_moves
from shortlog_core.changes.steps import changes_of
from shortlog_core.changes.undo import first_to_undo, number_and_paths
from shortlog_core.changes.undo_plan import Present, plan_undo
from shortlog_core.errors import UserError
from shortlog_core.file_version import ABSENT
from support.build import change, version
from support.changes import brief, logged

BIG = "644:~1-1-100"
OTHER_BIG = "644:~2-2-100"
FOLDER = "755:folder"


def command(*changes, **record):
    return logged(*changes, by="command", **record)


def planned(*steps, since=None, room=1000, aside=None, **options):
    """The plan, if the disk is as the steps left it but for what has been changed `since`."""
    versions = defaultdict(lambda: ABSENT)
    versions |= {each.path: each.after for each in changes_of(steps)}
    versions |= {path: version(text) for path, text in (since or {}).items()}
    inside = defaultdict(list)
    for path in (path for path, found in versions.items() if found):
        folder, _, name = path.rpartition("/")
        inside[folder].append(name)
    sizes = {path: 100 for path, found in versions.items() if found.is_unstored}
    stored = {side.content for each in changes_of(steps) for side in (each.before, each.after)} - {"gone"}
    return plan_undo(steps, Present(versions, sizes, inside, stored, aside or {}, room), **options)


def test_only_what_nobody_else_has_changed_goes_back():
    plan = planned(
        logged(
            change("ours", "1", "2"), change("later", "1", "2"), change("between", "1", "2"), change("back", "1", "2")
        ),
        logged(change("ours", "2", "3"), change("between", "mine", "3")),
        since={"later": "mine", "back": "1"},
    )
    assert brief(plan.restore) == [("ours", "3", "1")]
    assert plan.left_alone == ("between", "later")


@pytest.mark.parametrize(
    ("steps", "aside"),
    [
        pytest.param([logged(change("a", "", "1"), change("b", "1", "2"))], set(), id="the model wrote it"),
        pytest.param([command(change("a", "", "1"))], {"a"}, id="a command made it"),
        pytest.param([command(change("a", "1", "2"))], {"a"}, id="a command changed it"),
        pytest.param([logged(change("a", "1", "2"), by="hook")], {"a"}, id="a hook changed it"),
        pytest.param([command(change("a", "", "1")), logged(change("a", "1", "2"))], {"a"}, id="then an edit"),
        pytest.param([command(change("a", "", BIG))], {"a"}, id="it is not stored"),
        pytest.param([logged(change("a", "", BIG), by="undo")], {"a"}, id="an undo brought it"),
        pytest.param([command(change("a", BIG, ""), change("b", "", BIG))], set(), id="it only moves back"),
        pytest.param([command(change("a", "1", "755:1"))], set(), id="only its mode changed"),
        pytest.param([command(change("__pycache__/a", "", "1"))], set(), id="a stored cache"),
    ],
)
def test_what_is_moved_aside(steps, aside):
    plan = planned(*steps)
    assert plan.skipped == {}
    assert plan.aside == aside


@pytest.mark.parametrize(
    ("steps", "options", "skipped"),
    [
        ([command(change("a", "gone", "2"))], {}, {"a": rules.NO_LONGER_KEPT}),
        ([command(change("a", BIG, OTHER_BIG))], {}, {"a": rules.NEVER_KEPT}),
        ([command(change("a", "", "1"), brought_in=("a",))], {}, {"a": rules.FROM_OUTSIDE}),
        (
            [command(change("a", BIG, ""), change("a.gz", "", "1")), command(change("later", "", "2"))],
            {},
            {"a": rules.NEVER_KEPT, "a.gz": rules.MADE_FROM_LOST},
        ),
        (
            [command(change("a", "", BIG), change("b", "", OTHER_BIG), change("small", "", "1"))],
            {"room": 199},
            {"a": rules.NO_ROOM, "b": rules.NO_ROOM},
        ),
        ([command(change(".git", "", FOLDER))], {}, {".git": rules.HISTORY}),
        ([command(change("sub/.git/HEAD", "1", "2"))], {}, {"sub/.git/HEAD": rules.HISTORY}),
        (
            [command(change("r/.git", FOLDER, ""), change("r/.git/HEAD", "1", ""), change("r/.git/pack", BIG, ""))],
            {},
            {"r/.git": rules.WHOLE_REPOSITORY, "r/.git/HEAD": rules.WHOLE_REPOSITORY, "r/.git/pack": rules.NEVER_KEPT},
        ),
        (
            [command(change("d", "", FOLDER), change("d/e", "", FOLDER), change("d/a", "", "1"))],
            {"since": {"d/e/mine": "1"}},
            {"d": rules.FOLDER_NOT_EMPTY, "d/e": rules.FOLDER_NOT_EMPTY},
        ),
        ([command(change("d/a", "1", ""))], {"since": {"d": "link:x"}}, {"d/a": rules.FOLDER_REPLACED}),
        ([logged(change("d/a", "", "1", folders=1))], {"since": {"d": FOLDER, "d/mine": "1"}}, {}),
    ],
)
def test_what_stays_and_why(steps, options, skipped):
    plan = planned(*steps, **options)
    assert plan.skipped == skipped
    assert skipped.keys().isdisjoint(each.path for each in plan.restore)


def test_a_file_that_is_not_stored_comes_back_from_where_it_is():
    assert planned(command(change("a", BIG, ""), change("b", "", BIG))).sources == {"a": "b"}
    assert planned(logged(change("a", BIG, ""), by="undo"), aside={"~1-1-100": "/kept/a"}).sources == {"a": "/kept/a"}


def test_chosen_paths_take_their_folders_and_their_files_along():
    steps = [command(change("d", FOLDER, ""), change("d/a", "1", ""), change("d/b", "2", ""), change("e/c", "", "3"))]
    assert [each.path for each in planned(*steps, chosen=["d/a", "e"]).restore] == ["d", "d/a", "e/c"]


def test_a_plan_after_the_question_does_nothing_that_was_not_listed():
    steps = [logged(change("a", "1", "2"), change("b", "1", "2"), change("c", "1", "2"))]
    asked = planned(*steps, since={"b": "mine"})
    plan = planned(*steps, since={"c": "mine"}, approved=asked)
    assert brief(plan.restore) == [("a", "2", "1")]


def test_the_question_lists_files_and_not_the_folders_that_go_with_them():
    many = [change(f"many/{number}", "", "x") for number in range(51)]
    plan = planned(
        logged(change("new/a", "", "1", folders=1), change("b", "1", "2"), *many),
        command(change("dump", "", BIG), change("empty", FOLDER, "")),
    )
    assert undo_text.subject(plan, first=3) == "Undo the changes to 54 files from #3 on"
    assert list(undo_text.actions(plan)) == [
        "restore b",
        "restore empty/",
        "delete  51 paths in many/",
        "delete  new/a",
        "move aside dump",
    ]


STEPS = [
    logged(change("a", "1", "2"), batch=1),
    logged(change("d/b", "1", "2"), batch=2),
    command(change("__pycache__/a", "", "1"), batch=3),
]


@pytest.mark.parametrize(
    ("steps", "argument", "first"),
    [
        (STEPS, "", 2),
        (STEPS, "a", 1),
        (STEPS, "@d", 2),
        (STEPS, "#1 d", 1),
        (STEPS, "3", 3),
        ([command(gap="x")], "", 1),
    ],
)
def test_where_an_undo_starts(steps, argument, first):
    assert first_to_undo(steps, *number_and_paths(argument)) == first


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("4", "No batch from #4 on has changed a file."),
        ("2 a", "No batch from #2 on has changed a."),
        ("'x y'", "No batch has changed x y."),
        ("'x", "The paths cannot be read"),
    ],
)
def test_an_undo_with_nothing_to_take_back(argument, message):
    with pytest.raises(UserError, match=message):
        first_to_undo(STEPS, *number_and_paths(argument))


@pytest.mark.parametrize(
    ("new", "message", "is_commit", "brings_files"),
    [
        ("bbb", "commit: Fix: the date", True, False),
        ("bbb", "commit (amend): Fix", True, False),
        ("bbb", "merge topic: Fast-forward", True, True),
        ("bbb", "checkout: moving from main to topic", False, True),
        ("aaa", "checkout: moving from main to new", False, False),
        ("bbb", "pull --rebase (pick): Fix", False, True),
    ],
)
def test_what_a_line_of_the_reflog_says(new, message, is_commit, brings_files):
    [move] = head_moves(f"aaa {new} A Name <a@example.invalid> 1700000000 +0100\t{message}\nhalf a li")
    assert (move.time, move.is_commit, move.brings_files) == (1700000000, is_commit, brings_files)


@pytest.mark.parametrize(
    ("moves", "standing"),
    [
        (["a b commit", "b c commit"], ["b", "c"]),
        (["a b commit", "b c commit (amend)"], ["c"]),
        (["a b commit", "b c commit", "c d commit", "d b reset"], ["b"]),
        (["a b commit", "b b reset"], ["b"]),
    ],
)
def test_only_the_commits_that_still_stand_are_said_to_stay(moves, standing):
    lines = ("{} {} A <a@example.invalid> 1 +0000\t{}: x".format(*move.split(maxsplit=2)) for move in moves)
    said = undo_text.commits_that_stay(head_moves("\n".join(lines)))
    assert list(said) == [f"The commit {commit} stays: x" for commit in standing]
