"""A step of the change log: what one call, hook or undo changed."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.changes.paths import parents
from shortlog_core.file_version import ABSENT, SOME_FOLDER


class LoggedStep(NamedTuple):
    """What one call, hook or undo changed, and in which batch."""

    batch: int
    record: ev.Changed
    request: str = ""  # the user's message that led to the step
    command: ev.ToolCall | None = None  # the call, if a command made the changes
    aside: str = ""  # for an undo: the name of the backup folder for the files that it removed or overwrote
    turn: int = 0  # the number of the turn that it came in or after, counted from 1
    takes_back: range = range(0)  # for an undo: the batches that it takes back
    is_hearsay: bool = False  # only a call's result tells of it. So in another agent's session, it may be inexact

    @property
    def changes(self) -> tuple[ev.FileChange, ...]:
        return self.record.changes


def changes_of(steps: Sequence[LoggedStep]) -> Iterator[ev.FileChange]:
    return with_new_folders(step.changes for step in steps)


def with_new_folders(records: Iterable[Sequence[ev.FileChange]]) -> Iterator[ev.FileChange]:
    """The records' changes, with a folder's creation inserted before each new file that implies one.

    An edit logs no changes for folders. For a new file, `FileChange.folders` only counts the parent folders made.
    """
    existing: set[str] = set()  # the folders that exist according to the changes so far
    for changes in records:
        # First note the folders that this record lists itself, so that their creation is not inserted a second time.
        for change in changes:
            if change.after.is_folder:
                existing.add(change.path)
            else:
                existing.discard(change.path)
        for change in changes:
            if change.is_creation and change.folders:
                for folder in parents(change.path)[: change.folders]:  # `parents` gives the nearest first
                    if folder not in existing:
                        existing.add(folder)
                        yield ev.FileChange(folder, ABSENT, SOME_FOLDER)
            yield change
