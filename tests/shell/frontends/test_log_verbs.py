"""Receipts, the log, diffs, blame, search and going back, on our own sessions."""

import json
import os
import random
import shutil
import subprocess

import pytest

from support.provider import Reply
from support.world import IDLE, KEY, calls, edit, read, shell, write

TEST = shell("pytest -qp no:cacheprovider test_a.py | tail -3")


def fixing(world, *more):
    world.file("a.py", "# by the user\nX = 1\n")
    world.file("test_a.py", "from a import X\ndef test_x():\n    assert X == 33\n")
    world.script(calls(TEST), calls(edit("a.py", "X = 1", "X = 2\nY = 0")), calls(edit("a.py", "= 2", "= 33")), *more)


@pytest.mark.parametrize(("last", "unchecked"), [("", False), ("; echo more >> a.py", True), ("; touch b", True)])
def test_a_subagents_changes_and_checks_count(world, last, unchecked):
    world.script(calls(("agent", {"description": "Fix it", "prompt": "p"})))
    fixing(world, calls(shell(TEST[1]["command"] + last)), "Fixed.")
    receipt = world.query(approval_mode="yolo")[-1]["receipt"]
    assert receipt["files"][0] == {"path": "a.py", "added": 2 + ("echo" in last), "removed": 1}
    assert [(check["ok"], check["outcome"], check["batch"]) for check in receipt["checks"]] == [(True, "1 passed", 1)]
    assert receipt["unchecked"] == unchecked
    with world.repl("-c") as screen:
        screen.say("/show 1")
        screen.see("#1.1 ✗ Ran pytest")
        screen.say("/show 1.2")
        screen.see("3 +Y = 0")


def test_a_batch_is_shown_from_the_shell(world):
    fixing(world, "Done.")
    world.query(approval_mode="yolo")
    assert "assert 1 == 33" in world.run("--show", "1").stdout
    assert "3 +Y = 0" in world.run("--show", "#2").stdout
    assert world.run("--show").stdout.startswith("── #3 Edited a.py")


@pytest.mark.parametrize(
    ("flags", "error"),
    [
        (["--show", "9"], "There is no batch #9."),
        (["--show", "1.1"], "There is no batch #1.1"),
        (["--show", "x"], "x is not a batch's number."),
        (["--show", "1", "--log"], "Give --log or --show, not both."),
        (["--session", "a"], "--session goes with one of --log"),
        (["--log", "a", "--session", "b"], "Name the session once"),
    ],
)
def test_a_wrong_batch_or_session_is_named(world, flags, error):
    world.script(calls(shell("echo hi")))
    world.query(approval_mode="yolo")
    done = world.run(*flags)
    assert done.returncode == 2
    assert error in done.stderr


def test_every_history_flag_reads_only_the_named_session(world):
    for line in ("first", "second"):
        world.script(calls(shell(f"echo {line} >> notes")), "Done.")
        world.query(f"add the {line} line", approval_mode="yolo")
    name = world.sessions()[0].stem
    for flags in (["--log"], ["--show", "1"], ["--diff"], ["--blame", "notes"], ["--grep", "echo"]):
        printed = world.run(*flags, "--session", name).stdout
        assert "first" in printed
        assert "echo second" not in printed


def test_the_log_as_text_markdown_and_json_and_searched(world):
    world.labels(lambda request: Reply("Edited the constant"))
    fixing(world, calls(read("a.py")))
    world.query("fix #12 <now> 修复", approval_mode="yolo")
    world.query("another session")
    name = world.sessions()[0].stem
    assert "#1 ✗ Ran pytest -qp no:cacheprovider test_a.py · 1 failed\n#2 ✓ Edited the constant  +2 -1\n" in (
        world.run("--log", name).stdout
    )
    assert world.run("--log", name, "-o", "markdown").stdout.startswith(
        "### fix `#12` \\<now\\> 修复\n\n1. ✗ Ran pytest"
    )
    first, second, *_ = json.loads(world.run("--log", name, "-o", "json").stdout)
    assert (first["ok"], first["label"], first["calls"][0]["outcome"]) == (False, None, "1 failed")
    assert (second["number"], second["header"], second["request"]) == (2, "Edited a.py", "fix #12 <now> 修复")
    for text, numbers in (("y = 0", "234"), ("THE CONSTANT", "23"), ("assert 1 == 33", "1"), ("修复", "")):
        found = world.run("--grep", text).stdout
        assert found.startswith(f"session {name}\n> fix") and "another" not in found
        assert "".join(line[1] for line in found.splitlines() if line.startswith("#")) == numbers
    assert world.run("--grep", "nowhere").returncode == 1


