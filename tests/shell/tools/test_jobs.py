import re
import shutil
import socket
from pathlib import Path

import pytest

from shortlog_core import limits
from support.provider import Reply
from support.world import calls, grep, processes_in, read, shell, until, write

UNTIL_GO = "until [ -e go ]; do sleep 0.05; done"


def job(number, action="output", **more):
    return "job", {"id": number, "action": action, **more}


def background(command):
    return shell(command, is_background=True)


def test_a_job_is_read_waited_for_and_stopped(world):
    _, _, looked, waited_in_vain, _, waited, stopped, unknown = world.use(
        background("echo one; until [ -e go ]; do sleep 0.05; done; echo two; exit 3"),
        background("sleep 99"),
        job(1),
        job(2, "wait", timeout=50),
        shell("touch go"),
        job(1, "wait"),
        job(2, "stop"),
        job(7),
    )
    assert looked.startswith("one\n[Job 1: running")
    assert "running" in waited_in_vain
    assert waited.startswith("two\n[Job 1: failed with exit code 3")
    assert "stopped" in stopped
    assert unknown == "There is no job 7. The jobs are: 1, 2."
    assert world.requests()[-1].messages[-1]["role"] == "tool"  # it has heard of both ends already
    assert processes_in(world.project) == []


def test_a_jobs_end_gives_the_model_one_turn_which_is_not_the_users(world):
    hook = {"type": "command", "command": "echo >> $TMPDIR/prompts"}
    world.set(hooks={"UserPromptSubmit": [{"hooks": [hook]}]})
    world.script(calls(background(f"{UNTIL_GO}; ls nowhere | cat")))
    with world.repl("-y") as screen:
        screen.say("start")
        screen.idle("All done.")
        assert "even if you have ended your turn" in world.results()[0]
        world.script(calls(write("nowhere", "x")), "Heard.", "Again.")
        world.file("go")
        screen.see("✗ Job 1 failed")
        screen.idle("Heard.")
        assert "Going on after job 1." in screen.text()
        screen.say("and?")
        screen.idle("Again.")
        screen.say("/log")
        screen.see("#1 ✗ Tried to list nowhere")
        screen.see("In all: 2 requests")
    assert str(world.requests()[-1].messages).count("[Job 1,") == 1
    assert [event["text"] for event in world.events("user")] == ["start", "and?"]
    assert Path(world.env["TMPDIR"], "prompts").read_text() == "\n\n"
    assert "· Going on after job 1" in world.run("--grep", "Heard").stdout


def test_the_turn_waits_while_the_user_types(world):
    world.script(calls(background(UNTIL_GO), background("until [ -e more ]; do sleep 0.05; done")))
    with world.repl("-y") as screen:
        screen.say("start")
        screen.idle("All done.")
        world.script("Answered.", "Woken.")
        screen.send("what")
        screen.see("> what")
        world.file("go")
        screen.see("Job 1 ended")
        until(lambda: screen.still_for(1.5))  # long enough for the turn to have begun
        screen.say(" now?")
        screen.idle("Answered.")
        assert "[Job 1," in str(world.requests()[-1].messages)
        screen.send("never mind")
        screen.see("> never mind")
        world.file("more")
        screen.see("Job 2 ended")
        screen.send("\x03")
        screen.idle("Woken.")
    assert [event["jobs"] for event in world.events("woken")] == [[2]]


def test_no_turn_begins_past_the_limit_on_requests(world):
    world.script(calls(background(UNTIL_GO)))
    with world.repl("-y", "--max-session-turns", "2") as screen:
        screen.say("start")
        screen.idle("All done.")
        world.file("go")
        screen.see("Job 1 ended")
        until(lambda: screen.still_for(1.5))
    assert world.events("woken") == []


def test_no_turn_begins_once_the_budget_is_spent(world):
    world.by_name()
    world.script(calls(background(UNTIL_GO)), Reply("Started.", cached=100_000))  # about $0.03
    with world.repl("-y", "-m", "anthropic/claude-sonnet-4-5", "--max-budget-usd", "0.02", "start") as screen:
        screen.idle("Started.")
        world.file("go")
        screen.see("Job 1 ended")
        until(lambda: screen.still_for(1.5))
    assert world.events("woken") == []


