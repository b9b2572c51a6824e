"""Whether a command shows ✓ or ✗, given the statuses and the output of the pipelines that ran."""

import pytest

from shortlog_core.bash.inferred_checks import inferred_checks
from shortlog_core.bash.marks import CUT_SHORT, mark
from shortlog_core.bash.syntax import parse
from shortlog_core.bash.trace import Run
from shortlog_core.bash.verdicts import Outcome
from shortlog_core.events import Check

FAILING = "2 failed, 5 passed in 0.3s\n"
PASSING = "4 passed in 0.1s\n"
CLEAN = "All checks passed!\n"
CRASH = "Traceback (most recent call last):\nLookupError: gone\n"
ABSENT = "cat: absent: No such file or directory"


def marked(command, statuses, output="", *, exit_code=0, complete=True):
    """The mark of a command.

    `statuses` is like "1|0; 0": those of each pipeline's stages, in the order of the source. A "-" stands for a
    pipeline that has none. The first pipeline that has any prints the output.
    """
    script = parse(command)
    runs = []
    for pipeline, listed in zip(script.pipelines, statuses.split("; "), strict=True):
        if listed != "-":
            own_statuses = tuple(map(int, listed.split("|")))
            runs.append(Run(pipeline, own_statuses, output="" if runs else output))
    return mark(script, runs, exit_code, output, complete=complete)


@pytest.mark.parametrize(
    ("command", "statuses", "output", "verdict"),
    [
        ("pytest | tail -1", "1|0", FAILING, "2 failed, 5 passed"),
        ("pytest || true", "1; 0", FAILING, "2 failed, 5 passed"),
        ("sh check.sh 2>/dev/null; echo done", "1; 0", "", "sh exited 1"),
        ("if ! pytest; then echo no; fi", "-; 1; 0", FAILING, "2 failed, 5 passed"),
        ("./all || true", "1; 0", FAILING, "2 failed, 5 passed"),
        ("python crash.py 2>&1 | tail -2", "1|0", CRASH, "LookupError: gone"),
        ("python crash.py 2>/dev/null; echo done", "1; 0", "", "python exited 1"),
        ("cat words absent | wc -l", "1|0", f"{ABSENT}\n2\n", ABSENT),
        ("grep x absent; echo done", "2; 0", "no luck\n", "no luck"),
        ("wait $!; echo done", "3; 0", "", "wait exited 3"),
        ("pytest | head -1", "1|0", FAILING, "2 failed, 5 passed"),
        ("python crash.py 2>&1 | head -2", "1|0", CRASH, "LookupError: gone"),
        ("python quiet.py | head", "1|0", "a\nb\n", "python exited 1"),
        ("python quiet.py | head -n -1", "1|0", "a\nb\n", "python exited 1"),
        ("find absent -exec grep x {} + | sort", "1|0", "find: absent: gone\n", "find: absent: gone"),
    ],
)
def test_a_failure_behind_exit_code_0_is_a_failure(command, statuses, output, verdict):
    result = marked(command, statuses, output)
    assert result.failed
    assert result.verdict == verdict


@pytest.mark.parametrize(
    ("command", "statuses", "output", "verdict"),
    [
        ("pytest | tail -1", "0|0", PASSING, "4 passed"),
        ("cat past.log; pytest", "0; 0", FAILING, ""),
        ("python crash.py || echo fine", "1; 0", CRASH, ""),
        ("grep zeta words; echo done", "1; 0", "", ""),
        ("! ls absent; echo done", "2; 0", "", ""),
        ("! pytest; echo done", "1; 0", FAILING, ""),
        ("pytest || python -m pytest", "127; 0", "", ""),
        ("rmdir absent 2>/dev/null; echo done", "1; 0", "", ""),
        ("rmdir absent >/dev/null 2>&1; echo done", "1; 0", "", ""),
        ("branch=$(git describe); echo done", "128; -; 0", "", ""),
        ("yes | head -1", "141|0", "y\n", ""),
        ("ls | xargs cat | head -1", "0|125|0", "a\n", ""),
        ("python count.py 2>&1 | head -2", "1|0", "1\n2\n", ""),
        ("python count.py 2>&1 | head -c 4", "1|0", "1\n2\n", ""),
        ("python count.py | head -5", "120|0", "BrokenPipeError: [Errno 32]\n", ""),
        ("find . -exec grep x {} + | sort", "1|0", "", ""),
        ("kill $!; wait $!; echo done", "0; 143; 0", "", ""),
        ("eval true; echo done", "1; 0", "", ""),
    ],
)
def test_a_status_that_was_expected_or_means_no_is_no_failure(command, statuses, output, verdict):
    result = marked(command, statuses, output)
    assert not result.failed
    assert result.verdict == verdict


