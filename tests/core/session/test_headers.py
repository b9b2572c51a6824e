"""What a batch's header and outcome say."""

import pytest

from shortlog_core.events import JobEnded
from shortlog_core.session.headers import header
from shortlog_core.session.targets import facts, outcome, targets
from shortlog_core.tools.builtin import job
from support.build import batch, change, ran, step
from support.world import edit, grep, read, shell

HEREDOC = "python3 - <<'EOF'\nprint('text')\nEOF"
QUIET_COMMIT = "git commit -q -F - <<'EOF'\nFix it\n\nWhy.\nEOF\ngit log --oneline -2"
LONG_DIFF = "git diff --unified=80 --find-renames origin/main...HEAD --"
CHECKLIST = ("todo_write", {"todos": []})


def described(command, description, **result):
    return step(shell(command, description=description), **result)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([step(read("/project/src/a.txt"))], "Read a.txt"),
        ([step(read("D:\\project\\a.txt"))], "Read a.txt"),
        ([step(read(name)) for name in "abca"], "Read a, b and c"),
        ([step(read(name)) for name in "abcdefgh"], "Read a, b, c, d, e, f and 2 more"),
        ([step(edit("a/session.py", "x", "y")), ran("pytest -q")], "Edited session.py, ran pytest -q"),
        ([step(edit("a.py", "x", "y"), changes=(change("a.py"),), diff="@@ -1 +1 @@ f g\n")], "Edited a.py (f and g)"),
        ([step(shell("cat skills/review/SKILL.md"))], "Read review/SKILL.md"),
        ([step(("glob", {"pattern": "/project/.github/workflows/*.yml"}))], "Looked for .github/workflows/*.yml"),
        (
            [step(("grep_search", {"pattern": letter})) for letter in "abcdefgh"],
            'Searched for "a", "b", "c", "d", "e", "f" and 2 more searches',
        ),
        ([step(read("a/x.py")), step(read("b/x.py"))], "Read x.py and b/x.py"),
        ([ran("rm a b", "rm: cannot remove b", 1)], "Tried to delete a and b"),
        ([step(edit("a", "x", "y"), status="interrupted", verdict="no result")], "Tried to edit a"),
        ([step(("ask_user_question", {"questions": [{"question": "Why?"}]}), status="refused")], 'Asked "Why?"'),
        ([step(grep("todo"))], 'Searched for "todo"'),
        ([step(grep("todo", path="/project/src"))], 'Searched for "todo" in src'),
        ([step(read("a"), status="failed")], "Failed to read a"),
        ([step(shell("rm -rf x"), status="refused")], "Did not delete x"),
        ([step(shell("sleep 9"), status="interrupted")], "Stopped running sleep 9"),
        ([step(("Mystery", {})), step(("Skill", {"skill": "review"}))], 'Called Mystery and Skill "review"'),
        ([step(("mcp__git__status", {}))], "Called git status"),
        ([step(("mcp__web__click", {"ref": "e1", "element": "Send"}))], 'Called web click "Send"'),
        ([step(("mcp__web__login", {"password": "p", "user": "me"}))], 'Called web login "me"'),
        ([ran(f"{LONG_DIFF} {name}.py") for name in "abc"], "Ran git diff… a.py, git diff… b.py and git diff… c.py"),
        ([step(CHECKLIST)], "Updated the checklist"),
        ([step(CHECKLIST), step(("TaskUpdate", {})), step(read("a"))], "Read a"),
        ([described("go vet ./... | tail", "Check the API.")], "Check the API (go vet)"),
        ([described("cat ci/a.yml", "See the workflow")], "See the workflow (cat a.yml)"),
        ([described("grep -rn Conn src/net", "Find the type")], "Find the type (grep in net)"),
        ([described("ls; git push -f; git log", "Publish")], "Publish (git push)"),
        ([described('echo "$(git log -1)"', "See the last commit")], "See the last commit (git log)"),
        ([step(read("a")), described("make", "Build")], "Read a; Build (make)"),
        ([described("git push", "Publish", status="refused")], "Did not run git push"),
    ],
)
def test_headers(steps, expected):
    assert header([batch(*steps)]) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cd app && CI=1 uv run python -m pytest -q 2>&1 | tail -5", "Ran pytest -q"),
        ("go test ./...", "Ran go test ./..."),
        ("wc -l /project/src/a.py", "Ran wc -l src/a.py"),
        ("npm ci && npm run build", "Ran npm ci, npm run build"),
        ('rm "$PWD/x"', "Deleted x"),
        ("rm -rf build/* a.o", "Deleted build/* and a.o"),
        ("sed -n 1,20p src/a.py; cat -A b.py", "Read a.py, b.py"),
        ("grep -A 3 -rn todo src", 'Searched for "todo" in src'),
        ("rg --max-count 3 todo", 'Searched for "todo"'),
        ("ls -t src/a.py", "Listed src/a.py"),
        ("cd src && ls", "Ran ls"),
        ("python3 -c 'print(1)'", "Ran a python3 snippet"),
        (HEREDOC, "Ran a python3 snippet"),
        ("cat > notes.md <<'EOF'\nx\nEOF", "Wrote notes.md"),
        ("cat > a_test.go <<'EOF'\nx\nEOF\ngo test", "Ran go test, writing a_test.go"),
        ("grep -rl old . | xargs sed -i s/old/new/", "Ran grep -rl old ., sed -i s/old/new/"),
        ("ls src | xargs sed -ri s/a/b/", "Ran ls src, sed -ri s/a/b/"),
        ("cat a | sort -o b", "Ran cat a, sort -o b"),
        ("cat a.py | sed s/a/b/ | sort", "Read a.py"),
        ("cat a.py | tee b.py", "Wrote b.py"),
        ("echo x | sudo tee -a b.conf; make", "Ran make, writing b.conf"),
        ("grep x a | tee found", "Ran grep x a, writing found"),
        ("cat a.py | tee /dev/stderr", "Read a.py"),
        ("pytest | tee log", "Ran pytest"),
        (f"{LONG_DIFF} a.py; {LONG_DIFF} b.py", "Ran git diff… a.py, git diff… b.py"),
        ("git add -A && git commit -m 'Fix it'", 'Committed "Fix it"'),
        ("git commit -m \"$(cat <<'EOF'\nFix it\n\nWhy.\nEOF\n)\"", 'Committed "Fix it"'),
    ],
)
def test_a_command_in_words(command, expected):
    assert header([batch(ran(command))]) == expected


