"""The sessions of every agent: listing them, and the one rule that picks among them."""

import json
import os
import re
import time

import pytest

from support import peers
from support.world import calls, shell, write

DAY = 24 * 60 * 60
CODEX_ID = "019c1a2b-1111-7000-8000-000000000001"


def aged(path, days):
    moment = time.time() - days * DAY
    os.utime(path, (moment, moment))
    return path


def own_session(world, request="our request"):
    world.script(calls(write("ours.txt", "by shortlog\n")), "Done.")
    world.query(request, approval_mode="yolo")
    return world.sessions()[-1]


def codex_session(world, session_id=CODEX_ID, root=None):
    path = world.home / f".codex/sessions/2026/01/02/rollout-2026-01-02T10-00-00-{session_id}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(peers.as_lines(peers.codex(str(root or world.project)))))
    return path


def listed(world, *flags):
    return json.loads(world.run("--sessions", "-o", "json", *flags).stdout)


def go_to(world, name):
    world.project = (world.project / name).resolve()
    world.project.mkdir(exist_ok=True)


def test_a_session_that_claude_moved_to_a_worktree_belongs_to_the_folder_that_it_began_in(world):
    path = peers.saved(world, peers.claude)
    path.parent.rename(f"{path.parent}--claude-worktrees-w1")
    assert [session["id"] for session in listed(world)] == ["s"]


def test_sessions_lists_every_agents_newest_first(world):
    for days, agent in enumerate(peers.AGENTS, start=1):
        aged(peers.saved(world, agent), days)
    own = own_session(world)
    sessions = listed(world)
    assert [session["agent"] for session in sessions] == ["shortlog", "claude", "codex", "qwen", "gemini", "pi"]
    assert sessions[0]["id"] == own.stem
    assert sessions[1] | {"time": ""} == {
        "id": "s",
        "agent": "claude",
        "cwd": str(world.project),
        "time": "",
        "title": "Fix it",
        "name": None,
        "files": [{"path": "calc.py", "added": 1, "removed": 1}],
        "standing": json.loads(world.run("--from", "claude", "--receipt", "-o", "json").stdout)[0]["standing"],
    }
    assert [session["agent"] for session in listed(world, "--since", "60h")] == ["shortlog", "claude", "codex"]
    assert [session["agent"] for session in listed(world, "--from", "pi")] == ["pi"]


@pytest.mark.parametrize("agent", peers.AGENTS)
def test_all_projects_finds_a_session_and_its_folder_from_anywhere(world, agent):
    peers.saved(world, agent)
    folder = str(world.project)
    (world.home / ".gemini").mkdir(exist_ok=True)
    (world.home / ".gemini/projects.json").write_text(json.dumps({"projects": {folder: "project"}}))
    go_to(world, "../elsewhere")
    assert listed(world) == []
    assert [session["cwd"] for session in listed(world, "--all-projects")] == [folder]
    assert f" · {agent.__name__} · {folder}\n" in world.run("--grep", "no way", "--all-projects").stdout


def test_one_command_says_who_left_tests_failing_today(world):
    path = peers.saved(world, peers.claude)
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:8]))
    codex_session(world, root=world.home)
    aged(peers.saved(world, peers.pi), days=2)
    totals, *rows = world.run("--sessions", "--since", "today", "--all-projects").stdout.splitlines()
    assert totals == "2 sessions · 1 left tests failing"
    assert {row.split()[1]: row.split("  ")[-1] for row in rows} == {"claude": "✗ tests", "codex": "✓ tests ✗ build"}


def test_a_title_stays_text(world):
    own_session(world, "clear \x1b[2J the\nscreen")
    assert "  clear the screen  " in world.run("--sessions").stdout


