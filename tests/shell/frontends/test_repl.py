"""The installed command on a pty."""

import json
import re
import threading

import pytest

from support.provider import Provider, Reply
from support.world import IDLE, calls, edit, grep, processes_in, read, shell, until


def test_a_turn_with_labels_a_question_and_a_replay(either):
    def label(request):
        is_edit = "Edited" in str(request.messages[-1])
        return Reply("Changed one to two" if is_edit else "Read the notes")

    either.labels(label)
    path = either.file("a.txt", "one\n")
    either.script(calls(read("a.txt"), grep("one"), text="Looking."), calls(edit("a.txt", "one", "two")))
    with either.repl() as screen:
        screen.see(IDLE)
        screen.say("change it")
        assert "│ 1 -one\n│ 1 +two\nAllow editing a.txt?" in screen.see("Allow")
        screen.answer("y")
        text = screen.idle("Changed one to two  #2")
        assert '✓ Read the notes · 2 tools  #1\n  a.txt, "one"\n' in text
        assert "●" not in text
        assert "Allow" not in text
        assert path.read_text() == "two\n"
        screen.send("\x0f")
        assert screen.see("● Changed one to two").count("Read the notes") == 2
        screen.say("/stats")
        assert re.search(r"main +3 .*\nlabels +2 ", screen.see("2 shown"))
        assert screen.quit() == 0
        assert len(either.provider.requests) == 5
        assert not re.search(rb"\x1b\[(?:[23]J|\?1049h|\?47h)", screen.raw)


def test_twenty_batches_all_keep_their_labels_in_order(either):
    def late_label(request):
        """Comes only once the next batch, if there is one, has run too."""
        number = int(re.search(r"part(\d+)", request.messages[-1]["content"])[1])
        until(lambda: len(either.requests()) > min(number + 2, 20))
        return Reply(f"Read part{number}")

    either.set(ui={"compactMode": False})
    either.labels(late_label)
    for number in range(20):
        names = [either.file(f"part{number}{letter}").name for letter in "abcd"]
        either.script(calls(*map(read, names)))
    with either.repl("go", rows=24) as screen:
        screen.see("● Read part19", 90)
        text = screen.idle("All done.")
    assert re.findall(r"part(\d+)d +│\n╰─+╯\n● Read part(\d+)\n", text) == [(str(n), str(n)) for n in range(20)]


def test_a_hanging_label_holds_up_no_text_and_ctrl_c_cancels_it(world):
    release = threading.Event()
    world.labels(lambda request: release.wait(60) and Reply("Too late"))
    world.script(calls(grep("x")))
    with world.repl("go") as screen:
        screen.idle("All done.")
        until(lambda: world.requests("quick"))
        screen.send("\x03")
        until(lambda: world.events("label"))
        release.set()
        assert world.events("label")[0]["outcome"] == "cancelled"
        assert screen.quit() == 0
        assert '✓ Searched for "x"' in screen.text()


def test_a_message_during_a_batch_waits_and_an_interrupt_leaves_a_valid_history(world):
    world.script(
        calls(shell("echo tick; until [ -e go ]; do sleep 0.05; done")), calls(shell("echo begun; sleep 99"), read("a"))
    )
    with world.repl("-y", "start") as screen:
        assert "Running" in screen.see("│ tick")
        screen.say("also this")
        screen.see("queued: also this")
        world.file("go")
        screen.see("│ begun")
        assert [message["role"] for message in world.requests()[1].messages[-3:]] == ["tool", "assistant", "user"]
        screen.send("\x1b")
        assert "■ Stopped running" in screen.idle("Interrupted.")
        screen.say("do something else")
        screen.idle("All done.")
        assert "begun" in world.results()[1]
        assert "interrupted" in world.results()[2]
        assert processes_in(world.project) == [screen.proc.pid]


class SlowList:
    """A server's list of models, which it gives only once it is released."""

    def __init__(self, *names):
        self.names = names
        self.asked_for = threading.Event()
        self.release = threading.Event()

    def __iter__(self):
        self.asked_for.set()
        self.release.wait(60)
        return iter(self.names)


