"""Rejecting a label that its batch does not support: a false label is worse than a plain header.

Each test below returns an objection, worded to follow "The label…", or None if the label passes.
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
_CLAIMS_READ_OR_SEARCH = r"(?i)(?:read|searched|looked)\b"
_SOME_FAILED = r"(?<!\b0 )fail"  # but not "0 failed"
_WORD = r"[^\W_]+"
# For each git subcommand, the words with which a label claims to have run it.
_GIT_CLAIMS = {"commit": r"^committed|committet|提交了|已提交", "push": r"^pushed|gepusht|推送"}

_LONG_LABEL_CHARS = 50
# Where a long label may be cut. Both patterns keep at least 15 characters.
_LATER_CLAUSES = r"(?<=.{15})(?:,| and|, and) (?:\w+ed|found|got) .*"  # as in " and fixed the bug"
_UP_TO_A_PAUSE = r"(.{15,}?)(?:[,:;.] | \(| and | to | in the following)"


def contradiction(label: str, batch: Batch) -> str | None:
    """The reason why the label cannot be shown for this batch, or None if the label passes every test."""
    return _objection(label, batch, strict=False)


def judge_reply(reply: str, batch: Batch, conversation: str = "") -> Label:
    """The Label event, shown or rejected, for the fast model's reply.

    `conversation` is a sample of the conversation's text. The label was requested in that text's language.
    """
    label = _shortened(clean_label(reply), batch)
    if not label:
        return Label(call_ids=batch.ids, outcome="rejected", reason="is empty, cut off, an error or a refusal")
    reason = _objection(label, batch, strict=language_of(conversation) != "English")
    if not reason:
        return Label(call_ids=batch.ids, outcome="shown", text=label)
    # The false part often follows a true first clause, so try that clause alone.
    beginning = first_clause(label)
    is_one_word = " " not in beginning and beginning.isascii()  # a whole Chinese clause has no spaces either
    if is_one_word or _objection(beginning, batch, strict=True):
        return Label(call_ids=batch.ids, outcome="rejected", reason=reason)
    return Label(call_ids=batch.ids, outcome="shown", text=beginning)


def _shortened(label: str, batch: Batch) -> str:
    """The label without its later clauses if it is long, since small models tend to invent those."""
    only_reads = all(step.use.only_looks for step in batch.steps)
    may_need_each_clause = len(batch.steps) > 1 and not only_reads  # as in "Edited a.py and tested it"
    if len(label) > _LONG_LABEL_CHARS and not may_need_each_clause:
        label = re.sub(_LATER_CLAUSES, "", label)
    # A label that was clipped at the length limit reads better if it ends at its first clause.
    if label.endswith("…") and (beginning := re.match(_UP_TO_A_PAUSE, label)):
        return beginning[1]
    return label


def _objection(label: str, batch: Batch, strict: bool) -> str | None:
    """The first objection that any test raises, or None.

    With `strict`, a clause is also rejected if it has none of the words that claims.py knows. That test always applies
    if a call failed or the label has non-ASCII letters.
    """
    claims = clauses(facts.without_names(label))  # so that a name like "failed.py" is not read as a claim
    batch_text = facts.whole_text(batch)
    objection = (
        _not_a_label(label, batch)
        or _unknown_name(label, batch_text)
        or _file_only_listed(label, batch)
        or _wrong_outcome(claims, batch, batch_text)
        or _wrong_act(claims, batch)
        or _wrong_number(label, batch)
    )
    if objection:
        return objection
    if strict or batch.failed or foreign_letters(label):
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
    admits_failure = any(clause.failed for clause in claims)
    for clause in claims:
        # If a call failed, a label may mention success only in a tally, as in "1 failed, 11 passed".
        is_part_of_a_tally = admits_failure and facts.numbers_in(clause.text)
        if clause.worked and batch.failed and not is_part_of_a_tally:
            return "claims success, but a call failed"
        if clause.failed and not _shows_failure(batch, batch_text):
            return "claims a failure, but every call worked"
        if clause.found and facts.verdicts(batch) == "no match":
            return "claims a find, but nothing matched"
    return None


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
        for command, words in _GIT_CLAIMS.items():
            if re.search(words, clause.text) and command not in facts.calls_text(batch.steps):
                return f"claims a {command}, but there was none"
    return None


def _wrong_number(label: str, batch: Batch) -> str | None:
    for claimed in counts(label):  # such as "2 failed"
        stated = [int(number) for number in re.findall(rf"(\d+) {claimed.outcome}", facts.verdicts(batch))]
        # A label may give one call's count, or the total of all calls.
        if stated and claimed.number not in (*stated, sum(stated)):
            return f"says {claimed.number} {claimed.outcome}, which is not the count"
    unknown = facts.numbers_in(label) - facts.numbers(batch)
    if unknown:
        return f"says {min(unknown)}, which is not in the batch"
    return None


def _unrecognised_wording(claims: list[Clause], batch: Batch, batch_text: str) -> str | None:
    """Objects to a clause with no recognised word, since it could be a false claim of a change or a success.

    The clause is allowed if all its words occur in the batch, and another clause of the label is recognised.
    """
    if not batch.failed and "change" in facts.acts(batch):  # a claim of success or of a change could be true
        return None
    not_understood = [clause for clause in claims if not _is_understood(clause, batch)]
    some_are_understood = len(not_understood) < len(claims)
    if some_are_understood and all(_only_quotes(clause, batch_text) for clause in not_understood):
        return None
    return "does not keep to what the calls did"


def _is_understood(clause: Clause, batch: Batch) -> bool:
    """Whether the clause has a known verb, claims success, or mentions an error in a batch that did fail."""
    return clause.act is not None or clause.worked or (clause.mentions_trouble and batch.failed)


def _only_quotes(clause: Clause, batch_text: str) -> bool:
    return all(word in batch_text for word in re.findall(_WORD, clause.text))