@pytest.mark.parametrize(
    ("command", "output", "exit_code", "expected"),
    [
        ("git commit -am 'Fix it'", "[main 1a2b3c4] Fix it\n 1 file changed", 0, 'Committed 1a2b3c4 "Fix it"'),
        ("git commit -m x", "[main (root-commit) 1a2b3c4] x", 0, 'Committed 1a2b3c4 "x"'),
        ("git commit -m x && git push", "[main 1a2b3c4] x\nrejected", 1, 'Committed 1a2b3c4 "x", ran git push'),
        (QUIET_COMMIT, "1a2b3c4 Fix it\n5d6e7f8 Begin", 0, 'Committed 1a2b3c4 "Fix it"'),
        ("git commit -m x", "nothing to commit", 1, 'Failed to commit "x"'),
        ("git commit -m x || true", "nothing to commit", 0, 'Ran git commit "x"'),
        ("git commit -m x 2>&1 | tail -3", "husky - pre-commit script failed", 0, 'Failed to commit "x"'),
        ("git diff --quiet || git commit -qm x", "", 0, 'Ran git commit "x"'),
        ("git commit -qm x &", "", 0, 'Ran git commit "x"'),
        ("git commit -m x; git log", "1a2b3c4 x", 0, "Ran git commit -m x, git log"),
        ("git commit -qm x; git log", "nothing to commit\n1a2b3c4 x", 0, "Ran git commit -qm x, git log"),
        ("git commit -qm x >/dev/null; git log", "1a2b3c4 x", 0, "Ran git commit -qm x, git log"),
        ("git commit -qm x; git log", "5d6e7f8 y\n1a2b3c4 x", 0, "Ran git commit -qm x, git log"),
        ("git commit -qm x && git log", "hook ran\n1a2b3c4 x", 0, 'Committed 1a2b3c4 "x"'),
        ("git add .; git commit -qm x", "", 0, 'Committed "x"'),
        ("rm -r out && npm publish && git commit -qm x", "", 0, 'Committed "x", ran rm, npm publish'),
        ("npm publish && git commit -qm x", "", 1, 'Failed to commit "x" (with npm publish)'),
        ("git revert HEAD", '[main 1a2b3c4] Revert "x"', 0, "Committed 1a2b3c4 \"Revert 'x'\""),
        ("git revert -n HEAD && git commit -m x", "[main 1a2b3c4] x", 0, 'Committed 1a2b3c4 "x", ran git revert'),
        ("git commit a; git commit b", "[m 1111111] a\n[m 2222222] b", 0, 'Committed 1111111 "a" and 2222222 "b"'),
        ("cat git.log", "[main 1a2b3c4] x", 0, "Read git.log"),
    ],
)
def test_a_commit_is_stated_only_on_evidence(command, output, exit_code, expected):
    assert header([batch(ran(command, output, exit_code))]) == expected


