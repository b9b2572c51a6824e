import hashlib

import pytest

from shortlog_core import events as ev
from shortlog_core.errors import ToolError
from shortlog_core.session.seen import SeenFiles, version_of
from support.build import batch, change, events_of, step
from support.world import read, shell

AGENT = ("agent", {"description": "d", "prompt": "p"})


def reading(data):
    return step(read("a"), seen=(ev.Seen("a", version_of(data)),))


def changing(before, after, call=None):
    hashes = [hashlib.sha256(data).hexdigest() for data in (before, after)]
    return step(call or shell("sed -i s/x/y/ a"), changes=(change("a", *hashes),))


def seen_after(*steps):
    seen = SeenFiles()
    for one in steps:
        for event in events_of(batch(one)):
            seen.apply(event)
    return seen


def may_edit(seen, data):
    try:
        seen.check_unchanged("a", data)
    except ToolError:
        return False
    return True


@pytest.mark.parametrize(
    ("later", "on_disk", "expected"),
    [
        ([changing(b"1", b"2")], b"2", True),
        ([changing(b"1", b"2"), changing(b"2", b"3")], b"3", True),
        ([changing(b"1", b"2")], b"the user's, afterwards", False),
        ([changing(b"the user's, before", b"2")], b"2", False),
        ([changing(b"1", b"2", call=AGENT)], b"2", False),
    ],
)
def test_only_the_models_own_commands_leave_a_file_editable(later, on_disk, expected):
    assert may_edit(seen_after(reading(b"1"), *later), on_disk) is expected


def test_what_a_command_changed_is_not_overwritten_until_it_is_read():
    edited = step(read("a"), seen=(ev.Seen("a", version_of(b"3"), read=False),))
    steps = [reading(b"1"), changing(b"1", b"2"), edited]
    with pytest.raises(ToolError, match="Read it again"):
        seen_after(*steps).check_may_discard("a")
    seen_after(*steps, reading(b"3")).check_may_discard("a")