def test_an_edits_line_names_the_function_that_it_touched(world):
    world.file("a.py", "def first():\n" + "    pass\n" * 9 + "    return 1\n")
    world.use(edit("a.py", "return 1", "return 2"))
    assert "#1 ✓ Edited a.py (first)  +1 -1\n" in world.run("--log").stdout


def test_a_search_shows_the_matching_text_and_how_a_background_command_ended(world):
    world.script(calls(shell("exit 3", is_background=True)), calls(("job", {"id": 1, "action": "wait"})), "Done.")
    world.query("start", approval_mode="yolo")
    world.script(calls(shell("echo needle$((1+1)) here")), "Done.")
    world.query("go on", resume=world.sessions()[0].stem, approval_mode="yolo")
    assert "#1 ✗ Ran exit 3 · exit 3\n" in world.run("--grep", "exit 3").stdout
    assert world.run("--grep", "needle2").stdout.endswith("\n   │ needle2 here\n")


@pytest.mark.parametrize(("wanted", "found"), [("late2", "   │ late2"), ("zebra", "< A zebra did it.")])
def test_a_search_finds_a_background_commands_output_and_an_answer(world, wanted, found):
    world.script(calls(shell("echo late$((1+1))", is_background=True)), calls(("job", {"id": 1, "action": "wait"})))
    world.script("Done.\nA zebra did it.")
    world.query("start", approval_mode="yolo")
    assert found in world.run("--grep", wanted).stdout.split("\n")[2:4]


def test_markdown_masks_a_value_that_a_subagent_read_in_a_file_of_secrets(world):
    world.file(".env", "DB=Zq9xLm2Pv\n")
    world.script(calls(("agent", {"description": "Look", "prompt": "p"})), calls(shell("cat .env")), "Zq9xLm2Pv")
    world.script(calls(shell("echo Zq9xLm2Pv")), "It is Zq9xLm2Pv.")
    world.query(approval_mode="yolo")
    shared = world.run("--log", "-o", "markdown").stdout
    assert "Ran echo \\[secret\\]" in shared
    assert "Zq9" not in shared


def test_markdown_masks_a_token_in_the_request_the_lines_and_the_receipt(world):
    token = "ghp_" + "a1B2" * 9
    world.file("check.sh", 'echo "error: $1 has expired"; exit 1\n')
    world.script(calls(shell(f"sh check.sh {token}")))
    world.query(f"deploy with {token}", approval_mode="yolo")
    shared = world.run("--log", "-o", "markdown").stdout
    assert shared.startswith("### deploy with \\[secret\\]\n\n1. ✗ Ran sh check.sh")
    assert "ghp" not in shared


@pytest.mark.parametrize("secret", [KEY, "stored-value", "named-value", "settings-value", "endpoint-value"])
def test_markdown_masks_the_users_own_keys_whatever_their_shape(world, secret):
    world.query(f"try {secret}")
    (world.data / "credentials.json").write_text(json.dumps({"GROQ_API_KEY": "stored-value"}))
    world.env |= {"DEPLOY_TOKEN": "named-value", "WORK": "endpoint-value"}
    endpoint = {"id": "main", "baseUrl": world.provider.url, "envKey": "WORK"}
    world.set(env={"DB_PASSWORD": "settings-value"}, modelProviders={"openai": [endpoint]})
    assert world.run("--log", "-o", "markdown").stdout == "### try \\[secret\\]\n\nAll done.\n"


def test_markdown_says_what_it_cannot_mask_when_the_settings_are_broken(world):
    world.query(f"try {KEY}")
    (world.config / "settings.json").write_text("{")
    done = world.run("--log", "-o", "markdown")
    assert done.stdout == "### try \\[secret\\]\n\nAll done.\n"
    assert "by their shape alone" in done.stderr


def test_a_long_log_goes_through_the_pager(world):
    world.script(*(calls(shell(f"echo {number}")) for number in range(12)))
    world.query()
    world.env["PAGER"] = "sed s/^/paged:/"
    with world.repl("--log", rows=8) as screen:
        assert "paged:" in screen.see("echo 11")


