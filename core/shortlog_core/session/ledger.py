"""Every change and every check of a session, in order: what receipts, diffs and blame are made of."""

import re
from collections.abc import Callable
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.bash import programs
from shortlog_core.bash.marks import checks_by_text
from shortlog_core.bash.script import Script
from shortlog_core.bash.verdicts import Outcome
from shortlog_core.session import undo
from shortlog_core.tools.registry import spec_of, use_of

Load = Callable[[str], bytes]  # a stored version's contents; raises FileNotFoundError if they are gone
HUNKS = "hunks:"  # starts a version that holds only the change itself, from an agent that does not keep whole files
_CARRIERS = {"git", "cp", "mv", "rsync", "tar", "unzip", "ln", "install"}


class Entry(NamedTuple):
    batch: int
    first_call: str  # by which the batch's label is found
    request: str
    time: float
    changes: tuple[ev.FileChange, ...] = ()
    checks: tuple[ev.Check, ...] = ()
    changes_last: bool = False  # the command may have changed files after its checks
    authored: bool = True  # False: the contents were only brought here, by an undo, git or a copy


class Ledger:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.turn_start = 0
        self.began = 0.0  # of the last turn
        self.unrecorded: list[tuple[int, str]] = []  # by batch, the paths that changed and are not stored
        self._now = Entry(0, "", "", 0.0)
        self._in_turn = False
        self._calls: dict[tuple[str, str], ev.ToolCall] = {}
        self._parents: set[str] = set()
        self._jobs: dict[int, int] = {}  # the place of each one's entry

    def apply(self, event: ev.Stored, parent: str = "") -> None:
        match event:
            case ev.ToolResult():
                call = self._calls.pop((parent, event.call_id), None)
                repeats = not parent and event.call_id in self._parents  # a subagent's own results came before
                if call and not repeats and (event.changes or event.checks or event.exit_code is not None):
                    self._add(event, use_of(call).access.script if spec_of(call.name).kind == "execute" else None)
            case ev.AssistantMessage() if calls := event.calls:
                self._calls |= {(parent, call.id): call for call in calls}
                self._now = self._now if parent else self._now._replace(batch=event.batch, first_call=calls[0].id)
            case ev.Nested():
                self._parents.add(event.parent_id)
                self.apply(event.event, event.parent_id)
            case ev.UserMessage() if not parent:
                if not self._in_turn:
                    self._in_turn, self.turn_start, self.began = True, len(self.entries), event.time
                self._now = self._now._replace(request=event.typed or event.text)
            case ev.TurnEnded() if not parent:
                self._in_turn = False
            case ev.Undone():
                self.entries.append(Entry(event.batch, "", "/undo", event.time, event.changes, authored=False))
            case ev.Watched():
                self._watched(event)
            case ev.JobStarted():  # its checks see the files as they are now
                self._jobs[event.job] = len(self.entries)
                self.entries.append(self._now)
            case ev.JobEnded() if (at := self._jobs.pop(event.job, None)) is not None:
                self.entries[at] = self.entries[at]._replace(checks=event.checks)

    def _add(self, result: ev.ToolResult, script: Script | None) -> None:
        entry = self._now._replace(time=result.time, changes=result.changes, checks=result.checks)
        if script and not result.time and not result.checks:  # format 1 has neither times nor checks
            entry = entry._replace(checks=checks_by_text(script, Outcome(result.status != "ok", result.verdict)))
        if script and result.changes:
            acting = [each for each in script.commands if not programs.only_looks(each)]
            ends_in_check = bool(acting) and (programs.is_check(acting[-1]) or programs.runs_code(acting[-1]))
            after = script.source.rpartition(acting[-1].core[0])[2] if ends_in_check else ""
            written_later = any(path in after for path in script.writes) and bool(re.search(r";|&&|\n", after))
            carried = any(each.program in _CARRIERS for each in acting)
            entry = entry._replace(changes_last=not ends_in_check or written_later, authored=not carried)
        if entry.changes or entry.checks:
            self.entries.append(entry)

    def _watched(self, event: ev.Watched) -> None:
        changes = [c for c in event.changes if not undo.is_cache(c.path) and not undo.is_folder(c.after or c.before)]
        if event.late:
            self.entries.append(self._now._replace(changes=tuple(filter(undo.is_plain, changes)), authored=False))
        self.unrecorded += ((self._now.batch, c.path) for c in changes if not (event.late and undo.is_plain(c)))


def by_path(entries: list[Entry]) -> dict[str, list[ev.FileChange]]:
    found: dict[str, list[ev.FileChange]] = {}
    for change in (change for entry in entries for change in entry.changes):
        found.setdefault(change.path, []).append(change)
    return found


def is_whole(changes: list[ev.FileChange]) -> bool:
    return not any(change.after.startswith(HUNKS) for change in changes)
