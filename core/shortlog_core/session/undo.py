"""Which files an undo restores, and which it leaves alone."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from shortlog_core.errors import UserError
from shortlog_core.events import FileChange
from shortlog_core.session.batch import Batch


class NetChange(NamedTuple):
    before: str
    after: str
    unbroken: bool  # nobody else changed the file between two of the batches
    folders: int


class UndoPlan(NamedTuple):
    back_to: int
    restore: tuple[FileChange, ...]  # from how each file is now to how it was
    left_alone: tuple[str, ...]


def first_to_undo(batches: Mapping[int, Batch], number: int | None) -> int:
    if number is not None and number not in batches:
        raise UserError(f"There is no batch #{number}. /log lists them.")
    last = next((batch.number for batch in reversed(list(batches.values())) if batch.changes), 0)
    if last < (number or 1):
        raise UserError(f"No batch {f'from #{number} on ' if number else ''}has changed a file.")
    return number or last


def net_changes(changes: Iterable[FileChange]) -> dict[str, NetChange]:
    net: dict[str, NetChange] = {}
    for change in changes:
        so_far = net.get(change.path, NetChange(change.before, change.before, True, change.folders))
        unbroken = so_far.unbroken and so_far.after == change.before
        net[change.path] = so_far._replace(after=change.after, unbroken=unbroken)
    return net


def plan_undo(back_to: int, net: Mapping[str, NetChange], current: Mapping[str, str]) -> UndoPlan:
    """`current` gives each file's present version."""
    differing = {path: change for path, change in net.items() if current[path] != change.before}
    ours = [path for path, change in differing.items() if change.unbroken and current[path] == change.after]
    restore = tuple(FileChange(path, current[path], net[path].before, folders=net[path].folders) for path in ours)
    return UndoPlan(back_to, restore, tuple(sorted(differing.keys() - set(ours))))


def kind(change: FileChange) -> str:
    """What a diff would not show."""
    old, new = (version.partition(":")[0] for version in (change.before, change.after))
    if not old or not new:
        return " (deleted)" if old else " (new)"
    return f" (mode {old} → {new})" if old != new else ""


def describe(change: FileChange) -> str:
    return f"{'delete ' if not change.after else 'restore'} {change.path}"
