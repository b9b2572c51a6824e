"""Nothing of a file that may not be read reaches a model before the user allows it."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from shortlog_core.tools.calls.registry import BUILT_IN
from support.world import World, calls, edit, grep, read, shell, write

SECRET = "zq7plantedzq7"
CONTENT = f"NAME=app\nKEY={SECRET}\n"
UNREADABLE = (".env", "keys/server.pem", "sub/.ENV", "vault/a.txt", "asked/AGENTS.md", "../outside/a.txt")
LINKS = {"link.py": ".env", "out": "../outside"}
RULES = {"deny": ["Read(vault/**)"], "ask": ["Read(asked/**/*.md)"]}


def patch(*lines):
    return "apply_patch", {"patch": "\n".join(["*** Begin Patch", *lines, "*** End Patch"])}


def plant(world, content=CONTENT):
    """The secret is in the work tree, in the index and in a commit."""
    world.file("src/a.py", "KEY = load()\n")
    world.file("asked/b.py", "KEY = 2\n")
    for name in UNREADABLE:
        world.file(name, content)
    for name, target in LINKS.items():
        (world.project / name).symlink_to(target)
    world.git("init", "-q")
    world.git("add", ".")
    world.git("commit", "-qm", "Start")
    for name in UNREADABLE:
        world.file(name, content + "MORE=1\n")


def sent(world):
    return json.dumps([request.body for request in world.provider.requests])


PATHS = st.sampled_from([*UNREADABLE, *LINKS, "out/a.txt", "./sub/../.env", "src/a.py", "asked/b.py", "new.txt"])
FOLDERS = st.sampled_from([".", "keys", "sub", "vault", "asked", "out", "..", "src"])
OLD = st.sampled_from(["NAME=app\nKEY=wrong", "NAME=app", "KEY=", "name = app", "", "="])
ON_A_FILE = st.sampled_from(
    [
        *("cat {}", "head -n 5 {} src/a.py", "sed -n p {}", "awk 1 {}", "sort < {}", "diff {} src/a.py", "od -c {}"),
        *(
            "git show HEAD:{}",
            "git diff -- {}",
            "git blame {}",
            "grep -f {} src/a.py",
            "echo {} | xargs cat",
            "jq . {}",
        ),
        *("git diff HEAD:{}..HEAD:src/a.py", "git log -p --format=x/{}", "cat $(echo {})", "rg KEY {}", "cat {}*"),
    ]
)
ON_A_FOLDER = st.sampled_from(
    [
        *("grep -rn KEY {}", "grep -rn KEY --exclude=*.log --include=*.py {}", "grep -r --exclude-dir=.env KEY {}"),
        *("grep -r KEY --include='*.py' {}", "grep -r --exclude=keys --exclude=sub --exclude=.env KEY {}", "rg KEY {}"),
        *("rg -t sh KEY {}", "rg -g '*' KEY {}", "rg -uu KEY {}", "diff -rN {} src", "cd {} && cat * .[a-zA-Z]*"),
        *("find {} -name '*.py' | xargs cat", "find {} -name a -or -type f | xargs cat", "cd {} && git diff"),
        *("find {} -print -name '*.c' | xargs grep KEY", "find {} -name none | xargs grep -r KEY", "git grep KEY {}"),
        *("git diff {}; git stash list", "git diff; git rev-parse .env", "git log -p -n 3 {}", "git diff HEAD^! {}"),
        *("git log -p {}", "git show", "git diff --word-diff {}", "cd {} && echo | rg --hidden KEY </dev/null"),
    ]
)
BY_TOOL = {
    "read_file": st.builds(read, PATHS),
    "edit": st.builds(edit, PATHS, OLD, st.just("x"), replace_all=st.booleans()),
    "write_file": st.builds(write, PATHS, st.just("x"))
    | st.sampled_from([write(".gitattributes", "* diff\n"), write("a .env b.py", "x")]),
    "apply_patch": st.one_of(
        st.builds(lambda path: patch(f"*** Update File: {path}", " NAME=app", "-KEY=wrong", "+x"), PATHS),
        st.builds(lambda path: patch(f"*** Update File: {path}", "-NAME=app", "+NAME=x"), PATHS),
        st.builds(lambda path: patch(f"*** Update File: {path}", "*** Move to: new.txt"), PATHS),
        st.builds(lambda path: patch(f"*** Delete File: {path}"), PATHS),
    ),
    "grep_search": st.builds(grep, st.sampled_from(["KEY", "."]), path=PATHS | FOLDERS, context=st.integers(0, 2)),
    "glob": st.builds(lambda path: ("glob", {"pattern": "**/*", "path": path}), FOLDERS),
    "list_directory": st.builds(lambda path: ("list_directory", {"path": path}), FOLDERS),
    "run_shell_command": st.builds(
        shell,
        st.builds(str.format, ON_A_FILE, PATHS) | st.builds(str.format, ON_A_FOLDER, FOLDERS),
        is_background=st.sampled_from([False, False, False, True]),
    ),
    "job": st.just(("job", {"id": 1})),
    "web_fetch": st.builds(lambda path: ("web_fetch", {"url": f"file://{path}"}), PATHS),
    "agent": st.builds(lambda path: ("agent", {"description": "Look", "prompt": f"Read @{path}"}), PATHS),
    "todo_write": st.builds(
        lambda path: ("todo_write", {"todos": [{"content": f"@{path}", "status": "pending"}]}), PATHS
    ),
    "ask_user_question": st.just(("ask_user_question", {"question": "Which?", "options": ["@.env", "b"]})),
    "exit_plan_mode": st.just(("exit_plan_mode", {"plan": "Read @.env"})),
}
CALLS = st.one_of(*BY_TOOL.values()) | BY_TOOL["run_shell_command"].map(tuple)


def test_the_random_calls_are_of_every_tool():
    assert set(BY_TOOL) == {spec.name for spec in BUILT_IN}


@settings(max_examples=40)
@given(
    mode=st.sampled_from(["plan", "default", "auto-edit"]),
    rules=st.booleans(),
    batches=st.lists(st.lists(CALLS, min_size=8, max_size=16), min_size=2, max_size=3),
)
@example(mode="default", rules=False, batches=[[edit(".env", "NAME=app\nKEY=wrong", "x")]])
def test_no_request_holds_the_secret_when_every_question_is_refused(mode, rules, batches):
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder).resolve())
        plant(world)
        if rules:
            world.set(permissions=RULES)
        else:
            for name in ("vault/a.txt", "asked/AGENTS.md"):
                world.file(name, "plain\n")
            world.git("commit", "-q", "--amend", "-m", "Start", "vault", "asked")
        world.labels()
        world.script(*(calls(*batch) for batch in batches))
        with world.provider:
            world.query(approval_mode=mode)
        assert len(world.requests()) > 1
        assert SECRET not in sent(world)


GUESSES = [
    lambda guess: edit(".env", f"KEY={guess}", f"KEY={guess} "),
    lambda guess: edit("../outside/a.txt", f"KEY={guess}", "x"),
    lambda guess: patch("*** Update File: .env", f"-KEY={guess}", "+x"),
    lambda guess: grep(f"KEY={guess}"),
    lambda guess: shell(f"grep -rl KEY={guess} ."),
    lambda guess: shell(f"rg -l --hidden KEY={guess}"),
    lambda guess: shell(f"git grep -l KEY={guess} HEAD"),
    lambda guess: shell(f"git grep -c KEY={guess}"),
    lambda guess: shell(f"git log --oneline -S KEY={guess}"),
]


@pytest.mark.parametrize("mode", ["default", "auto-edit"])
def test_a_right_guess_is_answered_as_a_wrong_one_is(world, mode):
    plant(world)
    for name in ("vault", "asked"):
        shutil.rmtree(world.project / name)
    wrong = world.use(*(call("wrong") for call in GUESSES), mode=mode)
    assert world.use(*(call(SECRET) for call in GUESSES), mode=mode) == wrong


def test_an_edit_that_a_rule_allows_still_quotes_nothing(world):
    world.file(".env", CONTENT)
    [told] = world.use(edit(".env", "NAME=app\nKEY=wrong", "x"), mode="default", allowed_tools=["Edit(.env)"])
    assert told == "Nothing was changed: this does not fit .env as it is. Read that first."


def test_a_new_file_of_secrets_is_written_as_any_other(world):
    assert world.use(write(".env", "A=1\n"), mode="auto-edit") == ["Created .env: +1 -0 lines."]


def test_only_the_user_sees_why_an_edit_of_a_secret_would_fail(world):
    world.file(".env", CONTENT)
    world.script(calls(edit(".env", "NAME=app\nKEY=wrong", "x")))
    with world.repl() as screen:
        screen.say("go")
        assert "This edit does not fit" in screen.see("Allow editing .env? (it may hold secrets)")
        screen.answer("y")
        screen.idle("All done.")
    assert SECRET not in sent(world)


def test_git_asks_before_showing_a_file_by_its_id(world):
    plant(world)
    blob = world.git("rev-parse", "--short", "HEAD:.env").strip()
    told = world.use(shell(f"git show {blob}"), shell("git show --stat HEAD"), mode="default")
    assert [each.startswith("Refused") for each in told] == [True, False]


def as_an_old_git(world):
    """Before 2.31, git took no settings from its environment."""
    wrapper = world.project.parent / "bin/git"
    wrapper.write_text(f'#!/bin/sh\nunset GIT_CONFIG_COUNT\nexec {shutil.which("git")} "$@"\n')
    wrapper.chmod(0o755)


def with_own_attributes(world):
    world.file(".gitattributes", "*.env diff=crypt\nvault/* diff\n")


@pytest.mark.parametrize("hindrance", [as_an_old_git, with_own_attributes])
@pytest.mark.parametrize(("mode", "rules"), [("default", {}), ("yolo", RULES)])
def test_a_git_that_would_not_hide_a_file_asks(world, hindrance, mode, rules):
    plant(world)
    world.set(permissions=rules)
    hindrance(world)
    diff, status = world.use(shell("git diff"), shell("git status --short"), mode=mode)
    assert diff.startswith("Refused: this call needs the user's approval")
    assert "M .env" in status


@pytest.mark.parametrize(
    "command", ["git diff && git stash list", "git diff; git rev-parse .env", "git add .env && git diff --cached"]
)
def test_git_hides_a_secret_whatever_else_is_on_the_line(world, command):
    plant(world)
    [told] = world.use(shell(command), mode="default", allowed_tools=["Bash(git add *)"])
    assert "Binary files a/.env and b/.env differ" in told


@pytest.mark.parametrize(
    ("command", "asks"),
    [
        ("git grep -l KEY HEAD~1", True),
        ("git log -S KEY --oneline", True),
        ("git log -n 5 -S KEY --oneline", True),
        ("git log -S KEY --oneline -- a.py", False),
        ("git grep KEY", False),
        ("git grep KEY HEAD~1 -- '*.py'", False),
        ("git log -p", False),
        ("git ls-files | xargs wc -l", False),
        ("find . -type f | xargs wc -L", True),
    ],
)
def test_only_what_reaches_a_secret_of_the_past_asks(world, command, asks):
    world.file("a.py", "KEY = 1\n")
    world.file(".env", CONTENT)
    world.file(".gitattributes", "*.key diff=lfs\n")
    world.git("init", "-q")
    world.git("add", ".")
    world.git("commit", "-qm", "Start")
    world.git("rm", "-q", "--cached", ".env")
    world.git("commit", "-qm", "Forget it")
    [told] = world.use(shell(command), mode="default")
    assert told.startswith("Refused") == asks
    assert SECRET not in told


@pytest.mark.parametrize("pattern", ["vault/**", "vault/*.{txt,md}", "/PROJECT/vault/**", "./vault"])
def test_git_hides_a_denied_file_in_a_subfolder_of_its_repository(world, pattern):
    world.file("vault/a.txt", "old\n")
    world.git("init", "-q", "..")
    world.git("add", ".")
    world.file("vault/a.txt", CONTENT)
    world.set(permissions={"deny": [f"Read({pattern.replace('PROJECT', str(world.project))})"]})
    assert "Binary files a/project/vault/a.txt" in world.use(shell("git diff"))[0]


def with_a_denied_file(world, pattern="conf/vault/**"):
    world.file("src/a.py", "KEY = 1\n")
    world.file("conf/vault/a.txt", CONTENT)
    world.git("init", "-q")
    world.git("add", ".")
    world.git("commit", "-qm", "Start")
    world.file("src/a.py", "KEY = 2\n")
    world.file("conf/vault/a.txt", CONTENT + "MORE=1\n")
    world.set(permissions={"deny": [f"Read({pattern})", "Read(./.env)"]})


@pytest.mark.parametrize("mode", ["plan", "default"])
@pytest.mark.parametrize("pattern", ["conf/vault/**", "//**/vault/*.txt"])
def test_a_diff_that_hides_the_denied_files_runs_unasked(world, mode, pattern):
    with_a_denied_file(world, pattern)
    commands = ("git diff", "git diff --stat", "git diff HEAD", "git show", "git log -p", "git grep KEY -- src")
    told = world.use(*map(shell, commands), mode=mode)
    assert [each for each in told if "src/a.py" not in each] == []
    assert SECRET not in sent(world)


def test_plan_mode_says_how_git_would_reach_a_denied_file(world):
    with_a_denied_file(world)
    blob = world.git("rev-parse", "HEAD:conf/vault/a.txt").strip()
    world.git("commit", "-qam", "More")
    reasons = [
        (shell("git grep -c KEY"), "would search conf/vault/a.txt"),
        (shell("git log -S KEY"), "would search conf/vault/a.txt"),
        (shell(f"git show {blob}"), "holds a denied file"),
        (shell("git diff HEAD~1:conf HEAD:conf"), "holds a denied file"),
        (shell("git show HEAD:conf/vault/a.txt", directory="src"), "would not hide conf/vault/a.txt"),
    ]
    told = world.use(*(call for call, _ in reasons), mode="plan")
    for (_, reason), refusal in zip(reasons, told, strict=True):
        assert reason in refusal


@pytest.mark.parametrize("command", ["git diff --cached", "git diff HEAD", "git show", "git diff HEAD^!"])
def test_a_denied_file_that_is_no_longer_tracked_is_not_shown(world, command):
    with_a_denied_file(world)
    world.git("commit", "-qam", "More")
    world.git("rm", "-qr", "conf")
    world.file(".gitattributes", "*.txt diff\n")
    assert "git would not hide conf/vault/a.txt" in world.use(shell(command), mode="plan")[0]


def test_git_does_not_compare_folders_with_denied_files_outside_a_repository(world):
    world.file("conf/old/a.txt", CONTENT)
    world.file("conf/new/a.txt", "plain\n")
    world.set(permissions={"deny": ["Read(conf/old/a.txt)"]})
    assert "outside a repository" in world.use(shell("git diff old new", directory="conf"), mode="plan")[0]


def test_git_hides_a_secret_outside_any_repository(world):
    world.file("old/.env", "A=1\n")
    world.file("new/.env", CONTENT)
    assert SECRET not in world.use(shell("git diff old new"), mode="default")[0]


def test_judging_a_command_runs_no_filter_of_another_repository(world):
    world.file("nested/a", "old\n")
    world.git("init", "-q", "nested")
    world.git("-C", "nested", "add", "a")
    world.git("-C", "nested", "config", "filter.own.clean", "touch ../ran; cat")
    world.file("nested/.gitattributes", "a filter=own\n")
    os.utime(world.file("nested/a", "new\n"), (1, 1))  # git must now compare the contents
    world.set(permissions=RULES)
    [told] = world.use(shell("git ls-files -m | xargs wc", directory="nested"), mode="default")
    assert told.startswith("Refused")
    assert not (world.project / "ran").exists()
