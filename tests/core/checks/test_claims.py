import pytest

from shortlog_core import events as ev
from shortlog_core.changes.log import ChangeLog
from shortlog_core.checks.claims import claims_in
from shortlog_core.checks.log import CheckLog

CLAIMS = {
    "All tests pass.": "test all",
    "Fixed the parser. The full suite is green again!": "test all",
    "All 590 tests are now passing": "test all",
    "- **Tests:** 12 passed, 0 failed": "test plain",
    "Lint: ✅": "lint plain",
    "The login tests still pass.": "test some",
    "The test passes.": "test some",
    "Tests for the parser pass.": "test some",
    "`pytest -q` passes.": "test all",
    "`pytest tests/test_a.py -k expiry` passed": "test some",
    "Build, lint and the tests all pass.": "build plain, lint plain, test plain",
    "Tests pass and mypy is clean.": "test plain, types some",
    "Tests, lint, and formatting pass cleanly.": "test plain, lint plain",
    "I ran `make lint` (0 issues) and `make test` (all pass).": "lint some, test all",
    "The branch is ready (two commits, all tests green).": "test all",
    "I fixed the build; tests pass.": "test plain",
    "I did not touch the parser; all tests pass.": "test all",
    "TypeScript compiles.": "types plain",
    "The build succeeds with no errors.": "build plain",
    "All checks pass.": "check plain",
    "All three checks pass (tests, lint, types).": "check plain",
    "```\nmake lint  ✓ (0 issues)\nmake test  ✓\n```": "lint some, test all",
    "I fixed the failing test, and all tests pass.": "test all",
    "```\n✅ All tests pass\n✅ Linter: 0 issues\n```": "test all, lint plain",
    "All green.": "check vague",
    "Tests: 229/229 pass": "test plain",
    "`make lint` - passed (0 issues)": "lint some",
    "The previously failing test now passes.": "test some",
}
NO_CLAIMS = [
    "The tests should pass now.",
    "Once the tests pass, I will commit.",
    "Run it to confirm the tests pass and lint is clean.",
    "Do the tests pass?",
    "The tests do not pass.",
    "I haven't checked that the tests pass.",
    "All tests pass except test_login.",
    "11 tests pass and 2 fail.",
    "80/84 tests passed.",
    'The README says "all tests pass".',
    "> All tests pass.",
    "```\nAll tests pass\n```",
    "```\n ✓ src/a.test.ts (3 tests)\n```",
    "Run `pytest` to check that the tests pass.",
    "I haven't run them, but I believe the tests pass.",
    "- [ ] Tests pass",
    "Available scripts: test, lint, clean.",
    "Tests " + "12/12 " * 40 + "and nothing else passed",
    "The CI tests are green.",
    "The test passes a token to the client.",
    "The working tree is clean.",
    "Everything is clean.",
    "Vet is clean (3 pre-existing notes).",
    "Pass the flag to the tests.",
]


@pytest.mark.parametrize("message", CLAIMS)
def test_a_claim_has_its_kind_and_breadth(message):
    assert ", ".join(f"{said.kind} {said.breadth}" for said in claims_in(message)) == CLAIMS[message]


@pytest.mark.parametrize("message", NO_CLAIMS)
def test_what_admits_looks_ahead_or_quotes_is_no_claim(message):
    assert claims_in(message) == []


def test_a_claim_is_its_own_sentence_without_markup():
    [said] = claims_in("## Done\n\nI changed a.py. **All tests pass.** Anything else?")
    assert said.text == "All tests pass"


@pytest.mark.parametrize("message", CLAIMS)
def test_the_quick_look_lets_every_claim_through(message):
    checks = CheckLog(ChangeLog())
    checks.apply(ev.AssistantMessage.of(message))
    assert checks.may_have_claimed
