"""Rejecting a label that its batch does not bear out: a false label is worse than a plain header."""

import re

from shortlog_core.events import Label
from shortlog_core.labels import facts
from shortlog_core.labels.claims import Clause, clauses, counts, first_clause
from shortlog_core.labels.clean import clean_label
from shortlog_core.labels.language import language_of
from shortlog_core.session.batch import Batch
from shortlog_core.tools.wording import FIND, LIST

_RUNS_ON_CHARS = 50
_REMARK = r"^(?:let me|let['’]s|i['’]ll|i will|now |here is|here['’]s|goal:|start with|the (?:goal|user)|please )"


def contradiction(label: str, batch: Batch) -> str | None:
    """Why the label cannot be shown for this batch, or None if nothing speaks against it."""
    return _objection(label, batch, needs_verb=False)


def judge_reply(reply: str, batch: Batch, conversation: str = "") -> Label:
    """The event for what the fast model answered. `conversation` is the text that set the label's language."""
    label = _first_claim(clean_label(reply), batch)
    if not label:
        return Label(call_ids=batch.ids, outcome="rejected", reason="is empty, cut off, an error or a refusal")
    reason = _objection(label, batch, needs_verb=language_of(conversation) != "English")
    if reason:
        label = first_clause(label)
        if (" " not in label and label.isascii()) or _objection(label, batch, needs_verb=True):
            return Label(call_ids=batch.ids, outcome="rejected", reason=reason)
    return Label(call_ids=batch.ids, outcome="shown", text=label)


def _objection(label: str, batch: Batch, needs_verb: bool) -> str | None:
    said = clauses(facts.without_names(label))
    known = facts.text_of(batch)
    needs_verb = needs_verb or batch.failed or any(letter.isalpha() and not letter.isascii() for letter in label)
    return (
        _no_label(label, batch)
        or _wrong_name(label, batch, known)
        or _wrong_outcome(said, batch, known)
        or _wrong_act(said, batch)
        or _wrong_number(label, batch)
        or (_unfounded(said, batch, known) if needs_verb else None)
    )


def _no_label(label: str, batch: Batch) -> str | None:
    if re.search(rf"{_REMARK}|\byour?\b", label.lower()):
        return "is a remark, not a label"
    if re.search(r"(?i:changed|renamed|replaced) (\S+) (?:to|with) \1(?: in |$)", label):
        return "says that something became what it was"
    if any(label in map(str.strip, step.output.split("\n")) for step in batch.steps if step.use.only_looks):
        return "only repeats a line of output"
    return None


def _wrong_name(label: str, batch: Batch, known: str) -> str | None:
    for name in facts.names_in(label):
        if name not in known:
            return f"names {name}, which is not in the batch"
    # A file that only came up in a listing or among matches was not read or searched.
    first = first_clause(label)
    steps = [s for s in batch.steps if not first.lower().startswith("read") or s.spec.verb not in (FIND, LIST)]
    if re.match(r"(?i)(?:read|searched|looked)\b", first) and all(step.use.only_looks for step in steps):
        for name in facts.names_in(first, facts.FILE):
            if name not in facts.given(*steps):
                return f"names {name}, which was only listed"
    return None


def _wrong_outcome(said: list[Clause], batch: Batch, known: str) -> str | None:
    admits = any(clause.failed for clause in said)
    for clause in said:
        # "1 failed, 11 passed" is the one way to speak of success beside a failure.
        if batch.failed and clause.worked and not (admits and facts.numbers_in(clause.text)):
            return "claims success, but a call failed"
        if not batch.failed and clause.failed and not re.search(r"(?<!\b0 )fail", known):
            return "claims a failure, but every call worked"
        if clause.found and facts.verdicts(batch) == "no match":
            return "claims a find, but nothing matched"
    return None


def _wrong_act(said: list[Clause], batch: Batch) -> str | None:
    possible = facts.acts(batch)
    for clause in said:
        if clause.act == "change" and "change" not in possible:
            return "claims a change, but nothing was changed"
        if (clause.act == "run" or clause.passed) and "run" not in possible:
            return "claims that something ran, but no command did"
        for words, command in ((r"^committed|committet|提交了|已提交", "commit"), (r"^pushed|gepusht|推送", "push")):
            if re.search(words, clause.text) and command not in facts.given(*batch.steps):
                return f"claims a {command}, but there was none"
    return None


def _wrong_number(label: str, batch: Batch) -> str | None:
    for number, what in counts(label):
        stated = [int(each) for each in re.findall(rf"(\d+) {what}", facts.verdicts(batch))]
        if stated and number not in (*stated, sum(stated)):
            return f"says {number} {what}, which is not the count"
    unknown = facts.numbers_in(label) - facts.numbers(batch)
    return f"says {min(unknown)}, which is not in the batch" if unknown else None


def _unfounded(said: list[Clause], batch: Batch, known: str) -> str | None:
    """Where a change or a success would be false, words that are not understood could be claiming one."""
    if not batch.failed and "change" in facts.acts(batch):
        return None
    understood = [bool(c.act or c.worked or (batch.failed and c.troubled)) for c in said]
    quoted = [all(word in known for word in re.findall(r"[^\W_]+", clause.text)) for clause in said]
    if any(understood) and all(map(any, zip(understood, quoted, strict=True))):
        return None
    return "does not keep to what the calls did"


def _first_claim(label: str, batch: Batch) -> str:
    """A small model that runs on starts to invent. But where several calls acted, each may need its clause."""
    if len(label) > _RUNS_ON_CHARS and (len(batch.steps) == 1 or all(step.use.only_looks for step in batch.steps)):
        label = re.sub(r"(?<=.{15})(?:,| and|, and) (?:\w+ed|found|got) .*", "", label)
    # One that ran into the cap on length reads better ended at its first clause.
    clause = re.match(r"(.{15,}?)(?:[,:;.] | \(| and | to | in the following)", label)
    return clause[1] if clause and label.endswith("…") else label
