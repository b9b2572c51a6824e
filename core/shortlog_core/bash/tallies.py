"""The counts of passed and failed tests in a program's output."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from shortlog_core.text import count

NO_TESTS_RAN = "no tests ran"


class Outcome(NamedTuple):
    """Whether something failed, and a few words on how it went."""

    failed: bool
    verdict: str = ""


# Lines that sum up a test run. If several lines match one pattern, their numbers are added up.
_TEST_SUMMARIES = (
    r"^=* ?(?:\d+ (?:failed|passed|skipped|deselected|xfailed|xpassed|warnings?|errors?|rerun|subtests \w+),? )+"
    r"in \d.*",  # pytest
    r"^ *Tests:? +\d+ (?:failed|passed|skipped|todo).*",  # jest, vitest
    r"^test result: \w+\. \d+ passed.*",  # cargo
    r"^ *Summary \[.*\] \d+.* tests? run: .*",  # cargo nextest
    r"^(?:\d+ \w+, )*\d+ (?:tests?|examples?|runs?), (?:\d+ assertions, )?\d+ failures?.*",  # ExUnit, RSpec, minitest
    r"^ +\d+ (?:passing|failing|passed|failed)(?: \(.*\))?$",  # mocha, Playwright
    r"^ ?\d+ (?:pass|fail)$",  # bun
    r"^[#ℹ] (?:pass|fail) +\d+$",  # TAP, node --test
    r"^(?:\[\w+\] )?Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+$",  # Maven
    r"^(?:Passed|Failed)! +- Failed: .*",  # dotnet
)
# Any other runner's summary is known by having only numbers and these words. So prose about tests is not taken for one.
_WORD_OF_A_SUMMARY = r"""(?ix)
    (?:pass|fail|succe|error|skip|ignor|pend|cancel|abort|warn|test|spec|assert|exampl|scenario|suite|complet)\w*
    | executed | total | ran | run | ok | all | of | out | with | and | in | some | unexpected | info | build | summary
    | steps | results? | checks? | seconds? | m?s
"""
_MOST_SUMMARY_CHARS = 120
_FLUTTER_SUMMARY = r"^\d+:\d+ \+(\d+)(?: ~\d+)?(?: -(\d+))?: (?:All|Some) tests"
_FAILED_TEST_FILES = r"^ *Test (?:Suites:|Files) +(\d+) failed"  # jest, vitest
_UNITTEST_SUMMARY = r"^Ran (\d+) tests? in .*\n+((?:OK|FAILED|NO TESTS).*)"
_UNITTEST_COUNT = r"[(,] ?(\w+)=(\d+)"  # as in `FAILED (failures=1, errors=2)`
_NO_TESTS = r"^=* ?no tests ran in \d|^No tests? (?:files )?found|^FAIL\t\./\S+ \[setup failed\]"
_GO_TEST = r"^--- (PASS|FAIL|SKIP): "
_GO_PACKAGE = r"^(ok|FAIL) *\t\S+"
_GO_FAILED = r"^FAIL$"  # the last line of a run, which may be all that `| tail` has left of the failure
# Maps the first four letters of a word in a summary to a counter. So "3 failing" and "3 failures" both add to "failed".
_COUNTER_BY_STEM = {
    "fail": "failed",
    "erro": "errors",
    "pass": "passed",
    "succ": "passed",
    "skip": "skipped",
    "excl": "excluded",
    "test": "total",
    "doct": "total",  # doctests
    "exam": "total",  # examples
    "spec": "total",
    "run": "total",
    "runs": "total",
}
_NUMBER_THEN_WORD = r"(?P<number>\d+) (?:tests? (?=pass|fail))?(?P<word>\w+)"  # "3 failed", "3 tests failed"
_WORD_THEN_NUMBER = r"(?P<word>Tests run|\w+):? +(?P<number>\d+)"  # "fail 3", "Failures: 3"
_NUMBERS_COME_LAST = r"(?i)(?<!\d )\b(?:fail|failed|failures|errors|skipped):? +\d+(?!\d| [a-z])|^[#ℹ]"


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
        return Outcome(failed=bool(failed or errors), verdict=", ".join(parts) or NO_TESTS_RAN)


def counts_tests(verdict: str) -> bool:
    """Whether a verdict is a count of tests, such as "1 failed, 11 passed"."""
    return re.fullmatch(r"\d+ (?:packages? |test files? )?(?:passed|failed)(?:, \d+ \w+)*", verdict) is not None


def tallies(output: str) -> list[Outcome]:
    """An outcome for each test runner that summed up its run in the output."""
    return [*_known_summaries(output), *_go_summary(output)] or list(_other_summary(output))


def _known_summaries(output: str) -> Iterator[Outcome]:
    for pattern in _TEST_SUMMARIES:
        lines = re.findall(pattern, output, re.MULTILINE)
        if lines:
            yield _summary_outcome(" ; ".join(lines))
    failed_files = re.search(_FAILED_TEST_FILES, output, re.MULTILINE)
    if failed_files:
        yield Outcome(failed=True, verdict=count(int(failed_files[1]), "test file") + " failed")
    for total, ending in re.findall(_UNITTEST_SUMMARY, output, re.MULTILINE):
        yield _unittest_outcome(int(total), ending)
    for passed, failed in re.findall(_FLUTTER_SUMMARY, output, re.MULTILINE):
        yield _summary_outcome(f"{passed} passed, {failed or 0} failed")
    if re.search(_NO_TESTS, output, re.MULTILINE):
        yield Outcome(failed=True, verdict=NO_TESTS_RAN)


def _other_summary(output: str) -> Iterator[Outcome]:
    """The outcome of the last line that has only a summary's words, and counts tests."""
    for line in reversed(output.split("\n")):
        if _reads_like_a_summary(line):
            outcome = _summary_outcome(line)
            if counts_tests(outcome.verdict):
                yield outcome
                return


def _reads_like_a_summary(line: str) -> bool:
    if len(line) > _MOST_SUMMARY_CHARS or not re.search(r"(?i)pass|fail|^OK \(", line):
        return False
    names_tests = re.search(r"(?i)test|spec|pass.*fail|fail.*pass", line)  # "3 failed" alone may count anything
    words = re.findall(r"[^\W\d]+", line)
    return bool(names_tests) and all(re.fullmatch(_WORD_OF_A_SUMMARY, word) for word in words)


def _summary_outcome(summary: str) -> Outcome:
    pattern = _WORD_THEN_NUMBER if re.search(_NUMBERS_COME_LAST, summary) else _NUMBER_THEN_WORD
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


def _go_summary(output: str) -> Iterator[Outcome]:
    tests = Counter(re.findall(_GO_TEST, output, re.MULTILINE))
    packages = Counter(re.findall(_GO_PACKAGE, output, re.MULTILINE))
    failed_packages = packages["FAIL"]
    if not failed_packages and packages and re.search(_GO_FAILED, output, re.MULTILINE):
        failed_packages = 1  # at least
    if failed_packages and not tests["FAIL"]:  # as when a package does not compile
        yield Outcome(failed=True, verdict=count(failed_packages, "package") + " failed")
    elif tests:
        tally = _Tally()
        for word, number in tests.items():
            tally.add(word.lower(), number)
        yield tally.outcome()
    elif packages:
        yield Outcome(failed=False, verdict=count(packages["ok"], "package") + " passed")
