"""Reading Claude Code's session files.

Each content block has its own record, and the records that share a message id make up one reply.
"""

import re

from shortlog_core import events as ev
from shortlog_core.formats.peers import claude_changes
from shortlog_core.formats.peers.background import BackgroundReader
from shortlog_core.formats.peers.claude_queue import MessageQueue
from shortlog_core.formats.peers.claude_tabs import SeenTexts
from shortlog_core.formats.peers.claude_text import (
    INTERRUPTION,
    background_task_in,
    exit_code_for,
    task_ends,
    task_state_in,
    typed_text,
)
from shortlog_core.formats.peers.commands import script_in
from shortlog_core.formats.peers.content import text_of
from shortlog_core.formats.peers.reader import SharedParts
from shortlog_core.formats.peers.timeline import PeerReply
from shortlog_core.tools import error_wording
from shortlog_core.tools.calls.registry import spec_for

# If a call was not allowed to run, its output begins with one of these.
_REFUSALS = (
    "The user doesn't want to",
    "Permission to use",
    "Permission for this",
    "Claude requested permissions",
    "This command requires approval",
    "Sibling tool call errored",
    "Cancelled: parallel",
)
_STOPPED_WHILE_RUNNING = "this call was stopped while running, not refused"  # follows the words of a refusal
_INTERRUPTION_WITHIN = 80  # later in an output than this, the words of an interruption are only a quotation
_EXIT_CODE = re.compile(r"Exit code (\d+)\n?")
_JOB_FILE = re.compile(r"(?<![\w-])([\w-]+)\.output")  # the name of the file to which a job writes: its id
_READ_ONLY_SUBAGENTS = ("Explore", "Plan")
# The tools that ask about a background command, and for each the action of our own `job` tool.
_POLLS = {
    "TaskOutput": "output",
    "BashOutput": "output",
    "TaskStop": "stop",
    "KillShell": "stop",
    "KillBash": "stop",
}


