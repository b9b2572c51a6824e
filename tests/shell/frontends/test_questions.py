"""Answering questions on a pty."""

import re

from shortlog_core.screen.routing import KEY_REPEAT_SECONDS
from support.world import calls, read, shell, until, write

UP = "\x1b[A"
DOWN = "\x1b[B"


def test_enter_takes_the_mark_which_starts_on_no_for_a_secret(world):
    world.file(".env", "TOKEN=1")
    world.script(calls(write("a", "x")), calls(read(".env")), calls(shell("touch b")))
    with world.repl("go") as screen:
        screen.answer("", "Allow writing a?\n› y ")
        screen.answer("", "› n ")
        screen.answer(DOWN * 9, "Allow this command?")
        screen.idle("All done.")
    assert [event["status"] for event in world.events("tool_result")] == ["ok", "refused", "refused"]


def test_an_unbracketed_paste_that_starts_with_a_line_break_allows_nothing(world):
    world.script(calls(shell("touch a")))
    with world.repl("go") as screen:
        screen.read_question()
        until(lambda: screen.still_for(KEY_REPEAT_SECONDS))  # by now, an Enter alone would allow it
        screen.send("\ruse make\r")
        screen.idle("All done.")
    assert world.results()[0].endswith("use make")


def test_a_yes_with_more_words_is_asked_about_and_the_words_are_kept(world):
    world.script(calls(shell("touch a")), calls(shell("touch b")))
    with world.repl("go") as screen:
        screen.answer("yes but call it b")
        screen.answer("", 'You said "yes but call it b"')
        screen.answer("yes, then stop", "│ touch b")
        screen.answer(UP, 'You said "yes, then stop"')
        screen.idle("All done.")
    assert [path.name for path in world.project.iterdir()] == ["b"]
    assert world.results()[0].endswith("yes but call it b")
    assert world.requests()[-1].messages[-1]["content"] == "yes, then stop"


def test_all_of_a_new_file_is_right_above_its_question_and_show_knows_the_batch(world):
    world.script(calls(write("a.txt", "".join(f"line {number}\n" for number in range(60)))))
    with world.repl("go", cols=60, rows=20) as screen:
        text = screen.see("+line 59\nAllow writing a.txt?")
        assert re.findall(r"\+line (\d+)", text) == [str(number) for number in range(60)]
        screen.say("/show 1")
        screen.see(re.compile(r"(?s)── #1 .*\+line 0\n.*\+line 59\nAllow writing a.txt\?"))


def test_the_model_gets_the_plan_as_the_user_edited_it(world):
    editor = world.file("editor", '#!/bin/sh\necho "2. Test it" >> "$1"')
    editor.chmod(0o755)
    world.env["EDITOR"] = str(editor)
    world.script(calls(("exit_plan_mode", {"plan": "1. Write it"})))
    with world.repl("--approval-mode", "plan", "go") as screen:
        screen.see("Ctrl+G to edit the plan")
        screen.send("\x07")
        screen.answer("yes please", "│ 2. Test it\nGo ahead with your version")
        screen.idle("All done.")
    assert world.results()[0].startswith("The user approved")
    assert world.results()[0].endswith("1. Write it\n2. Test it")


def test_a_dumb_terminal_prints_the_list_and_asks_again(world):
    world.env["TERM"] = "dumb"
    world.script(calls(shell("touch a")))
    with world.repl("go") as screen:
        screen.answer("yes if it is safe", "› y ")
        screen.answer("", "Which do you mean?")
        screen.see("All done.")
    assert world.results()[0].endswith("yes if it is safe")


def test_a_list_opened_over_a_question_closes_alone_and_takes_its_filter_along(world):
    world.script(calls(shell("touch a")))
    with world.repl("go") as screen:
        screen.answer("/model")
        screen.see("Which model?")
        screen.send("qui")
        screen.see('"qui", as typed')
        screen.send("\x1b")
        screen.answer("y")
        screen.see("All done.")
    assert (world.project / "a").exists()
