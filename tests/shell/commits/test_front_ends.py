"""Commit, revert, diff, summary, review and `#N`, as the REPL and the shell offer them."""

import json

import pytest

from support import peers
from support.provider import Reply
from support.repos import give_identity
from support.world import KEY, calls, edit, read, shell, until, write

TEST = "python -B -m unittest"
TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def project(world):
    give_identity(world)
    world.file("calc.py", peers.OLD)
    world.file(
        "test_calc.py",
        "import unittest, calc\nclass T(unittest.TestCase):\n    def test(self): assert calc.add(1, 1) == 2\n",
    )
    world.git("init", "-qb", "main")
    world.git("add", ".")
    world.git("commit", "-qm", "Start")
    return world


def fix(world, request="fix the sum in add", answer="Fixed."):
    world.script(calls(edit("calc.py", "-", "+")), calls(shell(TEST)), answer)
    assert world.run("-y", "-p", request).returncode == 0


def add_notes(world):
    world.script(calls(write("docs/notes.py", "x = 1\n")))
    assert world.run("-y", "-c", "-p", "add the notes file").returncode == 0


def message(world):
    return world.git("log", "-1", "--format=%B").strip()


def last_sent(world):
    return world.requests()[-1].messages[-1]["content"]


# /commit


def test_the_question_shows_subjects_files_and_checks_and_without_y_nothing_changes(project):
    fix(project)
    add_notes(project)
    done = project.run("--commit")
    assert done.returncode == 1
    assert done.stdout.splitlines()[:9] == [
        "Fix the sum in add  #1",
        "  - Edited calc.py (add)",
        "  calc.py +1 -1",
        "  ✓ tests: 1 passed (#2)",
        "",
        "Add the notes file  #3",
        "  - Wrote notes.py",
        "  docs/notes.py +1 (new)",
        "  ? tests: not run since the last change (#2)",
    ]
    assert "Add -y to make 2 commits on main" in done.stderr
    assert message(project) == "Start"


def test_the_body_has_the_labels_and_the_checks_and_the_log_has_the_hash(project):
    fix(project)
    assert project.run("--commit", "-y").returncode == 0
    assert message(project) == f"Fix the sum in add\n\n- Edited calc.py (add)\n\nTests: 1 passed ({TEST})"
    short = project.git("rev-parse", "HEAD")[:7]
    assert [batch["commit"] for batch in json.loads(project.run("--log", "-o", "json").stdout)] == [short, None]
    assert f"· {short}" in project.run("--log").stdout


def test_checks_that_ran_on_other_code_say_so(project):
    project.file("calc.py", f"# mine\n{peers.OLD}")
    fix(project)
    project.run("--commit", "-y")
    assert message(project).endswith("These ran with other uncommitted changes in place.")


def test_the_trailer_is_a_setting(project):
    project.set(commit={"trailer": True})
    fix(project)
    project.run("--commit", "-y")
    assert message(project).endswith("\n\nAssisted-by: shortlog:main")


@pytest.mark.parametrize(
    ("reply", "subject"),
    [
        (Reply("calc: add the numbers"), "calc: add the numbers"),
        (Reply("Fix the sum (#412)"), "Fix the sum in add"),
        (Reply(status=500), "Fix the sum in add"),
    ],
)
def test_the_fast_model_writes_the_subject_if_the_guard_agrees(project, reply, subject):
    fix(project)
    project.labels(lambda request: reply)
    assert "in 1 request" in project.run("--commit", "-y").stderr
    assert "Recent subjects:\nStart" in project.requests("quick")[0].messages[-1]["content"]
    assert message(project).splitlines()[0] == subject


def test_no_secret_reaches_a_message_a_summary_or_the_fast_model(project):
    project.script(calls(shell(f"echo {TOKEN} {KEY} | wc -c > size.py")), f"I did not test {KEY}.")
    project.run("-y", "-p", f"add {TOKEN} to {KEY}")
    project.labels()
    project.run("--commit", "-y")
    shared = message(project) + project.run("--summary").stdout + str(project.requests("quick")[0].messages)
    assert "size.py" in shared
    assert TOKEN not in shared
    assert KEY not in shared


