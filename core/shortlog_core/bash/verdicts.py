"""The words of an outcome, from what programs print. Each pattern is tied to a whole line of a known form."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from shortlog_core.text import count, one_line


class Outcome(NamedTuple):
    failed: bool
    verdict: str = ""


# Lines that sum up a test run. The numbers in all the lines of the first form that matches are added up.
_TEST_SUMMARIES = (
    r"^=* ?(?:\d+ (?:failed|passed|skipped|deselected|xfailed|xpassed|warnings?|errors?|rerun|subtests \w+),? )+"
    r"in \d.*",
    r"^ *Tests:? +\d+ (?:failed|passed|skipped|todo).*",  # jest, vitest
    r"^test result: \w+\. \d+ passed.*",  # cargo
    r"^ *Summary \[.*\] \d+.* tests? run: .*",  # cargo nextest
    r"^(?:\d+ \w+, )*\d+ (?:tests?|examples?|runs?), (?:\d+ assertions, )?\d+ failures?.*",  # ExUnit, RSpec, minitest
    r"^ +\d+ (?:passing|failing|passed|failed)(?: \(.*\))?$",  # mocha, Playwright
    r"^ \d+ (?:pass|fail)$",  # bun
    r"^[#ℹ] (?:pass|fail) \d+$",  # node --test
    r"^(?:\[\w+\] )?Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+$",  # Maven
    r"^(?:Passed|Failed)! +- Failed: .*",  # dotnet
)
# A checker's finding, with the number of findings as group 1 if the line gives it.
_FINDINGS = (
    (r"^Found \d+ errors? \(\d+ fixed, (\d+) remaining\)", "error"),  # ruff --fix
    (r"^Found (\d+) (?:errors?|diagnostics?)\b", "error"),  # ruff, mypy, tsc, biome
    (r"^(\d+) errors?, \d+ warnings?, \d+ (?:informations?|notes?)", "error"),  # pyright
    (r"^✖ \d+ problems? \((\d+) errors?", "error"),  # eslint
    (r"^error: could not compile .* due to (\d+) previous", "error"),  # cargo
    (r"^(\d+) files? would be reformatted", "unformatted file"),  # ruff format, black
    (r"^\d+ files? inspected, (\d+) offenses?", "offense"),  # rubocop
    (r"^\d+ mods/funs, found (\d.*)", "issue"),  # credo
    (r"^.*\berror (?:TS|CS)\d+:", "error"),  # tsc, dotnet
    (r"^\S+:\d+(?::\d+)?: (?:fatal )?error\b", "error"),  # mypy, gcc, clang, javac
    (r"^\S+\.go:\d+:\d+: ", "error"),
    (r"^\S+\.pyi?:\d+:\d+: [A-Z]+\d+ ", "error"),  # ruff, flake8
    (r"^error\[E\d+\]", "error"),  # rustc
    (r"^(?:FAILED|ERROR) \S+\.py\b|^\S+::\S+ (?:FAILED|ERROR)\b(?=[^\n]*%\])", "failure"),  # pytest, its summary cut
    (r"^(?:\S+\.py )?[.sxX]*[FE][.sxXFE]* +\[ *\d+%\]$", "failing file"),
    (r"^ ?FAIL +\S+|^(?:FAIL|ERROR): \w+ \(|^ +\d+\) test .*\(\S+\)$", "failure"),
)
_CLEAN = r"^(?:All checks passed!|Success: no issues found|\d+ mods/funs, found no issues|0 errors, 0 warnings)"
# What programs print as they give up. These count only where the exit status cannot be seen.
_LAST_WORDS = (
    r"^Traceback \(most recent call last\):(?s:.*)^([\w.]+(?:Error|Exception|Exit|Interrupt)\b.*)",
    r"^(Traceback) \(most recent call last\):",
    r"^((?:\w+\.)*\w*(?:Error|Exception)(?: \[\w+\])?: .*)",
    r"^(\*\* \([\w.]+\) .*)",
    r"^((?:fatal|error|panic|ERROR|FATAL)(?:\[\w+\])?: .*)",
    r"^(thread '.*' .*panicked at .*)",
    r"^(?:\S*sh|\(eval\)): ?(?:line \d+: |\d+: )?(.*(?i:not found|no such file|permission denied|syntax error).*)",
    r"^((?:rm|rmdir|cp|mv|mkdir|chmod|chown|ln|touch|sed|tar): .*(?i:cannot |can't |failed to |no such file).*)",
    r"^(\S+: No module named .*)",
    r"^(npm (?:error|ERR!) .*| ?ELIFECYCLE .*|make(?:\[\d+\])?: \*\*\* .*)",
    r"^(?:\[\w+\] |> )?(BUILD FAIL\w+|Build FAILED|Build error occurred|Failed to compile|Segmentation fault)",
    r"^(\S.*?)\.{5,}Failed$",  # pre-commit
)


def summaries(output: str) -> list[Outcome]:
    """What test runners, linters and compilers have said of their runs."""
    output = _short_lines(output)
    clean = [Outcome(False, "no issues")] if re.search(_CLEAN, output, re.M) else []
    return [*_test_outcomes(output), *_findings(output), *clean]


def _short_lines(output: str) -> str:
    return "\n".join(line[:400].rstrip() for line in output.split("\n"))


def _test_outcomes(output: str) -> Iterator[Outcome]:
    for pattern in _TEST_SUMMARIES:
        if lines := re.findall(pattern, output, re.M):
            yield _tally(_numbers(" ; ".join(lines)))
    if suites := re.search(r"^ *Test (?:Suites:|Files) +(\d+) failed", output, re.M):
        yield Outcome(True, count(int(suites[1]), "test file") + " failed")
    for ran, ending in re.findall(r"^Ran (\d+) tests? in .*\n+((?:OK|FAILED|NO TESTS).*)", output, re.M):  # unittest
        numbers = Counter({word[:4]: int(n) for word, n in re.findall(r"[(,] ?(\w+)=(\d+)", ending)})
        yield _tally(numbers + Counter(test=int(ran)))
    if re.search(r"^=* ?no tests ran in \d|^No tests? (?:files )?found", output, re.M):
        yield Outcome(True, "no tests ran")
    yield from _go_test(output)


def _numbers(summary: str) -> Counter[str]:
    """The counts in a summary, by the first four letters of what they count."""
    if re.match(r"[#ℹ]|.*Failures: |.*Failed: ", summary):
        pairs = [(n, word) for word, n in re.findall(r"(Tests run|\w+):? +(\d+)", summary)]
    else:
        pairs = re.findall(r"(\d+) (\w+)", summary)
    numbers: Counter[str] = Counter()
    for number, word in pairs:
        stem = word.lower()[:4]
        numbers[{"exam": "test", "doct": "test", "run": "test", "runs": "test"}.get(stem, stem)] += int(number)
    return numbers


def _tally(numbers: Counter[str]) -> Outcome:
    failed, errors, skipped = numbers["fail"], numbers["erro"], numbers["skip"]
    passed = numbers["pass"] or max(0, numbers["test"] - failed - errors - skipped - numbers["excl"])
    parts = [(failed, f"{failed} failed"), (errors, count(errors, "error")), (passed, f"{passed} passed")]
    verdict = ", ".join(text for number, text in (*parts, (skipped, f"{skipped} skipped")) if number)
    return Outcome(bool(failed or errors), verdict or "no tests ran")


def _go_test(output: str) -> Iterator[Outcome]:
    tests = Counter(word.lower() for word in re.findall(r"^--- (PASS|FAIL|SKIP): ", output, re.M))
    packages = Counter(re.findall(r"^(ok|FAIL) *\t\S+", output, re.M))
    if tests["fail"] or (tests and not packages["FAIL"]):
        yield _tally(tests)
    elif packages["FAIL"]:
        yield Outcome(True, count(packages["FAIL"], "package") + " failed")
    elif packages:
        yield Outcome(False, count(packages["ok"], "package") + " passed")


def _findings(output: str) -> Iterator[Outcome]:
    for pattern, noun in _FINDINGS:
        matches = list(re.finditer(pattern, output, re.M))
        if not matches:
            continue
        stated = [int(n) for match in matches if match.groups() for n in re.findall(r"\d+", match[1])]
        number = sum(stated) if stated else len(matches)
        yield Outcome(number > 0, count(number, noun) if number else "no issues")
        if "fixed" in pattern:  # the next pattern would count what was fixed
            return


def last_words(output: str) -> str:
    short = _short_lines(output)
    found = (re.search(pattern, short, re.M) for pattern in _LAST_WORDS)
    return next((one_line(match[1], 100) for match in found if match), "")


def last_line(output: str) -> str:
    return one_line(output.strip().rpartition("\n")[2], 100)
