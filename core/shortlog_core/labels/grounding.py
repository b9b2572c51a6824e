"""Comparing a label's words with those of its batch: the changed lines, the names, the commands and the header."""

import re
from typing import NamedTuple

from shortlog_core.labels import facts
from shortlog_core.labels.edits import changed_lines, changes_only_comments
from shortlog_core.session.batch import Batch
from shortlog_core.session.headers import header

_MOST_CHARS = 20_000  # of a text whose words are collected
_STEM_CHARS = 5
_WORD = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+"  # parseURL and parse_url are two words each
_ENDING = r"(?<=\w{3})(?:ing|ies|ied|ed|es|e|y|(?<!s)s)$"

_ADDS = r"(?:added|inserted|imported|created) (.+?)(?: (?:to|in|into|for|from|with) |$)"
_IMPORTS = r"imported (.+?)(?: (?:to|in|into|for|from) |$)"
_REMOVES = r"(?:removed|deleted|dropped) (.+?)(?: (?:from|in|for|of) |$)"
_TURNS_INTO = r"(?:changed|replaced|renamed|updated|set) .+? (?:to|with) (.+?)(?: in |$)"
_ALTERS = r"(?:changed|updated|modified|edited) (.+?) in "


class _EditStems(NamedTuple):
    before: set[str]  # of the removed lines
    after: set[str]  # of the added lines
    names: set[str]  # of the files, functions and classes that were touched
    removed_text: str  # in lower case


def stems(text: str) -> set[str]:
    """The text's words, cut so that "checks", "checked" and "CheckAll" have one in common."""
    words = re.findall(_WORD, text[:_MOST_CHARS])
    return {re.sub(_ENDING, "", word.lower())[:_STEM_CHARS] for word in words}


# Words that claim nothing by themselves. "Fixed" and "renamed" are not among them.
_PLAIN = stems(
    "a an the all and or of in into on at to for from with by as its new "
    "file function method code line command statement section check test import case call parameter field "
    "read ran run executed searched looked found listed checked "
    "added removed deleted changed updated edited modified replaced wrote created imported included set"
)


def telling_stems(text: str) -> set[str]:
    return stems(text) - _PLAIN


def stray_word(label: str, batch: Batch) -> str | None:
    """Objects to a word that the calls do not have. The goal and a call's description do not count: they are plans."""
    known = _stems_of_calls(batch) | stems(facts.verdicts(batch))
    for word in re.findall(_WORD, label):
        if not telling_stems(word) <= known:
            return f'says "{word}", which the calls do not'
    return None


def _stems_of_calls(batch: Batch) -> set[str]:
    """The stems of the commands, the changed lines and the names of what was changed."""
    found = stems(" ".join(change.path for change in batch.changes))
    for step in batch.steps:
        verb, name = step.action(batch.root)
        found |= stems(f"{verb.past} {name} {step.subject(batch.root)} {' '.join(step.definitions)}")
        removed, added = changed_lines(step.use)
        found |= stems(" ".join(removed)) | stems(" ".join(added))
        if changes_only_comments(step.use):
            found |= stems("comment")
    return found


def misread_edit(label: str, batch: Batch) -> str | None:
    """Objects if the label takes the edits' own words the wrong way, as "Added x" does where x was there before."""
    edits = _stems_of_edits(batch)
    new = edits.after - edits.before
    gone = edits.before - edits.after
    must_name = {_ADDS: new, _REMOVES: gone}
    if new:  # a rename may only drop words
        must_name[_TURNS_INTO] = new
    for pattern, differing in must_name.items():
        claimed = _claimed(pattern, label)
        details = claimed - edits.names
        quotes_the_edits = details and details <= edits.before | edits.after
        if quotes_the_edits and not claimed & differing:
            return "misreads the changed lines"
    if _reverses(label, gone, new) or _imports_what_was_there(label, edits):
        return "misreads the changed lines"
    return None


def _reverses(label: str, gone: set[str], new: set[str]) -> bool:
    """Whether the label says that something became what the edits have in fact removed."""
    claim = re.search(_TURNS_INTO, label, re.IGNORECASE)
    result = stems(claim[1]) if claim else set()
    return bool(result & gone) and not result & new


def _imports_what_was_there(label: str, edits: _EditStems) -> bool:
    claim = re.match(_IMPORTS, label, re.IGNORECASE)
    if claim is None:
        return False
    names = facts.names_in(claim[1])
    return any(re.search(rf"\b{re.escape(name)}\b", edits.removed_text) for name in names)


def doubtful_edit(label: str, batch: Batch) -> str | None:
    """Objects to a label that has the edits' words, but may well have picked the wrong ones."""
    if all(changes_only_comments(use) for use in facts.edits(batch)):
        return None if "comment" in label.lower() else "may take a comment for code"
    edits = _stems_of_edits(batch)
    claimed = _claimed(_ALTERS, label)
    if claimed - edits.names and not claimed & (edits.before ^ edits.after):
        return "names only words that the edit kept"
    return None


def _stems_of_edits(batch: Batch) -> _EditStems:
    before: set[str] = set()
    after: set[str] = set()
    removed_lines: list[str] = []
    for use in facts.edits(batch):
        removed, added = changed_lines(use)
        removed_lines += removed
        before |= stems(" ".join(removed))
        after |= stems(" ".join(added))
    return _EditStems(before, after, names=stems(header([batch])), removed_text=" ".join(removed_lines).lower())


def _claimed(pattern: str, label: str) -> set[str]:
    """The telling stems of the thing that the label, where it matches the pattern, says was changed."""
    claim = re.search(pattern, label, re.IGNORECASE)
    return telling_stems(claim[1]) if claim else set()


def improves_on_header(label: str, batch: Batch) -> bool:
    """Whether the label has something that the header lacks, and at least half of what it has."""
    in_header = telling_stems(header([batch]))
    in_label = telling_stems(label)
    return bool(in_label - in_header) and len(in_label & in_header) >= len(in_header) / 2
