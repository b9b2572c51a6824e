"""Plans, questions, checklists, saved rules, and what the model is told of the project."""

import base64
import json

from support.provider import Reply
from support.world import calls, read, shell, write


def todos(*statuses):
    return "todo_write", {"todos": [{"content": f"step {n}", "status": each} for n, each in enumerate(statuses, 1)]}


def test_a_plan_is_sent_back_and_then_carried_out(world):
    plans = (calls(("exit_plan_mode", {"plan": f"# Plan {name}\n1. Write `a`"})) for name in "AB")
    world.script(*plans, calls(write("a", "x")))
    with world.repl("--approval-mode", "plan") as screen:
        screen.say("go")
        assert "1. Write a" in screen.see("Go ahead with this plan?")
        screen.answer("add tests")
        screen.see("Plan B")
        screen.answer("a")
        assert "auto-edit" in screen.idle("All done.")
    assert "add tests" in world.results()[0]
    assert (world.project / "a").exists()


def test_the_user_picks_an_option_or_types_an_answer(world):
    options = [{"label": "red", "description": "warm"}, {"label": "blue"}]
    questions = [{"question": text, "options": options} for text in ("Which colour?", "And the trim?")]
    world.script(calls(("ask_user_question", {"questions": questions})))
    with world.repl() as screen:
        screen.say("go")
        screen.answer("2", "1. red · warm")
        screen.answer("plain wood", "And the trim?")
        screen.idle("All done.")
        screen.say("/copy")
        screen.see("clipboard")
        assert base64.b64encode(b"All done.") in screen.raw
    assert world.results() == ["Which colour?\nThe user answered: blue\nAnd the trim?\nThe user answered: plain wood"]
    assert world.requests()[0].size < 8000
    assert "ask_user_question" not in world.query()[0]["tools"]


def test_the_checklist_and_a_failing_tests_name_outlive_compaction_and_resuming(world):
    world.file("test_a.py", "def test_needle():\n    print('x\\n' * 3000)\n    assert False\n")
    world.script(
        calls(todos("completed", "in_progress"), shell("pytest -q -p no:cacheprovider")), "Paused.", "Summary."
    )
    with world.repl("-y") as screen:
        screen.say("go")
        screen.idle("Paused.")
        screen.say("/compact")
        screen.idle("Summarised")
        screen.say("/context")
        screen.see("The summary in use")
    assert "test_needle" in str(world.requests()[-1].messages)
    with world.repl("-c") as screen:
        screen.see("▸ step 2")
        screen.say("go on")
        screen.see("All done.")
    assert "in_progress: step 2" in str(world.requests()[-1].messages)


def test_always_saves_a_rule_outside_the_project_and_rules_can_be_removed(world):
    settings = world.config / "settings.json"
    settings.write_text(
        json.dumps(world.settings)[:-1] + ', "permissions": {"deny": ["Read(x)", /* why */ "Bash(rm *)"]}}'
    )
    world.script(calls(shell("git init -q", description="Make a repository")))
    with world.repl() as screen:
        screen.say("go")
        assert "Make a repository" in screen.see("always  yes, and from now on: Bash(git init *)")
        screen.answer("always")
        screen.idle("All done.")
    assert "Reinitialized" in world.use(shell("git init"), mode="default")[0]
    with world.repl() as screen:
        screen.say("/permissions")
        screen.see("your settings")
        for number, rule in ((3, "allow Bash(git init *)"), (1, "deny Read(x)")):
            screen.say(f"/permissions remove {number}")
            screen.see(f"Removed: {rule}")
    assert "Refused" in world.use(shell("git init"), mode="default")[0]
    assert '[ /* why */ "Bash(rm *)"]' in settings.read_text()
    assert not (world.project / ".shortlog").exists()


def test_a_subfolders_instructions_come_once_and_not_again_after_resuming(world):
    world.file("web/AGENTS.md", "Use tabs.")
    world.file("web/src/a")
    first, second = world.use(read("web/src/a"), shell("ls web"))
    assert "Use tabs." in first
    assert "Use tabs." not in second
    world.use(read("web/src/a"), resume=world.sessions()[0].stem)
    assert str(world.requests()[-1].messages).count("Use tabs.") == 1


def test_the_first_message_has_the_git_status_unless_that_could_run_a_program(world):
    world.git("init", "-qb", "topic")
    world.file("draft.txt")
    world.query()
    assert "topic\n?? draft.txt" in world.requests()[-1].messages[1]["content"]
    world.git("config", "filter.x.clean", "false")
    world.query()
    assert "draft.txt" not in str(world.requests()[-1].messages)


def test_added_folders_appended_instructions_and_disabled_tools(world, tmp_path):
    (other := tmp_path / "other").mkdir()
    world.set(tools={"disabled": ["WebFetch", "edit"]})
    world.script(
        calls(write(f"{other}/a", "x"), shell(f"cat {other}/a"), ("apply_patch", {"patch": ""})), Reply("Done.")
    )
    world.run(
        "-p", "go", "--add-dir", "../other", "--append-system-prompt", "Be terse.", "--approval-mode", "auto-edit"
    )
    assert world.results()[1] == "x"
    assert "no tool named" in world.results()[2]
    body = world.requests()[0].body
    assert "Be terse." in body["messages"][0]["content"]
    assert "web_fetch" not in str(body["tools"])
    assert "is not a folder" in world.run("-p", "go", "--add-dir", "none").stderr
