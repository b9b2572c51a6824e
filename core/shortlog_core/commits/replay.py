"""Making some of the log's changes again, in files that may lack other changes: those of HEAD, or of the index."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby, product

from shortlog_core.changes.deltas import Delta, by_path, by_step, unbroken_runs
from shortlog_core.changes.merge import merge_versions
from shortlog_core.changes.pool import VersionPool
from shortlog_core.changes.revert import ONLY_A_DIFF
from shortlog_core.changes.undo_plan import NO_LONGER_KEPT
from shortlog_core.errors import UserError
from shortlog_core.file_version import ABSENT, Version


class Replay:
    def __init__(
        self, start: Mapping[str, Version], pending: Sequence[Delta], now: Mapping[str, Version], pool: VersionPool
    ) -> None:
        """`pending` are all the deltas that may be made, and `now` has the work tree's versions."""
        self.files = dict(start)
        self._chains = by_path(pending)
        self._now = now
        self._pool = pool
        self._made: set[Delta] = set()

    def make(self, deltas: Sequence[Delta]) -> list[Sequence[Delta]]:
        """Changes `files`. Returns the runs of deltas that conflict; where they do, a file stays as it was.

        Raises UserError if a version is not known.
        """
        conflicts: list[Sequence[Delta]] = []
        for stretch in _stretches(deltas):
            sources = {delta.path: self.files[delta.moved_from.path] for delta in stretch if delta.moved_from}
            for chain in by_path(stretch).values():
                for run in unbroken_runs(chain):
                    if not self._make_run(run, sources):
                        conflicts.append(run)
        self._made.update(deltas)
        return conflicts

    def _make_run(self, run: Sequence[Delta], sources: Mapping[str, Version]) -> bool:
        first = run[0]
        if any(delta.is_only_a_diff for delta in run):
            raise refusal(first, f"{first.path}: {ONLY_A_DIFF}")
        if first.moved_away:
            self.files[first.path] = ABSENT
            return True
        if first.moved_from:
            return self._finish_move(first, first.moved_from.before, sources[first.path])
        ours = self.files[first.path]
        # The file may have been staged halfway through the run.
        base = ours if any(delta.after == ours for delta in run) else first.before
        later = () if base == ours else self._versions_after(run[-1])
        try:
            self.files[first.path], is_clean = merge_versions(base, ours, run[-1].after, self._pool, later)
        except OSError as error:
            raise refusal(first, f"{first.path}: {NO_LONGER_KEPT}") from error
        return is_clean

    def _finish_move(self, creation: Delta, moved: Version, source: Version) -> bool:
        """Moves `source`, the file as it is here. What only the `moved` file in the work tree had stays out."""
        if self.files[creation.path].exists:
            return not source.exists  # it has been moved already
        if source.exists:  # or else it is a file of the user's that git does not track, which stays untracked
            mode = source.mode if creation.after.mode == moved.mode else creation.after.mode
            self.files[creation.path] = Version.stored(mode, source.content)
        return True

    def _versions_after(self, last: Delta) -> list[Version]:
        later = [delta for delta in self._chains[last.path] if delta.place > last.place]
        versions = [version for delta in later for version in (delta.before, delta.after)]
        return list(dict.fromkeys([self._now[last.path], *versions]))

    def check_needs_no_other(self, deltas: Sequence[Delta]) -> None:
        """Raises UserError if the deltas build on an earlier one that has not been made."""
        for path, chain in by_path(deltas).items():
            unmade = [delta for delta in self._chains[path] if delta not in self._made and delta.place < chain[0].place]
            for earlier, run in product(reversed(unbroken_runs(unmade)), unbroken_runs(chain)):
                with suppress(OSError):  # if a version that is needed is gone, `make` says so
                    if self._is_lacking(earlier) and self._builds_on(run, earlier):
                        raise self._dependence(run, earlier)

    def _is_lacking(self, run: Sequence[Delta]) -> bool:
        """False if the run was committed along with other edits to its file."""
        ours = self.files[run[0].path]
        merged = merge_versions(run[0].before, ours, run[-1].after, self._pool, self._versions_after(run[-1]))
        return not merged.is_clean or merged.version != ours

    def _builds_on(self, run: Sequence[Delta], earlier: Sequence[Delta]) -> bool:
        """Whether making the two in the other order would fail, or give another file."""
        if run[0].moved_away:
            return True
        pool = self._pool
        only_earlier = run[0].before
        neither = merge_versions(base=earlier[-1].after, ours=only_earlier, theirs=earlier[0].before, pool=pool)
        if not neither.is_clean:  # something in between builds on `earlier`, so only the merge with HEAD can tell
            return False
        only_run = merge_versions(base=only_earlier, ours=neither.version, theirs=run[-1].after, pool=pool)
        both = merge_versions(base=neither.version, ours=only_run.version, theirs=only_earlier, pool=pool)
        return not (only_run.is_clean and both.is_clean and both.version == run[-1].after)

    def _dependence(self, run: Sequence[Delta], earlier: Sequence[Delta]) -> UserError:
        tails = (earlier[index:] for index in reversed(range(len(earlier))))
        needed = next(tail[0] for tail in tails if self._builds_on(run, tail))
        return refusal(run[0], f"it builds on what #{needed.batch} did to {needed.path}. Commit that first, or with it")

    def cause_of(self, conflict: Sequence[Delta]) -> UserError:
        first = conflict[0]
        path = first.moved_from.path if first.moved_from else first.path
        culprit = self._first_conflicting(conflict)
        if not self.files[path].exists:
            return refusal(culprit, f"it changes {path}, which is not in HEAD. Commit that file first")
        return refusal(culprit, f"it builds on uncommitted edits to {path}, such as your own. Commit those first")

    def _first_conflicting(self, run: Sequence[Delta]) -> Delta:
        ours = self.files[run[0].path]
        conflicting = (
            delta for delta in run if not merge_versions(run[0].before, ours, delta.after, self._pool).is_clean
        )
        return next(conflicting, run[0])


def refusal(delta: Delta, cause: str) -> UserError:
    return UserError(f"#{delta.batch} cannot be committed: {cause}. Nothing was committed.")


def _stretches(deltas: Sequence[Delta]) -> Iterator[list[Delta]]:
    """The deltas in stretches whose files can be taken one by one. A step that moves a file is a stretch of its own."""
    for has_move, steps in groupby(by_step(deltas), key=_has_move):
        if has_move:
            yield from steps
        else:
            yield [delta for of_step in steps for delta in of_step]


def _has_move(of_step: Sequence[Delta]) -> bool:
    return any(delta.moved_from or delta.moved_away for delta in of_step)
