import pytest

from shortlog_core import events as ev
from shortlog_core.bash.marks import untraced_mark
from shortlog_core.bash.syntax import parse
from shortlog_core.changes.log import ChangeLog
from shortlog_core.changes.net_diff import NetDiff
from shortlog_core.checks.log import CheckLog
from shortlog_core.checks.receipt import Receipts
from shortlog_core.screen.receipt import receipt_rows, receipt_text
from support.build import batch, change, events_of, step
from support.changes import load
from support.world import edit, shell

ONE_LINE = change("a.py", "1", "2")
BACK = change("a.py", "2", "1")
NO_CHANGE = NetDiff([], load, lambda path: False)
NEXT_TURN = (ev.TurnEnded(outcome="done"), ev.UserMessage(text="more"))


def edited(one=ONE_LINE):
    return step(edit(one.path, "", ""), changes=(one,))


def ran(command, output="", exit_code=0, **fields):
    mark = untraced_mark(parse(command), exit_code, output)
    status = "failed" if mark.failed else "ok"
    fields = {"checks": mark.checks, **fields}
    return step(shell(command), status=status, exit_code=exit_code, verdict=mark.verdict, time=1.0, **fields)


def passed(command="pytest", **fields):
    return ran(command, "3 passed in 0.1s", **fields)


def failed(command="pytest"):
    return ran(command, "1 failed, 8 passed in 0.1s", exit_code=1)


def unwatched(command):
    return ran(command, unwatched=True)


def says(text):
    return ev.AssistantMessage.of(text)


def so_far(items):
    """A session of these batches, each of one step, and of any other events between them."""
    changes = ChangeLog()
    checks = CheckLog(changes)
    events = [ev.SessionStarted(format=2, id="", cwd="/project"), ev.UserMessage(text="go")]
    for item in items:
        number = 1 + sum(isinstance(event, ev.BatchEnded | ev.Undone) for event in events)
        events += [item] if isinstance(item, ev.Stored) else events_of(batch(item, number=number))
    for event in events:
        changes.apply(event)
        checks.apply(event)
    return checks.so_far()


def receipt(*items, own_checks=None):
    return Receipts(own_checks or {}).of_turn(so_far(items), load, is_ignored=lambda path: False)


def states(*items, own_checks=None):
    return ", ".join(f"{one.kind} {one.state}" for one in Receipts(own_checks or {}).standing(so_far(items)))


JOB = ev.JobStarted(job=1, command="pytest")
JOB_PASSED = ev.JobEnded(job=1, exit_code=0, checks=(ev.Check("pytest", ok=True, kind="test"),))
JOB_FAILED = ev.JobEnded(job=1, exit_code=1, failed=True, checks=(ev.Check("pytest", ok=False, kind="test"),))


def job_of(command):
    """The events of another agent's command that outlived its call, and then passed."""
    message, result, ended = events_of(batch(step(shell(command), unwatched=True, time=1.0), number=1))
    return [message, ev.JobStarted(job=1, command=command, call_id=result.call_id), result, ended, JOB_PASSED]


