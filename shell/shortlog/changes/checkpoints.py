"""Recording every change to the project's files in the session's log, as it happens."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from shortlog.changes import aside
from shortlog.changes.haste import Haste
from shortlog.changes.present import changes_on_disk
from shortlog.changes.threads import run_to_its_end
from shortlog.changes.watcher import Watcher
from shortlog_core import events as ev
from shortlog_core import limits

_CUT_SHORT = "The interrupt cut the checkpoint short, so counts and /diff may leave files out. /undo still covers them."


class _Watch(NamedTuple):
    """A command or hook that is running."""

    by: ev.Maker  # "command" or "hook"
    call_id: str
    changes: list[ev.FileChange]  # the caller's list, which collects the changes to source files


class Checkpoints:
    """Logs edits directly, and finds the changes of commands and hooks by comparing snapshots of the project."""

    def __init__(self, root: str, data: Path, emit: Callable[[ev.Event], None]) -> None:
        self._watcher = Watcher(root, data)
        self.versions = self._watcher.versions
        self._root = root
        self._data = data
        self._emit = emit
        self._running: list[_Watch] = []  # more than one where subagents run side by side
        self._lock = asyncio.Lock()  # so that the log has the changes in their true order
        # The paths that edits wrote since the last snapshot, while a command was running.
        self._edited: set[str] = set()
        self._last_warning = ""

    @property
    def begun(self) -> bool:
        """Whether the first snapshot, which may take seconds, is done."""
        return self._watcher.begun

    @asynccontextmanager
    async def watching(self, by: ev.Maker, call_id: str, changes: list[ev.FileChange]) -> AsyncIterator[None]:
        """A block in which to run a command or hook. Logs the files that change, even if the block is interrupted.

        `changes` is an output parameter. It receives the changes to source files, which excludes folders, git-ignored
        files and files with no stored copy.
        """
        watch = _Watch(by, call_id, changes)
        async with self._lock:
            if self._running:  # the changes so far are credited to the oldest running command
                await self._record(self._running[0], more_follow=True)
            else:
                await self._catch_up()
            self._running.append(watch)
            self._log_snapshot()
        try:
            yield
        finally:
            await self._end(watch)

    async def _end(self, watch: _Watch) -> None:
        await self._acquire_lock_despite_cancellation()  # the changes must be logged even after an interrupt
        try:
            await self._record(watch, more_follow=len(self._running) > 1)
        finally:
            self._running = [other for other in self._running if other is not watch]
            self._log_snapshot()
            self._lock.release()

    async def _acquire_lock_despite_cancellation(self) -> None:
        while True:
            try:
                await self._lock.acquire()
                return
            except asyncio.CancelledError:
                continue

    @asynccontextmanager
    async def between_changes(self) -> AsyncIterator[None]:
        """A block in which to call `edit`. No snapshot is taken during it.

        If a command is running, its changes so far are logged first.
        """
        async with self._lock:
            if self._running:
                await self._record(self._running[0], more_follow=True)
                self._log_snapshot()
            yield

    def edit(self, call_id: str, planned: Sequence[ev.FileChange], write: Callable[[], ev.Changed]) -> ev.Changed:
        """Logs the planned changes, calls `write` to make them, and logs the event that `write` returns."""
        intent = ev.Writing(changes=tuple(planned), root=self._root, call_id=call_id)
        self._emit(intent)
        try:
            record = write()
        except BaseException:
            # Some files may have been written before the failure, so the disk decides what is logged.
            self._emit(ev.Changed(by="edit", changes=changes_on_disk(intent), call_id=call_id))
            raise
        self._emit(record)
        if self._running:
            # An absolute path is outside the project, and so is in no snapshot.
            self._edited.update(change.path for change in record.changes if not os.path.isabs(change.path))
        return record

    async def _catch_up(self) -> None:
        """Takes the baseline snapshot before a command or hook, when no other is running.

        Differences from the previous snapshot are not logged here, since no watched command or hook made them.
        """
        if not self.begun:  # housekeeping, before the first snapshot
            await asyncio.to_thread(aside.remove_expired, self._data)
        hashes = await asyncio.to_thread(self._watcher.catch_up)
        self._warn_of_errors()
        # Earlier events may know a file only by its inode, mtime and size. If it has been stored now, log its hash.
        if hashes:
            self._emit(ev.Changed(by="command", hashes=hashes))

    async def _record(self, watch: _Watch, *, more_follow: bool) -> None:
        """Takes a snapshot, and logs the changes since the last one as made by `watch`.

        `more_follow` says that some command or hook goes on running afterwards.
        """
        haste = Haste(limits.CHECKPOINT_HURRY_SECONDS)  # after an interrupt, tells the thread to skip optional work
        find_changes = partial(self._watcher.changes, watch.by, haste, self._edited, more_follow=more_follow)
        record = await run_to_its_end(find_changes, haste)
        self._edited.clear()
        self._warn_of_errors()
        if haste.is_due and record.changes:
            self._emit(ev.Notice(text=_CUT_SHORT, level="warning"))
        self._emit(replace(record, call_id=watch.call_id))
        watch.changes.extend(change for change in record.changes if change.is_source)

    def _log_snapshot(self) -> None:
        """If a command is running, logs the latest snapshot, so that a resume after a kill can compare with it."""
        event = self._watcher.snapshot_event()
        if self._running and event is not None:
            self._emit(event)

    def _warn_of_errors(self) -> None:
        warning = ""
        if self._watcher.store_error:
            warning = (
                f"Copies for /undo cannot be kept in {self._data}: {self._watcher.store_error}. "
                "Until they can, edits are refused, and what commands change cannot be undone."
            )
        elif self._watcher.scan_error:
            warning = f"/undo covers edits here, but not what commands change: {self._watcher.scan_error}."
        if warning and warning != self._last_warning:
            self._emit(ev.Notice(text=warning, level="warning"))
        self._last_warning = warning

    def close(self) -> None:
        self._watcher.save_latest()
