"""Rules and answers, from the settings and the terminal to the disk."""

import os
import re

from support.world import calls, edit, read, shell, write


def script(code):
    return shell(f"python3 <<'EOF'\n{code}\nEOF")


def test_always_is_not_offered_for_a_heredoc(world):
    world.script(calls(script("print(1)")))
    with world.repl() as screen:
        screen.say("go")
        assert "always" not in screen.see("n  no").partition("Allow this command")[2]


def test_a_saved_rule_covers_no_input_in_a_later_run(world):
    world.script(calls(shell("tee log")))
    with world.repl() as screen:
        screen.say("go")
        screen.answer("always")
        screen.idle("All done.")
    alone, fed = world.use(shell("tee log"), shell("echo a | tee log"), mode="default")
    assert not alone.startswith("Refused")
    assert fed.startswith("Refused")


def test_the_status_line_says_that_edits_run_unasked(world):
    world.file("a", "one\n")
    world.script(calls(edit("a", "one", "two")))
    with world.repl() as screen:
        screen.say("go")
        screen.answer("a")
        assert "default · edits allowed" in screen.idle("All done.")


def test_a_rule_holds_for_a_folder_that_is_a_link(world, tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "linked").symlink_to("private")
    told = world.use(write(f"{tmp_path}/linked/a", "x"), mode="default", allowed_tools=[f"Edit(/{tmp_path}/linked/**)"])
    assert told[0].startswith("Created")


def test_a_deny_rule_holds_in_any_case_on_a_disk_that_ignores_it(world, monkeypatch):
    world.file("Secrets/x")
    world.set(permissions={"deny": ["Read(secrets/**)"]})
    assert "text" in world.use(read("Secrets/x"))[0]

    def in_any_case(path):
        folder, name = os.path.split(path)
        return exists(path) or (os.path.isdir(folder) and name.lower() in map(str.lower, os.listdir(folder)))

    exists = os.path.lexists
    monkeypatch.setattr(os.path, "lexists", in_any_case)
    assert world.use(read("Secrets/x"))[0].startswith("Refused")


def test_a_description_is_shown_once_and_the_way_to_interrupt_stays_in_sight(world):
    description = "Wait for the file that tells this long and slow command to come to its end"
    command = "until [ -e go ]; do sleep 0.05; done"
    world.script(calls(shell(command, description=description)))
    with world.repl() as screen:
        screen.say("go")
        assert screen.see("Allow this command?").count(description) == 1
        screen.answer("a")
        screen.see(re.compile("Wait for the file.*default.*Esc interrupts"))
        world.file("go")
        screen.idle("All done.")
