"""The work of another agent's subagents, as Nested events among those of their parent."""

from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.formats.peers.reader import Reader
from shortlog_core.formats.peers.related import RelatedFile
from shortlog_core.session.records import MALFORMED


class _Subagent(NamedTuple):
    their_id: str  # the other agent's id for the call that started it
    call_id: str  # our id for that call
    reader: Reader
    file: RelatedFile | None  # None if its records are inside the parent's file


class Subagents:
    """A subagent may outlive its call. So its file is read in step with the parent's, by the records' times."""

    def __init__(self, parent: Reader) -> None:
        self._parent = parent
        self._by_call: dict[str, _Subagent] = {}  # by the other agent's id for the call
        self._expected: list[str] = []  # the other agent's ids for this turn's calls that start a subagent

    def is_recorded(self, their_id: str) -> bool:
        """Whether the work of the subagent that this call started has been found, with no sign of a loss."""
        subagent = self._by_call.get(their_id)
        if subagent is None:
            return False
        return subagent.file is None or subagent.file.is_intact

    def expect(self, their_id: str) -> None:
        """Notes a call that starts a subagent. If it gets no result to name the file, that is sought by the call."""
        self._expected.append(their_id)

    def follow(self, their_id: str, file_id: str) -> None:
        """Starts to read the file of the subagent that this pending call started, if there is such a file."""
        if their_id in self._by_call:
            return
        file = self._parent.shared.files.open(file_id)
        if file:
            self._add(their_id, file)

    def read_inline(self, their_id: str, file_id: str, record: ev.Json) -> None:
        """Reads a subagent's record that is in the parent's file. The subagent's own file is preferred."""
        if their_id not in self._by_call and self._parent.pending_call(their_id):
            self._add(their_id, self._parent.shared.files.open(file_id))
        subagent = self._by_call.get(their_id)
        if subagent and subagent.file is None:
            subagent.reader.feed(record)
            self._pass_on(subagent, ended=False)

    def catch_up(self) -> None:
        """Reads what the subagents have done up to the time of the parent's latest record."""
        for subagent in self._by_call.values():
            self._read(subagent, until=self._parent.time)

    def end(self, their_id: str) -> None:
        """Reads the work of a subagent that has ended with its call. A later message to it may still add more."""
        subagent = self._by_call.get(their_id)
        if subagent:
            self._read(subagent, until=self._parent.time)
            self._close(subagent)

    def end_unanswered(self) -> None:
        """Reads the work of the subagents whose calls were cut off by the end of the turn."""
        for their_id in self._follow_unanswered():
            self.end(their_id)

    def finish(self) -> None:
        self._follow_unanswered()
        for subagent in self._by_call.values():
            self._read(subagent, until=float("inf"))
            self._close(subagent)

    def _follow_unanswered(self) -> list[str]:
        unanswered = [their_id for their_id in self._expected if self._parent.pending_call(their_id)]
        self._expected.clear()
        for their_id in unanswered:
            self.follow(their_id, file_id=their_id)
        return unanswered

    def _add(self, their_id: str, file: RelatedFile | None) -> None:
        call = self._parent.pending_call(their_id)
        if call:
            self._by_call[their_id] = _Subagent(their_id, call.id, self._parent.for_subagent(), file)

    def _read(self, subagent: _Subagent, until: float) -> None:
        if subagent.file is None:
            return
        for record in subagent.file.records(until):
            try:
                subagent.reader.feed(record)
            except MALFORMED:
                subagent.file.note_damage()
        self._pass_on(subagent, ended=False)

    def _close(self, subagent: _Subagent) -> None:
        subagent.reader.finish()
        self._pass_on(subagent, ended=True)

    def _pass_on(self, subagent: _Subagent, *, ended: bool) -> None:
        for event in subagent.reader.timeline.events(idle=True, ended=ended):
            if isinstance(event, ev.Nested):  # from a subagent of the subagent's
                self._parent.add_during(subagent.their_id, event)
            elif _is_work(event):
                nested = ev.Nested(parent_id=subagent.call_id, event=event, time=event.time)
                self._parent.add_during(subagent.their_id, nested)


def _is_work(event: ev.Stored) -> bool:
    """Whether the event belongs to a batch or a job. A subagent's task and answer are in its parent's call."""
    if isinstance(event, ev.AssistantMessage):
        return bool(event.calls)
    return isinstance(event, ev.ToolResult | ev.BatchEnded | ev.JobStarted | ev.JobEnded)
