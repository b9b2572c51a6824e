"""Extracting a verdict, such as "3 failed, 12 passed", from a program's output.

Each pattern is anchored to the start of a line, and matches a format that some known tool prints.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from shortlog_core.text import count, one_line

_VERDICT_CHARS = 100
_LINE_CHARS = 400  # the rest of a line is not searched


class Outcome(NamedTuple):
    """Whether something failed, and a few words on how it went."""

    failed: bool
    verdict: str = ""


class _ReportFormat(NamedTuple):
    """A pattern for the lines in which a linter or compiler reports problems.

    If the pattern has a group, the group holds the number of problems. Otherwise each matching line is one problem.
    """

    pattern: str
    noun: str = "error"
    is_final: bool = False  # if this pattern matches, the later ones are not tried


# Lines that sum up a test run. If several lines match one pattern, their numbers are added up.
_TEST_SUMMARIES = (
    r"^=* ?(?:\d+ (?:failed|passed|skipped|deselected|xfailed|xpassed|warnings?|errors?|rerun|subtests \w+),? )+"
    r"in \d.*",  # pytest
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
_NUMBERS_COME_LAST = r"[#ℹ]|.*Failures: |.*Failed: "  # "fail 3", not "3 failed": node --test, Maven, dotnet
_FAILED_TEST_FILES = r"^ *Test (?:Suites:|Files) +(\d+) failed"  # jest, vitest
_UNITTEST_SUMMARY = r"^Ran (\d+) tests? in .*\n+((?:OK|FAILED|NO TESTS).*)"
_UNITTEST_COUNT = r"[(,] ?(\w+)=(\d+)"  # as in `FAILED (failures=1, errors=2)`
_NO_TESTS = r"^=* ?no tests ran in \d|^No tests? (?:files )?found"
_GO_TEST = r"^--- (PASS|FAIL|SKIP): "
_GO_PACKAGE = r"^(ok|FAIL) *\t\S+"
# Maps the first four letters of a word in a summary to a counter. So "3 failing" and "3 failures" both add to "failed".
_COUNTER_BY_STEM = {
    "fail": "failed",
    "erro": "errors",
    "pass": "passed",
    "skip": "skipped",
    "excl": "excluded",
    "test": "total",
    "doct": "total",  # doctests
    "exam": "total",  # examples
    "run": "total",
    "runs": "total",
}

_REPORT_FORMATS = (
    # Final, because the next pattern matches the same line and would count the fixed errors too.
    _ReportFormat(r"^Found \d+ errors? \(\d+ fixed, (\d+) remaining\)", is_final=True),  # ruff --fix
    _ReportFormat(r"^Found (\d+) (?:errors?|diagnostics?)\b"),  # ruff, mypy, tsc, biome
    _ReportFormat(r"^(\d+) errors?, \d+ warnings?, \d+ (?:informations?|notes?)"),  # pyright
    _ReportFormat(r"^✖ \d+ problems? \((\d+) errors?"),  # eslint
    _ReportFormat(r"^error: could not compile .* due to (\d+) previous"),  # cargo
    _ReportFormat(r"^(\d+) files? would be reformatted", noun="unformatted file"),  # ruff format, black
    _ReportFormat(r"^\d+ files? inspected, (\d+) offenses?", noun="offense"),  # rubocop
    _ReportFormat(r"^\d+ mods/funs, found (\d.*)", noun="issue"),  # credo
    _ReportFormat(r"^.*\berror (?:TS|CS)\d+:"),  # tsc, dotnet
    _ReportFormat(r"^\S+:\d+(?::\d+)?: (?:fatal )?error\b"),  # mypy, gcc, clang, javac
    _ReportFormat(r"^\S+\.go:\d+:\d+: "),  # go
    _ReportFormat(r"^\S+\.pyi?:\d+:\d+: [A-Z]+\d+ "),  # ruff, flake8
    _ReportFormat(r"^error\[E\d+\]"),  # rustc
    # The rest count single failed tests, for a run whose summary line was cut off.
    _ReportFormat(
        r"^(?:FAILED|ERROR) \S+\.py\b"  # pytest
        r"|^\S+::\S+ (?:FAILED|ERROR)\b(?=[^\n]*%\])",  # pytest -v
        noun="failure",
    ),
    _ReportFormat(r"^(?:\S+\.py )?[.sxX]*[FE][.sxXFE]* +\[ *\d+%\]$", noun="failing file"),  # pytest's row of dots
    _ReportFormat(
        r"^ ?FAIL +\S+"  # jest, vitest
        r"|^(?:FAIL|ERROR): \w+ \("  # unittest
        r"|^ +\d+\) test .*\(\S+\)$",  # ExUnit
        noun="failure",
    ),
)
_NO_ISSUES = r"^(?:All checks passed!|Success: no issues found|\d+ mods/funs, found no issues|0 errors, 0 warnings)"

# The fatal error messages of common programs. Group 1 is the text to show.
_FATAL_ERRORS = (
    r"^Traceback \(most recent call last\):(?s:.*)^([\w.]+(?:Error|Exception|Exit|Interrupt)\b.*)",  # Python
    r"^(Traceback) \(most recent call last\):",  # the same, with its end cut off
    r"^((?:\w+\.)*\w*(?:Error|Exception)(?: \[\w+\])?: .*)",  # node, Java
    r"^(\*\* \([\w.]+\) .*)",  # Elixir
    r"^((?:fatal|error|panic|ERROR|FATAL)(?:\[\w+\])?: .*)",  # git, cargo, Go, pip
    r"^(thread '.*' .*panicked at .*)",  # Rust
    r"^(?:\S*sh|\(eval\)): ?(?:line \d+: |\d+: )?"  # a shell's name and line, and then its complaint
    r"(.*(?i:not found|no such file|permission denied|syntax error).*)",
    r"^((?:rm|rmdir|cp|mv|mkdir|chmod|chown|ln|touch|sed|tar): .*(?i:cannot |can't |failed to |no such file).*)",
    r"^(\S+: No module named .*)",  # python -m
    r"^(npm (?:error|ERR!) .*| ?ELIFECYCLE .*|make(?:\[\d+\])?: \*\*\* .*)",  # npm, pnpm, make
    r"^(?:\[\w+\] |> )?(BUILD FAIL\w+|Build FAILED|Build error occurred|Failed to compile|Segmentation fault)",
    r"^(\S.*?)\.{5,}Failed$",  # pre-commit
)


def summaries(output: str) -> list[Outcome]:
    """An outcome for each summary that a test runner, a linter or a compiler printed in the output."""
    output = _short_lines(output)
    outcomes = [*_test_outcomes(output), *_go_test_outcomes(output), *_findings(output)]
    if re.search(_NO_ISSUES, output, re.MULTILINE):
        outcomes.append(Outcome(failed=False, verdict="no issues"))
    return outcomes


def fatal_error(output: str) -> str:
    """The fatal error message in the output, such as a traceback's last line, or "" if no known format occurs."""
    output = _short_lines(output)
    for pattern in _FATAL_ERRORS:
        match = re.search(pattern, output, re.MULTILINE)
        if match:
            return as_verdict(match[1])
    return ""


