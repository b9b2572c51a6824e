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
from typing import NamedTuple

from shortlog import disk
from shortlog.attached.beyond import changed_at, changed_beyond
from shortlog.attached.state import HookState, too_large_file
from shortlog.changes.haste import Haste
from shortlog.changes.head_start import HeadStart
from shortlog.changes.watcher import SnapshotMark, Watcher
from shortlog.session.annex import append_events
from shortlog.session.naming import annex_of
from shortlog_core import events as ev
from shortlog_core.changes.paths import names
from shortlog_core.formats.peer_hooks import HookCall

_TIDY_SECONDS = 3600
_CLOCK_SLACK_SECONDS = 0.05
_CLOCK_TICK_SECONDS = 0.01  # files' times lag the clock by up to this
_AFTER_THE_TURN = "after a command's turn had ended"
_HOOK_DELAY_SECONDS = 1  # what may pass between a command's end and the start of its "after"


class _Span(NamedTuple):
    """When a command ran, as far as that is known. What changed at another time may be the user's work."""

    began: float = 0.0
    ended: float = math.inf

    def covers(self, moment: float) -> bool:
        return self.began <= moment <= self.ended + _CLOCK_SLACK_SECONDS


_ANY_TIME = _Span()
_NO_TIME = _Span(ended=0.0)


class Capturing:
    def __init__(self, state: HookState, transcript: Path, data: Path, head_start: HeadStart | None = None) -> None:
        self._state = state
        self._head_start = head_start
        self._transcript = transcript
        self._annex = annex_of(transcript, data)
        self._data = data

    @cached_property
    def _watcher(self) -> Watcher:
        tidies = time.time() > self._state.tidied_at + _TIDY_SECONDS
        if tidies:
            self._state.tidied_at = time.time()
            self._join_project()
        return Watcher(self._state.root, self._data, tidies=tidies, head_start=self._head_start)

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
            state.running = self._not_stopped(state.running)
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

            before = state.editing.pop(call.call_id)
            self._log(after_edit(call, before, state.root, self._watcher.versions), call.call_id)
        elif call.call_id in (*state.running, *state.lingering):
            self._end_command(call)
        elif call.is_command:
            self._log(ev.Changed(by="command", gap="a command was not watched from its start to its end"), call.call_id)

    def _end_command(self, call: HookCall) -> None:
        state = self._state
        # The "before" came before any question to the user, who may have edited files while that was open.
        span = _ANY_TIME
        if call.seconds is not None and state.running == [call.call_id]:
            span = _Span(began=call.received - call.seconds - _HOOK_DELAY_SECONDS)
        self._name(self._record(call.call_id, span), "before the command began")
        if not call.goes_on:
            state.running = [other for other in state.running if other != call.call_id]
            state.lingering = [other for other in state.lingering if other != call.call_id]

    def end_turn(self, ended: float = math.inf) -> None:
        """Closes the calls that have had no "after". `ended` is given if the turn ended earlier than just now."""
        state = self._state
        still_running = self._not_stopped(state.running)
        if state.running:
            later = self._record(state.running[-1], _Span(ended=ended))
            if still_running or state.lingering:
                self._name(later, _AFTER_THE_TURN)
        else:
            self._record_for_earlier_calls()
        for call_id in state.running[:-1]:  # these count as captured too
            self._log(ev.Changed(by="command"), call_id)
        state.lingering = still_running
        state.running = []

    def begin_turn(self) -> None:
        self._record_for_earlier_calls()

    def _record_for_earlier_calls(self) -> None:
        """With only a command of an earlier turn to explain them, changes may be the user's, so they are only named."""
        if self._state.running:
            self._record(self._state.running[-1], _ANY_TIME)
        elif self._state.lingering:
            self._name(self._record(self._state.lingering[-1], _NO_TIME), _AFTER_THE_TURN)

    def _not_stopped(self, call_ids: list[str]) -> list[str]:
        """Claude Code sends no "after" for a call that the user has refused or interrupted."""
        if not call_ids:
            return []
        from shortlog_core.attached.transcripts import stopped_calls

        with suppress(OSError, ValueError):  # the file is missing or empty
            stopped = stopped_calls(disk.lines_from_the_end(self._transcript))
            return [call_id for call_id in call_ids if call_id not in stopped]
        return call_ids

    def _name(self, left_alone: list[str], when: str) -> None:
        if left_alone:
            self._state.problems.append(f"{names(left_alone)} changed {when}, so it may be your work")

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
        self._state.marked_at = time.time() - _CLOCK_TICK_SECONDS
        if watcher.is_too_large:
            self._state.too_large = watcher.scan_error
            disk.write_private(too_large_file(self._data, self._state.root), watcher.scan_error.encode())
        if watcher.store_error:
            self._state.problems.append(f"copies of files cannot be kept in {self._data}: {watcher.store_error}")

    def _record(self, call_id: str, span: _Span) -> list[str]:
        """Logs as the call's what has changed since the last snapshot, in the span. Returns the other changed files."""
        root = self._state.root
        elsewhere = self._changed_beyond_root()
        record = self._changes_since_last_snapshot()
        if missed := [path for path in elsewhere if span.covers(changed_at(os.path.join(root, path)))]:
            record = replace(record, gap=f"{names(missed)} changed, outside the folder that the session began in")
        others = {change for change in record.changes if not span.covers(changed_at(os.path.join(root, change.path)))}
        self._log(replace(record, changes=tuple(change for change in record.changes if change not in others)), call_id)
        return sorted(change.path for change in others if change.involves_file and not change.ignored)

    def _changed_beyond_root(self) -> list[str]:
        state = self._state
        if not state.mark:
            return []
        try:
            return changed_beyond(state.root, state.marked_at)
        except OSError as error:
            state.problems.append(f"any change outside {state.root}, since {error}")
            return []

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

    def _log(self, record: ev.Changed, call_id: str) -> None:
        append_events(self._annex, [replace(record, call_id=call_id, time=time.time())])
        if record.gap:
            self._state.problems.append(record.gap)
