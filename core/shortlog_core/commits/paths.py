"""Which of a session's changes a commit may take, under the paths that git knows them by."""

import posixpath
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from shortlog_core.changes.deltas import Delta, by_path
from shortlog_core.changes.paths import git_folder_of, is_cache, names

OUTSIDE = "outside the repository"
IGNORED = "ignored by git"
NESTED = "in a repository of its own"
OVERLOOKED = "marked for git to skip"
_TOO_LARGE = "too large to have been kept"


def from_the_top(deltas: Sequence[Delta], root: str, top: str) -> list[Delta]:
    """The deltas with paths that start at the repository's `top`. A path outside the repository is absolute."""
    return [replace(delta, path=posixpath.join(root, delta.path).removeprefix(f"{top}/")) for delta in deltas]


def paths_left_out(deltas: Sequence[Delta], obstacle: Callable[[str], str]) -> dict[str, str]:
    """For each path that no commit may have, why. `obstacle` gives the reasons that only the disk can tell, or ""."""
    reasons = {}
    for path, chain in by_path(deltas).items():
        if path.startswith("/"):
            reasons[path] = OUTSIDE
        elif git_folder_of(path) or chain[-1].ignored:
            reasons[path] = IGNORED
        elif any(delta.before.is_unstored or delta.after.is_unstored for delta in chain):
            reasons[path] = _TOO_LARGE
        elif reason := obstacle(path):
            reasons[path] = reason
    return reasons


def left_out_remarks(deltas: Sequence[Delta], reasons: Mapping[str, str]) -> list[str]:
    """Names the files among `deltas` that are left out. That a command wrote ignored files is no news."""
    paths: dict[str, set[str]] = {}
    for delta in deltas:
        reason = reasons.get(delta.path)
        is_expected = is_cache(delta.path) or (reason == IGNORED and delta.step.record.by != "edit")
        if reason and not is_expected:
            paths.setdefault(reason, set()).add(delta.path)
    return [f"Left out, as {reason}: {names(left_out)}" for reason, left_out in paths.items()]
