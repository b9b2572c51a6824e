"""What has happened to the code since each check of a session ran."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from shortlog_core.checks.code import code_changes
from shortlog_core.checks.log import RecentSteps
from shortlog_core.checks.runs import Meaning, PlacedCheck
from shortlog_core.checks.unrecorded import Unrecorded
from shortlog_core.file_version import Version

_MOST_NAMED_FILES = 3


class Since(NamedTuple):
    changed: tuple[str, ...] = ()  # some of the files that are known to differ now
    changed_in: int = 0  # the first batch that changed one of them
    may_have_changed_in: int = 0  # the first batch that may have changed code with no record of it


class PastCheck(NamedTuple):
    placed: PlacedCheck
    batch: int
    since: Since


def past_checks(steps: RecentSteps, meanings: Sequence[Meaning]) -> list[PastCheck]:
    """Every check of the session, in the order of time. They are found by walking back from the present."""
    past = _Past(steps)
    found = []
    for meaning in reversed(meanings):
        run = meaning.run
        for placed in reversed(meaning.checks):
            steps_before = run.steps_so_far
            if placed.precedes_changes:  # the last of those steps is its own command's
                steps_before -= 1
            past.go_back_to(steps_before)
            past.note(run.batch, placed.unrecorded_after)
            found.append(PastCheck(placed, run.batch, past.since()))
        past.note(run.batch, meaning.unrecorded)
    found.reverse()
    return found


class _Past:
    """The code at an earlier moment, compared with the code now. So a change that was taken back is no change."""

    def __init__(self, steps: RecentSteps) -> None:
        self._steps = steps
        self._position = steps.total
        self._now: dict[str, Version] = {}
        # Each path that differs from now, with the batch that next changed it. The earliest batch comes last.
        self._differing: dict[str, int] = {}
        self._written: dict[str, int] = {}  # the same, for writes that only a command's text shows
        self._may_have_changed_in = 0

    def go_back_to(self, position: int) -> None:
        """Goes to the moment when this many steps had been made."""
        while self._position > max(position, self._steps.left_out):
            self._position -= 1
            step = self._steps.at(self._position)
            if step.record.gap:
                self._may_have_changed_in = step.batch
            for change in reversed(code_changes(step)):
                now = self._now.setdefault(change.path, change.after)
                self._differing.pop(change.path, None)
                if change.before != now:
                    self._differing[change.path] = step.batch

    def note(self, batch: int, unrecorded: Unrecorded) -> None:
        for path in unrecorded.written:
            self._written.pop(path, None)
            self._written[path] = batch
        if unrecorded.may_write:
            self._may_have_changed_in = batch

    def since(self) -> Since:
        earliest: dict[str, int] = {}
        for batches in (self._written, self._differing):
            earliest |= islice(reversed(batches.items()), _MOST_NAMED_FILES)
        files = sorted(earliest, key=lambda path: earliest[path])[:_MOST_NAMED_FILES]
        return Since(tuple(files), min(earliest.values(), default=0), self._may_have_changed_in)
