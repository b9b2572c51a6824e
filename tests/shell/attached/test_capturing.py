"""shortlog as a hook, fed what the real agents sent."""

import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.attached import BROKEN, RecordedAgent, make_project, run_hook
from support.projects import tree_of


@pytest.fixture(params=["claude", "codex"])
def agent(world, request):
    (world.config / "settings.json").unlink()
    make_project(world)
    assert world.run("--attach", request.param, "-y").returncode == 0
    return RecordedAgent(world, request.param)


only_claude = pytest.mark.parametrize("agent", ["claude"], indirect=True)


def names_in(world):
    return sorted(path.name for path in world.project.glob("[!.]*"))


def user_writes(world, name):
    time.sleep(0.1)  # a person is slower than the file system's clock
    world.file(name, "mine\n")


@pytest.mark.parametrize("hooks_ran", [True, False])
def test_blame_warns_of_unrecorded_changes_only_if_the_hooks_missed_some(agent, hooks_ran):
    agent.skips = lambda payload: not hooks_ran
    agent.turn("fix")
    for _ in ("from the file", "from the cache"):
        assert ("may not record" in agent.shortlog("--blame", "calc.py").stderr) != hooks_ran


def test_a_failed_command_is_doubted_blamed_and_undone_and_the_model_is_told(agent, world):
    before = tree_of(world.project)
    shown = agent.turn("fix")
    assert shown.startswith("shortlog ── 2 files +3 -1")
    assert shown.splitlines()[1:] == [
        "   ? tests   1 passed (#3), but calc.py changed in #4",
        '   ! The answer says "All tests pass". No run since #4 shows that.',
    ]
    assert "#4 " in agent.shortlog("--blame", "calc.py:3").stdout
    assert "+def broken(" in agent.shortlog("--diff").stdout
    assert "`junk.txt` +1 (new)" in agent.shortlog("--summary").stdout
    assert agent.shortlog("--undo", "1", "-y").stdout.count("is moved aside") == 1
    assert tree_of(world.project) == before
    agent.turn("notes")
    assert "calc.py, junk.txt" in agent.answers[0]["hookSpecificOutput"]["additionalContext"]
    assert "\n#6 ✓ " in agent.shortlog("--log").stdout
    agent.turn("hello")
    assert agent.answers == []


def test_parallel_calls_and_a_subagent_are_committed_without_the_users_work(agent, world):
    agent.turn("fix")
    assert agent.shortlog("--revert", "4", "-y").returncode == 0
    user_writes(world, "between.txt")
    assert "2 files +2" in agent.turn("notes")
    assert "1 file +1" in agent.turn("delegate")
    assert agent.shortlog("--commit", "-y").returncode == 0
    commits = world.git("log", "--reverse", "--name-only", "--format=tformat:>").split(">")[2:]
    assert [commit.split() for commit in commits] == [["calc.py"], ["a.txt", "b.txt"], ["sub.txt"]]
    assert world.git("status", "--short") == "?? between.txt\n"


@pytest.mark.parametrize("next_turn", ["", "hello"])
def test_an_interrupted_call_is_undone_but_not_what_the_user_did_afterwards(agent, world, next_turn):
    agent.turn("slow")
    user_writes(world, "mine.txt")
    if next_turn:
        agent.turn(next_turn)
    assert agent.shortlog("--undo", "-y").returncode == 0
    assert names_in(world) == ["calc.py", "mine.txt"]


@only_claude
def test_an_edit_after_an_interrupt_raises_no_alarm(agent, world):
    agent.turn("slow")
    user_writes(world, "mine.txt")
    assert agent.turn("hello") == ""
    assert "cannot restore" not in agent.shortlog("--undo", "-y").stdout


