"""A batch's header: what was done to what, told from its calls alone, without a model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from shortlog_core.events import FileChange, NetFile, ToolResult
from shortlog_core.session.batch import Batch, Step
from shortlog_core.text import clip, one_line
from shortlog_core.tools.builtin import job
from shortlog_core.tools.spec import FileSpec
from shortlog_core.tools.wording import (
    COMMIT,
    EDIT,
    NO_RESULT,
    RUN,
    SEARCH,
    START,
    Verb,
    listed,
    quoted_subject,
    shortened_apart,
)

_HEADER_CHARS = 100  # a header is shortened until it fits in this
_LONGEST_HEADER = 160  # and if even its shortest form is longer than this, it is cut
_DESCRIPTION_CHARS = 80
_MOST_DEFINITIONS = 2


class _Detail(NamedTuple):
    """How much a header says."""

    names: int  # how many things a clause names; the rest are counted
    name_chars: int
    definitions: bool = False  # an edited file is followed by the functions and classes that were touched


_FULLEST_FIRST = (
    _Detail(names=6, name_chars=_HEADER_CHARS, definitions=True),
    _Detail(names=6, name_chars=90),
    _Detail(names=4, name_chars=60),
    _Detail(names=3, name_chars=45),
    _Detail(names=2, name_chars=60),
    _Detail(names=2, name_chars=40),
    _Detail(names=1, name_chars=60),
)


@dataclass
class _Named:
    """A file, pattern or command that a header names."""

    name: str
    subject: str
    went_wrong: bool = False
    definitions: list[str] = field(default_factory=list)

    def text(self, short_name: str, detail: _Detail) -> str:
        if self.definitions and detail.definitions:
            return f"{short_name} ({listed(self.definitions, _MOST_DEFINITIONS)})"
        return short_name


@dataclass
class _Clause:
    """The calls that share a verb, such as `read a.py and b.py`, or those that the model has described."""

    phrase: str  # such as "read" or "failed to edit"; "" for described calls
    named: dict[str, _Named] = field(default_factory=dict)  # by name, so that a file read twice is named once

    def add(self, name: str, subject: str, *, is_file: bool) -> _Named:
        """The entry for this name. Of two files with the same name, the second goes by its path, which is `subject`."""
        if is_file and name in self.named and self.named[name].subject != subject:
            name = subject
        return self.named.setdefault(name, _Named(name, subject))

    def text(self, detail: _Detail) -> str:
        named = list(self.named.values())
        if len(named) > detail.names:  # the line's mark and outcome are of what went wrong, so that must be named
            named.sort(key=lambda each: not each.went_wrong)
        if self.phrase:
            short_names = shortened_apart([each.name for each in named], detail.name_chars)
            texts = [each.text(name, detail) for each, name in zip(named, short_names, strict=True)]
            text = f"{self.phrase} {listed(texts, detail.names)}"
            if self.phrase == SEARCH.past and len(texts) > detail.names:  # `"x" in a.py and 2 more` would mean files
                text += " search" if len(texts) == detail.names + 1 else " searches"
            return text
        descriptions = [each.name for each in named[: detail.names]]
        if len(named) > detail.names:
            descriptions.append(f"{len(named) - detail.names} more")
        return "; ".join(descriptions)


def header(batches: Sequence[Batch]) -> str:
    """A summary such as `Edited session.py (login), ran pytest -q`, or `Check the types (mypy)`."""
    steps = [step for batch in batches for step in batch.steps]
    clauses = _clauses([step for step in steps if not step.is_bookkeeping] or steps, batches[0].root)
    separator = ", " if all(clause.phrase for clause in clauses) else "; "
    for detail in _FULLEST_FIRST:
        text = separator.join(clause.text(detail) for clause in clauses)
        if len(text) <= _HEADER_CHARS:
            break
    return clip(text[:1].upper() + text[1:], _LONGEST_HEADER)


def _clauses(steps: Sequence[Step], root: str) -> list[_Clause]:
    running = any(step.result is None for step in steps)
    clauses: dict[str, _Clause] = {}
    for step in steps:
        for phrase, name in _phrases_and_names(step, root, running=running):
            clause = clauses.setdefault(phrase, _Clause(phrase))
            named = clause.add(name, step.subject(root), is_file=isinstance(step.spec, FileSpec))
            if step.result and not step.ok:
                named.went_wrong = True
            if phrase == EDIT.past:
                named.definitions = list(dict.fromkeys(named.definitions + step.definitions))
    return list(clauses.values())


def _phrases_and_names(step: Step, root: str, *, running: bool) -> Iterator[tuple[str, str]]:
    """The words for one call. Only here does a header say "committed", since that needs a commit that is known."""
    commits = step.commits
    if running or not commits:
        yield _phrase_and_name(step, root, running=running)
        return
    for commit in commits:
        yield COMMIT.past, f"{commit.hash} {quoted_subject(commit.subject)}".lstrip()
        if commit.besides:
            yield RUN.past, commit.besides


def _phrase_and_name(step: Step, root: str, *, running: bool) -> tuple[str, str]:
    """The verb in its right form, and the verb's object. A description has no verb."""
    verb, name = step.action(root)
    description = one_line(step.spec.purpose(step.use), _DESCRIPTION_CHARS).rstrip(".")
    # A description says what the model meant to do, so it would mislead for a call that was never carried out.
    was_cut_short = step.status in ("refused", "interrupted")
    if description and verb is not COMMIT and not was_cut_short:
        return "", f"{description} ({step.spec.means(step.use)})"
    if running or step.result is None:
        return verb.running, name
    if verb is COMMIT and step.mark == "ok":  # nothing shows whether a commit was made
        return RUN.past, f"git commit {name}"
    return _past_phrase(verb, step, step.result), name


