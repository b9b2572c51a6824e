import pytest

from shortlog_core import events as ev
from shortlog_core.changes.reconcile import changes_made, commands_own_changes, cut_short
from support.build import change, version
from support.changes import brief


def writing(*changes, back_to=0):
    return ev.Writing(changes=changes, root="/p", back_to=back_to)


@pytest.mark.parametrize(
    ("planned", "now", "made"),
    [
        (writing(change("a", "1", "2")), {"a": "1"}, []),
        (writing(change("a", "1", "2")), {"a": "600:2"}, [("a", "1", "2")]),
        (writing(change("a", "1", "2")), {"a": "mine"}, []),
        (writing(change("a", "1", "2")), {"a": ""}, []),
        (writing(change("a", "1", "")), {"a": ""}, [("a", "1", "")]),
        (writing(change("d/a", "", "1", folders=1)), {"d": "755:folder", "d/a": ""}, [("d", "", "folder")]),
        (writing(change("a", "755:folder", "2"), back_to=1), {"a": ""}, [("a", "folder", "")]),
    ],
)
def test_what_a_killed_write_had_done(planned, now, made):
    assert brief(changes_made(planned, {path: version(text) for path, text in now.items()})) == made


def test_the_user_is_told_what_a_killed_undo_left():
    planned = writing(change("a", "2", "1"), change("b", "2", "1"), back_to=3)
    text = cut_short("an undo", planned, [change("a", "2", "1")])
    assert text == "The program ended during an undo. Not written: b. /undo 3 does the rest."


def by_others(*changes):
    return ev.Changed(by="edit", changes=changes)


@pytest.mark.parametrize(
    ("claims", "own"),
    [
        ([], [("a", "1", "3")]),
        ([by_others(change("a", "1", "3"))], []),
        ([by_others(change("a", "1", "2"))], [("a", "2", "3")]),
        ([by_others(change("a", "1", "2")), ev.Undone(batch=2, back_to=1, changes=(change("a", "2", "3"),))], []),
        ([writing(change("a", "1", "3"))], []),
        ([writing(change("a", "1", "2"))], [("a", "1", "3")]),
    ],
)
def test_a_command_is_not_credited_with_what_a_log_claims(claims, own):
    assert brief(commands_own_changes([change("a", "1", "3")], claims)) == own


def test_nor_with_the_folder_or_the_mode_of_a_new_file_that_is_being_written():
    found = [change("d", "", "775:folder"), change("d/a", "", "664:1")]
    assert commands_own_changes(found, [writing(change("d/a", "", "644:1", folders=1))]) == []
