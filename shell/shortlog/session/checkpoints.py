"""Recording what calls change in the project's files, showing it, and taking it back."""

import asyncio
import os
import threading
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from shortlog import disk
from shortlog.session.log import Emit
from shortlog.session.tree import Tree, Unavailable
from shortlog.session.versions import Versions
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.errors import UserError
from shortlog_core.session import undo
from shortlog_core.tools import file_edits as edits

_CLOCK_SLACK_NS = 20_000_000  # file times come from a coarser clock


class Checkpoints:
    def __init__(self, root: str, data: Path, emit: Emit) -> None:
        self.versions = Versions(data / "checkpoints/versions")
        self._root = root
        self._data = data
        self._emit = emit
        self._tree: Tree | None = None
        self._unavailable = False
        self._watchers = 0
        self._since = 0
        self._empty_folders: tuple[str, ...] = ()
        self._lock = threading.Lock()

    @property
    def begun(self) -> bool:
        return self._tree is not None or self._unavailable

    @asynccontextmanager
    async def watching(self, changes: list[ev.FileChange], needed: bool) -> AsyncIterator[None]:
        """Adds to `changes` what changed in the project while the block ran, even if it was interrupted."""
        if not needed or self._unavailable:
            yield
            return
        self._watchers += 1
        try:
            # While a subagent's command runs, what has changed may be its work, and must not be written off.
            changes += await self._sync(report=self._watchers > 1)
            try:
                yield
            finally:
                after = asyncio.ensure_future(self._sync(report=True))
                while not after.done():
                    with suppress(asyncio.CancelledError):
                        await asyncio.shield(after)
                changes += after.result()
        finally:
            self._watchers -= 1

    async def _sync(self, report: bool) -> list[ev.FileChange]:
        try:
            return [] if self._unavailable else await asyncio.to_thread(self._compare, report)
        except (Unavailable, OSError) as error:
            if not self._unavailable:
                self._unavailable = True
                self._emit(
                    ev.Notice(text=f"/undo covers edits here, but not what commands change: {error}.", level="warning")
                )
            return []

    def _compare(self, report: bool) -> list[ev.FileChange]:
        with self._lock:
            tree = self._tree = self._tree or Tree(self._root, self._data / "checkpoints/trees", self._data)
            differences = tree.differences()
            states = tree.trackable(differences)
            changes = []
            if report:
                known = {path: entry for path in states if (entry := differences[path])}
                old = dict(zip(known, tree.old_contents(list(known.values())), strict=True))
                for path, state in states.items():
                    if path not in old and (state is None or state.st_ctime_ns < self._since):
                        continue  # not new: only no longer ignored
                    before = f"{old[path].mode}:{self.versions.store(old[path].data)}" if path in old else ""
                    after = self.versions.keep(os.path.join(self._root, path)) if state else ""
                    folders = 0 if before or path.startswith(self._empty_folders) else path.count("/")
                    change = ev.FileChange(path, before, after, folders=folders)
                    changes += [self._counted(change)] if before != after else []
            else:
                self._since = time.time_ns() - _CLOCK_SLACK_NS
            tree.record(states | {path: None for path, entry in differences.items() if entry and path not in states})
            if not report:
                self._empty_folders = tree.untracked_folders()
            return changes

    def _diff(self, change: ev.FileChange) -> edits.Diff:
        return edits.diff(self.versions.load(change.before), self.versions.load(change.after))

    def _counted(self, change: ev.FileChange) -> ev.FileChange:
        _, added, removed = self._diff(change)
        return change._replace(added=added, removed=removed)

    def diffs(self, changes: Sequence[ev.FileChange]) -> Iterator[tuple[ev.FileChange, str]]:
        for change in changes:
            try:
                yield change, self._diff(change).text
            except FileNotFoundError:
                yield change, f"(no longer kept: checkpoints last {limits.CHECKPOINT_DAYS} days)"

    def plan_undo(self, back_to: int, changes: Sequence[ev.FileChange]) -> undo.UndoPlan:
        net = undo.net_changes(changes)
        plan = undo.plan_undo(
            back_to, net, {path: self.versions.current(os.path.join(self._root, path)) for path in net}
        )
        try:
            return plan._replace(restore=tuple(map(self._counted, plan.restore)))
        except FileNotFoundError as error:
            raise UserError(f"That is too long ago: checkpoints last {limits.CHECKPOINT_DAYS} days.") from error

    def undo(self, plan: undo.UndoPlan) -> tuple[tuple[ev.FileChange, ...], list[str]]:
        """What was restored, and what was not, with the reason."""
        problems: list[str] = []
        deleted = tuple(self._restore([change for change in plan.restore if not change.after], problems))
        made = {folder for change in deleted for folder in Path(self._root, change.path).parents[: change.folders]}
        for folder in sorted(made, reverse=True):  # now, since a file may come back in a folder's place
            with suppress(OSError):
                folder.rmdir()
        written = tuple(self._restore([change for change in plan.restore if change.after], problems))
        return deleted + written, problems

    def _restore(self, changes: Sequence[ev.FileChange], problems: list[str]) -> Iterator[ev.FileChange]:
        for change in changes:
            path = os.path.join(self._root, change.path)
            try:
                if self.versions.current(path) != change.before:
                    problems.append(f"{change.path} (it changed while you were asked)")
                    continue
                folders = disk.missing_folders(path) if change.after else change.folders
                self.versions.keep(path)
                self.versions.restore(path, change.after)
                yield change._replace(folders=folders)
            except OSError as error:
                problems.append(f"{change.path} ({error.strerror})")

    def close(self) -> None:
        if self._tree:
            self._tree.close()