def test_of_too_many_commands_the_one_that_failed_is_named():
    passing = [ran(f"./check-the-package-number-{number} --quietly") for number in range(8)]
    assert header([batch(*passing, ran("make", "boom", 2))]).startswith("Ran make, ")


def test_a_command_that_has_not_ended_has_no_mark():
    started = step(shell("git commit -m x"))
    unfinished = batch(started._replace(result=job.started(started.call.id, job=1)))
    assert unfinished.mark is None
    assert header([unfinished]) == 'Started committing "x"'


def test_a_jobs_end_has_no_exit_code_beside_its_failures():
    ending = JobEnded(job=1, command="pytest", exit_code=1, failed=True, verdict="1 failed")
    assert job.notice(ending).text == "Job 1 failed: pytest · 1 failed"
    assert job.report("c", job=1, output="", ending=ending, seconds=0).verdict == "failed: 1 failed"


def failed(call, error):
    return step(call, error, status="failed")


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([ran("pytest -q", "1 failed, 11 passed in 1s", 1)], "1 failed, 11 passed"),
        ([ran("pytest --cov", "3 passed in 1s", 1)], "exit 1 · 3 passed"),
        ([ran("make", "", 2)], "exit 2"),
        ([ran("pytest a", "1 failed in 1s", 1), ran("pytest b", "1 failed in 1s", 1)], "1 failed; 1 failed"),
        ([step(CHECKLIST, verdict="0 of 4 done")], ""),
        ([step(("agent", {"description": "Look"}), verdict="2 calls")], ""),
        ([failed(edit("a", "x", "y"), "old_string is not in a. Read it again.")], "the text to replace is not in a"),
        ([failed(read("a"), "<tool_use_error>File does not exist.</tool_use_error>")], "File does not exist"),
        ([failed(("mcp__a__b", {}), "### Error\nTimed out. Try again.")], "Timed out"),
        ([step(read("a"), "<tool_use_error>Sibling tool call errored</tool_use_error>", "refused")], "cancelled"),
    ],
)
def test_outcomes(steps, expected):
    assert outcome(batch(*steps)) == expected


def test_facts_count_an_edits_lines():
    edited = step(edit("a", "x", "y"), changes=(change("a", "x", "y", added=2, removed=1),))
    assert facts(edited, "") == ("+2 -1",)


def test_a_file_read_twice_is_one_target():
    found = targets([batch(step(read("/project/a")), step(read("a")), step(grep("x", path="src/")), ran("pytest -q"))])
    assert [target.subject for target in found] == ["a", '"x" in src/', "pytest -q"]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cd /project && make 2>&1 | tail", "make | tail"),
        ("echo 'a 2>&1' \"b 2>&1\" 2>&1", "echo 'a 2>&1' \"b 2>&1\""),
        (HEREDOC, "python3 - <<'EOF' …"),
        (f"{HEREDOC}\nmake", "python3 - <<'EOF' … ⏎ make"),
        ("cat <<<word\nmake", "cat <<<word ⏎ make"),
    ],
)
def test_a_commands_subject_has_no_noise(command, expected):
    assert ran(command).subject("/project") == expected
