"""The receipt at the end of a turn, `--receipt`, /receipt and their settings."""

import json

import pytest

from support.world import KEY, calls, edit, shell

TEST = shell("sh test.sh")
BREAK = edit("a.py", "1", "2")


@pytest.fixture
def project(world):
    world.file("a.py", "X = 1\n")
    world.file("test.sh", "grep -q 1 a.py && echo '3 passed in 0.1s' || { echo '1 failed in 0.1s'; exit 1; }\n")
    return world


def test_a_stale_claim_is_doubted_after_the_turn_and_from_the_shell(project):
    project.script(calls(TEST), calls(BREAK), "All tests pass.")
    done = project.run("-p", "fix it", "-y")
    assert (done.returncode, done.stdout) == (0, "All tests pass.\n")
    doubt = [
        "   ? tests   3 passed (#1), but a.py changed in #2",
        '   ! The answer says "All tests pass". No run since #2 shows that.',
    ]
    assert done.stderr.splitlines()[1:] == doubt
    later = project.run("--receipt")
    assert (later.returncode, later.stdout.splitlines()) == (1, ["── 1 file +1 -1", *doubt])


@pytest.mark.parametrize("output_format", ["text", "json"])
def test_the_receipt_of_a_session_is_masked(project, output_format):
    project.file(".env", "DB_LOGIN=Quokka4417\n")
    project.script(calls(shell("cat .env")), calls(shell(f"sh test.sh Quokka4417 {KEY}; exit 1")))
    project.query(f"test it with {KEY}", approval_mode="yolo")
    shown = project.run("--receipt", "-o", output_format).stdout
    assert "sh test.sh" in shown
    assert KEY not in shown
    assert "Quokka4417" not in shown


def test_the_json_has_an_object_for_each_request_that_did_or_claimed_something(project):
    project.script(calls(TEST), "Done.", "Hello.", "The tests pass.")
    result = project.query("test it", approval_mode="yolo")[-1]
    project.run("-c", "-p", "hello")
    project.run("-c", "-p", "do they pass?")
    done = project.run("--receipt", "-o", "json")
    first, last = json.loads(done.stdout)
    standing = {"test": {"state": "passed", "command": "sh test.sh", "outcome": "3 passed", "batch": 1}}
    checks = [{"command": "sh test.sh", "ok": True, "outcome": "3 passed", "batch": 1}]
    assert result["receipt"] == {"files": [], "checks": checks, "unchecked": False, "standing": standing, "claims": []}
    assert first == {"request": "test it", **result["receipt"]}
    claims = [{"text": "The tests pass", "kind": "test", "backed": True}]
    assert last == {**first, "request": "do they pass?", "checks": [], "claims": claims}
    assert done.returncode == 0


def test_a_turn_that_does_nothing_still_reports_the_standing_in_json(project):
    project.script(calls(BREAK), calls(TEST), "It fails.", "Hello.")
    project.run("-p", "break it", "-y")
    done = project.run("-c", "-p", "hello", "-o", "json")
    assert json.loads(done.stdout)[-1]["receipt"]["standing"]["test"]["state"] == "failed"


def test_an_unbacked_claim_goes_back_to_the_model_once(project):
    project.set(receipt={"sendBack": True})
    project.script(calls(TEST), calls(BREAK), "All tests pass.", "Really, all tests pass.")
    done = project.run("-p", "fix it", "-y")
    assert done.stdout == "Really, all tests pass.\n"
    assert len(project.requests()) == 4
    assert "a.py changed after `sh test.sh` last ran" in json.dumps(project.requests()[-1].body["messages"][-1])
    assert 'The answer says "Really, all tests pass"' in done.stderr


def test_a_claim_is_not_sent_back_when_no_request_is_left(project):
    project.set(receipt={"sendBack": True})
    project.script("All tests pass.")
    done = project.run("-p", "fix it", "--max-session-turns", "1")
    assert (done.returncode, done.stdout) == (0, "All tests pass.\n")


def test_a_command_is_a_check_by_the_settings(project):
    project.set(receipt={"checks": {"sh go.sh": "lint"}})
    project.file("go.sh", "exit 0\n")
    project.script(calls(shell("sh go.sh --all")), "Lint is clean.")
    assert project.run("-p", "go", "-y").stderr.startswith("── ✓ lint (#1)")
    assert project.run("--receipt").stdout == "── ✓ lint    sh go.sh --all  #1\n"


def test_a_wrong_kind_in_the_settings_is_named(project):
    project.set(receipt={"checks": {"./go": "tests"}})
    project.script("Hello.")
    assert "must be one of test, types, lint, build, check, not 'tests'" in project.run("-p", "hello").stderr


def test_a_background_check_that_fails_later_updates_the_receipt(project):
    waits = "while [ ! -e .git/go ]; do sleep 0.05; done; sh test.sh"
    (project.project / ".git").mkdir(exist_ok=True)
    project.script(calls(BREAK), calls(shell(waits, is_background=True)), "The tests pass.")
    with project.repl("-y", "go") as screen:
        screen.see("? tests   sh test.sh (#2): has not ended")
        project.file(".git/go")
        screen.see('! The answer says "The tests pass". The run in #2 failed.')
    log = project.run("--log").stdout
    assert "✗ tests   1 failed" in log
    assert "has not ended" not in log


def test_an_undo_brings_back_the_state_of_the_run_before_it(project):
    project.script(calls(TEST), calls(BREAK), calls(TEST), "It broke.")
    with project.repl("-y", "go") as screen:
        screen.idle("✗ tests")
        screen.say("/undo 2")
        screen.answer("y")
        screen.see("#4")
        screen.say("/receipt")
        screen.see("✓ tests   3 passed · sh test.sh  #1")


def test_the_receipt_has_no_markdown_form(project):
    done = project.run("--receipt", "-o", "markdown")
    assert (done.returncode, done.stderr) == (2, "shortlog: --receipt prints text or json, not markdown.\n")
