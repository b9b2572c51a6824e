import threading

from support.provider import Reply
from support.world import calls, grep, processes_in, shell, until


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
    assert result["usage"]["by_purpose"]["subagent"]["requests"] == 4 and len(result["permission_denials"]) == 2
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
