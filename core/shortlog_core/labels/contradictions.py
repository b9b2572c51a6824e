"""Holding a label against its batch's facts: names, numbers, acts and outcomes.

Each test returns an objection, worded to follow "The label…", or None if the label passes.
"""

import re

from shortlog_core.labels import facts, grounding
from shortlog_core.labels.claims import Clause, clauses, counts, first_clause
from shortlog_core.labels.language import foreign_letters
from shortlog_core.session.batch import Batch, Step
from shortlog_core.tools.wording import FIND, LIST

_REMARK = (
    r"^(?:let me|let['’]s|i['’]ll|i will|now |here is|here['’]s|goal:|draft:|start with|the (?:goal|user)|please )"
    r"|\byour?\b"
)
_CHANGED_TO_ITSELF = r"(?i:changed|renamed|replaced) (\S+) (?:to|with) \1(?: in |$)"
_CLAIMS_READ_OR_SEARCH = r"(?i)(?:read|searched|looked)\b"
_SOME_FAILED = r"(?<!\b0 )fail|no such file|not found|denied"  # but not "0 failed"
_FAILED_TESTS = r"[1-9]\d* failed"
_SOME_PASSED = r"pass|\bok\b|success"
# For each git subcommand, the words with which a label claims to have run it.
_GIT_CLAIMS = {"commit": r"^committed|committet|提交了|已提交", "push": r"^pushed|gepusht|推送"}


def contradiction(label: str, batch: Batch) -> str | None:
    """The reason why the label cannot be shown for this batch, or None if it agrees with the batch's facts."""
    return first_objection(label, batch, goal="", is_english=not foreign_letters(label))


def first_objection(label: str, batch: Batch, goal: str, *, is_english: bool) -> str | None:
    """The first objection of the tests below, or None. The label may use the names and numbers of `goal`."""
    claims = clauses(facts.without_names(label))  # so that a name like "failed.py" is not read as a claim
    batch_text = facts.whole_text(batch)
    objection = (
        _not_a_label(label, batch)
        or _unknown_name(label, f"{batch_text} {goal.lower()}")
        or _file_only_listed(label, batch)
        or _wrong_outcome(claims, batch, batch_text)
        or _wrong_act(claims, batch)
        or _wrong_number(label, batch, goal)
        or grounding.misread_edit(label, batch)
    )
    if objection:
        return objection
    if batch.failed or not is_english:
        return _unrecognised_wording(claims, batch, batch_text)
    return None


def _not_a_label(label: str, batch: Batch) -> str | None:
    if re.search(_REMARK, label.lower()):
        return "is a remark, not a label"
    if re.search(_CHANGED_TO_ITSELF, label):
        return "says that something became what it was"
    if any(step.use.only_looks and _printed_line(step, label) for step in batch.steps):
        return "only repeats a line of output"
    return None


def _printed_line(step: Step, text: str) -> bool:
    return any(line.strip() == text for line in step.output.split("\n"))


def _unknown_name(label: str, batch_text: str) -> str | None:
    for name in facts.names_in(label):
        if name not in batch_text:
            return f"names {name}, which is not in the batch"
    return None


def _file_only_listed(label: str, batch: Batch) -> str | None:
    """Objects if the label claims that a file was read or searched, but no call's arguments name that file."""
    claim = first_clause(label)
    if not re.match(_CLAIMS_READ_OR_SEARCH, claim):
        return None
    steps = list(batch.steps)
    if claim.lower().startswith("read"):  # finding or listing a file does not count as reading it
        steps = [step for step in steps if step.spec.verb not in (FIND, LIST)]
    if not all(step.use.only_looks for step in steps):  # a call such as a script may have read files it does not name
        return None
    for name in facts.files_in(claim):
        if name not in facts.calls_text(steps):
            return f"names {name}, which was only listed"
    return None


