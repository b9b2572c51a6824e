"""The one fold of file changes. Undo, diff, blame and the receipt all read it, so they cannot disagree.

A change is logged as a Changed or an Undone event when it happens. The call's ToolResult then repeats the change for
the screen, and a subagent's ToolResult repeats the changes of the subagent's calls. But in sessions of earlier releases
and of other agents, the ToolResult is the only record. So a change in a ToolResult is counted only if no earlier event
of the same batch has reported it.
"""

from dataclasses import replace

from shortlog_core import events as ev
from shortlog_core.changes.steps import LoggedStep
from shortlog_core.file_version import Version
from shortlog_core.tools.calls.registry import spec_for, use_of


class ChangeLog:
    def __init__(self) -> None:
        self.batch = 0  # the number of the latest batch to begin
        # The event that announced a command (`watching`), or an edit or undo (`writing`), whose changes are not
        # recorded yet. None if nothing of the kind is under way.
        self.watching: ev.Watching | None = None
        self.writing: ev.Writing | None = None
        self._steps: list[LoggedStep] = []
        self._turn_start = 0  # the index in `_steps` at which the latest turn starts
        self._in_turn = False
        self._turn = 0
        self._request = ""
        # A file without a stored copy is known by its "identity": its inode, mtime and size. For each such file that
        # was stored later, this maps the identity to the content hash.
        self._hashes: dict[str, str] = {}
        self._calls: dict[str, ev.ToolCall] = {}  # the current batch's calls, by id
        # For each call that started a subagent, its batch. Another agent's subagent may work on after that has ended.
        self._batch_of_subagent: dict[str, int] = {}
        self._unwatched: set[int] = set()  # see `unwatched_batches`
        # The changes that the current batch has reported so far. A ToolResult that repeats one does not count it again.
        self._reported_by_changed_events: set[ev.FileChange] = set()
        self._reported_by_subagents: set[ev.FileChange] = set()

    def apply(self, event: ev.Stored) -> None:
        match event:
            case ev.UserMessage():
                if not self._in_turn:
                    self._turn_start = len(self._steps)
                    self._turn += 1
                self._in_turn = True
                self._request = event.typed or event.text
            case ev.Woken():
                self._turn_start = len(self._steps)
                if event.request != self._request:  # otherwise the request goes on, and is committed as one
                    self._turn += 1
                self._in_turn = True
                self._request = event.request
            case ev.TurnEnded():
                self._in_turn = False
            case ev.AssistantMessage() if event.calls:
                self.batch = event.batch
                self._calls = {}
                self._take_calls(event, self.batch)
            case ev.BatchEnded():
                self.watching = None
                self.writing = None
                self._reported_by_changed_events.clear()
                self._reported_by_subagents.clear()
            case ev.Watching():
                self.watching = event
            case ev.Writing():
                self.writing = event
            case ev.Changed():
                self._take_record(event)
            case ev.Undone():
                self._take_undo(event)
            case ev.ToolResult():
                self._take_result(event, self.batch, repeated=self._reported_by_subagents)
            case ev.Watched():
                self._take_watched(event)
            case ev.Nested():
                self._take_nested(event.event, self._batch_of_subagent.get(event.parent_id, self.batch))

    def _take_calls(self, reply: ev.AssistantMessage, batch: int) -> None:
        for call in reply.calls:
            self._calls[call.id] = call
            if spec_for(call).kind == "delegate":
                self._batch_of_subagent[call.id] = batch

    def _take_nested(self, event: ev.Stored, batch: int) -> None:
        """Applies an event of a subagent that this batch started."""
        match event:
            case ev.AssistantMessage():
                self._take_calls(event, batch)
            case ev.ToolResult():
                self._take_result(event, batch, repeated=set())  # only the main agent's results repeat changes
                self._reported_by_subagents.update(event.changes)
            case ev.Watched():
                self._take_watched(event)

    def _take_record(self, record: ev.Changed) -> None:
        if record.by in ("edit", "undo"):
            self.writing = None
        else:
            self.watching = None
        self._reported_by_changed_events.update(record.changes)
        self._add(record, self.batch)

    def _take_undo(self, undone: ev.Undone) -> None:
        self.writing = None
        self.batch = undone.batch
        folder_changes = undone.others
        record = ev.Changed(by="undo", changes=(*folder_changes, *undone.changes), time=undone.time)
        step = LoggedStep(undone.batch, record, undone.request, aside=undone.aside, turn=self._turn)
        self._steps.append(step._replace(takes_back=undone.takes_back))

    def _take_result(self, result: ev.ToolResult, batch: int, repeated: set[ev.FileChange]) -> None:
        """Adds a step for the result's changes, except any that a Changed event reported or that are in `repeated`."""
        recorded = self._reported_by_changed_events
        unreported = tuple(change for change in result.changes if change not in recorded and change not in repeated)
        if unreported:
            maker = self._maker_of(result.call_id)
            record = ev.Changed(by=maker, changes=unreported, call_id=result.call_id, time=result.time)
            self._add(record, batch, is_hearsay=True)
        call = self._calls.get(result.call_id)
        if result.unwatched and not (call and use_of(call).only_looks):
            self._unwatched.add(batch)

    def _maker_of(self, call_id: str) -> ev.Maker:
        call = self._calls.get(call_id)
        kind = spec_for(call).kind if call else "other"
        if kind == "edit":
            return "edit"
        # A "delegate" call runs a subagent. The subagent's own calls have already reported their changes, so any
        # change that is still unreported was made by a hook.
        if kind == "delegate":
            return "hook"
        return "command"

    def _take_watched(self, watched: ev.Watched) -> None:
        """Converts a Watched event, which release 0.2.0 wrote, into a Changed."""
        self.watching = None
        changes = watched.changes
        has_tool_result = not watched.by_hook and not watched.late  # `late`: recorded only on resuming after a kill
        if has_tool_result:
            # 0.2.0 saved no `ignored` flag, but the flag can be inferred. Changes with stored contents (`is_plain`)
            # went into the ToolResult, unless git ignored the file. So any that are in this event were ignored.
            changes = tuple(change._replace(ignored=change.is_plain) for change in changes)
        record = ev.Changed(
            by="hook" if watched.by_hook else "command",
            changes=changes,
            brought_in=watched.brought_in,
            replaced=watched.replaced,
            hashes=watched.hashes,
            bulky=watched.bulky,
            gap=watched.gap,
            late=watched.late,
            time=watched.time,
        )
        if self._in_turn:
            self._add(record, self.batch)
        else:  # only an undo wrote Watched outside a turn, and the Undone that follows has the next batch number
            self._steps.append(LoggedStep(self.batch + 1, replace(record, by="undo"), "/undo", turn=self._turn))

    def _add(self, record: ev.Changed, batch: int, *, is_hearsay: bool = False) -> None:
        self._hashes.update(record.hashes)
        may_have_missed_changes = record.gap or record.bulky  # `bulky`: folders too large to check file by file
        has_new_inodes = record.replaced
        # An undo needs to know of missed changes and of new inodes, even if the record lists no changes.
        if record.changes or may_have_missed_changes or has_new_inodes:
            command = self._calls.get(record.call_id) if record.by == "command" else None
            self._steps.append(
                LoggedStep(batch, record, self._request, command, turn=self._turn, is_hearsay=is_hearsay)
            )

    def steps(self, first: int = 0, last: int | None = None) -> list[LoggedStep]:
        """The steps of the batches from `first` to `last`, in the order of time."""
        wanted = (step for step in self._steps if first <= step.batch and (last is None or step.batch <= last))
        return [self._with_hashes(step) for step in wanted]

    @property
    def turn(self) -> int:
        """The number that the latest turn's steps have."""
        return self._turn

    @property
    def step_count(self) -> int:
        return len(self._steps)

    def steps_from(self, index: int) -> list[LoggedStep]:
        return [self._with_hashes(step) for step in self._steps[index:]]

    def last_turn(self) -> list[LoggedStep]:
        return self.steps_from(self._turn_start)

    def unwatched_batches(self) -> list[int]:
        """The batches in which another agent may have changed files that no step lists."""
        return sorted(self._unwatched)

    def unrecorded_batches(self) -> list[int]:
        """The unwatched batches, and those in which a command's changes could not all be recorded."""
        return sorted({*self._unwatched, *(step.batch for step in self.steps() if step.record.gap)})

    def _with_hashes(self, step: LoggedStep) -> LoggedStep:
        """The step, with each file identity replaced by the content hash, if the file has been stored since."""
        if not any(change.before.is_unstored or change.after.is_unstored for change in step.changes):
            return step
        changes = tuple(
            change._replace(before=self._hashed(change.before), after=self._hashed(change.after))
            for change in step.changes
        )
        return step._replace(record=replace(step.record, changes=changes))

    def _hashed(self, version: Version) -> Version:
        digest = self._hashes.get(version.content)  # for an unstored file, `content` is its identity
        return Version.stored(version.mode, digest) if digest else version
