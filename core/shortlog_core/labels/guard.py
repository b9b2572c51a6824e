"""Deciding what is shown of the fast model's reply: a false label is worse than a plain header.

Every label is held against its batch's facts. A model that has been caught must also tell of a change in the batch's
own words. An objection is worded to follow "The label…".
"""

import re
from typing import NamedTuple

from shortlog_core.labels import facts, grounding
from shortlog_core.labels.claims import clauses
from shortlog_core.labels.clean import clean_label
from shortlog_core.labels.contradictions import first_objection
from shortlog_core.labels.language import foreign_letters, is_one_word, language_of
from shortlog_core.session.batch import Batch
from shortlog_core.session.headers import header

# The request asks for the change first, and for no purpose. What follows "Edited a.py to" is often made up.
_EDITED_IN_ORDER_TO = r"(?:Edited|Updated|Changed|Modified) \S+\.\w+ (?:\(.*\) )?to "
# The request asks for 8 words. A longer label is the mark of a model that follows requests badly.
_MOST_TRUSTED_WORDS = 9
_MOST_WORDS = 11
_SECOND_SENTENCE = r"\w\. [A-Z]"
_PAST_TENSE = (
    r"(?i)(?:re-?|un|over)?(?:[a-z-]+ed|ran|read|wrote|found|set|got|made|built|split|put|cut|sent|left|kept|took|gave"
    r"|hid|did|began|saw|threw|brought|caught|chose|drew|held|let|lost|met|shut|spun|stood|swept|told|went|wound|bound)\b"
)
_PAUSE = r"[,;:.] |[，；：。（]| \(| [-–—] | (?:and|but|to|with|by|for|und) "  # where a label may be cut


class Judgement(NamedTuple):
    text: str = ""  # what may be shown: the label, its beginning, the header, or nothing
    objection: str = ""  # why that is not the whole label
    has_fault: bool = False  # it goes against the batch's facts
    ignores_request: bool = False  # it is not one short line in the past tense


class _Subject(NamedTuple):
    """What a label is about, and what the request told the model."""

    batch: Batch
    header: str
    goal: str
    is_english: bool


def judge_reply(reply: str, batch: Batch, conversation: str = "", *, trusted: bool = True) -> Judgement:
    """What may be shown of the fast model's reply.

    `conversation` is the assistant's latest text, or else the user's. The label was requested in its language.
    """
    label = clean_label(reply)
    if not label:
        return Judgement(objection="is empty, cut off, an error or a refusal", ignores_request=True)
    draft = header([batch])
    if label == clean_label(draft):
        return Judgement(draft)
    subject = _Subject(
        batch,
        draft,
        goal=conversation if facts.goal_is_shown(batch) else "",
        is_english=language_of(conversation) == "English" and not foreign_letters(label),
    )
    ignores_request = bool(_wrong_form(label, subject)) or _has_more_words(label, draft, _MOST_TRUSTED_WORDS)
    judgement = Judgement(label, has_fault=bool(_against_facts(label, subject)), ignores_request=ignores_request)
    if trusted and not judgement.has_fault and not ignores_request:
        return judgement
    objection = _any_objection(label, subject)
    if objection:
        return judgement._replace(text=_sound_beginning(label, subject), objection=objection)
    if subject.is_english and not grounding.improves_on_header(label, batch):
        return judgement._replace(text=draft, objection="says no more than the header")
    return judgement


def _any_objection(label: str, subject: _Subject) -> str | None:
    return _wrong_form(label, subject) or _against_facts(label, subject) or _paraphrase(label, subject)


def _wrong_form(label: str, subject: _Subject) -> str | None:
    if label.endswith("…") or re.search(_SECOND_SENTENCE, label) or _has_more_words(label, subject.header, _MOST_WORDS):
        return "runs on"
    if facts.edits(subject.batch) and re.match(_EDITED_IN_ORDER_TO, label):
        return "guesses at an edit's purpose"
    if subject.is_english and not re.match(_PAST_TENSE, label):
        return "does not say what was done"
    return None


def _against_facts(label: str, subject: _Subject) -> str | None:
    return first_objection(label, subject.batch, subject.goal, is_english=subject.is_english)


def _has_more_words(label: str, draft: str, limit: int) -> bool:
    """Whether the label is over the limit. It may always be as long as the draft."""
    return len(label.split()) > max(limit, len(draft.split()))


def _paraphrase(label: str, subject: _Subject) -> str | None:
    """Objects to a claim of a change that is in the model's own words. Small models go wrong in these above all."""
    batch = subject.batch
    if facts.edits(batch):
        return grounding.stray_word(label, batch) or grounding.doubtful_edit(label, batch)
    if any(clause.act == "change" for clause in clauses(facts.without_names(label))):
        return grounding.stray_word(label, batch)
    return None


def _sound_beginning(label: str, subject: _Subject) -> str:
    """The longest beginning of the label that passes every test and improves on the header, or ""."""
    for pause in reversed(list(re.finditer(_PAUSE, label))):
        beginning = label[: pause.start()]
        if is_one_word(beginning) or _any_objection(beginning, subject):
            continue
        if not subject.is_english or grounding.improves_on_header(beginning, subject.batch):
            return beginning
    return ""
