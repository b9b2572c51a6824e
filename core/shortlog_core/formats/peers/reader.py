"""The base class for reading another agent's session file. It turns the file's records into shortlog's events.

Throughout, `their_id` is the id that the other agent gave a tool call.
"""

import json
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import Self

from shortlog_core import events as ev
from shortlog_core.bash.marks import Mark
from shortlog_core.bash.output import head_and_tail
from shortlog_core.formats.peers.changes import PeerChanges
from shortlog_core.formats.peers.commands import judged
from shortlog_core.formats.peers.related import FindFile, RelatedFiles, time_of
from shortlog_core.formats.peers.timeline import PeerReply, Timeline
from shortlog_core.text import short_path
from shortlog_core.tools.calls.registry import spec_for


class SharedParts:
    """What a session's reader shares with the readers of its subagents."""

    def __init__(self, find_file: FindFile | None) -> None:
        self.changes = PeerChanges()
        self.files = RelatedFiles(find_file)
        self.call_ids: set[str] = set()
        self.job_numbers = count(1)
        self.marks: dict[str, Mark] = {}


class Reader:
    """A subclass implements `knows` and `read`. In `read`, it calls `add_call`, `add_result` and the like."""

    def __init__(self, folder: str, shared: SharedParts) -> None:
        self.root = folder  # a default, until the file names the project's folder
        self.shared = shared
        self.timeline = Timeline()
        self.time = 0.0  # the latest timestamp seen in a record
        self.model = ""  # the latest that a record names
        self._root_is_certain = False

    @staticmethod
    def knows(record: ev.Json) -> bool:
        """Whether the record identifies the file as one that this reader's agent wrote."""
        raise NotImplementedError

    def read(self, record: ev.Json) -> None:
        raise NotImplementedError

    def feed(self, record: ev.Json) -> None:
        self.time = time_of(record) or self.time
        self.model = _model_in(record) or self.model
        self.read(record)

    def earlier_records(self) -> Iterator[ev.Json]:
        """The session's records from before this file began, which another file holds. Asked after the first record."""
        return iter(())

    def for_subagent(self) -> Self:
        """A new reader for a subagent's records. Its paths are relative to this reader's folder."""
        reader = type(self)(self.root, self.shared)
        reader._root_is_certain = True
        return reader

    def before_reply(self) -> None:
        """Called when a reply is about to begin, for a subclass to add what happened since the last one."""

    def finish(self) -> None:
        """Closes what is still open at the end of the file."""
        self.end_turn()

    # The session and its messages

    def set_root(self, folder: object, *, certain: bool = True) -> None:
        """Sets the project's folder. After one call with `certain`, later calls are ignored."""
        if self._root_is_certain or not folder or not isinstance(folder, str):
            return
        self.root = folder
        self._root_is_certain = certain
        # This event only carries the folder: a peer's file has no shortlog format number or session id.
        self.timeline.add_first(ev.SessionStarted(format=0, id="", cwd=folder, time=self.time))

    def add_user_message(self, text: str, *, mid_turn: bool = False) -> None:
        """Starts a turn. With `mid_turn`, the message joins the running turn instead."""
        if not text.strip():
            return
        if not mid_turn:
            self.end_turn()
        self.timeline.add(ev.UserMessage(text=text.strip(), time=self.time))

    def add_summary(self, text: str) -> None:
        if text.strip():
            # `keep_from` is the number of the first batch after the summary. The timeline fills it in later.
            self.timeline.add(ev.Compacted(keep_from=0, summary=text, time=self.time))

    def end_turn(self, outcome: ev.TurnOutcome = "done", error: str = "") -> None:
        """Ends the running turn, if there is one."""
        self.timeline.add(ev.TurnEnded(outcome=outcome, error=error))

    def reply_for(self, key: object) -> PeerReply:
        """The reply to which the records with this key belong. It is created the first time that the key is seen."""
        reply = self.timeline.unfinished_reply(key, self.time)
        if reply:
            return reply
        self.before_reply()
        reply = PeerReply(key, self.time)
        self.timeline.add(reply)
        return reply

    def new_reply(self) -> PeerReply:
        """A new reply, for agents that store a whole reply in one record."""
        return self.reply_for(key=object())  # a key that equals no other

    # Calls and their results

    def add_call(self, reply: PeerReply, their_id: str, name: str, args: object) -> None:
        if their_id in reply.calls:  # already added from an earlier record
            return
        our_id = str(their_id)
        if not their_id or their_id in self.shared.call_ids:  # our ids must be non-empty and unique in the session
            our_id = f"{their_id}-{len(self.shared.call_ids)}"
        self.shared.call_ids.add(our_id)
        reply.calls[their_id] = ev.ToolCall(id=our_id, name=str(name), arguments=json.dumps(args, ensure_ascii=False))

    def restate_call(self, reply: PeerReply, their_id: str, name: str, args: object) -> None:
        """Puts a call that has been added in the terms of one of our tools, and keeps what the model wrote."""
        written = reply.calls[their_id].as_written
        reply.calls[their_id] = ev.ToolCall(
            id=written.id,
            name=name,
            arguments=json.dumps(args, ensure_ascii=False),
            peer_name=written.name,
            peer_arguments=written.arguments,
        )

    def pending_call(self, their_id: str) -> ev.ToolCall | None:
        """The call with this id, if it has no result yet."""
        reply = self._reply_awaiting(their_id)
        return reply.calls[their_id] if reply else None

    def add_result(
        self,
        their_id: str,
        *,
        output: str,
        status: ev.Status,
        exit_code: int | None = None,
        changes: Sequence[ev.FileChange] = (),
        watched: bool = False,
    ) -> None:
        """Records a call's result. `status` is what the agent reported; a command's output may override it.

        For a command or a subagent, `watched` means that the file records all that it changed.
        """
        reply = self._reply_awaiting(their_id)
        if reply is None:
            return
        call = reply.calls[their_id]
        if status != "ok":  # the changes were only proposed, and never applied
            changes = ()
        may_change_anything = spec_for(call).kind in ("execute", "delegate") and status != "refused"
        result = ev.ToolResult(
            call_id=call.id,
            status=status,
            output=head_and_tail(output),
            exit_code=exit_code,
            changes=(*changes, *reply.subagents_changes(their_id)),
            unwatched=may_change_anything and not watched,
        )
        self.set_result(their_id, judged(result, call, self.shared.marks))

    def set_result(self, their_id: str, result: ev.ToolResult) -> None:
        """Records a result as it is, without judging it."""
        reply = self._reply_awaiting(their_id)
        if reply:
            reply.results[their_id] = replace(result, time=self.time)

    def add_during(self, their_id: str, event: ev.Stored) -> None:
        """Adds an event just before the result of this call, or after all so far if the call has its result."""
        reply = self._reply_awaiting(their_id)
        if reply:
            reply.during.setdefault(their_id, []).append(event)
        else:
            self.timeline.add(event)

    def _reply_awaiting(self, their_id: str) -> PeerReply | None:
        for reply in self.timeline.open_replies():
            if reply.awaits(their_id):
                return reply
        return None

    # Changes to files

    def whole_change(self, path: str, *, before: str | None, after: str | None) -> ev.FileChange:
        return self.shared.changes.whole(self._in_project(path), before, after)

    def partial_change(self, path: str, patch: str) -> ev.FileChange:
        return self.shared.changes.partial(self._in_project(path), patch)

    def _in_project(self, path: str) -> str:
        """The path relative to the project's folder, if it is inside that folder."""
        if self.root.startswith("/"):  # `posixpath` cannot resolve against other roots, such as a Windows path
            path = posixpath.normpath(posixpath.join(self.root, path))
        return short_path(path, self.root)


def _model_in(record: ev.Json) -> str:
    for part in (record, record.get("message"), record.get("payload")):
        model = part.get("model") if isinstance(part, dict) else None
        if isinstance(model, str) and not model.startswith("<"):  # Claude Code's own fillers are by "<synthetic>"
            return model
    return ""
