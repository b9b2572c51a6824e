"""Subagents run the same loop, and what they do is in their parent's log."""

import threading

from support.provider import Reply
from support.world import calls, edit, grep, processes_in, read, shell, until


def delegating(world, inner, *tasks):
    world.script(calls(*(("agent", {"description": f"Task {task}", "prompt": task}) for task in tasks), ids=tasks))
    scripted = world.main
    world.main = lambda request: (
        inner(request) if "a subagent." in request.messages[0]["content"] else scripted(request)
    )


def test_subagents_run_together_and_only_the_outer_batch_is_labelled(world):
    both = threading.Barrier(2, timeout=20)

    def inner(request):
        both.wait()
        assert "agent" not in [tool["function"]["name"] for tool in request.body["tools"]]
        task = request.messages[1]["content"]
        return Reply(f"Found {task}.") if request.messages[2:] else calls(grep(task), shell("make"), ("agent", {}))

    world.labels()
    delegating(world, inner, "one", "two")
    *messages, result = world.query()
    assert world.results() == ["Found one.", "Found two."]
    (label,) = world.requests("quick")
    assert "Found two." in label.messages[-1]["content"]
    assert result["usage"]["by_purpose"]["subagent"]["requests"] == 4
    assert len(result["permission_denials"]) == 2
    assert {message.get("parent_tool_use_id") for message in messages} == {None, "one", "two"}


def test_questions_come_one_at_a_time_and_ctrl_c_ends_the_subagents(world):
    delegating(world, lambda request: calls(shell(f"touch {request.messages[1]['content']}; sleep 99")), "one", "two")
    with world.repl("go") as screen:
        for answered in (1, 2):
            assert screen.see("(subagent: Task").count("Allow") == 1
            screen.answer("y")
            until(lambda answered=answered: len(list(world.project.iterdir())) == answered)
        screen.see("  Task one\n  │ Running touch one (step 1)\n  Task two\n  │ Running touch two")
        screen.send("\x03")
        screen.idle("Interrupted.")
        assert processes_in(world.project) == [screen.proc.pid]
    results = world.events("tool_result")
    assert {result["status"] for result in results} == {"interrupted"}
    assert {change["path"] for result in results for change in result.get("changes", ())} == {"one", "two"}


def test_a_killed_subagents_edit_is_in_the_log_and_undoes(world):
    path = world.file("a", "one")
    release = threading.Event()

    def inner(request):
        if not request.results:
            return calls(edit("a", "one", "two"))
        release.wait(30)
        return Reply("")

    delegating(world, inner, "t")
    process = world.start("-p", "go", "-y")
    until(lambda: len(world.requests()) == 3)
    process.kill()
    process.communicate()
    release.set()
    assert path.read_text() == "two"
    with world.repl("-c") as screen:
        screen.idle("changed a +1 -1")
        screen.say("/undo")
        screen.answer("y")
        screen.see("  #2\n")
    assert path.read_text() == "one"


def test_a_model_that_refused_one_subagents_image_is_sent_no_other(world):
    world.file("a.png", b"\x89PNG\r\n\x1a\n")
    refused = []

    def inner(request):
        if "data:image" in str(request.messages):
            refused.append(request)
            return Reply(status=400, error="This model does not support image input")
        if request.results:
            return Reply("Looked.")
        if request.messages[1]["content"] == "alongside":
            until(lambda: world.events("images_refused"))
        return calls(read("a.png"))

    world.script(calls(*(("agent", {"description": "d", "prompt": task}) for task in ("first", "alongside"))))
    delegating(world, inner, "later")
    world.query()
    assert world.results() == ["Looked."] * 3
    assert len(refused) == 1
    assert len(world.events("images_refused")) == 1


def test_words_said_to_a_subagent_reach_its_parent_too(world):
    delegating(world, lambda request: Reply("Stopped.") if request.messages[2:] else calls(shell("rm a")), "t")
    with world.repl("go") as screen:
        screen.answer("keep a")
        screen.idle("All done.")
    assert "keep a" in world.requests()[2].messages[-1]["content"]
    assert "keep a" in world.results()[0]
