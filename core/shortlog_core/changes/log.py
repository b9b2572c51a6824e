"""Every change and every check of a session, in order: what receipts, diffs and blame are made of."""

from collections.abc import Callable
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.bash import sequence
from shortlog_core.bash.marks import checks_by_text
from shortlog_core.bash.verdicts import Outcome
from shortlog_core.changes import undo
from shortlog_core.tools.calls.registry import use_of
from shortlog_core.tools.spec import Use

Load = Callable[[str], bytes]  # a stored version's contents; raises FileNotFoundError if they are gone
HUNKS = "hunks:"  # starts a version that holds only the change itself, from an agent that does not keep whole files


class LoggedStep(NamedTuple):
    batch: int
    first_call: str  # by which the batch's label is found
    request: str
    time: float
    changes: tuple[ev.FileChange, ...] = ()
    checks: tuple[ev.Check, ...] = ()
    changes_last: bool = False  # the command may have changed files after its checks
    places: tuple[str, ...] = ()  # the folder of each check
    only_from: str | None = None  # where contents may only have been brought here: the text that was surely its own


class ChangeLog:
    def __init__(self) -> None:
        self.entries: list[LoggedStep] = []
        self.turn_start = 0
        self.began = 0.0  # of the last turn
        self.unrecorded: list[tuple[int, str]] = []  # by batch, the paths that changed and are not stored
        self._now = LoggedStep(0, "", "", 0.0)
        self._in_turn = False
        self._root = ""
        self._calls: dict[tuple[str, str], ev.ToolCall] = {}
        self._parents: set[str] = set()
        self._jobs: dict[int, int] = {}  # the place of each one's entry

    def apply(self, event: ev.Stored, parent: str = "") -> None:
        match event:
            case ev.ToolResult():
                call = self._calls.pop((parent, event.call_id), None)
                repeats = not parent and event.call_id in self._parents  # a subagent's own results came before
                if call and not repeats and (event.changes or event.checks or event.exit_code is not None):
                    self._add(event, use_of(call))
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
                self.entries.append(LoggedStep(event.batch, "", "/undo", event.time, event.changes, only_from=""))
            case ev.SessionStarted():
                self._root = event.cwd
            case ev.Watched():
                self._watched(event)
            case ev.JobStarted():  # its checks see the files as they are now
                self._jobs[event.job] = len(self.entries)
                self.entries.append(self._now)
            case ev.JobEnded() if (at := self._jobs.pop(event.job, None)) is not None:
                self.entries[at] = self.entries[at]._replace(checks=event.checks)

    def _add(self, result: ev.ToolResult, use: Use) -> None:
        entry = self._now._replace(time=result.time, changes=result.changes, checks=result.checks)
        if use.spec.kind == "execute" and (script := use.access.script):
            if not result.time and not result.checks:  # format 1 has neither times nor checks
                entry = entry._replace(checks=checks_by_text(script, Outcome(result.status != "ok", result.verdict)))
            names = {check.command for check in entry.checks}
            entry = entry._replace(
                checks=() if sequence.checks_another_state(script, names) else entry.checks,
                places=sequence.places(script, entry.checks, self._root, use.access.folder),
                changes_last=bool(entry.changes) and sequence.may_write_after(script, names),
                only_from=script.source if entry.changes and sequence.carries_contents(script) else None,
            )
        if entry.changes or entry.checks:
            self.entries.append(entry)

    def _watched(self, event: ev.Watched) -> None:
        kept = []
        for whole in (change for change in event.changes if not undo.is_cache(change.path)):
            before, after = ("" if undo.is_folder(version) else version for version in (whole.before, whole.after))
            change = whole._replace(before=before, after=after)
            if (before or after) and undo.is_plain(change) and (event.late or event.by_hook or change != whole):
                kept.append(change)
            elif before or after:
                self.unrecorded.append((self._now.batch, change.path))
        if kept:
            self.entries.append(self._now._replace(time=event.time, changes=tuple(kept), only_from=""))


def by_path(entries: list[LoggedStep]) -> dict[str, list[ev.FileChange]]:
    found: dict[str, list[ev.FileChange]] = {}
    for change in (change for entry in entries for change in entry.changes):
        found.setdefault(change.path, []).append(change)
    return found


def is_whole(changes: list[ev.FileChange]) -> bool:
    return not any(change.after.startswith(HUNKS) for change in changes)
