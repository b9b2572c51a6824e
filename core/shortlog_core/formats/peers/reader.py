"""The base class for reading another agent's session file. It turns the file's records into shortlog's events.

Throughout, `their_id` is the id that the other agent gave a tool call.
"""

import json
import posixpath
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import count

from shortlog_core import events as ev
from shortlog_core.bash.output import head_and_tail
from shortlog_core.formats.peers.changes import PeerChanges
from shortlog_core.formats.peers.commands import PeerJob, judged, script_in
from shortlog_core.formats.peers.timeline import PeerReply, Timeline
from shortlog_core.text import short_path
from shortlog_core.tools.builtin import job as job_tool
from shortlog_core.tools.calls.registry import spec_for


class Reader:
    """A subclass implements `knows` and `read`. In `read`, it calls `add_call`, `add_result` and the like."""

    def __init__(self, folder: str) -> None:
        self.root = folder  # a default, until the file names the project's folder
        self.timeline = Timeline()
        self.changes = PeerChanges()
        self.jobs: dict[str, PeerJob] = {}  # by the other agent's id for each
        self._job_numbers = count(1)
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
        self.timeline.add_first(ev.SessionStarted(format=0, id="", cwd=folder, time=self._time))

    def add_user_message(self, text: str, *, mid_turn: bool = False) -> None:
        """Starts a turn. With `mid_turn`, the message joins the running turn instead."""
        if not text.strip():
            return
        if not mid_turn:
            self.end_turn()
        self.timeline.add(ev.UserMessage(text=text.strip(), time=self._time))

    def add_summary(self, text: str) -> None:
        if text.strip():
            # `keep_from` is the number of the first batch after the summary. The timeline fills it in later.
            self.timeline.add(ev.Compacted(keep_from=0, summary=text, time=self._time))

    def end_turn(self, outcome: ev.TurnOutcome = "done", error: str = "") -> None:
        """Ends the running turn, if there is one."""
        self.timeline.add(ev.TurnEnded(outcome=outcome, error=error))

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
        watched: bool = False,
    ) -> None:
        """Records a call's result. `status` is what the agent reported; a command's output may override it.

        For a command or a subagent, `watched` means that the file records all that it changed.
        """
        call = self.pending_call(their_id)
        if call is None:
            return
        if status != "ok":  # the changes were only proposed, and never applied
            changes = ()
        may_change_anything = spec_for(call).kind in ("execute", "delegate") and status != "refused"
        result = ev.ToolResult(
            call_id=call.id,
            status=status,
            output=head_and_tail(output),
            exit_code=exit_code,
            changes=tuple(changes),
            unwatched=may_change_anything and not watched,
        )
        self._set_result(their_id, judged(result, call))

    def _set_result(self, their_id: str, result: ev.ToolResult) -> None:
        reply = self._reply_awaiting(their_id)
        if reply:
            reply.results[their_id] = replace(result, time=self._time)

    def _add_during(self, their_id: str, event: ev.Stored) -> None:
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

    # Commands that outlive their call. `job_id` is the other agent's id for such a command.

    def start_job(self, their_id: str, job_id: str, output: str) -> None:
        """Records the result of a call whose command keeps running."""
        call = self.pending_call(their_id)
        script = script_in(call) if call else None
        if call is None or script is None:
            self.add_result(their_id, output=output, status="ok")
            return
        job = PeerJob(next(self._job_numbers), script, began=self._time)
        job.add_output(output)
        self.jobs[job_id] = job
        started = ev.JobStarted(job=job.number, command=script.source, call_id=call.id, time=self._time)
        self._add_during(their_id, started)
        result = job_tool.started(call.id, job.number, head_and_tail(output))
        self._set_result(their_id, replace(result, unwatched=True))

    def end_job(self, job_id: str, exit_code: int | None) -> None:
        """Records a job's end, unless that is done already. `exit_code` is None if the job was stopped."""
        job = self.jobs[job_id]
        if job.ending is None:
            job.ending = job.ending_with(exit_code, self._time)
            self._add_during(job.latest_poll, job.ending)

    def add_poll(self, reply: PeerReply, their_id: str, job_id: str, args: ev.Json) -> None:
        """Adds a call that asks about a job, as a call of our own `job` tool."""
        job = self.jobs[job_id]
        job.latest_poll = their_id
        self.add_call(reply, their_id, job_tool.JobTool.name, {"id": job.number, **args})

    def job_polled_by(self, their_id: str) -> str:
        """The id of the job that this pending call asks about, or "" if the call is not a poll."""
        call = self.pending_call(their_id)
        if call is None or call.name != job_tool.JobTool.name:
            return ""
        return next((job_id for job_id, job in self.jobs.items() if job.number == call.args.get("id")), "")

    def add_poll_result(self, their_id: str, job_id: str, output: str) -> None:
        call = self.pending_call(their_id)
        job = self.jobs[job_id]
        if call:
            seconds = self._time - job.began
            self._set_result(their_id, job_tool.report(call.id, job.number, head_and_tail(output), job.ending, seconds))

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
