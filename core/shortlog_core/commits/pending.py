"""Which of a session's changes are still to be committed. It does not matter who committed or discarded the others.

These rules leave out only what is certain. A committed change that they miss does no harm, since merging it with HEAD
then changes nothing.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.changes.deltas import Delta, by_path, unbroken_runs
from shortlog_core.changes.merge import has_change, has_nothing_of_change
from shortlog_core.changes.pool import VersionPool
from shortlog_core.file_version import Version


class FileCommit(NamedTuple):
    """What a commit in HEAD's history did to one file."""

    time: int
    before: Version
    after: Version


def in_recorded_commits(deltas: Sequence[Delta], commits: Sequence[ev.Committed]) -> set[Delta]:
    """A batch may have gone on after it was committed, so the times are compared too."""
    committed_at = {batch: commit.time for commit in commits for batch in commit.batches}
    return {delta for delta in deltas if delta.batch in committed_at and delta.time <= committed_at[delta.batch]}


def in_history(deltas: Sequence[Delta], history: Mapping[str, Sequence[FileCommit]], pool: VersionPool) -> set[Delta]:
    """The deltas that some commit has taken since they were made, whatever has become of them after that."""
    chains = by_path(deltas)
    committed: set[Delta] = set()
    for path, commits in history.items():
        for run in unbroken_runs(chains.get(path, ())):
            committed.update(_committed_start(run, commits, pool))
    last_place = max((delta.place for delta in committed), default=-1)
    for path, chain in chains.items():
        # A commit does not list a file that had been changed and changed back by then.
        if path not in history and chain[0].place <= last_place:
            committed.update(_up_to_version(chain, chain[0].before))
    return committed


def _committed_start(run: Sequence[Delta], commits: Sequence[FileCommit], pool: VersionPool) -> Sequence[Delta]:
    """The longest beginning of the run whose net change one of the commits brought in."""
    base = run[0].before
    for length in range(len(run), 0, -1):
        last = run[length - 1]
        since = [commit for commit in commits if last.time and commit.time >= int(last.time)]  # git has whole seconds
        if since and last.is_only_a_diff:  # it no longer fits the file, so it has been reworked since
            return run[:length]
        if any(_brought_in(commit, base, last.after, pool) for commit in since):
            return run[:length]
    return ()


def _brought_in(commit: FileCommit, base: Version, changed: Version, pool: VersionPool) -> bool:
    if base.exists and not commit.before.exists:  # such as the first commit, of which every file is new
        return False
    with suppress(OSError):
        return has_change(commit.after, base, changed, pool) and not has_change(commit.before, base, changed, pool)
    return False


def _up_to_version(chain: Sequence[Delta], version: Version) -> Sequence[Delta]:
    """The deltas up to the first that gives this version; none if none does."""
    for length, delta in enumerate(chain, start=1):
        if delta.after == version:
            return chain[:length]
    return ()


def discarded(
    deltas: Sequence[Delta], head: Mapping[str, Version], now: Mapping[str, Version], pool: VersionPool
) -> set[Delta]:
    """The deltas that someone else has taken out of their file, as with `git checkout` or an editor's undo."""
    gone: set[Delta] = set()
    for path, chain in by_path(deltas).items():
        runs = unbroken_runs(chain)
        found_next = [*(run[0].before for run in runs[1:]), now[path]]
        for run, found in zip(runs, found_next, strict=True):
            if found == run[-1].after:
                continue
            if found == head[path]:
                gone.update(delta for delta in chain if delta.place <= run[-1].place)
            else:
                gone.update(_missing_end(run, found, pool))
    return gone


def _missing_end(run: Sequence[Delta], found: Version, pool: VersionPool) -> Sequence[Delta]:
    """The run's last requests, if the file that was `found` after the run has nothing of them."""
    starts = [index for index, delta in enumerate(run) if index == 0 or delta.step.turn != run[index - 1].step.turn]
    for start in starts:
        with suppress(OSError):
            if has_nothing_of_change(found, run[start].before, run[-1].after, pool):
                return run[start:]
    return ()


def stashed_and_popped(deltas: Sequence[Delta], head: Mapping[str, Version]) -> set[Delta]:
    """The deltas that put a file as it is in HEAD, and then back as it was. What came back may be the user's."""
    excursions: set[Delta] = set()
    for path, chain in by_path(deltas).items():
        for index, delta in enumerate(chain):
            if delta.after == head[path] and delta not in excursions:
                excursions.update(_up_to_version(chain[index:], delta.before))
    return excursions
