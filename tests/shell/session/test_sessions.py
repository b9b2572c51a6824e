import json
import re

import pytest

from bench.crashes import kill_and_resume
from shortlog import UserError
from shortlog.session.store import SessionFile
from support.provider import Reply
from support.world import calls, edit, grep, read, shell


def test_resuming_replays_merged_groups_with_no_request(world):
    world.labels()
    world.file("a.txt", "x\n")
    world.script(calls(grep("x")), calls(read("a.txt")), calls(edit("a.txt", "x", "y\nz")), "Odd \u2028 \ud800 text.")
    session = world.query("the first message", approval_mode="yolo")[-1]["session_id"]
    world.query("another session")
    requests = len(world.provider.requests)
    assert world.sessions()[0].stat().st_mode & 0o777 == 0o600
    log = world.run("--log", session[:6]).stdout
    assert log.startswith("> the first message  2")
    assert "\n#1 ✓ Looked around\n#2 ✓ Read a.txt\n#3 ✓ Looked around  +2 -1\n< " in log
    with world.repl("--resume") as screen:
        screen.see(re.compile(r"2\. +\d+s ago  the first message  → Looked around"))
        screen.send("\x1b[B\r")
        assert "✓ Looked around · 2 tools  #1-2" in screen.idle("Odd")
        assert len(world.provider.requests) == requests
        assert "open in another shortlog" in world.run("-r", session, "-p", "hi").stderr
        screen.say("/clear"), screen.say("fresh")
        screen.idle("All done.")
    assert len(world.requests()[-1].messages) == 2 and len(world.sessions()) == 3
    assert world.run("--log", session).stdout == log


def test_half_a_last_line_is_dropped_and_streamed_text_is_kept(world):
    session = world.query()[-1]["session_id"]
    with world.sessions()[0].open("ab") as file:
        file.write(b'{"type":"user","text":"more"}\n{"type":"text","text":"Half a th"}\n{"type":"te')
    world.query("next", resume=session)
    assert [m["content"] for m in world.requests()[-1].messages[1:]] == ["go", "All done.", "more", "Half a th", "next"]
    assert len(world.events("turn_ended")) == 3


@pytest.mark.parametrize("seed", range(4))
def test_a_killed_session_resumes_with_all_that_was_shown(world, seed):
    problems, _ = kill_and_resume(world, seed)
    assert problems == []


def test_a_newer_format_is_refused_and_left_alone(world):
    session = world.query()[-1]["session_id"]
    (path,) = world.sessions()
    path.write_bytes(newer := path.read_bytes().replace(b'"format":2', b'"format":99') + b"half")
    with pytest.raises(UserError, match=f"{session}.jsonl is in format 99"):
        world.query(resume=session)
    assert path.read_bytes() == newer


def test_events_are_saved_once_the_disk_has_room_again(world, monkeypatch):
    real, attempts = SessionFile._open, []

    def full_at_first(self):
        attempts.append(None)
        if len(attempts) < 4:
            raise OSError(28, "No space left on device")
        return real(self)

    monkeypatch.setattr(SessionFile, "_open", full_at_first)
    assert world.query()[-1]["result"] == "All done."
    assert len(world.events("user")) == len(world.events("notice")) == len(world.events("turn_ended")) == 1


def reading_on(world, batches, fits):
    for number in range(batches):
        world.script(calls(read(world.file(f"{number}.txt", f"<{number}>" + "x" * 4000).name), text="t" * 900))
    scripted = world.main

    def main(request):
        if request.size > fits(request):
            return Reply(status=400, error="This model's maximum context length is 8192 tokens")
        return scripted(request) if request.body.get("tools") else Reply("The summary.")

    world.main = main
    return world.query("my request")[-1]


def test_near_the_limit_old_output_gives_way_first_and_costs_no_request(world):
    world.endpoints(contextWindowSize=10_000)
    assert reading_on(world, 8, lambda request: 10**9)["result"] == "All done."
    assert len(world.requests()) == 9 and max(request.size for request in world.requests()) < 40_000
    assert "Read 0.txt (0.txt)" in world.results()[0] and "<7>" in world.results()[-1]


@pytest.mark.parametrize("summary_fits", [10**9, 0])
def test_an_overflow_is_survived_even_during_compaction(either, summary_fits):
    result = reading_on(either, 25, lambda request: 24_000 if request.body.get("tools") else summary_fits)
    assert result["result"] == "All done."
    sent = either.requests()[-1].messages
    assert sent[1]["content"].startswith("my request\n\n")
    assert ("The summary." if summary_fits else "Tools: Read") in sent[1]["content"]
    assert either.run("--log").stdout.count("✓") == 25


def test_a_message_that_can_never_fit_fails_plainly(world):
    assert "The context is full" in reading_on(world, 0, lambda request: 0)["result"]


def test_compact_on_request(world):
    world.script("A long answer.", "The summary.")
    with world.repl("go") as screen:
        screen.idle("A long answer.")
        screen.say("/compact the names"), screen.say("next")
        assert "The summary." not in screen.idle("All done.")
    assert "the names" in world.requests()[1].messages[0]["content"]
    assert "A long answer." not in json.dumps(world.requests()[2].body) and "The summary." in json.dumps(
        world.requests()[2].body
    )


def test_a_damaged_line_is_named_and_the_rest_opens(world):
    world.use(grep("x"), grep("y"))
    (path,) = world.sessions()
    lines = path.read_bytes().split(b"\n")
    at = next(at for at, line in enumerate(lines) if b"tool_result" in line)
    path.write_bytes(damaged := b"\n".join([*lines[:at], lines[at][:20], b'{"type":"later"}', *lines[at + 1 :]]))
    logged, resumed = world.run("--log"), world.run("-c", "-p", "next")
    assert "#1 " in logged.stdout and resumed.stdout == "All done.\n"
    assert all(f"line {at + 1} is damaged" in done.stderr for done in (logged, resumed))
    assert path.read_bytes().startswith(damaged)


@pytest.mark.parametrize("flags", [(), ("--sandbox",)])
def test_a_resume_that_fails_leaves_nothing(world, flags):
    world.query()
    world.sessions()[0].write_text("no session\n")
    assert world.run("-c", "-p", "go", *flags).returncode == 2
    assert [*(world.home.parent / "tmp").iterdir(), *world.project.iterdir()] == []


def test_the_log_holds_times_jobs_and_choices(world):
    world.use(shell("exit 3", is_background=True), shell("sleep 99", is_background=True), shell("sleep 0.5"))
    assert all("time" in json.loads(line) for line in world.sessions()[0].read_bytes().splitlines())
    assert [event["command"] for event in world.events("job_started")] == ["exit 3", "sleep 99"]
    assert [(event["job"], event.get("exit_code")) for event in world.events("job_ended")] == [(1, 3), (2, None)]
    assert (world.events("mode")[0]["mode"], world.events("models")[0]["main"]) == ("yolo", "main")