def last_line(output: str) -> str:
    _, _, line = output.strip().rpartition("\n")
    return as_verdict(line)


def as_verdict(line: str) -> str:
    return one_line(line, _VERDICT_CHARS)


def _short_lines(output: str) -> str:
    return "\n".join(line[:_LINE_CHARS].rstrip() for line in output.split("\n"))


class _Tally:
    """The numbers of one test run."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def add(self, word: str, number: int) -> None:
        stem = word[:4]
        if stem in _COUNTER_BY_STEM:
            self._counts[_COUNTER_BY_STEM[stem]] += number

    def outcome(self) -> Outcome:
        failed = self._counts["failed"]
        errors = self._counts["errors"]
        skipped = self._counts["skipped"]
        not_passed = failed + errors + skipped + self._counts["excluded"]
        # Some runners, such as unittest, print a total and no count of passes.
        passed = self._counts["passed"] or max(0, self._counts["total"] - not_passed)
        parts = []
        if failed:
            parts.append(f"{failed} failed")
        if errors:
            parts.append(count(errors, "error"))
        if passed:
            parts.append(f"{passed} passed")
        if skipped:
            parts.append(f"{skipped} skipped")
        return Outcome(failed=bool(failed or errors), verdict=", ".join(parts) or "no tests ran")


def _test_outcomes(output: str) -> Iterator[Outcome]:
    for pattern in _TEST_SUMMARIES:
        lines = re.findall(pattern, output, re.MULTILINE)
        if lines:
            yield _summary_outcome(" ; ".join(lines))
    failed_files = re.search(_FAILED_TEST_FILES, output, re.MULTILINE)
    if failed_files:
        yield Outcome(failed=True, verdict=count(int(failed_files[1]), "test file") + " failed")
    for total, ending in re.findall(_UNITTEST_SUMMARY, output, re.MULTILINE):
        yield _unittest_outcome(int(total), ending)
    if re.search(_NO_TESTS, output, re.MULTILINE):
        yield Outcome(failed=True, verdict="no tests ran")


def _summary_outcome(summary: str) -> Outcome:
    pattern = r"(?P<number>\d+) (?P<word>\w+)"
    if re.match(_NUMBERS_COME_LAST, summary):
        pattern = r"(?P<word>Tests run|\w+):? +(?P<number>\d+)"
    tally = _Tally()
    for match in re.finditer(pattern, summary):
        tally.add(match["word"].lower(), int(match["number"]))
    return tally.outcome()


def _unittest_outcome(total: int, ending: str) -> Outcome:
    tally = _Tally()
    tally.add("tests", total)
    for word, number in re.findall(_UNITTEST_COUNT, ending):
        tally.add(word, int(number))
    return tally.outcome()


def _go_test_outcomes(output: str) -> Iterator[Outcome]:
    tests = Counter(re.findall(_GO_TEST, output, re.MULTILINE))
    packages = Counter(re.findall(_GO_PACKAGE, output, re.MULTILINE))
    if packages["FAIL"] and not tests["FAIL"]:  # as when a package does not compile
        yield Outcome(failed=True, verdict=count(packages["FAIL"], "package") + " failed")
    elif tests:
        tally = _Tally()
        for word, number in tests.items():
            tally.add(word.lower(), number)
        yield tally.outcome()
    elif packages:
        yield Outcome(failed=False, verdict=count(packages["ok"], "package") + " passed")


def _findings(output: str) -> Iterator[Outcome]:
    for finding in _REPORT_FORMATS:
        lines = list(re.finditer(finding.pattern, output, re.MULTILINE))
        if not lines:
            continue
        number = sum(map(_number_of_findings, lines))
        if number:
            yield Outcome(failed=True, verdict=count(number, finding.noun))
        else:
            yield Outcome(failed=False, verdict="no issues")
        if finding.is_final:
            return


def _number_of_findings(line: re.Match[str]) -> int:
    if not line.groups():  # the line is itself a finding
        return 1
    return sum(int(number) for number in re.findall(r"\d+", line[1]))  # credo lists several counts on one line
