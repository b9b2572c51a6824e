"""Recording in a session's annex what another agent's calls change.

A command's changes are found by snapshots, as in our own sessions. An edit names its files, so only those are kept.
"""

import math
import os
import time
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from shortlog import disk
from shortlog.attached.state import HookState, too_large_file
from shortlog.changes.haste import Haste
from shortlog.changes.watcher import SnapshotMark, Watcher
from shortlog.session.annex import append_events
from shortlog_core import events as ev
from shortlog_core.changes.paths import names
from shortlog_core.formats.peer_hooks import HookCall

_TIDY_SECONDS = 3600
_CLOCK_SLACK_SECONDS = 0.05
_HOOK_DELAY_SECONDS = 10  # at most this passes between a command's end and its "after"


class Capturing:
    def __init__(self, state: HookState, annex: Path, data: Path) -> None:
        self._state = state
        self._annex = annex
        self._data = data

    @cached_property
    def _watcher(self) -> Watcher:
        tidies = time.time() > self._state.tidied_at + _TIDY_SECONDS
        if tidies:
            self._state.tidied_at = time.time()
            self._join_project()
        return Watcher(self._state.root, self._data, tidies=tidies)

    def _join_project(self) -> None:
        """Lets the project's other sessions see what this one has claimed as its own changes."""
        with suppress(FileExistsError):
            folder = disk.private_folder(disk.attached_folder(self._data, self._state.root))
            (folder / self._annex.name).symlink_to(self._annex)

    # The moments of a turn

    def before(self, call: HookCall) -> None:
        state = self._state
        if call.call_id in state.running:
            return
        if state.running or state.lingering:  # what has changed so far is not this call's
            self._record_for_earlier_calls()
        elif call.is_command and not state.too_large:
            self._catch_up()
        if call.is_command:
            self._begin_command(call)
        else:
            from shortlog.attached.edits import before_edit

            state.editing[call.call_id] = before_edit(call, state.root, self._watcher.versions)

    def _begin_command(self, call: HookCall) -> None:
        state = self._state
        if not Path(os.path.realpath(call.folder or state.root)).is_relative_to(state.root):
            self._log(ev.Changed(by="command", gap=f"a command ran outside {state.root}"), call.call_id)
        state.running.append(call.call_id)

    def after(self, call: HookCall) -> None:
        state = self._state
        if call.call_id in state.editing:
            from shortlog.attached.edits import after_edit

            self._log(after_edit(state.editing.pop(call.call_id), state.root, self._watcher.versions), call.call_id)
        elif call.call_id in (*state.running, *state.lingering):
            self._end_command(call)
        elif call.is_command:
            self._log(ev.Changed(by="command", gap="a command was not watched from its start to its end"), call.call_id)

    def _end_command(self, call: HookCall) -> None:
        state = self._state
        # The "before" came before any question to the user, who may have edited files while that was open.
        began = 0.0
        if call.seconds is not None and state.running == [call.call_id]:
            began = time.time() - call.seconds - _HOOK_DELAY_SECONDS
        self._record(call.call_id, began=began)
        if not call.goes_on:
            state.running = [other for other in state.running if other != call.call_id]
            state.lingering = [other for other in state.lingering if other != call.call_id]

    def end_turn(self, ended: float | None = None) -> None:
        """Closes the calls that have had no "after". `ended` is given if the turn ended earlier than just now."""
        state = self._state
        self._record_for_earlier_calls(ended)
        for call_id in state.running[:-1]:  # these count as captured too
            self._log(ev.Changed(by="command"), call_id)
        state.lingering = state.running
        state.running = []

    def begin_turn(self) -> None:
        self._record_for_earlier_calls()

    def _record_for_earlier_calls(self, ended: float | None = None) -> None:
        """With only a command of an earlier turn to explain them, changes may be the user's, so they are only named."""
        if self._state.running:
            self._record(self._state.running[-1], ended=ended)
        elif self._state.lingering:
            self._record(self._state.lingering[-1], ended=0.0)

    # Snapshots

    def _catch_up(self) -> None:
        hashes = self._watcher.catch_up()
        self._remember_snapshot()
        if hashes:
            self._log(ev.Changed(by="command", hashes=hashes), call_id="")

    def _remember_snapshot(self) -> None:
        watcher = self._watcher
        watcher.save_latest()
        self._state.mark = list(watcher.mark or ())
        if watcher.is_too_large:
            self._state.too_large = watcher.scan_error
            disk.write_private(too_large_file(self._data, self._state.root), watcher.scan_error.encode())
        if watcher.store_error:
            self._state.problems.append(f"copies of files cannot be kept in {self._data}: {watcher.store_error}")

    def _record(self, call_id: str, began: float = 0.0, ended: float | None = None) -> None:
        """Logs the changes since the last snapshot as the call's, except any made before `began` or after `ended`."""
        record = self._changes_since_last_snapshot()
        latest = math.inf if ended is None else ended + _CLOCK_SLACK_SECONDS
        outside = {change for change in record.changes if not began <= self._changed_at(change.path) <= latest}
        doubtful = [change.path for change in outside if change.involves_file and not change.ignored]
        if doubtful:
            when = "before the command began" if ended is None else "after a command's turn had ended"
            record = replace(record, gap=f"{names(doubtful)} changed {when}, so it may be your work")
        self._log(replace(record, changes=tuple(change for change in record.changes if change not in outside)), call_id)

    def _changes_since_last_snapshot(self) -> ev.Changed:
        if not self._state.mark:
            return ev.Changed(
                by="command", gap=self._state.too_large or "no checkpoint could be taken before a command"
            )
        try:
            self._watcher.go_back_to(SnapshotMark(*self._state.mark))
        except FileNotFoundError:
            self._catch_up()
            return ev.Changed(by="command", gap="the checkpoint from before a command is gone")
        record = self._watcher.changes("command", Haste())
        self._remember_snapshot()
        return record

    def _changed_at(self, path: str) -> float:
        """For a path that is gone, this is when the nearest folder above it last changed."""
        full_path = os.path.join(self._state.root, path)
        while not os.path.lexists(full_path):
            full_path = os.path.dirname(full_path)
        return os.lstat(full_path).st_ctime

    def _log(self, record: ev.Changed, call_id: str) -> None:
        append_events(self._annex, [replace(record, call_id=call_id, time=time.time())])
        if record.gap:
            self._state.problems.append(record.gap)