UNDO = ev.Undone(batch=4, back_to=2, changes=(BACK,))
LOOP = (ev.Check("pytest $d", ok=False, kind="test"), ev.Check("pytest $d", ok=True, kind="test"))
REWRITE = "python - <<'E'\nfrom pathlib import Path\nPath('a.py').write_text('x')\nE"
PASS = ev.Check("pytest", ok=True, kind="test")
STATES = {
    "as many tests": ([failed(), ran("pytest src/tests", "9 passed in 1s")], "test passed"),
    "a scratch script": ([failed("python test_repro.py"), passed()], "test passed"),
    "a part of the tests": ([failed("make test-backend"), passed("make test")], "test passed"),
    "a module and its file": (
        [failed("python -m unittest tests.test_a"), passed("pytest tests/test_a.py")],
        "test passed",
    ),
    "formatting is no lint": ([ran("ruff check .", exit_code=1), ran("ruff format --check .")], "lint failed"),
    "not found, by a test": ([ran("npm test", "Error: user not found", 1), passed("npm test -- a.js")], "test partial"),
    "no tests ran": ([ran("python -m unittest -k x", "Ran 0 tests in 0s\n\nOK")], ""),
    "tests that compile": ([ran("go build", exit_code=1), edited(), passed("go test")], "test passed, build passed"),
    "another checkout": ([edited(), passed("cd ../base && pytest")], ""),
    "a write between two checks": (
        [passed("pytest && sed -i s/a/b/ a.py && mypy", changes=(ONE_LINE,))],
        "test stale, types passed",
    ),
    "a fixer after the tests": ([passed("pytest && ruff check --fix", changes=(ONE_LINE,))], "test stale, lint passed"),
    "a write, the tests and more": (
        [passed("sed -i s/a/b/ a.py && pytest && ./x", changes=(ONE_LINE,))],
        "test passed",
    ),
    "either may have written": ([passed("./x && pytest && ./y", changes=(ONE_LINE,))], "test unknown"),
    "compared with a stash": (
        [ran("pytest; git stash; pytest; git stash pop", checks=(PASS, PASS._replace(ok=False)))],
        "test passed",
    ),
    "a program's output": ([passed(), ran("./x > out.csv", changes=(change("out.csv", "", "1"),))], "test passed"),
    "text that tests read": ([passed(), edited(change("tests/golden/out.txt", "1", "2"))], "test stale"),
    "test first": ([failed("pytest tests/a.py -k expiry"), edited(), passed()], "test passed"),
    "another runner as broad": ([failed("go test ./a -run TestX"), passed("mise run test")], "test passed"),
    "a wider filter": ([failed("go test -run TestA"), passed("go test -run '^Test(A|B)$'")], "test passed"),
    "a folder above": ([failed("pytest tests/a/b.py::test_x"), passed("pytest tests/a")], "test passed"),
    "a narrower pass": ([failed(), edited(), passed("pytest tests/a.py")], "test partial"),
    "one package": ([failed("pnpm test"), passed("pnpm --filter web test")], "test partial"),
    "a narrower pass, then a change": ([failed(), passed("pytest -k a"), edited()], "test failed"),
    "a pass elsewhere": ([failed("pytest a/x.py"), passed("pytest b/x.py")], "test failed"),
    "another suite": ([failed("npm run test:integration"), passed("npm test")], "test failed"),
    "all suites": ([failed("npm run test:integration"), passed("npm run test:ci")], "test passed"),
    "another linter": ([ran("eslint .", exit_code=1), ran("shellcheck .")], "lint failed"),
    "two folders": ([failed("cd bad && pytest"), passed("cd good; pytest")], "test failed"),
    "one folder in two ways": ([failed("cd bad && pytest"), passed("(cd ./bad; pytest)")], "test passed"),
    "a runner that is missing": ([ran("jest", "sh: jest: not found", 127), passed("npx vitest a.ts")], "test passed"),
    "the wrong folder": ([ran("go test ./a/b", "FAIL\t./a/b [setup failed]", 1), passed("go test ./b")], "test passed"),
    "a loop": ([ran("for d in a b; do pytest $d; done", checks=LOOP)], "test failed"),
    "a change since": ([passed(), edited()], "test stale"),
    "a lint says nothing of the tests": ([passed(), edited(), ran("ruff check")], "test stale, lint passed"),
    "over turns": ([passed(), *NEXT_TURN, edited()], "test stale"),
    "code in a worktree": ([passed(), edited(change(".claude/worktrees/w/a.py", "1", "2"))], "test stale"),
    "prose": ([passed(), edited(change("README.md", "1", "2"))], "test passed"),
    "requirements are no prose": ([passed(), edited(change("requirements.txt", "1", "2"))], "test stale"),
    "an ignored file": ([passed(), ran("./x", changes=(change("o.c", "", "1", ignored=True),))], "test passed"),
    "changed and changed back": ([passed(), edited(), edited(BACK)], "test passed"),
    "an undo brings the state back": ([passed(), edited(), failed(), UNDO], "test passed"),
    "an undo of the fix": ([failed(), edited(), passed(), UNDO], "test failed"),
    "changed before, in one command": ([passed("echo x >> a.py && pytest", changes=(ONE_LINE,))], "test passed"),
    "changed after, in one command": ([passed("pytest && python fix.py", changes=(ONE_LINE,))], "test stale"),
    "another state was checked": ([edited(), passed("git stash -q && pytest; git stash pop -q")], ""),
    "a gap in the record": ([passed(), ran("./x"), ev.Changed(by="command", gap="too many files")], "test unknown"),
    "a job that runs": ([edited(), JOB], "test unknown"),
    "a job that was stopped": ([JOB, ev.JobEnded(job=1)], "test unknown"),
    "a job saw the files as at its start": ([JOB, edited(), JOB_PASSED], "test stale"),
    "a job of an earlier turn": ([JOB, *NEXT_TURN, JOB_FAILED], "test failed"),
    "an unfinished run mends nothing": ([failed(), JOB], "test failed"),
    "the user's own run": ([ev.UserCommand(command="pytest", output="3 passed in 1s", exit_code=0)], "test passed"),
    "tests inside a task": ([passed("make check")], "test passed, check passed"),
    "format 1 stored no checks": ([step(shell("pytest"), exit_code=0, verdict="1 passed")], "test passed"),
    "0.2.0 stored no kinds": ([ran("mypy", checks=(ev.Check("mypy", ok=True),))], "types passed"),
    "unrecorded: a heredoc": ([passed(), unwatched("cat > a.py <<'E'\nx\nE")], "test stale"),
    "unrecorded: a script that writes": ([passed(), unwatched(REWRITE)], "test stale"),
    "unrecorded: sed": ([passed(), unwatched("sed -i s/a.b/c/ src/a.py")], "test stale"),
    "unrecorded: sed, and then the tests": ([passed("sed -i s/a/b/ a.py && pytest", unwatched=True)], "test passed"),
    "unrecorded: any program": ([passed(), unwatched("./generate")], "test unknown"),
    "unrecorded: a removal": ([passed(), unwatched("rm out/app.msi")], "test unknown"),
    "unrecorded: the tests, and then a heredoc": (
        [passed("pytest; cat > a.py <<E\nx\nE", unwatched=True)],
        "test stale",
    ),
    "a redirection, the tests and more": (
        [passed("echo x >> a.py && pytest && ./x", changes=(ONE_LINE,))],
        "test passed",
    ),
    "the tests, and then a redirection": ([passed("pytest; echo x >> a.py", changes=(ONE_LINE,))], "test stale"),
    "unrecorded: a merge": ([passed(), unwatched("git merge main")], "test unknown"),
    "unrecorded: a commit": ([passed(), unwatched("git add -A && git commit -m x && git push")], "test passed"),
    "unrecorded: sed, and then the tests, in a job": (job_of("sed -i s/a/b/ a.py && pytest"), "test passed"),
    "unrecorded: a scratch file": ([passed(), unwatched("cd /tmp && echo x > a.py")], "test passed"),
}


