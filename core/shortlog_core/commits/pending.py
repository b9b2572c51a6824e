"""Which of a session's changes HEAD already has. This is told from the files, so it does not matter who committed."""

from collections.abc import Mapping, Sequence

from shortlog_core import events as ev
from shortlog_core.changes.deltas import Delta, by_path
from shortlog_core.file_version import Version


def settled_deltas(
    deltas: Sequence[Delta], head: Mapping[str, Version], now: Mapping[str, Version], commits: Sequence[ev.Committed]
) -> set[Delta]:
    """The deltas that are committed, or that someone discarded by putting HEAD's file back.

    `now` has the work tree's versions, and `commits` are those made from this session that HEAD descends from. A change
    that was committed along with other edits to its file is not found here, but by the merge.
    """
    commit_times = {batch: commit.time for commit in commits for batch in commit.batches}
    settled = {delta for delta in deltas if delta.step.record.time <= commit_times.get(delta.batch, -1)}
    chains = by_path(delta for delta in deltas if delta not in settled)
    for path, chain in chains.items():
        count = _count_before_reset(chain, head[path], now[path])
        settled.update(chain[:count])
        del chain[:count]
    unsettled = {path: chain for path, chain in chains.items() if chain}
    committed_after = max((_first_in_head(chain, head[path]) for path, chain in unsettled.items()), default=-1)
    for path, chain in unsettled.items():
        settled.update(chain[: _count_in_head(chain, head[path], committed_after)])
    return settled


def _count_before_reset(chain: Sequence[Delta], head: Version, now: Version) -> int:
    """How many deltas came before someone else last left the file as it is in HEAD."""
    found_later = [*(delta.before for delta in chain[1:]), now]
    for index in reversed(range(len(chain))):
        if found_later[index] == head != chain[index].after:
            return index + 1
    return 0


def _first_in_head(chain: Sequence[Delta], head: Version) -> int:
    """The place of the step that gave the file the contents that were then committed, or -1 if there is none."""
    if chain[0].before == head or not head.exists:
        return -1
    return next((delta.place for delta in chain if delta.after == head), -1)


def _count_in_head(chain: Sequence[Delta], head: Version, committed_after: int) -> int:
    """How many deltas came before the file was committed.

    A file may have been as in HEAD several times. Then the other files tell which time it was: the last commit is known
    to have come after the step at `committed_after`.
    """
    versions = [chain[0].before, *(delta.after for delta in chain)]
    counts = [count for count, version in enumerate(versions) if version == head]
    for count in counts:
        if count == len(chain) or chain[count].place > committed_after:
            return count
    return max(counts, default=0)
