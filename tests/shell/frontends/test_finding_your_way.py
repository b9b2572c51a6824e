"""The lists of /model and /rewind, and the folder and the branch in the status line."""

import json
import re

from support.world import calls, shell, write


def settings(world):
    return json.loads((world.config / "settings.json").read_text())


def choose(screen, title, typed=""):
    screen.answer(typed, title)


def test_a_model_from_the_list_is_saved_only_if_the_user_says_so(world):
    with world.repl() as screen:
        screen.say("/model")
        choose(screen, "Which model?", "qui")
        choose(screen, "Use quick for how long?")
        screen.idle("for this session only.")
        screen.say("go")
        screen.idle("Looked around")
        assert settings(world) == world.settings
        screen.say("/model")
        choose(screen, "Which model?")
        choose(screen, "Use quick for how long?", "save")
        screen.idle("Saved in")
    assert settings(world)["model"] == {"name": "quick"}


def test_a_model_found_at_the_server_gets_its_url_saved_only_with_its_name(world):
    world.provider.models = ["large"]
    with world.repl() as screen:
        screen.say("/model --session large")
        screen.idle("for this session only.")
        screen.say("go")
        screen.idle("All done.")
        assert settings(world) == world.settings
        screen.say("/model large")
        screen.idle("Saved in")
    world.query()
    assert len(world.requests("large")) == 2


def test_saving_the_model_of_the_flags_saves_its_url(world):
    with world.repl("-m", "large", "--base-url", world.provider.url) as screen:
        screen.say("/model large")
        screen.idle("Saved in")
    world.query()
    assert len(world.requests("large")) == 1


def test_rewind_goes_back_to_the_message_that_is_picked(world):
    world.script("Because.", calls(write("a", "1\n")))
    world.query("why?")
    world.run("-c", "-y", "-p", "make a")
    with world.repl("-c") as screen:
        screen.idle("All done.")
        screen.say("/rewind")
        choose(screen, "1. #1  1 file  make a", "why")
        screen.answer("y", "from #1 on")
        screen.idle("is a copy of")
        screen.see(re.compile(r"> why\?\n  main · "))
    assert not (world.project / "a").exists()


def test_a_list_of_fixed_choices_keeps_text_that_matches_none(world):
    with world.repl("go") as screen:
        screen.idle("All done.")
        screen.say("/rewind")
        choose(screen, "before which message?", "gox")
        assert "as typed" not in screen.see("Nothing matches")
        screen.send("\x7f\r")
        screen.idle("is a copy of")


def test_a_list_that_opens_late_leaves_the_message_being_typed_alone(world):
    world.script(calls(shell("until [ -e go ]; do sleep 0.05; done")), "First.", "Second.")
    with world.repl("-y", "test it") as screen:
        screen.see("until")
        screen.say("/rewind")
        screen.send("test")
        screen.see(re.compile(r"(?m)^> test$"))
        world.file("go")
        screen.see("your draft is a message", seconds=10)
        screen.send("\r")
        screen.idle("Second.")
    assert [event["text"] for event in world.events("user")] == ["test it", "test"]


def test_the_status_line_follows_the_branch_of_a_linked_worktree(world):
    world.git("init", "-b", "trunk")
    world.git("commit", "--allow-empty", "-m", "one")
    world.git("worktree", "add", "-b", "side", str(world.home / "app"))
    world.project = world.file(world.home / "app/src/a").parent
    with world.repl() as screen:
        screen.see("~/app/src · on side")
        screen.say("!git checkout --detach")
        screen.see(f"~/app/src · (detached at {world.git('rev-parse', 'HEAD')[:8]})")
        world.git("checkout", "-b", "a-branch-with-a-very-long-name")
        screen.resize(60, 20)
        screen.see(re.compile(r"(?m)^  main · default · \S+ tokens · on a-branch-with\S*…$"))