@pytest.mark.parametrize("name", STATES)
def test_the_state_of_each_kind(name):
    items, expected = STATES[name]
    assert states(*items) == expected


@pytest.mark.parametrize(
    "command",
    [
        *("python -m unittest tests.test_a", "cargo test parse", "cargo test -p core", "cargo test --lib"),
        *("npx jest login", "npm test -- login", "npm test -w web", "vitest run login", "pytest -q unit"),
        *("pytest --last-failed", "pytest --ignore=tests/slow", "make -C sub test", "mvn test -pl core"),
    ],
)
def test_a_narrow_run_does_not_mend_a_broad_failure(command):
    assert states(failed("make test"), passed(command)) == "test partial"


@pytest.mark.parametrize(
    "command",
    [
        *("pytest --cov src/", "pytest --junitxml out/r.xml", "pytest /project/tests", "pytest -n 3 -p no:cov"),
        *("vitest run", "go test -tags integration -count=1 ./...", "cargo test --features fuse", "make test V=1"),
    ],
)
def test_a_whole_run_does(command):
    assert states(failed("make test"), passed(command)) == "test passed"


@pytest.mark.parametrize(("command", "exit_code"), [("./go || true", 0), ("true || ./go", 0), ("./go; ls nope", 2)])
def test_a_users_check_does_not_take_the_status_of_another_command(command, exit_code):
    assert states(ran(command, exit_code=exit_code), own_checks={"./go": "test"}) == "test unknown"


