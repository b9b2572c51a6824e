"""Work on a suggested message is taken over, or leaves no trace."""

from contextlib import contextmanager

import pytest

from support.provider import Reply
from support.world import calls, grep, read, until, write


@contextmanager
def speculated(world, fast):
    """The screen, once the fast model has made its two requests on the suggestion."""
    world.labels(fast)
    world.set(ui={"enableFollowupSuggestions": True, "enableSpeculation": True})
    world.file("notes", "the first version")
    world.script("First.", "Second.")
    with world.repl("-y", "go") as screen:
        screen.see("> check the notes")
        until(lambda: sum(event["purpose"] == "speculation" for event in world.events("request")) == 2)
        yield screen


@pytest.mark.parametrize(
    ("keys", "changed", "taken"), [("\t", False, True), ("\t", True, False), ("other", False, False)]
)
def test_work_on_a_suggestion_is_taken_over_or_leaves_no_trace(world, keys, changed, taken):
    def fast(request):
        if not request.body.get("tools"):
            return Reply("check the notes")
        return calls(read("notes"), write("made", "x")) if request.results else calls(read("notes"))

    with speculated(world, fast) as screen:
        assert world.events("tool_result") == []
        if changed:
            world.file("notes", "another version")
        screen.say(keys)
        assert ("Read notes" in screen.idle("Second.")) == taken
        screen.say("/stats")
        screen.see("speculation")
    assert len(world.results()) == taken
    assert not (world.project / "made").exists()


@pytest.mark.parametrize(("call", "changed"), [(grep("version"), True), (("list_directory", {}), False)])
def test_a_search_is_taken_over_only_if_it_still_finds_the_same(world, call, changed):
    def fast(request):
        if not request.body.get("tools"):
            return Reply("check the notes")
        return Reply("Enough.") if request.results else calls(call)

    with speculated(world, fast) as screen:
        if changed:
            world.file("more", "another version")
        screen.say("\t")
        screen.idle("Second.")
    assert len(world.results()) == (0 if changed else 1)
