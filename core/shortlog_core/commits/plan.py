"""Splitting a session's changes into commits. Paths start at the repository's top, and versions are as git has them."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.changes.deltas import Delta, by_path, in_ranges, still_standing
from shortlog_core.changes.merge import merge_versions
from shortlog_core.changes.paths import parents
from shortlog_core.changes.pool import VersionPool
from shortlog_core.changes.undo_plan import NO_LONGER_KEPT
from shortlog_core.commits.checked_at import CheckedAt, checked_at
from shortlog_core.commits.pending import FileCommit, discarded, in_history, in_recorded_commits, stashed_and_popped
from shortlog_core.commits.remarks import taken_back, unlike_work_tree
from shortlog_core.commits.replay import Replay, refusal
from shortlog_core.errors import UserError
from shortlog_core.file_version import ABSENT, Version
from shortlog_core.session.numbering import range_text


class NothingToCommit(UserError):
    """All that was asked for is committed, taken back or no matter for git."""


class GitFiles(NamedTuple):
    """The versions of each path that the session changed. `head` also has their parent folders."""

    head: Mapping[str, Version]
    in_index: Mapping[str, Version]
    work_tree: Mapping[str, Version]
    history: Mapping[str, Sequence[FileCommit]]  # since the session began, for the paths that have any


class PlannedCommit(NamedTuple):
    deltas: Sequence[Delta]
    changes: Sequence[ev.FileChange]  # since the commit before it
    staged: Sequence[ev.FileChange]  # what must change in the user's index, so that it stages what it did before
    checked_at: CheckedAt
    is_whole_request: bool  # it has all that is pending of the requests that it has anything of

    @property
    def batches(self) -> list[int]:
        return sorted({delta.batch for delta in self.deltas})


class CommitPlan(NamedTuple):
    commits: Sequence[PlannedCommit]
    remarks: Sequence[str]


def plan_commits(
    deltas: Sequence[Delta], ranges: Sequence[range], git: GitFiles, made: Sequence[ev.Committed], pool: VersionPool
) -> CommitPlan:
    """A commit for each range or, with none, for each request. Raises UserError unless all of them can be made.

    `made` are the session's earlier commits that HEAD descends from.
    """
    committed = in_recorded_commits(deltas, made) | in_history(deltas, git.history, pool)
    pending = _pending(deltas, committed, git, pool)
    head = Replay(git.head, pending, git.work_tree, pool)
    index = Replay(git.in_index, pending, git.work_tree, pool)
    commits = []
    for batches in ranges or _requests(pending):
        group = in_ranges(pending, [batches])
        changes = _make_in_head(group, head, pool)
        if changes:
            turns = {delta.step.turn for delta in group}
            is_whole = all(delta.batch in batches for delta in pending if delta.step.turn in turns)
            staged = _make_in_index(group, changes, index, pool)
            checked = checked_at(deltas, head.files, group[-1], is_latest=group[-1] is pending[-1])
            commits.append(PlannedCommit(group, changes, staged, checked, is_whole))
        elif ranges:
            raise _nothing_in(batches, deltas)
    if not commits or (not ranges and head.files == git.head):
        raise _nothing_in(None, deltas)
    remarks = list(taken_back(in_ranges(deltas, ranges), kept=[*committed, *pending]))
    made_now = {delta for commit in commits for delta in commit.deltas}
    whole_chains = [chain for chain in by_path(pending).values() if made_now.issuperset(chain)]
    remarks += unlike_work_tree(whole_chains, git.head, head.files, git.work_tree, pool)
    return CommitPlan(commits, remarks)


def _pending(deltas: Sequence[Delta], committed: set[Delta], git: GitFiles, pool: VersionPool) -> list[Delta]:
    uncommitted = [delta for delta in deltas if delta not in committed]
    gone = discarded(uncommitted, git.head, git.work_tree, pool)
    standing = still_standing([delta for delta in deltas if delta not in gone], committed)
    excursions = stashed_and_popped(standing, git.head)
    return [delta for delta in standing if delta not in excursions]


def _requests(pending: Sequence[Delta]) -> list[range]:
    """The batches of each request. An undo of committed work counts as a request of its own."""
    requests: list[range] = []
    in_order = sorted(pending, key=lambda delta: delta.batch)  # another agent's subagent may outlive its batch
    for _, group in groupby(in_order, key=lambda delta: (delta.step.turn, delta.step.takes_back)):
        batches = [delta.batch for delta in group]
        first = max(batches[0], requests[-1].stop) if requests else batches[0]
        requests.append(range(first, batches[-1] + 1))
    return requests


def _make_in_head(group: Sequence[Delta], head: Replay, pool: VersionPool) -> list[ev.FileChange]:
    chains = by_path(group)
    before = {path: head.files[path] for path in chains}
    head.check_needs_no_other(group)
    conflicts = head.make(group)
    if conflicts:
        raise head.cause_of(conflicts[0])
    changes = _changes_since(before, head)
    for change in changes:
        last = chains[change.path][-1]
        _check_is_kept(change.after, last, pool)
        obstacle = next((folder for folder in parents(change.path) if head.files.get(folder, ABSENT).is_file), "")
        if obstacle and change.after.exists:
            raise refusal(last, f"{obstacle} is still a file in HEAD. Commit its removal first")
    return changes


def _make_in_index(
    group: Sequence[Delta], committed: Sequence[ev.FileChange], index: Replay, pool: VersionPool
) -> list[ev.FileChange]:
    """Gives the index the commit's changes. Where the user has staged other contents for the same lines, those stay.

    Replaying the work there is right for a file that was moved, or staged halfway through the work. For any other file,
    the commit's own change is preferred, since the work may have removed lines that are only staged.
    """
    before = {delta.path: index.files[delta.path] for delta in group}
    index.make(group)
    changes = {change.path: change for change in committed}
    for path, chain in by_path(group).items():
        if any(delta.moved_from or delta.moved_away or delta.after == before[path] for delta in chain):
            continue
        change = changes.get(path, ev.FileChange(path, ABSENT, ABSENT))
        merged = merge_versions(change.before, before[path], change.after, pool)
        if merged.is_clean:
            index.files[path] = merged.version
    return _changes_since(before, index)


def _changes_since(before: Mapping[str, Version], replay: Replay) -> list[ev.FileChange]:
    changes = (ev.FileChange(path, version, replay.files[path]) for path, version in sorted(before.items()))
    return [change for change in changes if change.before != change.after]


def _check_is_kept(version: Version, delta: Delta, pool: VersionPool) -> None:
    try:
        pool.load(version)
    except OSError as error:
        raise refusal(delta, f"{delta.path}: {NO_LONGER_KEPT}") from error


def _nothing_in(batches: range | None, deltas: Sequence[Delta]) -> NothingToCommit:
    which = "this session" if batches is None else range_text(batches)
    if any(batches is None or delta.batch in batches for delta in deltas):
        return NothingToCommit(
            f"There is nothing to commit: what {which} changed is committed already, taken back or untracked."
        )
    return NothingToCommit(f"There is nothing to commit: {which} changed no file that git would take.")