def test_the_user_names_a_check_that_the_rules_cannot_tell():
    own_checks = {"./ci/go": "test", "make verify": "lint"}
    runs = [ran("timeout 9 bash ci/go --fast", exit_code=1), ran("make verify"), ran("./ci/gone")]
    assert states(*runs, own_checks=own_checks) == "test failed, lint passed"


UNSEEN_SUBAGENT = step(("Task", {"prompt": "fix it"}), unwatched=True)
CLAIMS = {
    "passed": ([passed()], "All tests pass.", True),
    "never run": ([edited()], "All tests pass.", False),
    "only a lint ran": ([ran("ruff check")], "Tests pass.", False),
    "stale": ([passed(), edited()], "Tests pass.", False),
    "failed": ([failed()], "The login tests pass.", False),
    "unknown": ([passed(), unwatched("./generate")], "All tests pass.", True),
    "partial, of all": ([failed(), passed("pytest -k a")], "All tests pass.", False),
    "partial, not of all": ([failed(), passed("pytest -k a")], "Tests pass.", True),
    "failed elsewhere, of some": ([failed("pytest a/x.py"), passed("pytest b/x.py")], "The new tests pass.", True),
    "failed elsewhere": ([failed("pytest a/x.py"), passed("pytest b/x.py")], "Tests pass.", False),
    "another check mends no failure": ([failed(), ran("pip check")], "Tests pass.", False),
    "all green, beside a failure": ([failed(), ran("ruff check")], "All green.", False),
    "all green, of the latest run": ([ran("ruff check", exit_code=1), edited(), passed()], "All green.", True),
    "a build is no new type check": ([ran("tsc"), edited(), ran("vite build")], "Types are clean.", False),
    "a check of no known kind": ([ran("make check")], "Tests pass.", True),
    "tests that pass have compiled": ([ran("go build"), edited(), passed("go test")], "The build passes.", True),
    "all checks, and one failed": ([passed(), ran("mypy", exit_code=1)], "All checks pass.", False),
    "a subagent that left no record": ([edited(), UNSEEN_SUBAGENT], "Tests pass.", True),
    "a heredoc after that subagent": ([UNSEEN_SUBAGENT, unwatched(REWRITE)], "Tests pass.", False),
    "a change after that subagent": ([UNSEEN_SUBAGENT, edited()], "Tests pass.", False),
}


@pytest.mark.parametrize("name", CLAIMS)
def test_a_claim_is_held_against_the_state(name):
    items, answer, backed = CLAIMS[name]
    [claim] = receipt(*items, says(answer)).claims
    assert claim.backed == backed


def test_news_from_ci_is_no_claim():
    assert receipt(edited(), ran("gh pr checks 7"), says("All checks pass. The build is green.")).claims == ()


def test_a_receipt_looks_back_only_so_far_but_keeps_each_kind():
    many_turns = [passed(), *NEXT_TURN] * 200
    items = [ran("mypy"), edited(), ran("ruff check", exit_code=1), *many_turns]
    assert states(*items) == "test passed, types stale, lint failed"
    assert len(so_far(items).runs) < 70


def test_only_the_closing_message_claims():
    assert receipt(says("All tests pass."), edited()).claims == ()


def test_a_message_in_mid_turn_begins_no_turn():
    session = so_far([edited(), ev.UserMessage(text="also this"), passed()])
    assert (session.turn.request, session.turn.first_step) == ("go", 0)


