"""The log's changes one file at a time, and which have been taken back. A commit or a revert is made of these."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from shortlog_core.changes.log import LoggedStep
from shortlog_core.changes.net_diff import moves_in
from shortlog_core.events import FileChange
from shortlog_core.file_version import ABSENT, Version


@dataclass(frozen=True, eq=False)
class Delta:
    """What one step did to one file. It is compared by identity."""

    place: int  # the step's index in the session
    step: LoggedStep
    path: str
    before: Version
    after: Version
    ignored: bool = False
    moved_from: FileChange | None = None  # on the creation that ends a move: the deletion that begins it
    moved_away: bool = False  # set on the deletion that begins a move

    @property
    def batch(self) -> int:
        return self.step.batch

    @property
    def is_only_a_diff(self) -> bool:
        """Whether another agent recorded too little to tell the file's contents."""
        return self.after.is_hunks


def deltas_of(steps: Sequence[LoggedStep]) -> list[Delta]:
    """The steps' changes to files and links, oldest first."""
    return [
        _delta(place, step, change)
        for place, step in enumerate(steps)
        for change in step.changes
        if change.involves_file
    ]


def _delta(place: int, step: LoggedStep, change: FileChange) -> Delta:
    before = change.before if change.before.is_file else ABSENT
    after = change.after if change.after.is_file else ABSENT
    return Delta(place, step, change.path, before, after, change.ignored)


def with_moves(deltas: Sequence[Delta]) -> Iterator[Delta]:
    """The deltas, with each pair marked in which one step deleted a file and made another with the same contents."""
    for of_step in by_step(deltas):
        moves = moves_in(FileChange(delta.path, delta.before, delta.after) for delta in of_step)
        moved_away = {deletion.path for deletion in moves.values()}
        for delta in of_step:
            yield replace(delta, moved_from=moves.get(delta.path), moved_away=delta.path in moved_away)


def by_step(deltas: Iterable[Delta]) -> list[list[Delta]]:
    return [list(of_step) for _, of_step in groupby(deltas, key=lambda delta: delta.place)]


def by_path(deltas: Iterable[Delta]) -> dict[str, list[Delta]]:
    chains: dict[str, list[Delta]] = {}
    for delta in deltas:
        chains.setdefault(delta.path, []).append(delta)
    return chains


def unbroken_runs(chain: Sequence[Delta]) -> list[list[Delta]]:
    """One file's deltas, split wherever something else changed the file between two of them."""
    runs: list[list[Delta]] = []
    for delta in chain:
        if runs and runs[-1][-1].after == delta.before:
            runs[-1].append(delta)
        else:
            runs.append([delta])
    return runs


def cancelled_by_undos(deltas: Sequence[Delta], fixed: Container[Delta] = (), since: int = 0) -> set[Delta]:
    """The deltas that an undo or a revert has taken back, and those of the undo itself.

    An undo that was itself undone takes nothing back. Nor does one before batch `since`, or one that reaches a `fixed`
    delta: that undo counts as a change of its own.
    """
    cancelled: set[Delta] = set()
    for chain in by_path(deltas).values():
        for undo in reversed(chain):
            if undo in cancelled or not undo.step.takes_back or undo.batch < since:
                continue
            targets = [delta for delta in chain if delta.batch in undo.step.takes_back and delta not in cancelled]
            if targets and not any(delta in fixed for delta in (undo, *targets)):
                cancelled.update((undo, *targets))
    return cancelled


def without_round_trips(deltas: Sequence[Delta]) -> list[Delta]:
    """The deltas, without each run of steps after which every file was as it had been before the run.

    So a wrong turn is left out even if the model took it back by hand. It is not enough that one file came back: a
    function that was added to it and then moved on is needed by the commit in between.
    """
    kept: list[list[Delta]] = []
    state: frozenset[tuple[str, Version]] = frozenset()  # each changed file's first version and its latest
    steps_until = {state: 0}  # for each state so far, how many of the kept steps lead to it
    for of_step in by_step(deltas):
        state ^= {(delta.path, delta.before) for delta in of_step}
        state ^= {(delta.path, delta.after) for delta in of_step}
        if state in steps_until:
            del kept[steps_until[state] :]
            while len(steps_until) > len(kept) + 1:
                steps_until.popitem()
        else:
            kept.append(of_step)
            steps_until[state] = len(kept)
    return [delta for of_step in kept for delta in of_step]


def still_standing(deltas: Sequence[Delta], fixed: Container[Delta] = ()) -> list[Delta]:
    """The deltas that are neither `fixed` nor taken back."""
    cancelled = cancelled_by_undos(deltas, fixed)
    return without_round_trips([delta for delta in deltas if delta not in cancelled and delta not in fixed])
