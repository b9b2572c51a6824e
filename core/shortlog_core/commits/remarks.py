"""What the user should know of a plan of commits before they allow it."""

from collections.abc import Iterator, Mapping, Sequence

from shortlog_core.changes.deltas import Delta
from shortlog_core.changes.paths import names
from shortlog_core.changes.pool import VersionPool
from shortlog_core.file_version import Version
from shortlog_core.session.numbering import numbers_text

_Files = Mapping[str, Version]


def taken_back(deltas: Sequence[Delta], kept: Sequence[Delta]) -> Iterator[str]:
    batches = {delta.batch for delta in deltas if not delta.step.takes_back} - {delta.batch for delta in kept}
    if batches:
        yield f"Left out, as taken back: {numbers_text(sorted(batches))}"


def unlike_work_tree(
    chains: Sequence[Sequence[Delta]], head: _Files, last_commit: _Files, work_tree: _Files, pool: VersionPool
) -> Iterator[str]:
    """Where the last commit is not what the user sees on disk. Each chain has all of one file's pending deltas."""

    def lines_in(version: Version) -> set[bytes]:
        return set(pool.load(version).split(b"\n"))

    untracked = []
    reworked = []
    for chain in chains:
        path = chain[-1].path
        if last_commit[path] == work_tree[path]:
            continue
        if chain[-1].moved_from and not last_commit[path].exists:
            untracked.append(path)
        elif lines_in(last_commit[path]) - lines_in(head[path]) - lines_in(work_tree[path]):
            reworked.append(path)
    if untracked:
        yield f"Left out, as your own untracked files: {names(untracked)}"
    if reworked:
        yield f"! This commits lines that have since been changed or removed in {names(reworked)}."