def _wrong_outcome(claims: list[Clause], batch: Batch, batch_text: str) -> str | None:
    for clause in claims:
        if clause.worked and batch.failed and not _is_partial_success(clause, claims, batch):
            return "claims success, but a call failed"
        if clause.passed and any(step.goes_on for step in batch.steps):
            return "claims a pass, but a command has not ended"
        if clause.failed and not _shows_failure(batch, batch_text):
            return "claims a failure, but every call worked"
        if clause.found and facts.verdicts(batch) == "no match":
            return "claims a find, but nothing matched"
    return None


def _is_partial_success(success: Clause, claims: list[Clause], batch: Batch) -> bool:
    """Whether a clause may claim success beside a failure, as in "Ran the linter (2 issues), tests passed"."""
    admits_trouble = any(clause.mentions_trouble and not clause.worked for clause in claims)
    if not admits_trouble:
        return False
    if success.act == "change" or facts.numbers_in(success.text):  # as in "1 failed, 11 passed"
        return True
    some_tests_failed = re.search(_FAILED_TESTS, facts.verdicts(batch))
    if some_tests_failed:
        return not success.passed
    return len(batch.steps) > 1 or re.search(_SOME_PASSED, facts.whole_text(batch)) is not None


def _shows_failure(batch: Batch, batch_text: str) -> bool:
    """Whether a call failed, or the calls' arguments or outputs mention a failure."""
    return batch.failed or re.search(_SOME_FAILED, batch_text) is not None


def _wrong_act(claims: list[Clause], batch: Batch) -> str | None:
    possible = facts.acts(batch)
    for clause in claims:
        if clause.act == "change" and "change" not in possible:
            return "claims a change, but nothing was changed"
        if (clause.act == "run" or clause.passed) and "run" not in possible:
            return "claims that something ran, but no command did"
        if _claims_tests_ran(clause) and all(step.use.only_looks for step in batch.steps):
            return "claims that tests ran, but the calls only looked"
        for command, words in _GIT_CLAIMS.items():
            if re.search(words, clause.text) and command not in facts.calls_text(batch.steps):
                return f"claims a {command}, but there was none"
    return None


def _claims_tests_ran(clause: Clause) -> bool:
    """As in "all tests pass" and "ran the tests", but not "read the tests"."""
    return clause.act != "look" and re.search(r"\btests(?: pass\w*)?$", clause.text) is not None


def _wrong_number(label: str, batch: Batch, goal: str) -> str | None:
    for claimed in counts(label):  # such as "2 failed"
        stated = [int(number) for number in re.findall(rf"(\d+) {claimed.outcome}", facts.verdicts(batch))]
        # A label may give one call's count, or the total of all calls.
        if stated and claimed.number not in (*stated, sum(stated)):
            return f"says {claimed.number} {claimed.outcome}, which is not the count"
    unknown = facts.numbers_in(label) - facts.numbers(batch) - facts.numbers_in(goal)
    if unknown:
        return f"says {min(unknown)}, which is not in the batch"
    return None


def _unrecognised_wording(claims: list[Clause], batch: Batch, batch_text: str) -> str | None:
    """Objects to a clause with no recognised word, since it could be a false claim of a change or a success.

    Beside a recognised clause, it is enough that it shares a word with the batch, as "module missing" may.
    """
    if not batch.failed and "change" in facts.acts(batch):  # a claim of success or of a change could be true
        return None
    if batch.failed and any(clause.failed for clause in claims):  # the rest gives the cause
        return None
    not_understood = [clause for clause in claims if not _is_understood(clause, batch)]
    some_are_understood = len(not_understood) < len(claims)
    if some_are_understood and all(_shares_a_word(clause, batch_text) for clause in not_understood):
        return None
    return "does not keep to what the calls did"


def _is_understood(clause: Clause, batch: Batch) -> bool:
    """Whether the clause has a known verb, claims success, or mentions an error in a batch that did fail."""
    return clause.act is not None or clause.worked or (clause.mentions_trouble and batch.failed)


def _shares_a_word(clause: Clause, batch_text: str) -> bool:
    stems = grounding.telling_stems(clause.text)
    return not stems or any(stem in batch_text for stem in stems)
