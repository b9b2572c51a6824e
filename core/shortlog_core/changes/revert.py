"""Taking back some batches alone.

A revert is planned and carried out as an undo. For that, the batches' change to a file that has changed again since is
restated: as a change that led from the merged file, which lacks their work, to the file as it is now.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from shortlog_core.changes.deltas import Delta, by_path, deltas_of, unbroken_runs, undone_by
from shortlog_core.changes.merge import merge_versions
from shortlog_core.changes.paths import is_cache
from shortlog_core.changes.pool import VersionPool
from shortlog_core.changes.steps import LoggedStep
from shortlog_core.changes.undo_plan import NEVER_KEPT, NO_LONGER_KEPT, UndoPlan
from shortlog_core.errors import UserError
from shortlog_core.events import FileChange
from shortlog_core.file_version import Version
from shortlog_core.session.numbering import range_text

ONLY_A_DIFF = "the session's file does not hold enough of the change to place it in the file as it is now"


def restated_steps(
    steps: Sequence[LoggedStep], batches: range, now: Mapping[str, Version], pool: VersionPool
) -> list[LoggedStep]:
    """The steps whose undo reverts `batches`. `steps` are all from the first of those on, and `now` has their paths.

    Raises UserError if a file that git does not ignore cannot be merged.
    """
    deltas = deltas_of(steps)
    cancelled = {delta for targets in undone_by(deltas, since=batches.stop).values() for delta in targets}
    restated: dict[str, FileChange] = {}
    for path, chain in by_path(deltas).items():
        wanted = [delta for delta in chain if delta.batch in batches]
        standing = [delta for delta in wanted if delta not in cancelled]
        if not wanted or (standing == wanted and _is_last_change(wanted, now[path])):
            continue
        try:
            restated[path] = FileChange(path, _without(standing, chain, now[path], pool), now[path])
        except UserError:
            if not _is_incidental(path, steps):  # the undo will leave an incidental file alone, and say so
                raise
    return _with_restated([step for step in steps if step.batch in batches], restated)


def _is_last_change(chain: Sequence[Delta], present: Version) -> bool:
    """Whether nothing else has changed the file between these deltas or since."""
    is_gone = not chain[-1].after.exists and not present.is_file
    return len(unbroken_runs(chain)) == 1 and (chain[-1].after == present or is_gone)


def _is_incidental(path: str, steps: Sequence[LoggedStep]) -> bool:
    """Whether the file is no part of the project's source, as a cache or a build's output is not."""
    changes = (change for step in steps for change in step.changes if change.path == path)
    return is_cache(path) or all(change.ignored or not change.involves_file for change in changes)


def _with_restated(steps: Sequence[LoggedStep], restated: Mapping[str, FileChange]) -> list[LoggedStep]:
    """The steps, with a restated file's whole change in the first that touches it, and no change in the later ones."""
    seen = set()
    new_steps = []
    for step in steps:
        changes = []
        for change in step.changes:
            if change.path in restated:
                whole = restated[change.path]
                before = whole.after if change.path in seen else whole.before
                change = FileChange(change.path, before, whole.after, ignored=change.ignored)
                seen.add(change.path)
            changes.append(change)
        new_steps.append(step._replace(record=replace(step.record, changes=tuple(changes))))
    return new_steps


def _without(unwanted: Sequence[Delta], chain: Sequence[Delta], present: Version, pool: VersionPool) -> Version:
    """The present version without the unwanted deltas. `chain` has all of the file's deltas."""
    version = present
    for run in reversed(unbroken_runs(unwanted)):
        last = run[-1]
        if any(delta.is_only_a_diff for delta in run):
            raise _refusal(last.batch, f"{last.path}: {ONLY_A_DIFF}")
        if run[0].before.is_unstored or last.after.is_unstored:
            raise _refusal(last.batch, f"{last.path} has changed since, and {NEVER_KEPT}")
        try:
            version, is_clean = merge_versions(last.after, version, run[0].before, pool)
            if not is_clean:
                raise _conflict(run, chain[chain.index(last) + 1 :], pool)
        except OSError as error:
            raise _refusal(last.batch, f"{last.path}: {NO_LONGER_KEPT}") from error
    return version


def _conflict(run: Sequence[Delta], later: Sequence[Delta], pool: VersionPool) -> UserError:
    """Names the latest batch before which the run could have been reverted, and after which it could not."""
    last = run[-1]

    def can_revert_in(version: Version) -> bool:
        return merge_versions(last.after, version, run[0].before, pool).is_clean

    for delta in reversed(later):
        if can_revert_in(delta.after):
            break
        if can_revert_in(delta.before):
            return _refusal(last.batch, f"#{delta.batch} builds on its change to {last.path}. Revert that too")
    return _refusal(last.batch, f"you or another program changed the same part of {last.path} since")


def _refusal(batch: int, cause: str) -> UserError:
    return UserError(f"#{batch} cannot be reverted: {cause}. Nothing was changed.")


def check_is_whole(plan: UndoPlan, steps: Sequence[LoggedStep], batches: range) -> None:
    """Raises UserError unless the plan changes something, and takes back all that the batches did to source files."""
    obstacles = dict.fromkeys(plan.left_alone, "it has changed since") | dict(plan.skipped)
    for path, reason in sorted(obstacles.items()):
        if not _is_incidental(path, steps):
            raise UserError(f"{range_text(batches)} cannot be reverted: {path}: {reason}. Nothing was changed.")
    if any(not is_cache(change.path) for change in plan.restore):
        return
    if any(not is_cache(change.path) for step in steps for change in step.changes):
        raise UserError(f"There is nothing to revert: what {range_text(batches)} changed is no longer there.")
    raise UserError(f"There is nothing to revert: no change to a file is recorded for {range_text(batches)}.")
