"""Reading Codex's session files.

They hold two kinds of record: "items", which are the model's messages, calls and outputs, and Codex's "events", which
give the user's messages and the details of what each call did. Throughout, `their_id` is Codex's id for a call.
"""

import re
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.errors import ToolError
from shortlog_core.formats.peers.codex_calls import call_in_details, call_in_item, output_of, status_of
from shortlog_core.formats.peers.commands import script_in
from shortlog_core.formats.peers.content import is_injected, text_of
from shortlog_core.formats.peers.reader import Reader
from shortlog_core.formats.peers.timeline import PeerReply
from shortlog_core.tools import patches
from shortlog_core.tools.calls.registry import spec_of, use_of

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


class _ScriptCall(NamedTuple):
    """A call of Codex's `exec` tool, which runs JavaScript that makes further tool calls."""

    reply: PeerReply
    their_id: str  # Codex's id for the call


class Codex(Reader):
    def __init__(self, folder: str) -> None:
        super().__init__(folder)
        # Older files do not say which items belong to one reply. This counter rises at each call output and each user
        # message, and items that are read while it has the same value are treated as one reply.
        self._round = 0
        self._details: dict[str, ev.Json] = {}  # detail events by call id, kept until the call's output comes
        self._script: _ScriptCall | None = None  # the latest `exec` call
        self._job_of_call: dict[str, str] = {}  # for each call whose command outlived it, the id of the process
        self._in_task = False  # Codex calls a turn a "task". Older files do not record when one starts.
        self._task_has_request = False

    @staticmethod
    def knows(record: ev.Json) -> bool:
        return record.get("type") in ("session_meta", "response_item") or record.get("record_type") == "state"

    def read(self, record: ev.Json) -> None:
        payload = record.get("payload", record)
        match record.get("type"):
            case "session_meta" | "turn_context":
                self.set_root(payload.get("cwd"))
            case "event_msg":
                self._read_event(payload)
            case "compacted":
                self.add_summary(payload.get("message", ""))
            case _ if "payload" not in record:
                self._read_bare_item(record)
            case "response_item":
                self._read_item(payload, self._reply_key(record))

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
        elif kind in _DETAIL_EVENTS:
            their_id = _id_of(item)
            if self.pending_call(their_id):
                self._details[their_id] = item
            elif their_id in self._job_of_call:
                self._read_job_end(self._job_of_call.pop(their_id), item)
            elif self._script and "item" in event:
                # No call of the model's has this id, so the latest `exec` script must have made the call.
                self._read_scripted_call(self._script, item)

    def _read_job_end(self, process: str, details: ev.Json) -> None:
        whole_output = details.get("aggregated_output")
        if whole_output:
            self.jobs[process].printed = ""
            self.jobs[process].add_output(whole_output)
        self._end_process(process, details.get("exit_code"))

    def _end_process(self, process: str, exit_code: int | None) -> None:
        was_killed = exit_code is not None and exit_code < 0
        self.end_job(process, None if was_killed else exit_code)

    def _read_scripted_call(self, script: _ScriptCall, details: ev.Json) -> None:
        """Replaces an `exec` call with a call that its script made.

        The `exec` call is dropped because it reports "completed" even if the script's calls failed.
        """
        script.reply.calls.pop(script.their_id, None)
        their_id = _id_of(details)
        call = call_in_details(details)
        self.add_call(script.reply, their_id, call.name, call.args)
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
            self._read_output(item["call_id"], item.get("output"))

    def _read_call(self, item: ev.Json, reply_key: object) -> None:
        their_id = _id_of(item)
        call = call_in_item(item)
        reply = self.reply_for(reply_key)
        if call.name == "write_stdin" and isinstance(call.args, dict) and _process_in(call.args) in self.jobs:
            typed = {"input": call.args["chars"]} if call.args.get("chars") else {}
            self.add_poll(reply, their_id, _process_in(call.args), typed)
            return
        self.add_call(reply, their_id, call.name, call.args)
        if call.name == "exec":
            self._script = _ScriptCall(reply, their_id)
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
        polled_process = self.job_polled_by(their_id)
        is_running = bool(output.process) and output.exit_code is None
        if polled_process and (is_running or output.exit_code is not None):
            self.jobs[polled_process].add_output(output.text)
            if not is_running:
                self._end_process(polled_process, output.exit_code)
            self.add_poll_result(their_id, polled_process, output.text)
        elif is_running and script_in(call):
            self._job_of_call[their_id] = output.process
            self.start_job(their_id, output.process, output.text)
        else:
            changes = self._changes(call, details)
            self.add_result(their_id, output=output.text, status=status, exit_code=output.exit_code, changes=changes)

    # Changes to files

    def _changes(self, call: ev.ToolCall, details: ev.Json) -> list[ev.FileChange]:
        """The call's file changes: as Codex reported them, or else as parsed from the call's patch."""
        if details.get("changes"):
            return [self._reported_change(path, change) for path, change in details["changes"].items()]
        if spec_of(call.name).kind != "edit":
            return []
        try:
            return [self._patched_change(file) for file in patches.parse(use_of(call).text("patch"))]
        except ToolError:
            return []

    def _reported_change(self, path: str, change: ev.Json) -> ev.FileChange:
        if change.get("type") == "add":
            return self.whole_change(path, before=None, after=change.get("content", ""))
        if change.get("type") == "delete":
            return self.whole_change(path, before=change.get("content", ""), after=None)
        if change.get("move_path"):  # the file was renamed, so the hunks do not describe this path
            return self.partial_change(path, patch="")
        return self.partial_change(path, change.get("unified_diff", ""))

    def _patched_change(self, file: patches.FilePatch) -> ev.FileChange:
        if file.action == "Add":
            return self.whole_change(file.path, before=None, after=file.content)
        lines: list[str] = []
        for hunk in file.hunks:
            lines += ["@@", *hunk.lines]
        return self.partial_change(file.path, "\n".join(lines))


def _process_in(args: ev.Json) -> str:
    return str(args.get("session_id"))  # Codex calls a running process a "session"


def _id_of(item: ev.Json) -> str:
    return item.get("call_id") or item.get("id") or ""