def _past_phrase(verb: Verb, step: Step, result: ToolResult) -> str:
    """The verb as it fits the call's result: `edited`, `did not edit`, `stopped editing` or `failed to edit`."""
    if step.goes_on:
        return START.past if verb in (RUN, START) else f"{START.past} {verb.running}"
    if result.status == "refused":
        return verb.past if _was_put_to_the_user(step) else f"did not {verb.base}"
    ended_verb = RUN if verb is START else verb  # a command that was sent to the background has ended since
    if result.status == "interrupted":
        return _interrupted_phrase(ended_verb, result)
    if result.status == "failed":
        return _failed_phrase(ended_verb, step, result)
    return ended_verb.past


def _interrupted_phrase(verb: Verb, result: ToolResult) -> str:
    if result.verdict == job.STOPPED and verb is RUN:  # the outcome says that it was stopped
        return verb.past
    if result.verdict in (job.STOPPED, NO_RESULT):
        return f"tried to {verb.base}"
    return f"stopped {verb.running}"


def _failed_phrase(verb: Verb, step: Step, result: ToolResult) -> str:
    # A failed edit edited nothing, but a failed command still "ran". The same goes for "steer" tools, which affect only
    # the session: a wait for a job that fails still "waited".
    did_run = result.exit_code or result.verdict
    if did_run and (verb is RUN or step.spec.kind == "steer"):
        return verb.past
    if did_run and step.spec.kind == "execute" and verb is not COMMIT:  # `rm a b` may fail and yet delete a
        return f"tried to {verb.base}"
    return f"failed to {verb.base}"


def _was_put_to_the_user(step: Step) -> bool:
    """Whether the call is a question or a plan. One that the user turns down was still asked or proposed."""
    return step.spec.needs_person or bool(step.spec.prose(step.use))


def with_commit(title: str, commit_hash: str) -> str:
    """A batch's label or header, followed by the hash of the batch's commit if it lacks that."""
    if commit_hash and commit_hash not in title:
        return f"{title} ({commit_hash})"
    return title


def line_counts(changes: Sequence[FileChange | NetFile]) -> str:
    """The total of added and removed lines, such as `+2 -1`. A count of 0 is left out."""
    added = sum(change.added for change in changes)
    removed = sum(change.removed for change in changes)
    return " ".join(f"{sign}{number}" for sign, number in (("+", added), ("-", removed)) if number)


def numbers(batches: Sequence[Batch]) -> str:
    """The batches' numbers, as `#3` or `#3-5`."""
    first = batches[0].number
    last = batches[-1].number
    return f"#{first}" if first == last else f"#{first}-{last}"