class Claude(BackgroundReader):
    def __init__(self, folder: str, shared: SharedParts) -> None:
        super().__init__(folder, shared)
        self._changes_from_calls = claude_changes.ChangesFromCalls(self)
        self._seen_texts = SeenTexts()
        self._queue = MessageQueue()
        # Whether the whole file is a subagent's. The first message decides; until then this is None.
        self._is_subagents_file: bool | None = None
        self._permission_mode = ""
        self._diffs_commands = False  # a command has had a `bashEditDiff` in the present permission mode

    @staticmethod
    def knows(record: ev.Json) -> bool:
        message = record.get("message")
        return record.get("type") in ("user", "assistant") and isinstance(message, dict) and "content" in message

    def read(self, record: ev.Json) -> None:
        if record.get("isSidechain") and self._is_subagents_file is False:
            return  # the oldest files hold their subagents' records, with nothing to tie them to a call
        self._note_permission_mode(record.get("permissionMode"))
        match record.get("type"):
            case "user" | "assistant" if self.knows(record):
                self._read_message(record)
            case "attachment" if record["attachment"].get("type") == "queued_command":
                self._read_queued(record["attachment"])
            case "progress" if record["data"].get("type") == "agent_progress":
                progress = record["data"]
                self.subagents.read_inline(record["parentToolUseID"], progress.get("agentId", ""), progress["message"])
            case "queue-operation":  # in older files, the only trace of what reached the model in mid-turn
                self._read_notifications(record.get("content"))
                self._queue.read(record, self.time)
            case "system" if record.get("subtype") == "turn_duration":
                self.end_turn()

    def before_reply(self) -> None:
        super().before_reply()
        for text in self._queue.take_delivered(until=self.time):
            self.add_user_message(text, mid_turn=True)

    def end_turn(self, outcome: ev.TurnOutcome = "done", error: str = "") -> None:
        self._queue.end_turn()
        super().end_turn(outcome, error)

    def _note_permission_mode(self, mode: str | None) -> None:
        if mode and mode != self._permission_mode:
            self._permission_mode = mode
            self._diffs_commands = False  # by default, only some modes have that feature

    # Messages

    def _read_message(self, record: ev.Json) -> None:
        if record.get("isMeta"):
            return
        if self._is_subagents_file is None:
            self._is_subagents_file = bool(record.get("isSidechain"))
        self.set_root(record.get("cwd"))
        message = record["message"]
        if record["type"] == "user":
            self._read_user_record(record)
        elif record.get("isApiErrorMessage"):
            self.end_turn("failed", error=text_of(message["content"]))
        elif message.get("model") != "<synthetic>":  # that "model" writes fillers, such as "No response requested."
            self._read_reply(message)

    def _read_reply(self, message: ev.Json) -> None:
        message_id = message.get("id")
        reply = self.reply_for(message_id) if message_id else self.new_reply()
        reply.add_text(text_of(message["content"]))
        for block in _blocks(message["content"], "tool_use"):
            self._read_call(reply, block)

    def _read_call(self, reply: PeerReply, block: ev.Json) -> None:
        name = block["name"]
        their_id = block["id"]
        args = block.get("input", {})
        self.add_call(reply, their_id, name, args)
        if name == "PowerShell":  # near enough to bash for telling which programs ran
            self.restate_call(reply, their_id, "run_shell_command", args)
        elif name in _POLLS and _task_in(args) in self.jobs:
            self.jobs.make_poll(reply, their_id, _task_in(args), {"action": _POLLS[name]})
        elif spec_for(reply.calls[their_id]).kind == "delegate":
            self.subagents.expect(their_id)

    def _read_user_record(self, record: ev.Json) -> None:
        content = record["message"]["content"]
        results = _blocks(content, "tool_result")
        if results:
            details = record.get("toolUseResult")
            for block in results:
                self._read_result(block, details if isinstance(details, dict) else {})
        elif record.get("isCompactSummary"):
            self.add_summary(text_of(content))
        else:
            if text_of(content).startswith(INTERRUPTION):
                self.end_turn("interrupted")
            self._read_notifications(content)
            self.add_user_message(typed_text(content))

    def _read_queued(self, attachment: ev.Json) -> None:
        """Reads a message that reached the model in mid-turn."""
        self._read_notifications(attachment.get("prompt"))
        text = typed_text(attachment.get("prompt"))
        is_typed = attachment.get("commandMode", "prompt") == "prompt" and not attachment.get("isMeta")
        was_shown = self._queue.withdraw(text)
        if is_typed and not was_shown:
            self.add_user_message(text, mid_turn=True)

    def _read_notifications(self, content: object) -> None:
        for end in task_ends(text_of(content)):
            self.jobs.announce_end(end.task, end.exit_code)

    # Results

    def _read_result(self, block: ev.Json, details: ev.Json) -> None:
        their_id = block["tool_use_id"]
        call = self.pending_call(their_id)
        if call is None:
            return
        output = text_of(block.get("content"))
        status = _status(output, details, is_error=bool(block.get("is_error")))
        if status == "ok" and self.jobs.polled_by(their_id):
            self._read_poll_result(their_id, call, output, details)
        elif script_in(call):
            self._read_command_result(their_id, output, status, details)
        elif spec_for(call).kind == "delegate" or "agentId" in details:
            watched = self._read_subagent(their_id, call, details)
            self.add_result(their_id, output=output, status=status, watched=watched)
        elif status == "ok":
            self.add_result(their_id, output=output, status=status, changes=self._edits_of(call, output, details))
        else:
            self.add_result(their_id, output=output, status=status)
        if status == "ok":
            self._note_what_was_read(call, output)

    def _edits_of(self, call: ev.ToolCall, output: str, details: ev.Json) -> list[ev.FileChange]:
        if "structuredPatch" in details and "filePath" in details:
            return [claude_changes.edit_change(self, details, self._seen_texts)]
        if call.name == "NotebookEdit":
            return [self.partial_change(call.args["notebook_path"], patch="")]
        if details:
            return []
        return self._changes_from_calls.of(call, output)

    def _read_subagent(self, their_id: str, call: ev.ToolCall, details: ev.Json) -> bool:
        """Reads the work of the subagent that this call started. Returns whether all that it changed is known."""
        self.subagents.follow(their_id, file_id=details.get("agentId") or their_id)
        if not details.get("isAsync"):
            self.subagents.end(their_id)
        if self.subagents.is_recorded(their_id) or call.args.get("subagent_type") in _READ_ONLY_SUBAGENTS:
            return True
        counts = details.get("toolStats")
        if not counts:
            return False
        return not any(counts.get(name) for name in ("editFileCount", "bashCount", "otherToolCount"))

    def _read_command_result(self, their_id: str, output: str, status: ev.Status, details: ev.Json) -> None:
        # A subagent's results have no details, so there the output must say what they would.
        new_task = details.get("backgroundTaskId") if details else background_task_in(output)
        if status == "ok" and new_task:
            self.jobs.start(their_id, new_task, output=details.get("stdout", ""))
            return
        exit_code = None
        if status == "ok" and "stdout" in details:  # a command that succeeded; its exit code is not recorded
            exit_code = 0
        elif status == "failed" and (heading := _EXIT_CODE.match(output)):
            exit_code = int(heading[1])
            output = output[heading.end() :]
        if output.startswith("<persisted-output>") and details.get("stdout"):  # the model got only a preview
            output = _printed(details)
        diff = details.get("bashEditDiff") or {}
        if diff:
            self._diffs_commands = True
        # A command that changed nothing has no diff. Nor has one that failed, whatever it changed.
        watched = self._diffs_commands and exit_code == 0 and claude_changes.is_whole(diff)
        changes = claude_changes.command_changes(self, diff)
        self.add_result(their_id, output=output, status=status, exit_code=exit_code, changes=changes, watched=watched)

    def _read_poll_result(self, their_id: str, call: ev.ToolCall, sent: str, details: ev.Json) -> None:
        """`sent` is the result as the model got it. It stands in for the details that a subagent's results lack."""
        task = self.jobs.polled_by(their_id)
        details = details or task_state_in(sent)
        state = details.get("task") or details  # TaskOutput nests what BashOutput has at the top
        output = state.get("output") or _printed(state)
        if call.args["action"] == "stop":
            self.jobs.stop(task)
        else:
            self.jobs.add_output(task, output)
            self._end_if_over(task, state)
        self.jobs.add_poll_result(their_id, output)

    def _end_if_over(self, task: str, state: ev.Json) -> None:
        if state.get("exitCode") is not None:
            self.jobs.end(task, state["exitCode"])
        elif state.get("status") in ("completed", "failed", "killed"):
            self.jobs.end(task, exit_code_for(state["status"]))

    def _note_what_was_read(self, call: ev.ToolCall, output: str) -> None:
        """Keeps a file's text for its later edits. If a job writes to that file, the text is the job's output."""
        if call.name == "Read":
            self._seen_texts.add_part(str(call.args.get("file_path")), claude_changes.without_line_numbers(output))
        if ".output" not in call.arguments:
            return
        for task in set(_JOB_FILE.findall(call.arguments)):
            if self.jobs.is_running(task):
                self.jobs.add_output(task, claude_changes.without_line_numbers(output))


def _task_in(args: ev.Json) -> str:
    return str(args.get("task_id") or args.get("bash_id") or args.get("shell_id"))


def _printed(details: ev.Json) -> str:
    streams = (details.get("stdout"), details.get("stderr"))
    return "\n".join(text for text in streams if text)


def _blocks(content: object, kind: str) -> list[ev.Json]:
    if not isinstance(content, list):
        return []
    return [block for block in content if block.get("type") == kind]


def _status(output: str, details: ev.Json, is_error: bool) -> ev.Status:
    if is_error and _STOPPED_WHILE_RUNNING in output:
        return "interrupted"
    if is_error and error_wording.in_plain_words(output).startswith(_REFUSALS):
        return "refused"
    if details.get("interrupted"):
        return "interrupted"
    if is_error and INTERRUPTION in output[:_INTERRUPTION_WITHIN]:
        return "interrupted"
    return "failed" if is_error else "ok"
