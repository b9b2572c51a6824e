"""`/commit` and `--commit`: planning the commits of a saved session, and making them. Every call here blocks."""

import os
import time
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from shortlog.changes.ignored import Ignored
from shortlog.commits.files import FilesInGit
from shortlog.commits.making import Attempt, CommitMaker
from shortlog.commits.repository import IndexListing, Repository
from shortlog.session import annex
from shortlog.session.saved import SavedSession
from shortlog.session.whole_files import whole_steps
from shortlog.verbs.gaps import gaps_in
from shortlog.verbs.shared_session import SharingSettings, work_log_of
from shortlog_core import events as ev
from shortlog_core.changes.deltas import Delta, deltas_of, in_ranges, with_moves
from shortlog_core.changes.paths import names, parents
from shortlog_core.changes.pool import VersionPool
from shortlog_core.commits import paths, question
from shortlog_core.commits.drafts import Authors, CommitDraft, as_editable, draft_of, with_edits
from shortlog_core.commits.plan import CommitPlan, NothingToCommit, plan_commits
from shortlog_core.commits.subject import guarded_subject, subject_request
from shortlog_core.commits.work_log import WorkLog
from shortlog_core.errors import UserError
from shortlog_core.permissions.questions import Preview, Question
from shortlog_core.session.numbering import check_exist


class CommitReport(NamedTuple):
    made: Sequence[ev.Committed]
    output: str = ""  # what git and its hooks printed when they refused a commit
    problem: str = ""  # why not all went as planned

    @property
    def problem_with_output(self) -> str:
        return "\n".join(filter(None, (self.problem, self.output)))


class CommitProposal:
    """The commits that would be made. Nothing changes until `make` is called."""

    def __init__(
        self,
        session: SavedSession,
        root: str,
        ranges: Sequence[range],
        settings: SharingSettings,
        *,
        has_terminal: bool,
    ) -> None:
        """Raises UserError, naming the batch or the cause, unless all of the commits can be made."""
        self._session = session
        self._pool = VersionPool(session.load)
        self._repository = Repository(root)
        self._repository.check_nothing_is_under_way()
        self._repository.check_identity()
        log = work_log_of(session, root, settings)
        for batches in ranges:
            check_exist(batches, log.changes.batch)
        deltas = self._deltas_in(log, root)
        head = self._repository.head()
        index = self._repository.index_entries({delta.path for delta in deltas if not os.path.isabs(delta.path)})
        self._maker = CommitMaker(self._repository, head, index.entries, self._pool, has_terminal=has_terminal)

        left_out = paths.paths_left_out(deltas, self._obstacles(index))
        remarks = [*paths.left_out_remarks(in_ranges(deltas, ranges), left_out), *gaps_in(session, log.changes, ranges)]
        try:
            plan = self._plan([delta for delta in deltas if delta.path not in left_out], ranges, head, index, log)
        except NothingToCommit as nothing:
            raise UserError(" ".join([str(nothing), *remarks])) from nothing
        self._remarks = [*plan.remarks, *remarks]

        authors = Authors(session.agent, session.model) if settings.trailer else None
        recent = self._repository.recent_subjects
        titles = log.titles()
        self._drafts = [draft_of(commit, log, titles, recent, authors) for commit in plan.commits]
        self._typed = ""  # what the user's editor left, if that could not be read as the messages

    def _deltas_in(self, log: WorkLog, root: str) -> list[Delta]:
        steps = log.changes.steps()
        if not self._session.ours:
            steps = whole_steps(steps, root, self._pool)
        return paths.from_the_top(deltas_of(steps), root, self._repository.top)

    def _plan(
        self, deltas: Sequence[Delta], ranges: Sequence[range], head: str, index: IndexListing, log: WorkLog
    ) -> CommitPlan:
        _check_are_merged(deltas, index)
        files = FilesInGit(self._repository, head, index.entries, deltas, self._pool)
        made = [commit for commit in log.commits if self._repository.descends_from(commit.hash)]
        return plan_commits(list(with_moves(files.converted(deltas))), ranges, files.versions(), made, self._pool)

    def _obstacles(self, index: IndexListing) -> Callable[[str], str]:
        top = self._repository.top
        is_ignored = Ignored(top)
        is_repository = cache(lambda folder: os.path.lexists(f"{top}/{folder}/.git"))

        def obstacle(path: str) -> str:
            if any(map(is_repository, parents(path))):
                return paths.NESTED
            if path in index.overlooked:
                return paths.OVERLOOKED
            return paths.IGNORED if is_ignored(path) else ""

        return obstacle

    def subject_requests(self) -> list[list[ev.Json]]:
        """For each commit, the chat messages that ask the fast model for its subject."""
        return [subject_request(draft.facts) for draft in self._drafts]

    def take_subjects(self, replies: Sequence[str]) -> None:
        """A reply that the guard rejects, or an empty one, leaves the subject that code wrote."""
        self._drafts = [
            draft._replace(subject=guarded_subject(reply, draft.facts) or draft.subject)
            for draft, reply in zip(self._drafts, replies, strict=True)
        ]

    def question(self) -> Question:
        return Question(
            question.asking(self._drafts, self._repository.branch),
            Preview(question.listing(self._drafts, self._remarks, self._pool.load)),
            editable=self._typed or as_editable(self._drafts),
            editable_name="the message" if len(self._drafts) == 1 else "the messages",
        )

    def take_edits(self, text: str) -> None:
        """Raises UserError if the text has no message for some commit. The next edit then starts from that text."""
        self._typed = text.strip()
        self._drafts = with_edits(self._drafts, text)
        self._typed = ""

    def interrupt(self) -> None:
        self._maker.interrupt()

    def make(self) -> CommitReport:
        made: list[ev.Committed] = []
        for draft in self._drafts:
            try:
                self._repository.check_nothing_is_under_way()
                attempt = self._maker.make(draft.planned, draft.message)
                if attempt.hash:
                    made.append(_record_of(draft, attempt))
                    annex.append_events(self._session.annex, made[-1:])
            except (UserError, OSError) as error:
                return CommitReport(made, problem=f"{error} {question.tally(made, self._drafts)}")
            problems = list(question.about_hooks(attempt.altered, attempt.rewritten))
            if not attempt.hash:
                stopped = self._maker.interrupted
                problems.insert(0, question.refused(draft, interrupted=stopped, stays_staged=attempt.stays_staged))
            if problems:
                return CommitReport(made, attempt.output, " ".join([*problems, question.tally(made, self._drafts)]))
        return CommitReport(made)


def _check_are_merged(deltas: Sequence[Delta], index: IndexListing) -> None:
    unmerged = {delta.path for delta in deltas} & index.unmerged
    if unmerged:
        raise UserError(f"Nothing can be committed: {names(unmerged)} has a conflict. Resolve it first.")


def _record_of(draft: CommitDraft, attempt: Attempt) -> ev.Committed:
    batches = tuple(draft.planned.batches)
    return ev.Committed(hash=attempt.hash, subject=draft.subject, batches=batches, time=time.time())