def test_with_none_of_ours_every_verb_takes_the_latest_of_any_agent(world):
    aged(peers.saved(world, peers.pi), days=1)
    codex_session(world)
    world.file("calc.py", peers.NEW)
    for flags in (["--log"], ["--receipt"], ["--diff"], ["--show", "4"], ["--summary"]):
        done = world.run(*flags)
        assert done.stdout == world.run("--from", "codex", *flags).stdout != ""
        assert f"This is codex's session {CODEX_ID}" in done.stderr
    assert world.run("--grep", "no way").stdout.count("session ") == 2
    assert "no saved session" in world.run("-c", "-p", "go").stderr


def test_ours_is_preferred_and_a_newer_one_is_told_of(world):
    own = own_session(world)
    theirs = aged(codex_session(world), days=1)
    assert world.run("--log").stderr == ""
    aged(own, days=2)
    done = world.run("--log")
    assert done.stdout.startswith("> our request")
    assert "codex has a newer session. For that one, add --from codex." in done.stderr
    assert "add --from all" in world.run("--grep", "no way").stderr
    assert world.run("--diff", "--from", "all").stdout == world.run("--diff", str(theirs)).stdout


def test_from_all_logs_searches_and_blames_across_agents(world):
    aged(peers.saved(world, peers.claude), days=3)
    world.file("calc.py", peers.NEW)
    world.use(shell("echo '# no way' >> calc.py"))
    headings = [f"session {world.sessions()[0].stem}", "session s · claude"]
    for flags in (["--log"], ["--grep", "no way"]):
        assert re.findall(r"(?m)^session .*", world.run("--from", "all", *flags).stdout) == headings
        assert (
            re.findall(r"(?m)^session .*", world.run("--from", "all", "--since", "1d", *flags).stdout) == headings[:1]
        )
    batches = json.loads(world.run("--from", "all", "--log", "-o", "json").stdout)
    assert [batch["agent"] for batch in batches] == ["shortlog", *["claude"] * 5]
    blamed = world.run("--from", "all", "--blame", "calc.py").stdout
    assert "s claude #4 Edited calc.py\n> Fix it\n  2 │     return a + b\n" in blamed
    assert blamed.endswith("> go\n  3 │ # no way\n")


def test_since_leaves_out_the_old_requests_of_a_recent_session(world):
    said = [("old work", "2020-01-01T10:00:00Z"), ("new work", "2020-06-01T10:00:00Z")]
    records = [{"type": "user", "timestamp": moment, "message": {"content": text}} for text, moment in said]
    peers.saved(world, peers.claude).write_bytes(b"".join(peers.as_lines(records)))
    for flags in (["--log"], ["--grep", "work"]):
        assert re.findall(r"> (\w+) work", world.run(*flags, "--since", "2020-03-01").stdout) == ["new"]
    assert listed(world, "--since", "2021-01-01") == []


def test_an_id_or_its_prefix_names_any_agents_session_in_any_folder(world):
    codex_session(world)
    codex_session(world, "019c1a2b-2222-7000-8000-000000000002")
    assert "Several sessions start with 019c1a2b: 019c1a2b-1111" in world.run("--log", "019c1a2b").stderr
    short_id = world.run("--sessions").stdout.splitlines()[1].split()[0]
    go_to(world, "../elsewhere")
    assert world.run("--log", "--session", short_id).stdout.startswith("> Fix it")
    assert "No session's id starts with 2026" in world.run("--log", "2026").stderr


@pytest.mark.parametrize("agent", [peers.claude, peers.gemini])
def test_a_subfolder_works_in_its_repositorys_session_with_its_own_paths(world, agent):
    world.git("init", "-q")
    path = peers.saved(world, agent)
    calc = world.file("calc.py", peers.NEW)
    go_to(world, "sub")
    decoy = world.file("calc.py", peers.NEW)
    assert world.run("--diff", "--path", "../calc.py").stdout.endswith(f"+++ b/calc.py\n{peers.HUNK}")
    assert world.run("--diff", "--path", "calc.py").stdout == ""
    assert "#4 Edited calc.py" in world.run("--blame", "../calc.py", "--session", str(path)).stdout
    assert "No batch is known" in world.run("--blame", "calc.py").stdout
    done = world.run("--undo", "--path", "../calc.py", "-y")
    assert re.search(rf"This is {agent.__name__}'s session .*, in {calc.parent}\.", done.stderr)
    assert calc.read_text() == peers.OLD
    assert decoy.read_text() == peers.NEW


