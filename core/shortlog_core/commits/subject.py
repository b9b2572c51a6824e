"""A commit's subject: the request to the fast model, the guard on its reply, and what code writes in its place."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from shortlog_core.events import Json
from shortlog_core.text import clip

MOST_CHARS = 72
_REQUEST_CHARS = 600
_MOST_LISTED = 12
_SYSTEM = (
    "You write the subject line of a git commit. Say what the commit does, in at most 60 characters. Imitate the form "
    "of the recent subjects: their language, tense, capitals and prefix, but not their topics or numbers. Say only "
    "what the request and the steps show, and nothing about test results. Reply with the subject alone."
)
_CONVENTIONAL = r"[a-z]+(?:\([^)]*\))?!?: "  # "fix(parser): "
# The verbs by which a request is known to read as a subject, each with its type in Conventional Commits.
_VERBS = {
    "fix": "fix correct repair handle prevent",
    "feat": "add implement support create allow introduce",
    "refactor": "refactor rename move extract simplify split inline replace merge",
    "docs": "document",
    "test": "test",
    "revert": "revert",
    "chore": "update remove delete drop bump upgrade change convert use make write improve",
}
_TYPE_OF_VERB = {verb: kind for kind, verbs in _VERBS.items() for verb in verbs.split()}
_COURTESY = r"(?i)^(?:(?:ok|okay|now|next|then|also|and|please|can you|could you|let's),? )+"
_END_OF_FIRST_CLAUSE = r"[.?!;:](?: |$)|, | (?:and (?:then|run|commit)|then) "


class SubjectFacts(NamedTuple):
    request: str  # "" if the commit is not the work of just one whole request
    titles: Sequence[str]  # its batches' labels or headers, the biggest change first
    paths: Sequence[str]
    recent: Sequence[str]  # the repository's latest subjects
    background: str  # the requests that led to it
    session: str = ""  # all of the session's requests and titles, whose names a subject may use too


def subject_request(facts: SubjectFacts) -> list[Json]:
    sections = {
        "Recent subjects": facts.recent,
        "The request" if facts.request else "It is a part of the work for": [clip(facts.background, _REQUEST_CHARS)],
        "The steps": facts.titles,
        "The files": facts.paths,
    }
    listed = ("\n".join([f"{heading}:", *lines[:_MOST_LISTED]]) for heading, lines in sections.items() if lines)
    return [{"role": "system", "content": _SYSTEM}, {"role": "user", "content": "\n\n".join(listed)}]


def guarded_subject(reply: str, facts: SubjectFacts) -> str:
    """The subject in the fast model's reply, or "" if it has none or says what it was not told."""
    from shortlog_core.checks.claims import claims_in
    from shortlog_core.labels.clean import clean_label
    from shortlog_core.labels.facts import names_in
    from shortlog_core.labels.grounding import telling_stems

    subject = clean_label(re.sub(r"(?im)^(?:commit )?(?:subject|message)(?: line)?:", "", reply))
    told = " ".join([facts.background, *facts.titles, *facts.paths])
    words = re.sub(f"^{_CONVENTIONAL}", "", subject)
    is_one_subject = len(subject) <= MOST_CHARS and subject not in facts.recent
    is_about_the_work = bool(telling_stems(subject) & telling_stems(told))
    invents_a_name = any(name not in f"{told} {facts.session}".lower() for name in names_in(words))
    invents_a_number = not set(re.findall(r"#?\d+", subject)) <= {*re.findall(r"#\d+", told), *re.findall(r"\d+", told)}
    if is_one_subject and is_about_the_work and not (invents_a_name or invents_a_number or claims_in(subject)):
        return subject
    return ""


def plain_subject(facts: SubjectFacts) -> str:
    """The request's first clause if that reads as a subject, and otherwise the title of the biggest change."""
    clause = re.split(_END_OF_FIRST_CLAUSE, re.sub(_COURTESY, "", facts.request), maxsplit=1)[0]
    verb, *objects = clause.lower().split() or [""]
    names_its_object = len(objects) > 1 and not {"it", "that", "this", "them"} & {objects[0], objects[-1]}
    reads_as_subject = verb in _TYPE_OF_VERB and names_its_object and len(clause) <= MOST_CHARS
    return _in_style(clause if reads_as_subject else facts.titles[0], facts.recent)


def _in_style(subject: str, recent: Sequence[str]) -> str:
    """The subject with the prefix and the first letter that most recent subjects have."""
    if _most_match(_CONVENTIONAL, recent):
        verb = subject.lower().partition(" ")[0]
        forms = (verb, verb.removesuffix("d"), verb.removesuffix("ed"))  # a label is in the past tense
        kind = next((_TYPE_OF_VERB[form] for form in forms if form in _TYPE_OF_VERB), "chore")
        return clip(f"{kind}: {subject[:1].lower()}{subject[1:]}", MOST_CHARS)
    first_letter = subject[:1].lower() if _most_match("[a-z]", recent) else subject[:1].upper()
    return clip(first_letter + subject[1:], MOST_CHARS)


def _most_match(pattern: str, subjects: Sequence[str]) -> bool:
    return sum(re.match(pattern, subject) is not None for subject in subjects) > len(subjects) / 2