def test_esc_also_stops_a_command_that_runs_beside_the_turn(world):
    world.script(calls(shell("echo begun; sleep 99")))
    with world.repl("-y", "go") as screen:
        screen.see("│ begun")
        world.provider.models = listing = SlowList("large", "small")
        screen.say("/model large")
        until(listing.asked_for.is_set)
        screen.send("\x1b")
        screen.idle("Interrupted.")
        listing.release.set()
        screen.say("/model --fast small")
        assert "Model: large" not in screen.idle("Fast model: small")


def test_a_retry_is_visible_and_can_be_interrupted(world):
    world.script(Reply("First line.\n" + "x" * 900, cut=True), Reply(status=429, headers={"Retry-After": "99"}))
    with world.repl("go") as screen:
        screen.see("Retrying in 1m 39s")
        screen.send("\x03")
        assert screen.idle("Interrupted.").count("First line.") == 1


def test_a_line_begun_before_a_question_appears_does_not_answer_it(world):
    def asks_once_released(request):
        release.wait(60)
        return world.replies.popleft()

    release = threading.Event()
    world.main = asks_once_released
    world.script(calls(shell("touch made")), "All done.")
    with world.repl("go") as screen:
        until(world.requests)
        screen.send("y")
        screen.see("> y\n")
        release.set()
        screen.answer("es")
        screen.see("queued: yes")
        screen.answer("n")
        assert "Did not run touch made" in screen.see("All done.")
    assert not (world.project / "made").exists()


def test_a_tall_command_is_printed_whole_and_always_covers_it(world):
    command = "".join(f"touch f{number}\n" for number in range(40)) + "echo '\x1b[2K\r[/bold]'"
    world.script(calls(shell(command)), calls(shell(command)))
    with world.repl("go", cols=40, rows=10) as screen:
        text = screen.see("Allow")
        assert re.findall(r"│ touch f(\d+)", text) == [str(number) for number in range(40)]
        assert text.index(r"echo '\x1b[2K\r[/bold]'") < text.index("Allow")
        screen.answer("a")
        screen.see("All done.")
    assert [event["status"] for event in world.events("tool_result")] == ["ok", "ok"]


def test_resizing_while_streaming_leaves_no_ghosts(world):
    world.script(
        Reply(
            "".join(f"行{number}号 😀 some words\n\n" for number in range(60)) + "End.", chunk_size=7, chunk_delay=0.01
        )
    )
    with world.repl("go") as screen:
        for number, size in ((5, (40, 30)), (20, (120, 40)), (35, (40, 40))):
            screen.see(f"行{number}号")
            screen.resize(*size)
        text = screen.idle("End.")
    assert re.findall(r"行(\d+)号", text) == [str(number) for number in range(60)]
    assert text.count("main · default") == 1
    # A resize can put the cursor in the corner, and tmux keeps a copy of a screen that is erased from there.
    assert screen.raw.count(b"\x1b[J") == screen.raw.count(b"\x1b[C\x1b[J") > 0


def test_a_window_that_loses_rows_loses_no_printed_line(world):
    lines = [f"Line {number} of some words." for number in range(40)]
    world.script(Reply("\n\n".join(lines), chunk_size=5, chunk_delay=0.01))
    with world.repl("go") as screen:
        for number, rows in enumerate((25, 20, 15, 10), 3):
            screen.see(lines[5 * number])
            screen.resize(100, rows)
        text = screen.idle(lines[-1])
    assert [line for line in text.split("\n") if line.startswith("L")] == lines


def test_an_interrupt_at_a_question_does_not_say_that_the_command_ran(world):
    world.script(calls(shell("make")))
    with world.repl("go") as screen:
        screen.see("Allow")
        screen.send("\x1b")
        assert "⊘ Did not run make" in screen.idle("Interrupted.")
    assert len(world.requests()) == 1


def test_a_huge_paste_is_one_message_and_a_huge_code_block_seals_line_by_line(world):
    pasted = "a line of the log\r" * 60_000
    world.script(
        Reply("```python\n" + "".join(f"x{number} = 1\n" for number in range(5000)) + "```\nEnd.", chunk_size=500)
    )
    with world.repl() as screen:
        screen.see(IDLE)
        screen.send(f"see \x1b[200~{pasted}\x1b[201~")
        screen.see("> see [Pasted #1: 60,000 lines]")
        screen.send("\r")
        until(lambda: b"End." in screen.raw, 90)
        assert re.findall(r"x(\d+) = 1", screen.idle("End.")) == [str(number) for number in range(5000)]
    assert world.requests()[0].messages[-1]["content"] == "see " + pasted.replace("\r", "\n").strip()