def test_a_subfolder_commits_its_repositorys_session(world):
    world.git("init", "-q")
    world.git("config", "user.name", "test")
    world.git("config", "user.email", "test@example.invalid")
    own_session(world)
    go_to(world, "sub")
    assert world.run("--commit", "-y").returncode == 0
    assert world.git("show", "--name-only", "--format=") == "ours.txt\n"


@pytest.mark.parametrize("place", ["../elsewhere", "nested"])
def test_no_session_is_changed_from_an_unrelated_folder_or_another_checkout(world, place):
    world.git("init", "-q")
    own = own_session(world)
    written = world.project / "ours.txt"
    go_to(world, place)
    world.git("init", "-q")
    assert "no saved session" in world.run("--undo", "-y").stderr
    assert "Run this there" in world.run("--undo", "-y", "--session", own.stem).stderr
    assert written.exists()


def test_a_changing_verb_names_its_session_unless_that_is_obvious(world):
    earlier = own_session(world)
    (world.project / "ours.txt").unlink()
    latest = own_session(world)
    assert "This is" not in world.run("--undo").stderr
    assert "This is" not in world.run("--undo", "--session", latest.stem).stderr
    assert f"This is shortlog's session {earlier.stem}" in world.run("--undo", "--session", earlier.stem).stderr
    codex_session(world)
    assert f"This is shortlog's session {latest.stem}" in world.run("--revert", "1").stderr


def test_blame_names_the_commit_of_each_committed_line(world):
    world.git("init", "-q")
    world.file("a.txt", "the user's\n")
    world.use(shell("echo committed >> a.txt; git add a.txt"))
    world.git("commit", "-qm", "Add \x1b[2Ja line")
    world.use(shell("echo pending >> a.txt"))
    commit = f"in commit {world.git('rev-parse', '--short=7', 'HEAD').strip()} Add a line\n"
    blamed = world.run("--blame", "a.txt").stdout
    assert f"> go\n{commit}  2 │ committed\n" in blamed
    assert blamed.endswith("> go\n  3 │ pending\n")
    assert world.run("--blame", "a.txt:1").stdout.endswith(f"line 1 of a.txt.\n{commit}")


def test_a_file_that_cannot_be_read_is_named_and_passed_over(world):
    path = peers.saved(world, peers.claude)
    path.with_name("other.jsonl").write_text('{"message": 1}\n')
    path.with_name("dangling.jsonl").symlink_to("nowhere")
    done = world.run("--sessions")
    assert done.stdout.startswith("1 session")
    assert "other.jsonl is no session" in done.stderr


@pytest.mark.parametrize(
    ("flags", "error"),
    [
        (["--sessions", "--since", "soon"], "--since takes today, yesterday"),
        (["--diff", "--since", "today"], "go with --sessions, --log or --grep"),
        (["--all-projects"], "go with --sessions, --log or --grep"),
        (["--sessions", "--session", "a"], "--session goes with one of --log"),
        (["--log", "a", "--all-projects"], "not both"),
        (["--log", "--from", "all", "--follow"], "are for one session"),
        (["--log", "--since", "3d", "-o", "markdown"], "is for one session"),
        (["--sessions", "-o", "markdown"], "--sessions prints text or json"),
        (["--from", "all", "-c"], "Name that agent"),
    ],
)
def test_flags_that_do_not_go_together_are_named(world, flags, error):
    done = world.run(*flags)
    assert done.returncode == 2
    assert error in done.stderr
