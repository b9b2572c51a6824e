"""Putting every change to the project's files in the log, as it happens."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from shortlog.changes import aside
from shortlog.changes.present import changes_on_disk
from shortlog.changes.threads import Haste, run_to_its_end
from shortlog.changes.watcher import Watcher
from shortlog_core import events as ev
from shortlog_core import limits


class _Watch(NamedTuple):
    """A command or hook that is running."""

    by: ev.Maker
    call_id: str
    changes: list[ev.FileChange]


class Checkpoints:
    def __init__(self, root: str, data: Path, emit: Callable[[ev.Event], None]) -> None:
        self._watcher = Watcher(root, data)
        self.versions = self._watcher.versions
        self._root = root
        self._data = data
        self._emit = emit
        self._open: list[_Watch] = []  # more than one where subagents run side by side
        self._one_at_a_time = asyncio.Lock()  # so that the log has the changes in their true order
        self._edited: set[str] = set()  # since the last snapshot, while a command ran
        self._warned = ""

    @property
    def begun(self) -> bool:
        """Whether the first snapshot, which may take seconds, is behind it."""
        return self._watcher.begun

    @asynccontextmanager
    async def watching(self, by: ev.Maker, call_id: str, changes: list[ev.FileChange]) -> AsyncIterator[None]:
        """Logs what changes while the block runs, even if it is interrupted. `changes` gets the project's own files."""
        watch = _Watch(by, call_id, changes)
        async with self._one_at_a_time:
            if self._open:
                await self._record(self._open[0])
            else:
                await self._catch_up()
            self._open.append(watch)
            self._log_snapshot()
        try:
            yield
        finally:
            await self._end(watch)

    async def _end(self, watch: _Watch) -> None:
        while True:
            try:
                await self._one_at_a_time.acquire()
                break
            except asyncio.CancelledError:
                continue  # the changes must be logged all the same
        try:
            await self._record(watch)
        finally:
            self._open = [other for other in self._open if other is not watch]
            self._log_snapshot()
            self._one_at_a_time.release()

    @asynccontextmanager
    async def between_changes(self) -> AsyncIterator[None]:
        """A block in which to edit. What a running command has changed so far is logged first."""
        async with self._one_at_a_time:
            if self._open:
                await self._record(self._open[0])
                self._log_snapshot()
            yield

    def edit(self, call_id: str, planned: Sequence[ev.FileChange], write: Callable[[], ev.Changed]) -> ev.Changed:
        """Logs what is about to be written, calls `write`, and logs the record that it returns."""
        writing = ev.Writing(changes=tuple(planned), root=self._root, call_id=call_id)
        self._emit(writing)
        try:
            record = write()
        except BaseException:
            self._emit(ev.Changed(by="edit", changes=changes_on_disk(writing), call_id=call_id))
            raise
        self._emit(record)
        if self._open:
            self._edited.update(change.path for change in record.changes if not os.path.isabs(change.path))
        return record

    async def _catch_up(self) -> None:
        if not self.begun:
            await asyncio.to_thread(aside.remove_expired, self._data)
        hashes = await asyncio.to_thread(self._watcher.catch_up)
        self._warn_of_errors()
        if hashes:
            self._emit(ev.Changed(by="command", hashes=hashes))

    async def _record(self, watch: _Watch) -> None:
        haste = Haste(limits.CHECKPOINT_HURRY_SECONDS)
        record = await run_to_its_end(partial(self._watcher.changes, watch.by, haste, self._edited), haste)
        self._edited.clear()
        self._warn_of_errors()
        self._emit(replace(record, call_id=watch.call_id))
        watch.changes.extend(change for change in record.changes if change.is_source)

    def _log_snapshot(self) -> None:
        """While anything runs, the log names the snapshot that a resume would have to compare with."""
        watching = self._watcher.watching()
        if self._open and watching:
            self._emit(watching)

    def _warn_of_errors(self) -> None:
        warning = ""
        if self._watcher.store_error:
            warning = (
                f"Copies for /undo cannot be kept in {self._data}: {self._watcher.store_error}. "
                "Until they can, edits are refused, and what commands change cannot be undone."
            )
        elif self._watcher.scan_error:
            warning = f"/undo covers edits here, but not what commands change: {self._watcher.scan_error}."
        if warning and warning != self._warned:
            self._emit(ev.Notice(text=warning, level="warning"))
        self._warned = warning

    def close(self) -> None:
        self._watcher.leave_for_next_time()