def test_the_input_line(world):
    world.file("src/login.py", "the code")
    world.file("ignored/login.py")
    world.file(".gitignore", "ignored/")
    world.file(".shortlog/commands/review.md", "---\ndescription: Review a file\n---\nReview $ARGUMENTS well.")
    editor = world.file("editor", '#!/bin/sh\necho " and more" >> "$1"')
    editor.chmod(0o755)
    world.env["EDITOR"] = str(editor)

    def sent(number):
        until(lambda: len(world.requests()) == number)
        screen.idle(re.compile(rf"(?s)(All done.*?){{{number}}}"))
        return world.requests()[-1].messages[-1]["content"]

    with world.repl() as screen:
        screen.see(IDLE)
        screen.send("one\ntwo\x1b\rthree\r")
        assert sent(1) == "one\ntwo\nthree"
        screen.send("/rev")
        screen.see("Review a file")
        screen.send("\t@lgn")
        assert "ignored" not in screen.see("src/login.py")
        screen.send("\t\r")
        assert sent(2) == 'Review @src/login.py well.\n\n<file path="src/login.py">\nthe code\n</file>'
        screen.say("!echo from me")
        screen.idle("\n  from me")
        screen.send("draft\x07")
        screen.see("> draft and more")
        screen.send("\r")
        assert sent(3).endswith("\n\ndraft and more")
        assert "from me" in sent(3)
        screen.send("\x12thre")
        screen.see("search: thre")
        screen.send("\r\x1b[Z\r")
        assert sent(4) == "one\ntwo\nthree"
        screen.see("main · auto-edit")
        assert [event["mode"] for event in world.events("mode")] == ["default", "auto-edit"]
        screen.say("/nope")
        screen.see("There is no command /nope")


def test_model_fast_is_saved_warns_and_backfills_nothing(world):
    with Provider(lambda request: Reply("Searched afar")) as other:
        world.settings["modelProviders"]["openai"].append({"id": "far", "baseUrl": other.url})
        path = world.config / "settings.json"
        path.write_text(before := "// mine\n" + json.dumps(world.settings))
        world.script(calls(grep("x")), "First.", calls(grep("y")))
        with world.repl("go") as screen:
            screen.idle("First.")
            screen.say("/model --fast far")
            screen.idle("Labels send pieces of your files")
            screen.say("again")
            screen.see("Searched afar  #2")
    assert len(other.requests) == 1
    assert path.read_text().replace('"fastModel": "far", ', "") == before


def test_stats_and_model_say_why_labels_fail(world):
    world.labels(lambda request: Reply(status=401, error="bad key"))
    world.script(calls(grep("x")))
    with world.repl("go") as screen:
        until(lambda: world.sessions() and world.events("label"))
        assert "bad key" not in screen.idle("All done.")
        screen.say("/stats")
        screen.say("/model")
        assert screen.see("Last failure").count("bad key. Check MY_KEY") == 2


def test_the_first_run_asks_for_a_model_and_saves_it(world):
    (world.config / "settings.json").unlink()
    world.env["DEEPSEEK_API_KEY"] = "unused-key"
    with world.repl("hello") as screen:
        assert "1. deepseek/" in screen.see("Which model?")
        assert world.provider.connections == []
        screen.say(f"main {world.provider.url}")
        screen.idle("All done.")
    assert world.run("-p", "again").stdout == "All done.\n"


@pytest.mark.parametrize("on", [True, False])
def test_suggestions(world, on):
    world.labels(lambda request: Reply("run the tests"))
    world.set(ui={"enableFollowupSuggestions": on} if on else {})
    with world.repl("go") as screen:
        screen.idle("> run the tests" if on else "All done.")
        if on:
            screen.send("\t\r")
            screen.see(re.compile(r"(?s)All done.*All done.*> run the tests"))
            screen.send("x")
            screen.see("> x\n")
            assert world.requests()[1].messages[-1]["content"] == "run the tests"
        screen.send("\x15/stats\r")
        assert ("\nsuggestions" in screen.see("Labels: 0 shown")) is on