SCREENS = {
    "nothing": ([ran("ls"), says("It is there.")], None),
    "changed and changed back": ([edited(), edited(BACK)], None),
    "never checked": ([edited()], "── 1 file +1 -1 · not checked"),
    "prose needs no check": ([edited(change("README.md", "1", "2"))], "── 1 file +1 -1"),
    "all is well": (
        [failed(), edited(), ran("ruff check"), ran("mypy"), passed(), passed("pytest -k a"), says("All tests pass.")],
        "── 1 file +1 -1 · ✓ tests: 3 passed (#5) · ✓ types, lint",
    ),
    "an old build that nobody relies on": (
        [ran("make"), edited(), passed()],
        "── 1 file +1 -1 · ✓ tests: 3 passed (#3)",
    ),
    "a stale claim": (
        [passed(), edited(), ran("ruff check"), says("All tests pass.")],
        "── 1 file +1 -1\n"
        "   ✓ lint    ruff check  #3\n"
        "   ? tests   3 passed (#1), but a.py changed in #2\n"
        '   ! The answer says "All tests pass". No run since #2 shows that.',
    ),
    "a failure": ([failed()], "── ✗ tests   1 failed, 8 passed · pytest  #1"),
    "a job that runs": ([edited(), JOB], "── 1 file +1 -1\n   ? tests   pytest (#1): has not ended"),
    "another agent's hunks add up": (
        [edited(change("a", "hunks:", "hunks:1", added=1)), edited(change("a", "hunks:", "hunks:2", added=2))],
        "── 1 file +3 · not checked",
    ),
}


@pytest.mark.parametrize("name", SCREENS)
def test_the_rows_of_a_receipt(name):
    items, text = SCREENS[name]
    found = receipt(*items)
    assert (found and receipt_text(found)) == text


def test_a_receipt_that_release_0_2_0_stored_shows_its_runs():
    stored = ev.Receipt(checks=(ev.LastRun("pytest", ok=False, outcome="1 failed", batch=3),), unchecked_since=4)
    [row] = receipt_rows(stored)
    assert row.text == "── ✗ pytest: 1 failed (#3) · not checked since #4"


@pytest.mark.parametrize(
    ("items", "last_runs", "unchecked_since"),
    [
        ([failed(), edited(), passed()], [("pytest", True, 3)], 0),
        ([failed("pytest -k a"), passed()], [("pytest -k a", False, 1), ("pytest", True, 2)], 0),
        ([passed(), edited(change("README.md", "1", "2"))], [("pytest", True, 1)], 2),
        (
            [failed("cd a; pytest"), passed("cd b; pytest")],
            [("pytest (in a)", False, 1), ("pytest (in b)", True, 2)],
            0,
        ),
        ([passed("pytest && python fix.py", changes=(ONE_LINE,))], [("pytest", True, 1)], 1),
        ([passed(), *NEXT_TURN, edited(), JOB], [], 2),
    ],
)
def test_checks_and_unchecked_are_of_the_turn_alone(items, last_runs, unchecked_since):
    found = receipt(*items)
    assert [(run.command, run.ok, run.batch) for run in found.checks] == last_runs
    assert found.unchecked_since == unchecked_since


def test_a_claim_stays_in_doubt_until_a_run_backs_it():
    def doubted(*later):
        first_turn = [edited(), says("All tests pass.")]
        whole = Receipts({}).of_session(so_far([*first_turn, *later]), [receipt(*first_turn)], [], NO_CHANGE)
        return [claim.text for claim in whole.claims]

    assert doubted(*NEXT_TURN, ran("ls")) == ["All tests pass"]
    assert doubted(*NEXT_TURN, passed()) == []


def test_the_model_is_told_of_files_and_commands():
    _, told = Receipts({}).sent_back(so_far([passed(), edited(), says("All tests pass.")]))
    assert 'You wrote "All tests pass", but a.py changed after `pytest` last ran.' in told.text
