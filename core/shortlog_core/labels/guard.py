"""Rejecting a label that its batch does not bear out: a false label is worse than a plain header.

Each check gives its objection, worded to follow "The label…", or None if it has none.
"""

import re

from shortlog_core.events import Label
from shortlog_core.labels import facts
from shortlog_core.labels.claims import Clause, clauses, counts, first_clause
from shortlog_core.labels.clean import clean_label
from shortlog_core.labels.language import foreign_letters, language_of
from shortlog_core.session.batch import Batch, Step
from shortlog_core.tools.wording import FIND, LIST

_REMARK = (
    r"^(?:let me|let['’]s|i['’]ll|i will|now |here is|here['’]s|goal:|start with|the (?:goal|user)|please )"
    r"|\byour?\b"
)
_CHANGED_TO_ITSELF = r"(?i:changed|renamed|replaced) (\S+) (?:to|with) \1(?: in |$)"
_CLAIMS_A_LOOK = r"(?i)(?:read|searched|looked)\b"
_SOME_FAILED = r"(?<!\b0 )fail"  # but not "0 failed"
_WORD = r"[^\W_]+"
# How a label claims each of these commands of git.
_GIT_CLAIMS = {"commit": r"^committed|committet|提交了|已提交", "push": r"^pushed|gepusht|推送"}

# A label that is shortened keeps at least 15 characters.
_RUNS_ON_CHARS = 50
_LATER_CLAIMS = r"(?<=.{15})(?:,| and|, and) (?:\w+ed|found|got) .*"
_UP_TO_A_PAUSE = r"(.{15,}?)(?:[,:;.] | \(| and | to | in the following)"


def contradiction(label: str, batch: Batch) -> str | None:
    """Why the label cannot be shown for this batch, or None if nothing speaks against it."""
    return _objection(label, batch, needs_verb=False)


def judge_reply(reply: str, batch: Batch, conversation: str = "") -> Label:
    """The event for what the fast model answered. `conversation` is the text that set the label's language."""
    label = _shortened(clean_label(reply), batch)
    if not label:
        return Label(call_ids=batch.ids, outcome="rejected", reason="is empty, cut off, an error or a refusal")
    reason = _objection(label, batch, needs_verb=language_of(conversation) != "English")
    if not reason:
        return Label(call_ids=batch.ids, outcome="shown", text=label)
    # What is false often comes after a true beginning.
    beginning = first_clause(label)
    is_one_word = " " not in beginning and beginning.isascii()
    if is_one_word or _objection(beginning, batch, needs_verb=True):
        return Label(call_ids=batch.ids, outcome="rejected", reason=reason)
    return Label(call_ids=batch.ids, outcome="shown", text=beginning)


def _shortened(label: str, batch: Batch) -> str:
    """The label without its later claims if it runs on, since a small model then starts to invent."""
    may_need_each_clause = len(batch.steps) > 1 and not all(step.use.only_looks for step in batch.steps)
    if len(label) > _RUNS_ON_CHARS and not may_need_each_clause:
        label = re.sub(_LATER_CLAIMS, "", label)
    # One that ran into the cap on length reads better ended at its first clause.
    if label.endswith("…") and (beginning := re.match(_UP_TO_A_PAUSE, label)):
        return beginning[1]
    return label


def _objection(label: str, batch: Batch, needs_verb: bool) -> str | None:
    """The first objection of any check. With `needs_verb`, even an English label must be in words that are known."""
    claims = clauses(facts.without_names(label))
    batch_text = facts.whole_text(batch)
    objection = (
        _no_label(label, batch)
        or _unknown_name(label, batch_text)
        or _only_listed(label, batch)
        or _wrong_outcome(claims, batch, batch_text)
        or _wrong_act(claims, batch)
        or _wrong_number(label, batch)
    )
    if objection:
        return objection
    if needs_verb or batch.failed or foreign_letters(label):
        return _unfounded(claims, batch, batch_text)
    return None


def _no_label(label: str, batch: Batch) -> str | None:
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


def _only_listed(label: str, batch: Batch) -> str | None:
    """Objects to a file that is said to be read or searched, but only came up in a listing or among matches."""
    claim = first_clause(label)
    if not re.match(_CLAIMS_A_LOOK, claim):
        return None
    steps = list(batch.steps)
    if claim.lower().startswith("read"):  # to look for a file is not to read it
        steps = [step for step in steps if step.spec.verb not in (FIND, LIST)]
    if not all(step.use.only_looks for step in steps):
        return None
    for name in facts.files_in(claim):
        if name not in facts.calls_text(steps):
            return f"names {name}, which was only listed"
    return None


def _wrong_outcome(claims: list[Clause], batch: Batch, batch_text: str) -> str | None:
    admits_failure = any(clause.failed for clause in claims)
    for clause in claims:
        # "1 failed, 11 passed" is the one way to speak of success beside a failure.
        is_part_of_a_tally = admits_failure and facts.numbers_in(clause.text)
        if clause.worked and batch.failed and not is_part_of_a_tally:
            return "claims success, but a call failed"
        if clause.failed and not batch.failed and not re.search(_SOME_FAILED, batch_text):
            return "claims a failure, but every call worked"
        if clause.found and facts.verdicts(batch) == "no match":
            return "claims a find, but nothing matched"
    return None


def _wrong_act(claims: list[Clause], batch: Batch) -> str | None:
    possible = facts.acts(batch)
    for clause in claims:
        if clause.act == "change" and "change" not in possible:
            return "claims a change, but nothing was changed"
        if (clause.act == "run" or clause.passed) and "run" not in possible:
            return "claims that something ran, but no command did"
        for command, words in _GIT_CLAIMS.items():
            if re.search(words, clause.text) and command not in facts.calls_text(batch.steps):
                return f"claims a {command}, but there was none"
    return None


def _wrong_number(label: str, batch: Batch) -> str | None:
    for claimed in counts(label):
        stated = [int(number) for number in re.findall(rf"(\d+) {claimed.outcome}", facts.verdicts(batch))]
        if stated and claimed.number not in stated and claimed.number != sum(stated):
            return f"says {claimed.number} {claimed.outcome}, which is not the count"
    unknown = facts.numbers_in(label) - facts.numbers(batch)
    if unknown:
        return f"says {min(unknown)}, which is not in the batch"
    return None


def _unfounded(claims: list[Clause], batch: Batch, batch_text: str) -> str | None:
    """Objects to words that are not understood, where they could be claiming a change or a success that is false."""
    if not batch.failed and "change" in facts.acts(batch):
        return None
    not_understood = [clause for clause in claims if not _is_understood(clause, batch)]
    some_are_understood = len(not_understood) < len(claims)
    if some_are_understood and all(_only_quotes(clause, batch_text) for clause in not_understood):
        return None
    return "does not keep to what the calls did"


def _is_understood(clause: Clause, batch: Batch) -> bool:
    return clause.act is not None or clause.worked or (clause.troubled and batch.failed)


def _only_quotes(clause: Clause, batch_text: str) -> bool:
    return all(word in batch_text for word in re.findall(_WORD, clause.text))