def test_at_rest_nothing_is_written_and_no_color_is_honoured(world):
    world.env["NO_COLOR"] = "1"
    world.script(calls(read("nope")), "```py\nimport x\n```\nDone.")
    with world.repl("go") as screen:
        screen.idle("Done.")
        until(lambda: screen.still_for(1))
        assert not re.search(rb"\x1b\[(?:\d+;)*[349]\d[;m]", screen.raw)


def test_a_dumb_terminal_gets_plain_output(world):
    world.env["TERM"] = "dumb"
    world.script(calls(shell("touch made")))
    with world.repl() as screen:
        screen.see(">")
        screen.say("go")
        screen.answer("y")
        screen.see("All done.")
        assert screen.quit() == 0
        assert b"\x1b" not in screen.raw
    assert (world.project / "made").exists()


def test_the_demo_needs_nothing_and_leaves_nothing(world):
    (world.config / "settings.json").unlink()
    with world.repl("--demo") as screen:
        text = screen.idle("Reran the login tests")
        assert "scripted" in text
        assert "1 failed, 2 passed" in text
        assert "3 passed" in text
        screen.send("\x0f")
        screen.see("● Fixed the session expiry check")
        assert screen.quit() == 0
    assert not world.data.exists()
    assert not list((world.home.parent / "tmp").iterdir())


def held_at_the_start(world):
    """Makes the import of prompt-toolkit wait until the returned file exists."""
    gate, site = world.home / "gate", world.home / "site"
    site.mkdir()
    (site / "sitecustomize.py").write_text(
        "import os, sys, time\n"
        "def hold(event, details):\n"
        f"    while event == 'import' and details[0] == 'prompt_toolkit' and not os.path.exists({str(gate)!r}):\n"
        "        time.sleep(0.01)\n"
        "sys.addaudithook(hold)\n"
    )
    world.env["PYTHONPATH"] = str(site)
    return gate


def test_keys_typed_before_the_input_line_has_loaded_are_echoed_and_kept(world):
    gate = held_at_the_start(world)
    with world.repl() as screen:
        screen.see(">")
        screen.send("héllx\x7fo")
        assert not IDLE.search(screen.see("> héllo"))
        assert not screen.kernel_echo()
        screen.send(" \x1b[200~one\rtwo\x1b[201~\rnext")
        gate.touch()
        text = screen.idle("All done.")
        assert world.requests()[0].messages[-1]["content"] == "héllo one\ntwo"
        assert text.count("héllo") == 1
        assert "\n> next\n" in text
        screen.send("\x15")
        assert screen.quit() == 0
        assert screen.kernel_echo()


@pytest.mark.parametrize(("key", "status"), [("\x03", 130), ("", 2)])
def test_a_start_that_is_given_up_leaves_the_terminal_as_it_was(world, key, status):
    gate = held_at_the_start(world)
    world.set(fastModel=5)
    with world.repl() as screen:
        screen.see(">")
        if key:
            screen.send(key)
        else:
            gate.touch()
        assert screen.proc.wait(20) == status
        assert screen.kernel_echo()
        text = screen.see("" if key else "fastModel must be a string")
        assert "Traceback" not in text
        until(lambda: ">" not in screen.text())


def test_an_interrupt_while_the_stand_in_line_starts_leaves_the_terminal_as_it_was(world):
    (world.home / "sitecustomize.py").write_text(
        "import signal, threading\nthreading.Thread.start = lambda self: signal.raise_signal(signal.SIGINT)\n"
    )
    world.env["PYTHONPATH"] = str(world.home)
    with world.repl() as screen:
        assert screen.proc.wait(20) == 130
        assert screen.kernel_echo()


def test_words_at_a_question_refuse_the_rest_of_the_batch_and_reach_the_model(world):
    path = world.file("data")
    world.script(calls(shell("rm data"), shell("touch other"), read("data")))
    with world.repl("go") as screen:
        screen.read_question()
        screen.send("y")
        screen.see("> y\n")
        screen.say("ou must not delete that")
        assert 'rm data · refused: "you must not delete that"' in screen.idle("All done.")
    assert [*world.project.iterdir()] == [path]
    assert [event["status"] for event in world.events("tool_result")] == ["refused"] * 3
    assert world.results()[0].endswith("said:\nyou must not delete that")
