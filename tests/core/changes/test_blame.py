import pytest

from shortlog_core.changes.blame import Origin, blame, history_of
from support.build import change, version
from support.changes import load, logged

OLD = "user one|user two"
NEW = "user one|agent line|user two"
ADDED = change("f", OLD, NEW)
REMOVED = change("f", NEW, OLD)

HISTORIES = {
    "an edit": ([logged(ADDED)], NEW, [None, 1, None]),
    "the user's later line": ([logged(ADDED)], f"mine here|{NEW}", [None, None, 1, None]),
    "the user's line in between": (
        [logged(ADDED), logged(change("f", f"mine here|{NEW}", f"mine here|{NEW}|last"))],
        f"mine here|{NEW}|last",
        [None, None, 1, None, 2],
    ),
    "a line that moved": (
        [
            logged(change("f", "aaaa|bbbb", "agent|}|aaaa|bbbb")),
            logged(change("f", "agent|}|aaaa|bbbb", "bbbb|aaaa|agent|}")),
        ],
        "bbbb|aaaa|agent|}",
        [None, None, 1, 1],
    ),
    "undone": ([logged(ADDED), logged(REMOVED, by="undo")], OLD, [None, None]),
    "undone and made again": ([logged(ADDED), logged(REMOVED, by="undo"), logged(ADDED)], NEW, [None, 3, None]),
    "undone, and made again beside a copy": (
        [logged(ADDED), logged(REMOVED, by="undo"), logged(ADDED, command="cp f f.bak; sed -i '1aagent line' f")],
        NEW,
        [None, 3, None],
    ),
    "undone and brought back": (
        [logged(ADDED), logged(REMOVED, by="undo"), logged(ADDED, by="undo")],
        NEW,
        [None, 1, None],
    ),
    "the user's line, deleted and brought back": ([logged(REMOVED), logged(ADDED, by="undo")], NEW, [None] * 3),
    "stashed and popped": (
        [logged(ADDED), logged(REMOVED, command="git stash"), logged(ADDED, command="git stash pop")],
        NEW,
        [None, 1, None],
    ),
    "renamed": (
        [logged(change("e", OLD, NEW)), logged(change("e", NEW, ""), change("f", "", NEW), command="mv e f")],
        NEW,
        [None, 1, None],
    ),
    "renamed and edited at once": (
        [logged(change("e", OLD, NEW)), logged(change("e", NEW, ""), change("f", "", f"{NEW}|more"))],
        f"{NEW}|more",
        [None, 1, None, 2],
    ),
    "an edit and its hook in one record": (
        [logged(change("f", OLD, "user one|draft|user two"), change("f", "user one|draft|user two", NEW))],
        NEW,
        [None, 1, None],
    ),
    "a hook after a call": ([logged(ADDED, by="hook", call_id="c")], NEW, [None, 1, None]),
    "a hook after the turn": ([logged(ADDED, by="hook")], NEW, [None] * 3),
    "found on resuming": ([logged(ADDED, by="command", late=True)], NEW, [None] * 3),
    "a killed edit": ([logged(ADDED, late=True)], NEW, [None, 1, None]),
    "a script": ([logged(ADDED, command="./generate")], NEW, [None, 1, None]),
    "a script in which git merged": ([logged(ADDED, command="./sync", from_git=True)], NEW, [None] * 3),
    "a copy": ([logged(ADDED, command="cp vendor/f f")], NEW, [None] * 3),
    "a merge in another shell": ([logged(ADDED, command="bash -c 'git merge --squash x'")], NEW, [None] * 3),
    "a copy two shells down": ([logged(ADDED, command="""sh -ec "bash -lc 'cp e f'" """)], NEW, [None] * 3),
    "a copy, and a line of its own": ([logged(ADDED, command="cp e f; sed -i '1aagent line' f")], NEW, [None, 1, None]),
    "contents that are no longer kept": ([logged(change("f", "gone", NEW))], NEW, [None] * 3),
    "another agent's hunk": ([logged(change("f", "hunks:", "hunks:@@| user one|+agent line"))], NEW, [None, 1, None]),
    "a hunk that fits twice": ([logged(change("f", "hunks:", "hunks:@@|+twice"))], "twice|twice", [None, None]),
}


@pytest.mark.parametrize("name", HISTORIES)
def test_the_batch_behind_each_line(name):
    steps, now, batches = HISTORIES[name]
    origins = [Origin("session", "label", step._replace(batch=number)) for number, step in enumerate(steps, start=1)]
    owned = blame("f", load(version(now)), history_of("f", origins), load)
    assert [owner and owner.step.batch for owner in owned.owners] == batches
