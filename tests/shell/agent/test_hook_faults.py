"""Hooks do what their settings and answers say, or what is not done is named."""

import json
import shlex
from unittest import mock

import pytest

from shortlog.agent import hook_runner
from support.world import calls, read, shell


def hook(world, event, **fields):
    world.set(hooks={event: [{"hooks": [{"type": "command", **fields}]}]})


def prints(answer):
    return f"echo {shlex.quote(json.dumps(answer))}"


def notices(world):
    return [notice["text"] for notice in world.events("notice")]


def test_args_make_an_argv_so_that_no_shell_reads_the_input(world):
    world.file("my guard.sh", 'echo "no: $1" >&2; exit 2')
    hook(world, "PreToolUse", command="bash", args=["${CLAUDE_PROJECT_DIR}/my guard.sh", "$(touch ran) ${HOME}"])
    [told] = world.use(read("`touch ran`"))
    assert told.endswith("no: $(touch ran) ${HOME}")
    assert not (world.project / "ran").exists()


def test_hooks_that_differ_only_in_their_args_both_run(world):
    both = [{"command": "touch", "args": [name]} for name in ("one", "two")]
    world.set(hooks={"SessionStart": [{"hooks": both}]})
    world.query()
    assert sorted(path.name for path in world.project.iterdir()) == ["one", "two"]


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"shell": "powershell"}, "hooks[0].shell is not supported"),
        ({"onFailure": "deny"}, 'onFailure "deny"'),
        ({"if": "Bsh(echo *)"}, "Bsh(echo *)"),
        ({"if": "Bash(a)|Bash(b)"}, "not one rule"),
    ],
)
def test_a_setting_that_is_not_honoured_is_named(world, fields, named):
    hook(world, "Stop", command="true", **fields)
    assert named in world.run("-p", "go").stderr


def test_an_answer_that_is_not_honoured_is_named_once(world):
    hook(world, "PreToolUse", command=prints({"terminalSequence": "x"}))
    world.use(shell("true"), shell("echo"))
    [notice] = notices(world)
    assert "terminalSequence" in notice


def test_an_answer_that_did_not_mean_to_allow_a_call_does_not(world):
    hook(world, "PreToolUse", command=prints({"decision": "Block"}))
    world.use(shell("echo ran"))
    assert world.events("tool_result")[0]["status"] == "refused"


def test_both_models_get_the_output_that_a_hook_puts_in_its_place(world):
    world.file("a", "hunter2\n")
    world.labels()
    hook(world, "PostToolUse", command=prints({"hookSpecificOutput": {"updatedToolOutput": "[hidden]"}}))
    assert world.use(shell("sh -c 'cat a'")) == ["[hidden]"]
    assert "hunter2" not in str([request.body for request in world.provider.requests])


def test_a_timeout_is_always_in_seconds(world):
    hook(world, "PreToolUse", command="true", timeout=1000)
    with mock.patch.object(hook_runner, "run_hook", wraps=hook_runner.run_hook) as run_hook:
        world.use(shell("true"))
    assert run_hook.call_args.args[-1] == 1000


def test_the_reason_to_stop_outlives_exit_status_2(world):
    hook(world, "PreToolUse", command=prints({"continue": False, "stopReason": "over quota"}) + "; exit 2")
    world.script(calls(shell("true")))
    world.query(approval_mode="yolo")
    assert world.events("tool_result")[0]["output"].endswith("over quota")
    assert world.events("turn_ended")[0]["error"] == "A hook ended the turn. over quota"


def test_a_hook_that_never_lets_a_turn_end_is_overruled(world):
    hook(world, "Stop", command="echo more >&2; exit 2")
    assert world.query()[-1]["result"] == "A hook ended the turn. It has asked 9 times to go on: more"


@pytest.mark.parametrize("command", ["yes", "yes >&2"])
def test_a_hook_that_floods_is_ended(world, command):
    hook(world, "PreToolUse", command=f"ulimit -f 40000; {command}", onFailure="block")
    assert world.use(shell("true"))[0].endswith("printed more than 10 MiB, and was ended.")


def test_a_hook_need_not_read_its_input_nor_wait_for_what_it_starts(world):
    hook(world, "PreToolUse", command="sleep 5 & exit 2", timeout=4)
    assert world.use(shell("echo " + "a" * 90_000))[0].endswith("blocked it.")


def test_a_guard_runs_with_its_transcript_after_the_temporary_folder_is_cleaned(world):
    hook(world, "PreToolUse", command="""grep -q '"go"' "$(grep -o '/[^"]*jsonl')" || exit 2""")
    world.script(calls(shell('rm -r "$TMPDIR"'), shell("echo ran")))
    world.run("-p", "go", "-y")
    assert world.results() == ["(no output)", "ran"]


def test_what_a_hook_exports_at_the_start_reaches_commands(world):
    world.env["OLD"] = "1"
    lines = """export GREETING='a b' PATH="$PATH:/extra"\nunset OLD"""
    hook(world, "SessionStart", command=f'echo {shlex.quote(lines)} >> "$CLAUDE_ENV_FILE"')
    assert world.use(shell('echo "$GREETING ${PATH##*:} ${OLD-gone}"')) == ["a b /extra gone"]


def test_a_fault_in_the_exports_is_named(world):
    hook(world, "SessionStart", command='echo "export 1a=b" >> "$CLAUDE_ENV_FILE"')
    world.query()
    assert "not a valid identifier" in notices(world)[0]