@only_claude
def test_what_the_user_wrote_during_a_question_is_left_alone_even_after_a_refusal(agent, world):
    run_hook(world, "claude", call(agent, "PreToolUse", "refused", session="s"))
    result = {"type": "tool_result", "tool_use_id": "refused", "is_error": True}
    agent.write(agent.transcript.with_stem("s"), {"type": "user", "message": {"content": [result]}})
    run_hook(world, "claude", call(agent, "PreToolUse", "allowed", session="s"))
    world.file("mine.txt")
    time.sleep(1.1)
    began = time.time()
    world.file("its.txt")
    time.sleep(0.05)
    ran = {"duration_ms": (time.time() - began) * 1000}
    run_hook(world, "claude", call(agent, "PostToolUse", "allowed", session="s", **ran))
    assert "mine.txt" not in captured(world, "s")
    (state,) = world.data.glob("annex/s*.state")
    assert "mine.txt changed before the command began" in state.read_text()


@only_claude
def test_a_line_that_the_user_added_during_an_edits_question_survives_the_undo(agent, world):
    def add_a_line(payload):
        if payload.get("tool_name") == "Edit" and payload["hook_event_name"] == "PostToolUse":
            world.file("calc.py", (world.project / "calc.py").read_text() + "# mine\n")
            payload["tool_response"]["originalFile"] += "# mine\n"

    agent.skips = add_a_line
    agent.turn("fix")
    assert agent.shortlog("--undo", "1", "-y").returncode == 0
    assert (world.project / "calc.py").read_text() == BROKEN + "# mine\n"


@only_claude
def test_a_subagent_that_is_still_at_work_is_not_called_missed(agent, world):
    early_answers = []

    def stop_early(payload):
        if payload.get("agent_id") and payload["hook_event_name"] == "PreToolUse":
            early_answers.append(run_hook(world, "claude", call(agent, "Stop")))

    agent.skips = stop_early
    agent.turn("delegate")
    assert early_answers == [{}]


@only_claude
def test_a_change_above_the_sessions_folder_is_named(agent, world):
    world.file("pkg/inside.py")
    user_writes(world, "earlier.txt")
    time.sleep(0.1)
    in_pkg = {"session": "s", "cwd": str(world.project / "pkg")}
    run_hook(world, "claude", call(agent, "PreToolUse", "a", **in_pkg))
    world.file("calc.py", "broken")
    run_hook(world, "claude", call(agent, "PostToolUse", "a", **in_pkg))
    (annex,) = world.data.glob("annex/s*.jsonl")
    gap = json.loads(annex.read_text().splitlines()[-1])["gap"]
    assert gap == "../calc.py changed, outside the folder that the session began in"


@only_claude
def test_a_later_receipt_is_the_same_with_or_without_the_kept_marks(agent, world):
    payloads = []
    agent.after_hook = payloads.append
    shown = agent.turn("fix")
    (marks,) = world.data.glob("annex/*.marks")
    for text in (marks.read_text(), "{"):
        marks.write_text(text)
        assert run_hook(world, "claude", payloads[-1])["systemMessage"].splitlines()[1:] == shown.splitlines()[1:]
    marks.write_text(marks.read_text().replace("1 passed", "77 passed"))
    assert "77 passed" in run_hook(world, "claude", payloads[-1])["systemMessage"]


def test_what_a_command_may_have_written_after_its_turn_is_named_and_left_alone(agent, world):
    agent.after_hook = lambda payload: payload["hook_event_name"] == "Stop" and user_writes(world, "late.txt")
    shown = agent.turn("outlive")
    agent.after_hook = lambda payload: None
    shown += agent.turn("hello")
    assert "Not captured: late.txt changed after a command's turn had ended" in shown
    agent.shortlog("--undo", "1", "-y")
    assert names_in(world) == ["calc.py", "late.txt"]


def test_with_send_back_the_model_gets_the_doubt_once(agent, world):
    world.set(receipt={"sendBack": True})
    stops = []
    agent.after_hook = stops.append
    agent.turn("fix")
    assert agent.answers[0]["decision"] == "block"
    assert "calc.py changed after `python3 -B -m unittest` last ran" in agent.answers[0]["reason"]
    assert list(run_hook(world, agent.name, stops[-1] | {"stop_hook_active": True})) == ["systemMessage"]


@only_claude
@pytest.mark.parametrize("missed", [("PreToolUse",), ("PreToolUse", "PostToolUseFailure")])
def test_a_hook_that_did_not_run_is_told_of_in_the_receipt(agent, missed):
    agent.skips = lambda payload: payload["hook_event_name"] in missed and "exit 3" in str(payload)
    assert "Not captured, so not undoable: what #4 may have changed." in agent.turn("fix")


