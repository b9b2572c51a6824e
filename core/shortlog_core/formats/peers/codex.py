"""Reading Codex's session files.

They hold two kinds of record: "items", which are the model's messages, calls and outputs, and Codex's "events", which
give the user's messages and the details of what each call did. Throughout, `their_id` is Codex's id for a call.
"""

import re
from collections.abc import Iterator

from shortlog_core import events as ev
from shortlog_core.formats.peers import codex_history
from shortlog_core.formats.peers.background import BackgroundReader
from shortlog_core.formats.peers.codex_calls import call_in_details, call_in_item, output_of, status_of
from shortlog_core.formats.peers.codex_changes import changes_by
from shortlog_core.formats.peers.codex_scripts import ScriptCall
from shortlog_core.formats.peers.commands import script_in
from shortlog_core.formats.peers.content import is_injected, text_of
from shortlog_core.formats.peers.reader import SharedParts
from shortlog_core.tools.calls.registry import spec_of

# The types of event that give a call's details. Newer files use the first three names, and older files the rest.
_DETAIL_EVENTS = (
    "CommandExecution",
    "FileChange",
    "McpToolCall",
    "exec_command_end",
    "patch_apply_end",
    "mcp_tool_call_end",
)
_FOLDER_IN_CONTEXT = re.compile(r"(?:<cwd>|working directory: )([^<\n]+)")
_AGENT_ID = re.compile(r'"agent_id":\s*"([^"]+)"')  # in older files, the output of `spawn_agent` has this


