"""Odd replies, odd input and odd surroundings."""

import os
import signal
import socket
import subprocess
import termios

import pytest

from support.provider import Reply
from support.world import COMMAND, IDLE, calls, edit, grep, read, shell, until

PNG = b"\x89PNG\r\n\x1a\n"


def test_a_silent_pipe_is_not_waited_for(world):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([COMMAND, "-p", "hi"], cwd=world.project, env=world.env, text=True, **pipes) as process:
        assert process.stdout.read() == "All done.\n"
        assert "Nothing came on stdin" in process.stderr.read()


@pytest.mark.parametrize("data", ["hi".encode("utf-16"), "hi".encode("utf-16-be"), "你好".encode("utf-16")])
def test_utf_16_on_stdin_is_named(world, data):
    done = subprocess.run([COMMAND, "-p", "hi"], cwd=world.project, env=world.env, input=data, capture_output=True)
    assert done.returncode == 2
    assert b"UTF-16" in done.stderr


@pytest.mark.parametrize("cycle", [[grep("a")], [grep("a"), read("a")]])
def test_the_same_calls_with_the_same_output_stop_the_turn(world, cycle):
    world.file("a")
    world.script(*map(calls, cycle * 20))
    assert "same output 5 times" in world.query()[-1]["result"]
    assert len(world.requests()) == 5 * len(cycle)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (" ", "was empty"),
        ('On it.\n<tool_call>{"name": "read_file", "arguments": {}}</tool_call>', "lack tool support"),
        ("<function=read_file>\n<parameter=file_path>a", "lack tool support"),
        ('```json\n{"name": "read_file", "arguments": {}}\n```', "lack tool support"),
    ],
)
def test_a_reply_that_is_neither_answer_nor_call_is_asked_for_again(world, text, said):
    answer = 'Qwen writes `<tool_call>{"name": 1}`.'
    world.script(text, answer, text, text, text)
    assert world.query()[-1]["result"] == answer
    result = world.query()[-1]
    assert result["is_error"]
    assert said in result["result"]
    assert len(world.requests()) == 5


def test_one_refused_image_is_dropped_and_the_others_stay(world):
    for name in ("first", "wide", "last"):
        world.file(f"{name}.png", PNG + name.encode())
    refusal = Reply(status=400, error="image dimensions exceed 8000 pixels")
    world.script(calls(read("first.png")), calls(read("wide.png")), refusal, calls(read("last.png")))
    world.query()
    assert str(world.requests()[-1].messages).count("data:image") == 2
    assert "8000 pixels" in world.results()[1]


@pytest.mark.parametrize(("scheme", "said"), [("socks5", "cannot connect"), ("socks4", "ALL_PROXY must be")])
def test_a_socks_proxy_is_used_or_named_and_an_exempt_endpoint_works(world, scheme, said):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        world.env["ALL_PROXY"] = f"{scheme}://127.0.0.1:{closed.getsockname()[1]}"
        assert said in world.query()[-1]["result"]
        world.env["NO_PROXY"] = "localhost,127.0.0.1"
        assert world.query()[-1]["result"] == "All done."


def test_shift_enter_and_a_stop_from_outside(world):
    with world.repl() as screen:
        screen.see(IDLE)
        screen.proc.send_signal(signal.SIGSTOP)
        with open(os.readlink(f"/proc/{screen.proc.pid}/fd/0")) as terminal:  # as the user's shell leaves it
            modes = termios.tcgetattr(terminal)
            modes[0] |= termios.ICRNL
            modes[3] |= termios.ICANON | termios.ECHO
            termios.tcsetattr(terminal, termios.TCSANOW, modes)
        screen.proc.send_signal(signal.SIGCONT)
        until(lambda: not screen.kernel_echo())
        screen.say("a\x1b[13;2ub\x1b[27;2;13~c")
        screen.idle("All done.")
    assert world.requests()[0].messages[-1]["content"] == "a\nb\nc"