def test_the_turn_waits_while_a_list_is_open(world):
    world.script(calls(background(UNTIL_GO)), "Started.", "Woken.")
    with world.repl("-y", "start") as screen:
        screen.idle("Started.")
        screen.say("/model")
        screen.see("Which model?")
        world.file("go")
        screen.see("Job 1 ended")
        until(lambda: screen.still_for(1.5))
        assert world.events("woken") == []
        screen.send("\x1b")
        screen.idle("Woken.")


def test_a_job_that_ends_during_the_last_reply_wakes_the_model_until_the_cap(world):
    def reply(request):
        turn, is_last_reply = divmod(len(world.requests()) - 1, 2)
        if not is_last_reply:
            return calls(background(f"until [ -e go{turn} ]; do sleep 0.05; done"))
        world.file(f"go{turn}")
        until(lambda: len(world.events("job_ended")) > turn)
        return Reply(f"Turn {turn}.")

    world.main = reply
    with world.repl("-y", "start") as screen:
        screen.see(f"Turn {limits.WAKE_UPS}.")
        screen.see("now waits for your message", seconds=10)
    assert len(world.events("woken")) == limits.WAKE_UPS


def test_without_the_repl_the_model_is_told_to_wait(world):
    delegate = ("agent", {"description": "d", "prompt": "p"})
    world.script(calls(background("sleep 99"), delegate), calls(background("sleep 99")))
    world.query(approval_mode="yolo")
    *_, of_subagent, of_main = world.requests()
    assert of_subagent.results[0].startswith("Started as job 2.\n[Its end will not give you another turn.")
    assert of_main.results[0].startswith("Started as job 1.\n[It is stopped when you give your final answer.")


def test_a_running_command_moves_to_the_background_and_a_queued_message_comes_back(world):
    world.script(calls(shell("echo so-$((1+1)); sleep 99")))
    with world.repl("-y") as screen:
        screen.say("start")
        screen.see("so-2")
        screen.say("oops")
        screen.see("queued: oops")
        screen.send("\x1b[A")
        screen.see("> oops")
        screen.send("\x15\x02")
        screen.see("All done.")
        screen.say("/jobs")
        screen.see("running for")
        screen.say("/jobs stop 1")
        screen.see("Job 1 is stopped.")
    assert re.match(r"so-2\n\[The user moved it to the background as job 1", world.results()[0])
    assert "oops" not in str(world.requests()[-1].messages)


@pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
def test_in_the_sandbox_a_jobs_server_is_reachable_and_the_machines_are_not(world):
    connect = (
        "for i in $(seq {}); do (echo >/dev/tcp/127.0.0.1/{}) 2>/dev/null && echo reached && break; sleep 0.1; done"
    )
    with socket.create_server(("127.0.0.1", 0)) as outside:
        port = outside.getsockname()[1]
        _, inner, outer = world.use(
            background("python -m http.server 8765 --bind 127.0.0.1"),
            shell(connect.format(200, 8765)),
            shell(connect.format(1, port)),
            sandbox=True,
        )
    assert "reached" in inner
    assert "reached" not in outer


def test_output_that_was_cut_can_be_read_and_searched_unasked(world):
    def main(request):
        if not request.results:
            return calls(shell("seq 300000"))
        if len(request.results) > 1:
            return Reply("Done.")
        path = re.search(r"bytes in (\S+)", request.results[0])[1]
        return calls(read(path, offset=149_999, limit=1), grep("^200000$", path=path))

    world.main = main
    world.query(allowed_tools=["Bash(seq *)"])
    cut, line, found = world.results()
    assert len(cut) <= 30_000
    assert line.startswith("150000\t150000\n[Lines 150000-150000 of 300000")
    assert found.endswith(":200000:200000")


@pytest.mark.parametrize(("answer", "receipts"), [("The tests pass.", 1), ("The tests pass, and lint is clean.", 2)])
def test_a_woken_turn_repeats_the_receipt_only_with_news(world, answer, receipts):
    world.file("pytest", f"#!/bin/sh\n{UNTIL_GO}\necho 3 passed in 1s\n").chmod(0o755)
    world.script(calls(background("./pytest")))
    with world.repl("-y") as screen:
        screen.say("start")
        screen.idle("All done.")
        world.script(answer)
        world.file("go")
        screen.idle(answer)
        screen.say("/jobs")
        shown = screen.idle("/jobs N shows")
    assert shown.count("✓ tests") == receipts