class Codex(BackgroundReader):
    def __init__(self, folder: str, shared: SharedParts) -> None:
        super().__init__(folder, shared)
        self._header: ev.Json = {}  # the payload of the file's first record
        self._in_copy = False  # the records are still the copy of its parent's history that a subagent starts with
        # Older files do not say which items belong to one reply. This counter rises at each call output and each user
        # message, and items that are read while it has the same value are treated as one reply.
        self._round = 0
        self._details: dict[str, ev.Json] = {}  # detail events by call id, kept until the call's output comes
        self._script: ScriptCall | None = None  # the latest `exec` call
        self._in_task = False  # Codex calls a turn a "task". Older files do not record when one starts.
        self._task_has_request = False

    @staticmethod
    def knows(record: ev.Json) -> bool:
        return record.get("type") in ("session_meta", "response_item") or record.get("record_type") == "state"

    def read(self, record: ev.Json) -> None:
        payload = record.get("payload", record)
        if self._in_copy and not codex_history.is_past_the_copy(self._header, record):
            return
        self._in_copy = False
        match record.get("type"):
            case "session_meta" if not self._header:
                self._header = payload
                self._in_copy = codex_history.starts_with_a_copy(payload)
                self.set_root(payload.get("cwd"))
            case "turn_context":
                self.set_root(payload.get("cwd"))
            case "event_msg":
                self._read_event(payload)
            case "compacted":
                self.add_summary(payload.get("message", ""))
            case _ if "payload" not in record:
                self._read_bare_item(record)
            case "response_item":
                self._read_item(payload, self._reply_key(record))

    def earlier_records(self) -> Iterator[ev.Json]:
        if not codex_history.is_subagents(self._header):
            yield from codex_history.inherited_records(self._header, self.shared.files)

    def _reply_key(self, record: ev.Json) -> object:
        """A key that is equal for all the records of one reply."""
        metadata = record.get("metadata") or {}
        sequence = metadata.get("sampled_through_sequence")  # in newer files, a number shared by one reply's records
        if sequence is None:
            return f"round {self._round}"
        return sequence

    # Events

    def _read_event(self, event: ev.Json) -> None:
        item = event.get("item") or event  # some events nest their fields under an "item" key
        kind = item.get("type")
        if kind in ("user_message", "UserMessage") and item.get("kind") in (None, "plain"):
            self._round += 1
            text = text_of(item.get("message") or item.get("content"))
            self.add_user_message(text, mid_turn=self._in_task and self._task_has_request)
            self._task_has_request = True
        elif kind == "task_started":
            self.end_turn()
            self._in_task = True
            self._task_has_request = False
        elif kind in ("task_complete", "turn_aborted"):
            self.end_turn("done" if kind == "task_complete" else "interrupted")
            self._in_task = False
        elif kind == "SubAgentActivity" and item.get("kind") == "started":
            self.subagents.follow(_id_of(item), file_id=item["agent_thread_id"])
        elif kind in _DETAIL_EVENTS:
            self._read_details(item, may_be_scripted="item" in event)

    def _read_details(self, details: ev.Json, *, may_be_scripted: bool) -> None:
        their_id = _id_of(details)
        process = str(details.get("process_id"))
        if self.pending_call(their_id):
            self._details[their_id] = details
        elif self.jobs.is_running(process):
            if details.get("aggregated_output"):
                self.jobs.set_output(process, details["aggregated_output"])
            self._end_process(process, details.get("exit_code"))
        elif self._script and may_be_scripted and their_id not in self.shared.call_ids:
            # No call of the model's has this id, so the latest `exec` script must have made the call.
            self._read_scripted_call(self._script, details)

    def _end_process(self, process: str, exit_code: int | None) -> None:
        was_killed = exit_code is not None and exit_code < 0
        self.jobs.end(process, None if was_killed else exit_code)

    def _read_scripted_call(self, script: ScriptCall, details: ev.Json) -> None:
        their_id = _id_of(details)
        script.add_ended_call(their_id, call_in_details(details))
        self._details[their_id] = details
        self._read_output(their_id, details.get("stdout") or "")

    # The model's items

    def _read_bare_item(self, item: ev.Json) -> None:
        """Reads a record of the oldest format, which has no `payload` wrapper and no events.

        The user's messages and the project's folder therefore have to be taken from the items.
        """
        is_user_message = item.get("type") == "message" and item.get("role") == "user"
        if not is_user_message:
            self._read_item(item, self._reply_key(item))
            return
        self._round += 1
        text = text_of(item.get("content"))
        folder = _FOLDER_IN_CONTEXT.search(text)
        if folder:
            self.set_root(folder[1])
        if not is_injected(text):
            self.add_user_message(text)

    def _read_item(self, item: ev.Json, reply_key: object) -> None:
        kind = str(item.get("type"))
        if kind == "message" and item.get("role") == "assistant":
            is_closing = item.get("phase") == "final_answer"  # kept apart from the commentary before it
            reply = self.new_reply() if is_closing else self.reply_for(reply_key)
            reply.add_text(text_of(item.get("content")))
        elif kind.endswith("_call"):
            self._read_call(item, reply_key)
        elif kind.endswith("_output") and "call_id" in item:
            self._round += 1
            if self._script and self._script.their_id == item["call_id"]:
                self._script.end(item.get("output"))
            self._read_output(item["call_id"], item.get("output"))

    def _read_call(self, item: ev.Json, reply_key: object) -> None:
        their_id = _id_of(item)
        call = call_in_item(item)
        reply = self.reply_for(reply_key)
        self.add_call(reply, their_id, call.name, call.args)
        if call.name == "write_stdin" and isinstance(call.args, dict) and _process_in(call.args) in self.jobs:
            typed = {"input": call.args["chars"]} if call.args.get("chars") else {}
            self.jobs.make_poll(reply, their_id, _process_in(call.args), typed)
        elif call.name == "spawn_agent" and isinstance(call.args, dict):
            prompt = call.args.get("message", "")
            task = {"description": call.args.get("task_name") or prompt, "prompt": prompt}
            self.restate_call(reply, their_id, "agent", task)
        elif call.name == "exec":
            self._script = ScriptCall(self, self.jobs, reply, their_id)
            self._script.begin(source=str(item.get("input")))
        if not item.get("call_id"):  # a server-side tool, such as web search: no output record follows
            failed = item.get("status") == "failed"
            self.add_result(their_id, output="", status="failed" if failed else "ok")

    def _read_output(self, their_id: str, content: object) -> None:
        details = self._details.pop(their_id, {})
        call = self.pending_call(their_id)
        if call is None:
            return
        output = output_of(content, details)
        status = status_of(output, details)
        polled_process = self.jobs.polled_by(their_id)
        is_running = bool(output.process) and output.exit_code is None
        if polled_process and (is_running or output.exit_code is not None):
            self.jobs.add_output(polled_process, output.text)
            if not is_running:
                self._end_process(polled_process, output.exit_code)
            self.jobs.add_poll_result(their_id, output.text)
        elif output.process and script_in(call):
            self.jobs.start(their_id, output.process, output.text)
            if not is_running:  # it ended just after the model was told that it was running, so polls may follow
                self._end_process(output.process, output.exit_code)
        elif spec_of(call.name).kind == "delegate":
            agent_id = _AGENT_ID.search(output.text)
            if agent_id:
                self.subagents.follow(their_id, file_id=agent_id[1])
            watched = self.subagents.is_recorded(their_id)
            self.add_result(their_id, output=output.text, status=status, watched=watched)
        else:
            changes = changes_by(self, call, details)
            self.add_result(their_id, output=output.text, status=status, exit_code=output.exit_code, changes=changes)


def _process_in(args: ev.Json) -> str:
    return str(args.get("session_id"))  # Codex calls a running process a "session"


def _id_of(item: ev.Json) -> str:
    return item.get("call_id") or item.get("id") or ""