NAMES = ["a", "with space", "sub/b.py", 'é\t"q"', "-dash", "sub/deep/c"]
COMMANDS = [
    *(
        "seq {n} > {a}",
        "printf 'x\\r\\ny{n}' >> {a}",
        "printf '\\0\\377{n}' > {a}",
        ": > {a}",
        "rm -f {a}",
        "mv {a} {b}",
    ),
    *("rm -f {a}; mkdir {a}; echo {n} > {a}/in", "rm -r {a}; echo {n} > {a}"),
    *("chmod +x {a}", "ln -sfn nowhere{n} {a}", "cp {a} {b}", "sed -i '{n}s/$/!/;2d' {a}"),
]


def tree(folder):
    paths = (p for p in folder.rglob("*") if (p.is_symlink() or p.is_file()) and ".git" not in p.parts)
    return {
        str(p.relative_to(folder)): os.readlink(p) if p.is_symlink() else (p.read_bytes(), os.access(p, os.X_OK))
        for p in paths
    }


@pytest.mark.parametrize("seed", range(12))
def test_the_diff_applied_to_the_starting_tree_gives_the_final_one(world, tmp_path, seed):
    chance = random.Random(seed)
    for name in [*chance.sample(NAMES, 4), "sub/deep/kept"]:
        world.file(name, "".join(f"{line}\n" for line in range(chance.randrange(30))))
    shutil.copytree(world.project, start := tmp_path / "start")
    for _ in range(10):
        a, b = (f"'./{name}'" for name in chance.sample(NAMES, 2))
        world.script(calls(shell(chance.choice(COMMANDS).format(a=a, b=b, n=chance.randrange(1, 40)))))
    world.query(approval_mode="yolo")
    patch = world.start("--diff").communicate()[0]
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=patch, cwd=start, env=world.env, check=True)
    assert tree(start) == tree(world.project)


def test_blame_follows_lines_across_sessions_moves_and_renames_and_claims_none_of_the_users(world):
    world.file("a.py", "user one\nuser two\n")
    world.script(calls(edit("a.py", "user two", "agent first\nuser two")))
    world.query("add the first", approval_mode="yolo")
    world.file("a.py", "user zero\nuser one\nuser two\nagent first\n")
    world.script(
        calls(shell("mv a.py b.py")),
        calls(read("b.py"), write("b.py", "agent first\nagent second\nuser two\nuser zero\nuser one\n")),
    )
    world.query("add the second", approval_mode="yolo")
    world.run("-c", "--fork-session", "-p", "hello")
    world.file("b.py", "user last\n" + (world.project / "b.py").read_text())
    rows = world.run("--blame", "b.py").stdout.splitlines()
    assert [row for row in rows if row[:1] in (">", " ")] == [
        *("> add the first", "  2 │ agent first", "> add the second", "  3 │ agent second")
    ]
    assert rows[0].startswith(f"{world.sessions()[0].stem[:8]} #1 Edited a.py")
    assert "No batch is known to have written line 4" in world.run("--blame", "b.py:4").stdout
    assert "has 6 lines" in world.run("--blame", "b.py:9").stderr


def test_some_files_are_undone_and_a_rewind_loses_nothing(world):
    world.script(calls(write("a", "1\n")), "First.", calls(write("b", "2\n"), write("c", "3\n")), "Second.", "Third.")
    with world.repl("-y") as screen:
        for request, answer in (("make a", "First."), ("make more", "Second.")):
            screen.say(request)
            screen.idle(answer)
        screen.say("/diff 2")
        assert "a (new)" not in screen.see("c (new) +1")
        screen.say("/undo 1 c")
        screen.answer("y", "1 file from #1 on")
        screen.idle("takes this back")
        assert sorted(os.listdir(world.project)) == ["a", "b"]
        screen.say("/rewind 2")
        screen.answer("y", "from #2 on")
        screen.see("is a copy of")
        assert screen.see(IDLE).count("> make more") == 2
        screen.say(", differently")
        screen.idle("Third.")
    assert os.listdir(world.project) == ["a"]
    said = [message["content"] for message in world.requests()[-1].messages if message["role"] == "user"]
    assert said == ["make a", "make more, differently"]
    assert "#2 ✓ Wrote b and c  +2 · undone" in world.run("--log", world.sessions()[0].stem).stdout


def test_escape_cuts_a_long_diff_short(world):
    world.use(shell("seq 200000 > numbers"))
    with world.repl("-c") as screen:
        screen.idle("All done.")
        screen.say("/diff")
        screen.see("100 +100\n")
        screen.send("\x1b")
        assert "199999 +199999" not in screen.see(IDLE)