@pytest.mark.parametrize(
    ("command", "statuses", "exit_code", "failed", "verdict"),
    [
        ("grep zeta words", "-", 1, False, "no match"),
        ("grep zeta absent", "-", 2, True, ""),
        ("touch new && diff a b", "0; 1", 1, False, "differences"),
        ("[[ -d absent ]] && ls absent", "1; -", 1, False, "false"),
        ("[ -f none ] && echo yes", "1; -", 1, False, "false"),
        ("ls | xargs grep zeta", "0|123", 123, False, "no match"),
        ("find . -exec grep x {} +", "-", 1, False, ""),
        ("set -o pipefail; yes | head -1", "0; 141|0", 141, False, ""),
        ("set -o pipefail; python run.py | grep -v DEBUG", "0; 1|1", 1, True, ""),
        ("grep -q zeta words || exit 1", "1; 1", 1, True, ""),
        ("cd . && rmdir absent 2>/dev/null", "0; 1", 1, True, ""),
    ],
)
def test_an_exit_code_is_a_failure_unless_it_is_an_answer(command, statuses, exit_code, failed, verdict):
    result = marked(command, statuses, exit_code=exit_code)
    assert result.failed == failed
    assert result.verdict == verdict


@pytest.mark.parametrize(
    ("command", "statuses"),
    [
        ("bash -c 'pytest | cat'", "-"),
        ("pytest & wait", "-; 0"),
        ('echo "$(pytest)"', "0; -"),
        (r"find . -name 'test_*.py' -exec pytest {} \;", "-"),
        (r"find . -name 'test_*.py' -execdir pytest {} \;", "-"),
    ],
)
def test_the_output_decides_for_code_whose_status_bash_does_not_give(command, statuses):
    assert marked(command, statuses, FAILING).failed
    assert not marked(command, statuses, PASSING).failed


def test_the_output_decides_where_the_trace_is_not_complete():
    result = marked("pytest | tail -1", "-", FAILING, complete=False)
    assert result.failed
    assert result.checks == (Check("pytest", ok=False, outcome="2 failed, 5 passed", kind="test"),)


@pytest.mark.parametrize(
    ("command", "statuses", "exit_code", "hidden"),
    [
        ("pytest -q 2>&1 | tail", "1|0", 0, "`pytest -q` failed with exit code 1"),
        ("rm absent; pytest; echo done", "1; 2; 0", 0, "`pytest` failed with exit code 2"),
        ("cd . && pytest", "0; 1", 1, ""),
    ],
)
def test_the_model_is_told_of_a_failure_that_the_exit_code_hides(command, statuses, exit_code, hidden):
    assert marked(command, statuses, exit_code=exit_code).hidden == hidden


@pytest.mark.parametrize(
    ("command", "statuses", "output", "checks"),
    [
        ("ls | wc -l", "0|0", "", []),
        (
            "pytest -k 'a b' | tail",
            "0|0",
            PASSING,
            [Check("pytest -k 'a b'", ok=True, outcome="4 passed", kind="test")],
        ),
        ("./all | tail", "0|0", PASSING, [Check("./all", ok=True, outcome="4 passed", kind="test")]),
        ("./show_log | tail", "0|0", FAILING, []),
        (
            "pytest -v | head -1",
            "141|0",
            "",
            [Check("pytest -v", ok=True, outcome=CUT_SHORT, kind="test", certain=False)],
        ),
        (
            "make; mypy",
            "2; 0",
            "",
            [Check("make", ok=False, outcome="exit 2", kind="build"), Check("mypy", ok=True, kind="types")],
        ),
    ],
)
def test_each_check_has_its_own_outcome(command, statuses, output, checks):
    assert list(marked(command, statuses, output).checks) == checks


def marked_in_turn(command, *runs):
    """The mark of a command whose pipelines are lone commands. Each run is a command, its status and its output."""
    script = parse(command)
    pipelines = {pipeline.stages[0].text: pipeline for pipeline in script.pipelines}
    traced = [Run(pipelines[text], (status,), output) for text, status, output in runs]
    return mark(script, traced, exit_code=0, output="".join(run.output for run in traced), complete=True)


def test_a_check_that_prints_nothing_takes_the_words_of_what_follows():
    result = marked_in_turn("pytest >log; cat log", ("pytest", 1, ""), ("cat log", 0, FAILING))
    assert result.verdict == "2 failed, 5 passed"


def test_a_count_of_tests_is_shown_before_other_words():
    result = marked_in_turn("ruff check && pytest", ("ruff check", 0, CLEAN), ("pytest", 0, PASSING))
    assert result.verdict == "4 passed"


@pytest.mark.parametrize(
    ("runs", "failed"),
    [
        ([("curl a", 7, ""), ("curl a", 0, ""), ("break", 0, "")], False),
        ([("curl a", 7, ""), ("curl a", 7, "")], True),
    ],
)
def test_only_the_last_attempt_counts_in_a_loop_that_breaks_once_it_works(runs, failed):
    assert marked_in_turn("for try in 1 2; do curl a && break; done", *runs).failed == failed


@pytest.mark.parametrize(
    ("command", "failed", "verdict", "checks"),
    [
        ("ls", True, "", []),
        ("pytest", False, "4 passed", [Check("pytest", ok=True, outcome="4 passed", kind="test")]),
        ("./all", False, "4 passed", [Check("./all", ok=True, outcome="4 passed", kind="test")]),
        (
            "mypy; pytest",
            False,
            "4 passed",
            [Check("mypy", ok=True, kind="types"), Check("pytest", ok=True, outcome="4 passed", kind="test")],
        ),
        ("mypy; pytest", True, "1 failed", [Check("pytest", ok=False, outcome="1 failed", kind="test")]),
    ],
)
def test_the_checks_of_a_command_with_no_statuses(command, failed, verdict, checks):
    assert list(inferred_checks(parse(command), Outcome(failed, verdict))) == checks
