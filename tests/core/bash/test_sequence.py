"""What the order of a command's parts says of its checks and its changes."""

import pytest

from shortlog_core.bash import sequence
from shortlog_core.bash.syntax import parse
from shortlog_core.events import Check


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("sed -i s/a/b/ app.py && pytest", False),
        ("echo x > app.py; pytest", False),
        ("pytest > log", False),
        ("pytest | tee log", False),
        ("pytest && git add -A && git commit -m done", False),
        ("pytest > log; cat log 2>&1 >/dev/null", False),
        ("pytest; ruff format; pytest", False),
        ("pytest && ruff format", True),
        ("pytest; echo x > app.py", True),
        ("pytest; git checkout .", True),
        ("./unknown", True),
    ],
)
def test_whether_a_file_may_be_written_after_the_last_check(command, expected):
    assert sequence.may_write_after(parse(command), checks={"pytest"}) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git stash && pytest; git stash pop", True),
        ("git switch main && pytest; git checkout -", True),
        ("git stash; pytest; git stash pop; pytest", False),
        ("git checkout main && pytest", False),
        ("pytest && git stash", False),
    ],
)
def test_whether_the_last_check_saw_other_files(command, expected):
    script = parse(command)
    *_, last = sequence.positions(script, [Check("pytest", ok=True)] * command.count("pytest"))
    assert sequence.sees_another_state(script, last) == expected


@pytest.mark.parametrize(
    ("command", "folder", "expected"),
    [
        ("make", "", (".",)),
        ("make", "app", ("app",)),
        ("cd web && make", "app", ("app/web",)),
        ("cd /project/web && make", "app", ("web",)),
        ("cd app && make && cd ../web && make", "", ("app", "web")),
        ("(cd app && make); (cd web && make)", "", ("app", "web")),
        ("cd app; for target in a b; do make; done", "", ("app", "app")),
        ("cd app && sh -c make", "", (".",)),
    ],
)
def test_the_folder_of_each_check(command, folder, expected):
    checks = [Check("make", ok=True)] * len(expected)
    assert sequence.places(parse(command), checks, "/project", folder) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cp a b", True),
        ("git pull", True),
        ("cat a > b", True),
        ("sed s/x/y/ a > b", True),
        ("echo x | sed s/x/y/ > b", False),
        ("cat > b <<'EOF'\nx\nEOF", False),
        ("cat a; touch b", False),
        ("touch b && git add b && git status", False),
    ],
)
def test_whether_what_is_written_comes_from_elsewhere(command, expected):
    assert sequence.carries_contents(parse(command)) == expected
