"""Which files an undo restores, and which it leaves alone."""

import re
import shlex
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import NamedTuple

from shortlog_core.errors import UserError
from shortlog_core.events import FileChange, Watched

FOLDER = "folder"


class NetChange(NamedTuple):
    before: str
    after: str
    unbroken: bool  # nobody else changed the file between two of the batches
    folders: int


class UndoPlan(NamedTuple):
    back_to: int
    restore: tuple[FileChange, ...]  # from how each file is now to how it was
    left_alone: tuple[str, ...]


def content(version: str) -> str:
    """A hash; FOLDER; or, for a file that is not stored, `~` and its inode, time and size."""
    return version.partition(":")[2]


def is_folder(version: str) -> bool:
    return content(version) == FOLDER


def is_stored(version: str) -> bool:
    return bool(version) and not is_folder(version) and not content(version).startswith("~")


def is_plain(change: FileChange) -> bool:
    """Both sides can be loaded and compared."""
    return all(is_stored(version) for version in (change.before, change.after) if version)


def is_cache(path: str) -> bool:
    """Merely running the tests, or `git status`, writes there."""
    return bool(re.search(r"(^|/)(__pycache__|\.\w+_cache|\.git/index)(/|$)", path))


def parents(path: str) -> list[str]:
    """The nearest first."""
    return [path[:at] for at in range(len(path) - 1, 0, -1) if path[at] == "/"]


def number_and_paths(argument: str) -> tuple[int | None, list[str]]:
    """From what follows /undo."""
    try:
        words = shlex.split(argument)
    except ValueError as error:
        raise UserError(f"The paths cannot be read: {error}.") from error
    number = int(words.pop(0).lstrip("#")) if words and re.fullmatch(r"#?\d{1,9}", words[0]) else None
    return number, [word.removeprefix("@") for word in words]


def first_to_undo(batches: Container[int], trail: Sequence[tuple[int, Watched]], number: int | None) -> int:
    if number is not None and number not in batches:
        raise UserError(f"There is no batch #{number}. /log lists them.")
    changing = [batch for batch, step in trail if any(number or not is_cache(c.path) for c in step.changes)]
    last = max(changing or [batch for batch, step in trail if step.gap], default=0)
    if last < (number or 1) and not any(step.gap for batch, step in trail if batch >= (number or 1)):
        raise UserError(f"No batch {f'from #{number} on ' if number else ''}has changed a file.")
    return number or last


def net_changes(changes: Iterable[FileChange]) -> dict[str, NetChange]:
    net: dict[str, NetChange] = {}
    for change in changes:
        so_far = net.get(change.path, NetChange(change.before, change.before, True, change.folders))
        unbroken = so_far.unbroken and _same(so_far.after, change.before)
        net[change.path] = so_far._replace(after=change.after, unbroken=unbroken)
    return net


def _same(recorded: str, found: str) -> bool:
    """The mode of a folder that an edit made is not recorded."""
    return recorded == found or (recorded == f":{FOLDER}" and is_folder(found))


def plan_undo(back_to: int, net: Mapping[str, NetChange], current: Mapping[str, str]) -> UndoPlan:
    """`current` gives each file's present version."""
    differing = {path: change for path, change in net.items() if current[path] != change.before}
    ours = [path for path, change in differing.items() if change.unbroken and _same(change.after, current[path])]
    restore = tuple(FileChange(path, current[path], net[path].before, folders=net[path].folders) for path in ours)
    return UndoPlan(back_to, restore, tuple(sorted(differing.keys() - set(ours))))


def kind(change: FileChange) -> str:
    """What a diff would not show."""
    old, new = (version.partition(":")[0] for version in (change.before, change.after))
    if not old or not new:
        return " (deleted)" if old else " (new)"
    return f" (mode {old} → {new})" if old != new else ""
