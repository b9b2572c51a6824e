"""The base class for reading another agent's session file. It turns the file's records into shortlog's events.

Throughout, `their_id` is the id that the other agent gave a tool call.
"""

import json
import posixpath
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from shortlog_core import events as ev
from shortlog_core.bash.marks import checks_by_text
from shortlog_core.bash.output import head_and_tail
from shortlog_core.formats.peers.changes import PeerChanges
from shortlog_core.formats.peers.timeline import PeerReply, Timeline
from shortlog_core.text import printable, short_path
from shortlog_core.tools.calls.registry import use_of

_ERROR_TAG_WITHIN = 20  # <tool_use_error> counts only within this many characters of the start of an output


class Reader:
    """A subclass implements `knows` and `read`. In `read`, it calls `add_call`, `add_result` and the like."""

    def __init__(self, folder: str) -> None:
        self.root = folder  # a default, until the file names the project's folder
        self.timeline = Timeline()
        self.changes = PeerChanges()
        self._root_is_certain = False
        self._time = 0.0  # the latest timestamp seen in a record
        self._call_ids: set[str] = set()

    @staticmethod
    def knows(record: ev.Json) -> bool:
        """Whether the record identifies the file as one that this reader's agent wrote."""
        raise NotImplementedError

    def read(self, record: ev.Json) -> None:
        raise NotImplementedError

    def feed(self, record: ev.Json) -> None:
        with suppress(ValueError):  # a record without a valid timestamp keeps the previous record's time
            self._time = datetime.fromisoformat(str(record.get("timestamp"))).timestamp()
        self.read(record)

    # The session and its messages

    def set_root(self, folder: object, *, certain: bool = True) -> None:
        """Sets the project's folder. After one call with `certain`, later calls are ignored."""
        if self._root_is_certain or not folder or not isinstance(folder, str):
            return
        self.root = folder
        self._root_is_certain = certain
        # This event only carries the folder: a peer's file has no shortlog format number or session id.
        self.timeline.add_first(ev.SessionStarted(format=0, id="", cwd=folder, time=self._time))

    def add_user_message(self, text: str) -> None:
        if text.strip():
            self.timeline.add(ev.UserMessage(text=text.strip(), time=self._time))

    def add_summary(self, text: str) -> None:
        if text.strip():
            # `keep_from` is the number of the first batch after the summary. The timeline fills it in later.
            self.timeline.add(ev.Compacted(keep_from=0, summary=text, time=self._time))

    def end_turn(self) -> None:
        self.timeline.add(ev.TurnEnded(outcome="done", time=self._time))

    def reply_for(self, key: object) -> PeerReply:
        """The reply to which the records with this key belong. It is created the first time that the key is seen."""
        for reply in self.timeline.open_replies():
            if reply.key == key:
                return reply
        reply = PeerReply(key, self._time)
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
        if not their_id or their_id in self._call_ids:  # our ids must be non-empty and unique in the session
            our_id = f"{their_id}-{len(self._call_ids)}"
        self._call_ids.add(our_id)
        reply.calls[their_id] = ev.ToolCall(id=our_id, name=str(name), arguments=json.dumps(args, ensure_ascii=False))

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
        started_by: ev.ToolCall | None = None,
    ) -> None:
        """Records a call's result. `status` is what the agent reported; a command's output may override it.

        If this call started or polled a long-running command, `started_by` is the call that started the command.
        """
        reply = self._reply_awaiting(their_id)
        if reply is None:
            return
        if status != "ok":  # the changes were only proposed, and never applied
            changes = ()
        call = reply.calls[their_id]
        result = ev.ToolResult(
            call_id=call.id,
            status=status,
            output=head_and_tail(output),
            exit_code=exit_code,
            changes=tuple(changes),
            time=self._time,
        )
        still_running = started_by is not None and exit_code is None
        call_with_command = started_by or call  # a polling call does not hold the command's text
        reply.results[their_id] = _with_command_outcome(result, call_with_command, still_running)

    def _reply_awaiting(self, their_id: str) -> PeerReply | None:
        for reply in self.timeline.open_replies():
            if reply.awaits(their_id):
                return reply
        return None

    # Changes to files

    def whole_change(self, path: str, *, before: str | None, after: str | None) -> ev.FileChange:
        return self.changes.whole(self._in_project(path), before, after)

    def partial_change(self, path: str, patch: str) -> ev.FileChange:
        return self.changes.partial(self._in_project(path), patch)

    def _in_project(self, path: str) -> str:
        """The path relative to the project's folder, if it is inside that folder."""
        if self.root.startswith("/"):  # `posixpath` cannot resolve against other roots, such as a Windows path
            path = posixpath.normpath(posixpath.join(self.root, path))
        return short_path(path, self.root)


def _with_command_outcome(result: ev.ToolResult, call: ev.ToolCall, still_running: bool) -> ev.ToolResult:
    """Judges a shell command's result by shortlog's rules, setting its status, verdict (like "2 failed") and checks.

    The result of any other tool, or of a command that was refused or interrupted, is returned unchanged.
    """
    use = use_of(call)
    if use.spec.kind != "execute" or result.status not in ("ok", "failed"):
        return result
    script = use.access.script
    if not script:
        return result
    agent_says_ok = result.status == "ok"
    outcome = use.spec.outcome(use, agent_says_ok, result.exit_code, printable(result.output))
    if "<tool_use_error>" in result.output[:_ERROR_TAG_WITHIN]:  # Claude Code could not run it
        outcome = outcome._replace(failed=True)
    result = replace(result, status="failed" if outcome.failed else "ok", verdict=outcome.verdict)
    if still_running or use.text("is_background").lower() == "true":
        return result  # a command that has not finished does not count as a check
    return replace(result, checks=checks_by_text(script, outcome))
