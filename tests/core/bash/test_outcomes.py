import pytest

from shortlog_core.bash.outcomes import judge_command
from shortlog_core.bash.output import OutputWindow
from shortlog_core.bash.syntax import parse

TRACEBACK = 'Traceback (most recent call last):\n  File "x.py", line 1\nKeyError: 3'


@pytest.mark.parametrize(
    ("command", "output", "failed", "verdict"),
    [
        ("pytest", "==== 1 failed, 11 passed, 2 warnings in 0.41s ====", True, "1 failed, 11 passed"),
        ("pytest -q", "3 passed, 1 xfailed, 2 skipped in 61.2s (0:01:01)", False, "3 passed, 2 skipped"),
        ("pytest", "=== 2 errors in 0.1s ===", True, "2 errors"),
        ("pytest", "FAILED tests/a.py::test_x - assert 0", True, "1 failure"),
        (
            "python -m unittest",
            "Ran 5 tests in 0.1s\n\nFAILED (failures=1, errors=1)",
            True,
            "1 failed, 1 error, 3 passed",
        ),
        ("python -m unittest", "Ran 5 tests in 0.1s\n\nOK (expected failures=1)", False, "5 passed"),
        (
            "npx jest",
            "Test Suites: 1 failed, 1 total\nTests:       2 failed, 7 passed, 9 total",
            True,
            "2 failed, 7 passed",
        ),
        ("npx vitest", " Test Files  1 failed | 1 passed (2)\n      Tests  4 passed (4)", True, "1 test file failed"),
        ("npm test", "      Tests  1 failed | 4 passed (5)", True, "1 failed, 4 passed"),
        ("npm test", "  3 passing (9ms)\n  1 failing", True, "1 failed, 3 passed"),
        ("node --test", "ℹ pass 3\nℹ fail 0", False, "3 passed"),
        ("go test ./...", "--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tx/a\t0.1s\nok  \tx/b\t0.1s", True, "1 failed"),
        ("go test ./...", "ok  \tx/a\t0.1s\nok  \tx/b\t(cached)", False, "2 packages passed"),
        ("go test ./...", "FAIL\tx/a [build failed]", True, "1 package failed"),
        (
            "cargo test",
            "test result: ok. 2 passed; 0 failed;\ntest result: FAILED. 1 passed; 1 failed;",
            True,
            "1 failed, 3 passed",
        ),
        (
            "cargo build",
            "error[E0308]: x\nerror: could not compile `a` (lib) due to 2 previous errors",
            True,
            "2 errors",
        ),
        ("tsc", "a.ts(1,2): error TS2304: x\nb.ts(1,2): error TS2304: y", True, "2 errors"),
        ("ruff check", "Found 3 errors.", True, "3 errors"),
        ("ruff check --fix", "Found 3 errors (3 fixed, 0 remaining).", False, "no issues"),
        ("ruff check", "All checks passed!", False, "no issues"),
        ("mypy .", "a.py:1: error: x\nFound 1 error in 1 file (checked 3 source files)", True, "1 error"),
        ("mypy .", "Success: no issues found in 3 source files", False, "no issues"),
        ("mvn test", "[ERROR] Tests run: 5, Failures: 1, Errors: 0, Skipped: 0", True, "1 failed, 4 passed"),
        ("python x.py", TRACEBACK, True, "KeyError: 3"),
        ("nope", "bash: line 1: nope: command not found", True, "nope: command not found"),
        ("cat test.log", "1 failed, 2 passed in 1s\n" + TRACEBACK, False, ""),
        ("git log", "fix: 3 failed tests\nerror: was here", False, ""),
        ("docker logs web", TRACEBACK, False, ""),
        ("./report", "2 uploads failed yesterday", False, ""),
        ("cat nope", "cat: nope: No such file or directory", True, "cat: nope: No such file or directory"),
    ],
)
def test_the_output_decides_where_a_pipe_hides_the_status(command, output, failed, verdict):
    assert judge_command(parse(f"{command} 2>&1 | tail -20"), 0, output) == (failed, verdict)


@pytest.mark.parametrize(
    ("command", "exit_code", "output", "failed", "verdict"),
    [
        ("grep -r x .", 1, "", False, "no match"),
        ("cd src && git grep x", 1, "", False, "no match"),
        ("pytest | grep FAILED", 1, "", False, "no match"),
        ("diff a b", 1, "< x\n> y", False, "differences"),
        ("git diff --exit-code", 1, "+x", False, "differences"),
        ("grep x nope", 2, "grep: nope: No such file or directory", True, "grep: nope: No such file or directory"),
        (
            "cd nope && grep x y",
            1,
            "bash: line 1: cd: nope: No such file",
            True,
            "bash: line 1: cd: nope: No such file",
        ),
        ("./build && grep x y", 1, "", True, ""),
        ("python show_log.py", 0, TRACEBACK, False, ""),
        ("pytest --cov", 1, "3 passed in 1s", True, "3 passed"),
        ("rm a; mkdir b", 0, "rm: cannot remove a", True, "rm: cannot remove a"),
    ],
)
def test_exit_statuses(command, exit_code, output, failed, verdict):
    assert judge_command(parse(command), exit_code, output) == (failed, verdict)


def test_output_is_what_a_terminal_would_have_left():
    window = OutputWindow()
    window.feed(b"\x1b[31mred\x1b[0m\r\n10%\r50%\r100%\n\xff\x00\x1b]0;title\x07end")
    assert window.text(str) == "red\n100%\n\ufffdend"


@pytest.mark.parametrize("size", [40_000, 200_000, 5_000_000])
def test_long_output_keeps_its_head_and_its_last_line(size):
    window = OutputWindow()
    for piece in (b"first\n", *[b"x" * 1000] * (size // 1000), b"\nlast"):
        window.feed(piece)
    text = window.text(str)
    assert len(text) < 30_000
    assert text.startswith("first")
    assert text.endswith("\nlast")
    assert text.count("left out") == 1