@pytest.mark.parametrize("flags", [("-c",), ("--commit",)])
def test_ctrl_g_edits_the_messages(project, flags):
    fix(project)
    project.env["EDITOR"] = "sed -i 's/^Fix the sum in add/Mend the sum/'"
    with project.repl(*flags) as screen:
        if flags == ("-c",):
            screen.say("/commit")
        screen.read_question()
        screen.send("\x07")
        screen.see("Mend the sum  #1")
        screen.answer("y")
        screen.see("Committed ")
    assert message(project).startswith("Mend the sum\n\n- Edited")


def test_esc_stops_a_slow_hook_and_the_index_is_as_it_was(project):
    fix(project)
    project.file(".git/hooks/pre-commit", "#!/bin/sh\ntouch ../begun; sleep 99\n").chmod(0o755)
    with project.repl("-c") as screen:
        screen.say("/commit")
        screen.answer("y")
        until(project.project.with_name("begun").exists)
        screen.send("\x1b")
        screen.see("You interrupted the commit of #1. Nothing was committed.")
    assert project.git("status", "--short") == " M calc.py\n"


def test_a_custom_command_of_the_same_name_still_runs(project):
    project.file(".shortlog/commands/commit.md", "My own way")
    with project.repl() as screen:
        screen.say("/commit")
        screen.idle("All done.")
    assert last_sent(project).endswith("My own way")


# /revert and /diff


def test_a_revert_from_the_shell_is_told_to_the_model_and_can_be_undone(project):
    fix(project)
    add_notes(project)
    assert project.run("--revert", "1").returncode == 1
    assert project.run("--revert", "1", "-y").returncode == 0
    assert project.git("status", "--short") == "?? docs/\n"
    project.run("-c", "-p", "and now?")
    assert "I took back one part of your changes (Edited calc.py" in str(project.requests()[-1].messages)
    assert project.run("--undo", "-y").returncode == 0
    assert (project.project / "calc.py").read_text() == peers.NEW


def test_a_diff_by_range_by_path_and_in_counts(project):
    fix(project)
    add_notes(project)
    assert "calc.py" not in project.run("--diff", "--batches", "2-3").stdout
    assert project.run("--diff", "--path", "docs").stdout.count("diff --git") == 1
    assert project.run("--diff", "--stat").stdout.splitlines() == [
        "calc.py        +1 -1",
        "docs/notes.py  +1 (new)",
        "2 files +2 -1",
    ]
    with project.repl("-c") as screen:
        screen.say("/diff 1-3 --stat @calc.py")
        screen.see("calc.py  +1 -1\n1 file +1 -1")


@pytest.mark.parametrize(
    ("flags", "error"),
    [
        (("--stat",), "go with --diff"),
        (("--diff", "--batches", "9"), "There is no batch #9"),
        (("--undo", "1", "calc.py", "-y"), "does not take 'calc.py'"),
        (("--revert", "", "-y"), "Give a batch's number"),
    ],
)
def test_flags_that_do_not_fit(project, flags, error):
    fix(project)
    done = project.run(*flags)
    assert done.returncode == 2
    assert error in done.stderr


# /summary, #N and /review


def test_the_summary(project):
    fix(project, "fix `add` for <b>@all</b>, see #1", "It adds now. I did not test [floats](x).")
    project.script(calls(write("wrong.py", "1\n")))
    project.run("-y", "-c", "-p", "try something")
    project.run("--undo", "-y")
    requests = len(project.provider.requests)
    assert project.run("--summary").stdout.split("\n\n") == [
        "### What was asked",
        "- fix `add` for \\<b\\>`@all`\\</b\\>, see `#1`\n  - Edited calc.py (add)",
        "### What changed",
        "- `calc.py` +1 -1",
        "### Checks",
        f"- ✓ Tests: 1 passed (`{TEST}`)",
        "### Caveats, in the model's words",
        "> - I did not test \\[floats\\](x).\n",
    ]
    assert len(project.provider.requests) == requests


def test_the_summary_leads_with_commits_and_has_only_caveats_about_the_work(project):
    project.script(calls(edit("calc.py", "-", "+")), "Fixed. I did not run the tests. Note that floats round.")
    project.run("-y", "-p", "hm, fix the sum")
    project.script(calls(shell(TEST)), "They pass.", calls(read("nothing")), "I couldn't read that.")
    project.run("-y", "-c", "-p", "test it")
    project.run("-y", "-c", "-p", "read something else")
    project.run("--commit", "-y")
    sections = project.run("--summary").stdout.split("\n\n")
    assert sections[1] == "- Edited calc.py (add)\n  - Asked: hm, fix the sum"
    assert sections[-1] == "> - I did not run the tests. *(said before the last checks)*\n> - Note that floats round.\n"