@only_claude
@pytest.mark.parametrize("lost", ["checkpoints", "annex/*.state"])
def test_a_loss_of_our_own_files_is_told_of_and_capture_goes_on(agent, world, lost):
    def damage(payload):
        if payload["hook_event_name"] == "PreToolUse" and "exit 3" in str(payload):
            for path in world.data.glob(lost):
                shutil.rmtree(path) if path.is_dir() else path.write_text("{")

    agent.after_hook = damage
    assert "Not captured" in agent.turn("fix")
    assert "Not captured" not in agent.turn("notes")


@only_claude
def test_a_failure_is_told_of_at_the_turns_end_and_by_attach(agent, world):
    (world.data / "checkpoints").write_text("in the way")
    assert "Not captured" in agent.turn("fix")
    run_hook(world, "claude", call(agent, "Stop") | {"transcript_path": "/no/such/file"})
    again = world.run("--attach", "claude")
    assert again.returncode == 1
    assert "capture is not working" in again.stdout


@only_claude
@pytest.mark.parametrize("payload", ["", "[]", "{", '{"hook_event_name": "Stop", "transcript_path": "\\u0000"}'])
def test_no_payload_makes_it_fail(agent, world, payload):
    assert list(run_hook(world, "claude", payload)) == ["systemMessage"]


def call(agent, event, call_id="", session=None, **more):
    transcript = agent.transcript.with_stem(session) if session else agent.transcript
    common = {"hook_event_name": event, "transcript_path": str(transcript), "cwd": str(agent.world.project)}
    return common | {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": call_id} | more


def captured(world, session):
    (annex,) = world.data.glob(f"annex/{session}*.jsonl")
    records = map(json.loads, annex.read_text().splitlines())
    return [change["path"] for record in records for change in record.get("changes", ())]


@only_claude
def test_two_sessions_in_one_project_each_keep_their_own(agent, world):
    run_hook(world, "claude", call(agent, "PreToolUse", "long", session="first"))
    run_hook(world, "claude", call(agent, "PreToolUse", "short", session="second"))
    world.file("second.txt")
    run_hook(world, "claude", call(agent, "PostToolUse", "short", session="second"))
    world.file("first.txt")
    run_hook(world, "claude", call(agent, "PostToolUse", "long", session="first"))
    assert captured(world, "first") == ["first.txt"]
    assert captured(world, "second") == ["second.txt"]


@only_claude
def test_hooks_that_run_at_once_record_each_change_once(agent, world):
    def command(number):
        run_hook(world, "claude", call(agent, "PreToolUse", f"call{number}", session="s"))
        world.file(f"{number}.txt")
        run_hook(world, "claude", call(agent, "PostToolUse", f"call{number}", session="s"))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(command, range(4)))
    assert sorted(captured(world, "s")) == ["0.txt", "1.txt", "2.txt", "3.txt"]


@only_claude
def test_a_message_in_mid_turn_does_not_end_the_running_command(agent, world):
    prompt = call(agent, "UserPromptSubmit", session="s", prompt_id="one")
    run_hook(world, "claude", prompt)
    run_hook(world, "claude", call(agent, "PreToolUse", "long", session="s"))
    world.file("early.txt")
    run_hook(world, "claude", prompt)
    run_hook(world, "claude", call(agent, "PostToolUse", "long", session="s"))
    assert captured(world, "s") == ["early.txt"]


@only_claude
def test_a_call_that_only_looks_leaves_no_trace(agent, world):
    run_hook(world, "claude", call(agent, "PreToolUse", "a", tool_input={"command": "git status | head"}))
    assert not (world.data / "annex").exists()


@only_claude
def test_the_session_goes_on_here_with_what_was_captured(agent, world):
    agent.turn("fix")
    world.set()
    assert agent.shortlog("-c", "-p", "go on").returncode == 0
    (ours,) = world.sessions()
    assert world.run("--session", ours.stem, "--undo", "1", "-y").returncode == 0
    assert (world.project / "calc.py").read_text() == BROKEN
    assert names_in(world) == ["calc.py"]