def test_names_that_look_like_patterns_links_and_accents(world):
    world.file("pages/[slug]/a.tsx", "hit")
    world.file("pages/s/b.tsx", "hit")
    world.file("re\u0301sume\u0301.txt", "CV")
    (world.project / "current").symlink_to("pages")
    patterns = ("pages/[slug]/*.tsx", "**/[slug]/a.*", "current/s/*.tsx")
    found = world.use(*(("glob", {"pattern": p}) for p in patterns), grep("hit", glob=patterns[0]), read("résumé.txt"))
    assert found[:2] == ["pages/[slug]/a.tsx"] * 2
    assert "Links" in found[2]
    assert "b.tsx" not in found[3]
    assert "CV" in found[4]
    assert "@gone.txt is no file" in world.run("-p", "see @résumé.txt and @gone.txt").stderr
    assert "CV" in world.requests()[-1].messages[-1]["content"]


def test_the_hint_quotes_the_line_that_differs(world):
    world.file("a", "x\ndef f():\n    return 1\ny\n")
    assert "line 3 of the file is `    return 1`" in world.use(edit("a", "def f():\n    return 2", "z"))[0]


def test_a_very_long_chain_runs(world):
    assert world.use(shell(" && ".join(["true"] * 5000) + " && echo end"), mode="default") == ["end"]


@pytest.mark.parametrize("place", ["sub", "linked"])
def test_git_and_caches_work_in_the_sandbox_below_or_beside_the_top(world, place):
    world.file("sub/a")
    world.git("init")
    world.git("commit", "--allow-empty", "-m", "first")
    world.git("worktree", "add", "../linked")
    world.project = world.project / "sub" if place == "sub" else world.project.parent / "linked"
    commands = ("touch b && git add b && mkdir -p $UV_CACHE_DIR && echo added", "git config a.b c", "touch ~/x")
    added, configured, outside = world.use(*map(shell, commands), sandbox=True)
    assert added == "added\n[Files changed: b (new).]"
    assert "exit code" in configured
    assert "without --sandbox" in outside


DENIED = [
    *("cd secrets && cat k", "grep -r TOP secrets", "grep -rn TOP .", "rg TOP", "cat secr*/k", "tar c . | cat"),
    *("sed -i s/a/b/ uv.lock", "rm uv.lock", "rm *.lock", "mv uv.lock x", "echo | tee uv.lock", "rm -r deep"),
    *("git -C . push origin HEAD", "git --no-pager -c a=b push", "git push ((", "find . -type f -exec cat {} +"),
]
ALLOWED = ["python3 - <<'EOF' 2>&1 | tail\nprint('git push')\nEOF", "grep -r TOP deep", "cat uv.lock", "ls .", "if (("]


def test_deny_rules_see_what_a_command_plainly_does(world):
    world.file("secrets/k", "TOP")
    world.file("uv.lock")
    world.file("deep/x.lock")
    world.set(permissions={"deny": ["Read(secrets/**)", "Edit(*.lock)", "Bash(git push *)"]})
    told = world.use(*map(shell, DENIED + ALLOWED))
    assert [c for c, said in zip(DENIED + ALLOWED, told, strict=True) if said.startswith("Refused")] == DENIED


def test_git_does_not_print_a_tracked_file_of_secrets(world):
    world.file(".env", "KEY=old\n")
    world.file("a")
    world.git("init")
    world.git("add", ".")
    world.git("commit", "-m", "a")
    world.file(".env", "KEY=new\n")
    world.file("a", "changed\n")
    told = world.use(shell("git diff"), shell("git log -p | tail -40"), shell("git show HEAD"), mode="default")
    assert "+changed" in told[0]
    assert all(".env" in said and "KEY=" not in said for said in told)


def test_a_rule_that_cannot_match_is_named(world):
    world.set(permissions={"deny": ["Agent(Explore)", "mcp__a__b(x)"]})
    said = world.run("-p", "go").stderr
    assert "Agent(Explore) cannot match" in said
    assert "mcp__a__b(x) cannot match" in said