def test_the_model_is_told_which_batches_a_message_names(project):
    fix(project)
    project.run("-c", "-p", "explain batches 1-2, and issue #1")
    assert last_sent(project).count("[From shortlog") == 1
    assert "#1 Edited calc.py (add)" in last_sent(project)
    assert "+    return a + b" in last_sent(project)


@pytest.mark.parametrize("prompt", ["explain #1", "/review"])
def test_a_file_that_may_not_be_read_is_not_quoted(project, prompt):
    project.script(calls(shell("seq 777 778 > x.pem; echo visible > y")))
    project.run("-y", "-p", "go")
    project.run("-c", "-p", prompt)
    assert "+visible" in last_sent(project)
    assert "+778" not in last_sent(project)


def test_a_reviewer_gets_the_change_cannot_edit_and_has_the_last_word(project):
    fix(project)
    project.script(calls(read("calc.py"), write("x", "1"), shell("touch y")), "calc.py:2 may overflow.")
    project.provider.requests.clear()
    assert project.run("-y", "-c", "-p", "/review overflow").stdout == "calc.py:2 may overflow.\n"
    first, _ = project.requests()
    assert "concentrate on: overflow" in str(first.messages)
    assert "+    return a + b" in str(first.messages)
    assert "edit" not in [tool["function"]["name"] for tool in first.body["tools"]]
    assert project.git("status", "--short") == " M calc.py\n"
    project.run("-c", "-p", "mend that")
    assert "may overflow" in str(project.requests()[-1].messages)


def test_a_reviewer_is_not_told_of_a_request_that_was_taken_back(project):
    fix(project)
    add_notes(project)
    project.run("--revert", "1", "-y")
    project.run("-c", "-p", "/review")
    assert "requests:\n- add the notes file\n\n" in last_sent(project)


def test_a_reviewer_is_told_of_the_plan_and_of_the_users_own_edits(project):
    project.script(calls(("exit_plan_mode", {"plan": "Flip the sign"})), calls(edit("calc.py", "-", "+")), "Fixed.")
    with project.repl("--approval-mode", "plan", "go") as screen:
        screen.answer("a")
        screen.idle("Fixed.")
    project.run("-c", "-p", "/review")
    assert "approved:\nFlip the sign" in last_sent(project)
    assert "edits by the user" not in last_sent(project)
    project.file("calc.py", "# mine\n" + (project.project / "calc.py").read_text())
    project.script(calls(shell("echo >> calc.py")))
    project.run("-y", "-c", "-p", "end it with a blank line")
    project.run("-c", "-p", "/review")
    assert "edits by the user" in last_sent(project)


def test_there_is_nothing_to_review_at_first(project):
    assert "There is no net change to review." in project.run("-p", "/review").stderr
    assert project.requests() == []


# Other agents' sessions


@pytest.fixture(params=[peers.claude, peers.codex, peers.qwen, peers.gemini, peers.pi])
def peer(project, request):
    """The flags that name another agent's session. That agent has fixed calc.py, and the user has added a line."""
    project.file("calc.py", f"{peers.NEW}# mine\n")
    return "--session", str(peers.saved(project, request.param))


def test_another_agents_work_is_committed(project, peer):
    project.settings.clear()
    project.set()
    assert project.run(*peer, "--commit", "-y").returncode == 0
    assert project.git("show", "HEAD:calc.py") == peers.NEW
    assert "nothing to commit" in project.run(*peer, "--commit", "-y").stderr
    assert "- `calc.py` +1 -1" in project.run(*peer, "--summary").stdout


def test_another_agents_batch_is_reverted_and_that_is_a_batch_too(project, peer):
    assert project.run(*peer, "--revert", "4", "-y").returncode == 0
    assert (project.project / "calc.py").read_text() == f"{peers.OLD}# mine\n"
    assert "#6 ✓ Reverted #4" in project.run(*peer, "--log").stdout
    assert project.run(*peer, "--undo", "-y").returncode == 0
    assert (project.project / "calc.py").read_text() == f"{peers.NEW}# mine\n"


def test_another_agents_session_that_goes_on_here_is_committed(project, peer):
    project.run("-r", peer[1], "-p", "go on")
    assert project.run("--commit", "-y").returncode == 0
    assert project.git("show", "HEAD:calc.py") == peers.NEW
