"""`-p` and the Python API: what they print, how they end, and what they import."""

import json
import signal
import subprocess
import sys
import threading

import pytest

from shortlog import UserError
from support.provider import Reply
from support.world import COMMAND, calls, grep, processes_in, read, shell, until, write


def test_text_output_is_the_answer_alone(either):
    either.file("a.txt", "secret word")
    either.script(calls(read("a.txt"), shell("env"), text="Looking."), "It says \x1b[2Jhello.")
    done = either.run("-p", "what is in it?", "-y", stdin="piped text")
    assert done.returncode == 0
    assert done.stdout == "It says hello.\n"
    assert done.stderr == ""
    assert either.requests()[0].messages[-1]["content"] == "what is in it?\n\npiped text"
    contents, environment = either.results()
    assert contents.startswith("1\tsecret word")
    assert "HOME=" in environment
    assert not any(word in environment for word in ("_KEY", "LITELLM", "BASE64"))
    assert either.requests()[0].size <= 8000


@pytest.mark.parametrize("form", ["json", "stream-json"])
def test_json_output(world, form):
    def late_label(request):
        until(lambda: world.events("turn_ended"))
        return Reply("Searched the notes")

    world.labels(late_label)
    world.script(calls(grep("x"), write("a", "b"), text="Hi", ids=["g", "w"]))
    printed = world.run("-p", "go", "-o", form).stdout
    messages = json.loads(printed) if form == "json" else [json.loads(line) for line in printed.splitlines()]
    init, reply, searched, refused, answer, label, result = messages
    assert len({message["uuid"] for message in messages}) == 7
    assert {message["session_id"] for message in messages} == {world.sessions()[0].stem}
    assert init.items() >= {"subtype": "init", "model": "main", "cwd": str(world.project)}.items()
    assert len(init["tools"]) == 12
    call = {"type": "tool_use", "id": "g", "name": "grep_search", "input": {"pattern": "x"}}
    assert reply["message"]["content"][1] == call
    assert searched["message"]["content"][0]["is_error"] is False
    assert refused["message"]["content"][0]["is_error"] is True
    assert answer["parent_tool_use_id"] is None
    assert label["summary"] == "Searched the notes"
    assert label["precedingToolUseIds"] == ["g", "w"]
    assert label["preceding_tool_use_ids"] == ["g", "w"]
    assert result.items() >= {"subtype": "success", "result": "All done.", "num_turns": 2}.items()
    assert [denial["tool_use_id"] for denial in result["permission_denials"]] == ["w"]
    assert "needs the user's approval" in world.results()[1]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--nope"], "unrecognized arguments"),
        ([], "needs a terminal"),
        (["-p", " "], "empty"),
        (["-p", "x", "--allowed-tools", "Bash(x"], "is not a rule"),
        (["-p", "x", "-c"], "no saved session"),
        (["-p", "x", "-r", "zz"], "No session's id starts with zz"),
        (["--log"], "no saved session"),
        (["-p", "x", "-m", ""], "No model is set"),
    ],
)
def test_wrong_usage_exits_2_with_one_line(world, flags, said):
    done = world.run(*flags)
    assert done.returncode == 2
    assert done.stdout == ""
    assert done.stderr.count("\n") == 1
    assert said in done.stderr


@pytest.mark.parametrize(("name", "value"), [("allowed_tools", "Edit"), ("max_session_turns", 0)])
def test_the_api_names_a_wrong_argument(world, name, value):
    with pytest.raises(UserError, match=name):
        world.query(**{name: value})


def test_a_custom_command_is_expanded(world):
    world.file(".shortlog/commands/review.md", "Review $ARGUMENTS well.")
    world.query("/review a.py")
    assert world.requests()[0].messages[-1]["content"] == "Review a.py well."


def test_too_much_piped_input_is_refused(world):
    assert "over 4 MiB" in world.run("-p", "x", stdin="x" * (4 * 2**20 + 1)).stderr


def test_a_failed_turn_exits_1(world):
    world.main = lambda request: calls(("list_directory", {}))
    done = world.run("-p", "go", "--max-session-turns", "2")
    assert done.returncode == 1
    assert len(world.requests()) == 2
    world.main = lambda request: calls(read("nope"))
    done = world.run("-p", "go")
    assert (done.returncode, len(world.requests())) == (1, 5)
    assert "failed 3 times in a row" in done.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_process_group_and_keeps_the_output(world, number):
    world.script(
        calls(
            shell("sleep 99", is_background=True),
            shell("echo so far; trap '' TERM; touch up; sleep 99 & wait"),
            read("a"),
        )
    )
    process = world.start("-p", "go", "-y")
    until((world.project / "up").exists)
    process.send_signal(number)
    _, errors = process.communicate(timeout=30)
    assert process.returncode == 128 + number
    assert b"Traceback" not in errors
    until(lambda: not processes_in(world.project))
    _, killed, never_run = world.events("tool_result")
    assert killed["status"] == never_run["status"] == "interrupted"
    assert "so far" in killed["output"]
    assert world.run("-c", "-p", "and?").returncode == 0


def test_a_closed_stdout_is_a_quiet_exit(world):
    closed = threading.Event()
    world.main = lambda request: closed.wait(20) and calls(shell("sleep 99"))
    process = world.start("-p", "go", "-y", "-o", "stream-json")
    process.stdout.readline()
    process.stdout.close()
    closed.set()
    assert process.stderr.read() == b""
    assert process.wait(30) == 141
    until(lambda: not processes_in(world.project))


def test_a_locale_without_a_character_is_no_crash(world):
    world.env["PYTHONIOENCODING"] = "ascii"
    world.script("Done é")
    assert world.run("-p", "go").stdout == "Done ?\n"


HEAVY = {"litellm", "openai", "mcp", "pydantic", "yaml", "pygments", "tree_sitter", "pathspec", "rich", "markdown_it"}


def imports(world, *command):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *command],
        cwd=world.project,
        env=world.env,
        input="",
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_hooks_and_debugging_are_imported_only_when_in_use(world):
    world.script(calls(grep("x")))
    ours = [name for name in imports(world, COMMAND, "-p", "go") if name.startswith("shortlog")]
    assert sorted(name for name in ours if "hook" in name or "debug" in name) == [
        "shortlog.agent.hook_points",
        "shortlog.debug",
        "shortlog_core.settings.hooks",
    ]


def test_heavy_modules_stay_off_the_start_up_path(world):
    headless = imports(world, COMMAND, "-p", "go")
    assert "h11" in headless
    assert not headless & {*HEAVY, "prompt_toolkit", "httpx2", "anyio", "urllib.request"}
    repl = imports(world, "-c", "import shortlog.cli, shortlog.frontends.repl.app")
    assert "prompt_toolkit" in repl
    assert not repl & {*HEAVY, "h11"}
    opening = imports(world, "-c", "import shortlog.cli, shortlog.frontends.repl.opening")
    assert "termios" in opening
    assert not opening & {*HEAVY, "asyncio", "json5", "prompt_toolkit"}


def test_bash_completes_flags_and_their_choices(world):
    ask = 'COMP_WORDS=(shortlog --from c); COMP_CWORD=2; _shtab_shortlog; echo "${COMPREPLY[@]}"'
    script = world.run("--completion", "bash").stdout
    assert subprocess.run(["bash", "-c", f"{script}\n{ask}"], capture_output=True, text=True).stdout == "claude codex\n"
