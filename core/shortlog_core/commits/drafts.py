"""Each planned commit's message, and the text in which the user edits all the messages."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.changes.deltas import Delta
from shortlog_core.changes.paths import names
from shortlog_core.commits.checks_text import check_command, check_name, check_result
from shortlog_core.commits.plan import PlannedCommit
from shortlog_core.commits.subject import MOST_CHARS, SubjectFacts, plain_subject
from shortlog_core.commits.work_log import WorkLog
from shortlog_core.errors import UserError
from shortlog_core.session.numbering import numbers_text
from shortlog_core.text import clip, count, printable

OTHER_CHANGES = "These ran with other uncommitted changes in place."
_MOST_TITLES = 12
_HEADING = re.compile(r"(?m)^# -+ Commit \d+ of \d+.*\n?")


class CommitDraft(NamedTuple):
    planned: PlannedCommit
    facts: SubjectFacts
    standing: Sequence[ev.Standing]
    subject: str
    body: str

    @property
    def message(self) -> str:
        return f"{self.subject}\n\n{self.body}".strip() + "\n"

    @property
    def prose(self) -> list[str]:
        """The body's lines, without those that code wrote about the checks."""
        about_checks = _checks(self.standing, is_exact=self.planned.checked_at.is_exact).splitlines()
        return [line for line in self.body.splitlines() if line and line not in about_checks]


class Authors(NamedTuple):
    """What the `Assisted-by` trailer names."""

    agent: str
    model: str  # for batches that do not record theirs


def draft_of(
    planned: PlannedCommit, log: WorkLog, titles: Mapping[int, str], recent: Sequence[str], authors: Authors | None
) -> CommitDraft:
    """The commit with a message that code wrote. It gets a trailer only if `authors` are given."""
    changed = {change.path for change in planned.changes}
    deltas = [delta for delta in planned.deltas if delta.path in changed]
    facts = _facts(planned, deltas, log, titles, recent)
    standing = log.standing(planned.checked_at.steps)
    paragraphs = [
        _steps(list(dict.fromkeys(titles.get(delta.batch, "") for delta in deltas))),
        _checks(standing, is_exact=planned.checked_at.is_exact),
    ]
    if authors:
        models = dict.fromkeys(log.models.get(batch) or authors.model for batch in planned.batches)
        paragraphs.append("\n".join(_trailer(authors.agent, model) for model in models))
    subject = _subject_of_revert(deltas, log) or plain_subject(facts)
    return CommitDraft(planned, facts, standing, subject, "\n\n".join(filter(None, paragraphs)))


def _subject_of_revert(deltas: Sequence[Delta], log: WorkLog) -> str:
    """If the commit only takes back committed work, a subject in git's form."""
    taken_back = deltas[0].step.takes_back
    if not all(delta.step.takes_back == taken_back for delta in deltas) or not taken_back:
        return ""
    for commit in log.commits:
        if set(commit.batches) == {step.batch for step in log.changes.steps(taken_back[0], taken_back[-1])}:
            return f'Revert "{commit.subject}"'
    return clip(f"Revert changes to {log.masked(names({delta.path for delta in deltas}))}", MOST_CHARS)


def _facts(
    planned: PlannedCommit, deltas: Sequence[Delta], log: WorkLog, titles: Mapping[int, str], recent: Sequence[str]
) -> SubjectFacts:
    sizes: Counter[int] = Counter()
    for step in {delta.place: delta.step for delta in deltas}.values():
        sizes[step.batch] += sum(change.added + change.removed for change in step.changes if not change.ignored)
    turns = dict.fromkeys(delta.step.turn for delta in deltas if not delta.step.takes_back)
    requests = [log.requests.get(turn, "") for turn in turns]
    paths = [log.masked(change.path) for change in planned.changes]
    biggest_first = [titles[batch] for batch, _ in sizes.most_common() if batch in titles]
    return SubjectFacts(
        request=requests[0] if len(requests) == 1 and planned.is_whole_request else "",
        titles=biggest_first or [f"Changed {paths[0]}"],  # a batch that is still running has no title
        paths=paths,
        recent=[log.masked(subject) for subject in recent],
        background=" ".join(requests),
        session=" ".join([*log.requests.values(), *titles.values()]),
    )


def _steps(titles: Sequence[str]) -> str:
    lines = [f"- {title}" for title in titles[:_MOST_TITLES] if title]
    if len(titles) > _MOST_TITLES:
        lines.append(f"- and {count(len(titles) - _MOST_TITLES, 'more step')}")
    return "\n".join(lines)


def _checks(standing: Sequence[ev.Standing], *, is_exact: bool) -> str:
    lines = [f"{check_name(one)}: {check_result(one)} ({check_command(one)})" for one in standing]
    if not is_exact and has_results(standing):
        lines.append(OTHER_CHANGES)
    return "\n".join(lines)


def has_results(standing: Sequence[ev.Standing]) -> bool:
    return any(one.state in ("passed", "failed") for one in standing)


def _trailer(agent: str, model: str) -> str:
    name = "-".join(printable(model).rpartition("/")[2].split())  # without the provider
    return f"Assisted-by: {agent}:{name}".removesuffix(":")


def as_editable(drafts: Sequence[CommitDraft]) -> str:
    parts = []
    for number, draft in enumerate(drafts, start=1):
        parts.append(f"# ---- Commit {number} of {len(drafts)}, {numbers_text(draft.planned.batches)}. Keep this line.")
        parts.append(draft.message)
    return "\n".join(parts)


def with_edits(drafts: Sequence[CommitDraft], edited: str) -> list[CommitDraft]:
    """The drafts with the messages from the user's editor. Raises UserError unless there is one for each."""
    above, *messages = (part.strip() for part in _HEADING.split(edited.replace("\r\n", "\n")))
    if above:  # the first heading is gone, as when one commit's message was replaced whole
        messages.insert(0, above)
    if len(messages) != len(drafts) or not all(messages):
        raise UserError("Each commit needs a message, under its own `# ---- Commit` line. Edit again to mend that.")
    changed = []
    for draft, message in zip(drafts, messages, strict=True):
        subject, _, body = message.partition("\n")
        changed.append(draft._replace(subject=subject.strip(), body=body.strip("\n")))
    return changed
