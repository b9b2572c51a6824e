"""The log's changes one file at a time, and which have been taken back. A commit or a revert is made of these."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from itertools import groupby

from shortlog_core.changes.net_diff import moves_in
from shortlog_core.changes.steps import LoggedStep
from shortlog_core.events import FileChange
from shortlog_core.file_version import ABSENT, Version

_EMPTY = hashlib.sha256(b"").hexdigest()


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
    def time(self) -> float:
        return self.step.record.time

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
        changes = (FileChange(delta.path, delta.before, delta.after) for delta in of_step)
        moves = moves_in(change for change in changes if change.after.content != _EMPTY)  # any two empty files match
        moved_away = {deletion.path for deletion in moves.values()}
        for delta in of_step:
            yield replace(delta, moved_from=moves.get(delta.path), moved_away=delta.path in moved_away)


def in_ranges(deltas: Iterable[Delta], ranges: Sequence[range]) -> list[Delta]:
    """With no ranges, all of them."""
    return [delta for delta in deltas if not ranges or any(delta.batch in batches for batches in ranges)]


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


def undone_by(deltas: Sequence[Delta], since: int = 0) -> dict[Delta, list[Delta]]:
    """For each delta of an undo or a revert from batch `since` on, the deltas that it has taken back.

    An undo that was itself undone takes nothing back.
    """
    undone: dict[Delta, list[Delta]] = {}
    gone: set[Delta] = set()
    for chain in by_path(deltas).values():
        for undo in reversed(chain):
            if undo.step.takes_back and undo.batch >= since and undo not in gone:
                undone[undo] = [delta for delta in chain if delta.batch in undo.step.takes_back and delta not in gone]
                gone.update(undone[undo])
    return undone


def without_round_trips(deltas: Sequence[Delta]) -> list[Delta]:
    """The deltas, without each run of steps after which every file was as it had been before the run.

    So a wrong turn is left out even if the model took it back by hand. It is not enough that one file came back: a
    function that was added to it and then moved on is needed by the commit in between.
    """
    kept: list[list[Delta]] = []
    states: list[frozenset[tuple[str, Version]]] = [frozenset()]  # before the first kept step, and after each
    for of_step in by_step(deltas):
        # A state has the first and the latest version of each changed file. `^` drops a version that occurs twice:
        # where one change ends and the next begins, or where a file has come back to its first version.
        state = states[-1] ^ {(delta.path, delta.before) for delta in of_step}
        state ^= {(delta.path, delta.after) for delta in of_step}
        if state in states:
            steps_to_keep = states.index(state)
            del kept[steps_to_keep:]
            del states[steps_to_keep + 1 :]
        else:
            kept.append(of_step)
            states.append(state)
    return [delta for of_step in kept for delta in of_step]


def still_standing(deltas: Sequence[Delta], committed: Set[Delta] = frozenset()) -> list[Delta]:
    """The deltas that are neither committed nor taken back.

    An undo of committed work stands as a change of its own. The uncommitted work that it also took back becomes part of
    it, so that the two cancel out there.
    """
    left_out = set(committed)
    adopted: list[Delta] = []
    for undo, targets in undone_by(deltas).items():
        left_out.update(targets)
        uncommitted = [delta for delta in targets if delta not in committed]
        if targets and uncommitted == targets:
            left_out.add(undo)
        elif undo not in committed:
            adopted += (replace(delta, place=undo.place, step=undo.step) for delta in uncommitted)
    standing = without_round_trips([delta for delta in deltas if delta not in left_out])
    undos_left = {delta.place for delta in standing}
    with_adopted = [*(delta for delta in adopted if delta.place in undos_left), *standing]
    return sorted(with_adopted, key=lambda delta: delta.place)
