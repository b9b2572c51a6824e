"""Finding the moment of a session whose checks speak for a commit."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from shortlog_core.changes.deltas import Delta, by_path, by_step
from shortlog_core.checks.code import is_code
from shortlog_core.file_version import Version


class CheckedAt(NamedTuple):
    steps: int | None  # how many of the session's steps had been made; None for all
    is_exact: bool  # every file of code that the session touched was then as it is in the commit


def checked_at(deltas: Sequence[Delta], commit: Mapping[str, Version], last: Delta, *, is_latest: bool) -> CheckedAt:
    """The last moment at which the code was as in the commit, whose last change is `last`.

    If there is none, it is the moment before the next change or, for the session's latest work, the present.
    """
    code = [delta for delta in deltas if is_code(delta.path)]
    moments = [moment for moment in _moments(code, commit) if moment.steps is None or moment.steps > last.place]
    exact = [moment for moment in moments if moment.is_exact]
    if exact:
        return exact[-1]
    return moments[-1] if is_latest else moments[0]


def _moments(code: Sequence[Delta], commit: Mapping[str, Version]) -> Iterator[CheckedAt]:
    """The moment just before each step that changed code, and then the present."""
    differing = {path for path, chain in by_path(code).items() if chain[0].before != commit[path]}
    for of_step in by_step(code):
        yield CheckedAt(of_step[0].place, is_exact=not differing)
        for delta in of_step:
            if delta.after == commit[delta.path]:
                differing.discard(delta.path)
            else:
                differing.add(delta.path)
    yield CheckedAt(steps=None, is_exact=not differing)
