"""Hooks run at each point, read what Claude Code's would, and are heeded."""

import json
import shlex

import pytest

from support.world import calls, edit, read, shell, write

LOG = 'cat >> "$CLAUDE_PROJECT_DIR/../heard"'


def hooks(world, matcher="", **commands):
    settings = {}
    for event, command in commands.items():
        fields = command if isinstance(command, dict) else {"command": command}
        settings[event] = [{"matcher": matcher, "hooks": [{"type": "command", **fields}]}]
    world.set(hooks=settings)


def says(**fields):
    return f"echo {shlex.quote(json.dumps({'hookSpecificOutput': fields}))}"


def heard(world):
    return [json.loads(line) for line in (world.project.parent / "heard").read_text().splitlines()]


def test_every_event_comes_in_order_with_claudes_names(world):
    order = ["SessionStart", "UserPromptSubmit", "PreToolUse"]
    order += ["PreToolUse", "Notification", "PostToolUseFailure", "PostToolBatch", "SubagentStop"]  # the subagent's
    order += ["PostToolUse", "PostToolBatch", "Stop", "PreCompact", "SessionStart", "SessionEnd"]
    hooks(world, **dict.fromkeys(order, LOG))
    world.script(calls(("agent", {"description": "d", "prompt": "p"})), calls(shell("exit 3")), "Inner.", "Outer.")
    with world.repl() as screen:
        screen.say("go")
        screen.answer("y")
        screen.idle("Outer.")
        screen.say("/compact")
        screen.idle("Summarised")
        screen.quit()
    assert [payload["hook_event_name"] for payload in heard(world)] == order
    latest = {payload["hook_event_name"]: payload for payload in heard(world)}
    assert latest["PreToolUse"]["tool_name"] == "Bash"
    assert latest["PreToolUse"]["tool_input"] == {"command": "exit 3"}
    assert latest["PreToolUse"]["cwd"] == str(world.project)
    assert latest["PostToolUseFailure"]["error"].startswith("Exit code 3")
    assert latest["Stop"]["last_assistant_message"] == "Outer."


@pytest.mark.parametrize("matcher", ["Edit|Write", "write_file|edit", "^(Wri|Edi)"])
def test_a_guard_on_paths_holds_for_every_way_of_editing(world, matcher):
    hooks(
        world,
        matcher,
        PreToolUse=f"""if grep -q '"file_path": "{world.project}/kept'; then echo hands off >&2; exit 2; fi""",
    )
    patch = "*** Begin Patch\n*** Add File: b\n+x\n*** Add File: kept\n+x\n*** End Patch"
    said = world.use(write("kept", "x"), ("apply_patch", {"patch": patch}), write("a", "x"), read("kept"))
    assert ["hands off" in each for each in said] == [True, True, False, False]
    assert [path.name for path in world.project.iterdir()] == ["a"]


@pytest.mark.parametrize(
    ("hook", "mode", "expected"),
    [
        (says(permissionDecision="allow"), "default", "(no output)"),
        (says(permissionDecision="allow"), "plan", "plan mode"),
        (says(permissionDecision="ask"), "yolo", "nobody can be asked"),
        (says(permissionDecision="deny", permissionDecisionReason="not now"), "yolo", "not now"),
        (says(updatedInput={"command": "echo other"}), "default", "other\n[From the user's hook: It changed"),
        (says(permissionDecision="allow", updatedInput={"command": "rm a"}), "yolo", "Bash(rm *) forbids"),
        ({"command": "exit 2", "if": "Bash(git *)"}, "yolo", "(no output)"),
        ({"command": "exit 1", "onFailure": "block"}, "yolo", "failed with exit code 1"),
    ],
)
def test_what_a_hook_can_decide(world, hook, mode, expected):
    world.set(permissions={"deny": ["Bash(rm *)"]})
    hooks(world, "Bash", PreToolUse=hook)
    assert expected in world.use(shell("touch a"), mode=mode)[0]


def test_one_that_fails_or_hangs_is_shown_and_the_call_runs(world):
    hooks(world, PreToolUse={"command": "sleep 99", "timeout": 0.2}, PostToolUse="echo broken >&2; exit 1")
    world.script(calls(shell("echo ran")))
    said = world.run("-p", "go").stderr
    assert "timed out after 0.2 s" in said
    assert "exit code 1. broken" in said
    assert world.results() == ["ran"]


@pytest.mark.parametrize("event", ["PostToolUse", "PostToolBatch"])
def test_a_formatters_change_is_the_batchs_and_does_not_block_the_next_edit(world, event):
    hooks(world, **{event: "sed -i 's/=\\b/= /' a"})
    world.script(calls(write("a", "x=1\n")), calls(edit("a", "1", "2\ny=3")))
    world.query(approval_mode="yolo")
    assert (world.project / "a").read_text() == "x= 2\ny= 3\n"
    assert world.run("--diff").stdout.endswith("+x= 2\n+y= 3\n")


def test_what_a_stop_hook_changes_is_in_the_diff(world):
    hooks(world, Stop="echo more >> a")
    world.use(write("a", "x\n"))
    assert world.run("--diff").stdout.endswith("+x\n+more\n")


def test_context_reaches_the_model_a_prompt_can_be_blocked_and_a_stop_refused(world):
    stop = """grep -q '"stop_hook_active": true' || echo '{"decision": "block", "reason": "run the tests"}'"""
    hooks(world, SessionStart="echo at-start", UserPromptSubmit="grep -q secret && exit 2; echo at-prompt", Stop=stop)
    assert world.query("a secret")[-1]["is_error"]
    assert world.requests() == []
    assert world.query()[-1]["num_turns"] == 2
    paragraphs = "\n\n".join(message["content"] for message in world.requests()[-1].messages[1:]).split("\n\n")
    said = [paragraph.rpartition("\n")[2] for paragraph in paragraphs]
    assert said == ["at-start", "at-prompt", "go", "All done.", "run the tests"]


def test_a_projects_hooks_wait_for_trust(world):
    world.file(".shortlog/settings.json", json.dumps({"hooks": {"Stop": [{"hooks": [{"command": "touch ran"}]}]}}))
    for trust in (False, True):
        world.query(trust=trust)
        assert (world.project / "ran").exists() == trust


def test_the_transcript_is_in_claude_codes_form(world):
    hooks(world, PreToolUse="true", Stop="""cp "$(cut -d'"' -f8)" ../heard""")
    world.use(shell("ls"))
    _, call, _, answer = (row["message"]["content"] for row in heard(world))
    assert call[0]["name"] == "Bash"
    assert answer == [{"type": "text", "text": "All done."}]
