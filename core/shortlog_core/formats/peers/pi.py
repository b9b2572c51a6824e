"""Reading the session files of the coding agent pi. Each message is one record, with all of its calls."""

import re

from shortlog_core import events as ev
from shortlog_core.formats.peers.content import text_of
from shortlog_core.formats.peers.reader import Reader
from shortlog_core.tools.calls.registry import use_of
from shortlog_core.tools.spec import Use

_TAIL_CHARS = 200  # only this many characters at the end of an output are searched for how the call ended
_EXIT_CODE = re.compile(r"\s*Command exited with code (\d+)\s*\Z")
_INTERRUPTED = re.compile(r"(?:Command|Operation) aborted\s*\Z|\ASkipped due to")
_COMMAND_FAILED = re.compile(r"Command (?:failed|timed out[^\n]*)\s*\Z|\ACommand failed\n")
_NUMBERED_LINE = re.compile(r"^(?P<sign>[ +-]) *\d+ ", re.MULTILINE)  # a line of pi's diffs: "+ 12 text"


class Pi(Reader):
    @staticmethod
    def knows(record: ev.Json) -> bool:
        if record.get("type") == "message":  # needed for a file that has lost its opening "session" record
            message = record.get("message")
            return isinstance(message, dict) and "role" in message
        is_shortlogs = "format" in record  # shortlog's own first record is similar, but has a "format"
        return record.get("type") == "session" and "cwd" in record and not is_shortlogs

    def read(self, record: ev.Json) -> None:
        match record.get("type"):
            case "session":
                self.set_root(record.get("cwd"))
            case "compaction":
                self.add_summary(record.get("summary", ""))
            case "branch_summary" if record.get("summary"):
                self.timeline.add(ev.Told(text=f"[Of a branch that was left: {record['summary']}]", time=self.time))
            case "message":
                self._read_message(record["message"])

    def _read_message(self, message: ev.Json) -> None:
        match message.get("role"):
            case "user":
                self.add_user_message(text_of(message["content"]))
            case "assistant":
                self._read_reply(message["content"])
                if message.get("stopReason") == "aborted":
                    self.end_turn("interrupted")
            case "toolResult":
                self._read_result(message)

    def _read_reply(self, blocks: list[ev.Json]) -> None:
        reply = self.new_reply()
        reply.text = text_of(blocks)
        for block in blocks:
            if block.get("type") == "toolCall":
                self.add_call(reply, block["id"], block["name"], block.get("arguments", {}))

    def _read_result(self, message: ev.Json) -> None:
        their_id = message["toolCallId"]
        call = self.pending_call(their_id)
        if call is None:
            return
        use = use_of(call)
        is_command = use.spec.kind == "execute"
        output = text_of(message["content"])
        status = _status(output, is_command, is_error=bool(message.get("isError")))
        exit_code = None
        if is_command and (trailer := _EXIT_CODE.search(output[-_TAIL_CHARS:])):
            exit_code = int(trailer[1])
            output = output.removesuffix(trailer[0])
        elif is_command and status == "ok":
            exit_code = 0
        changes = []
        if use.spec.kind == "edit":
            patch = _patch(use, message.get("details") or {})
            changes.append(self.partial_change(use.text("file_path"), patch))
        self.add_result(their_id, output=output, status=status, exit_code=exit_code, changes=changes)


def _status(output: str, is_command: bool, is_error: bool) -> ev.Status:
    tail = output[-_TAIL_CHARS:]
    if _INTERRUPTED.search(tail):
        return "interrupted"
    # Older versions of pi do not set `isError` for a failed command, so look at the output too.
    if is_command and (_EXIT_CODE.search(tail) or _COMMAND_FAILED.search(output)):
        return "failed"
    return "failed" if is_error else "ok"


def _patch(use: Use, details: ev.Json) -> str:
    """The lines that an edit or a write changed, in the form of a unified diff."""
    if details.get("patch"):
        patch: str = details["patch"]
        return patch
    diff = _NUMBERED_LINE.sub(r"\g<sign>", details.get("diff", ""))  # "+ 12 text" becomes "+text"
    if diff:
        return diff
    # This is a write. pi does not record the old contents of an overwritten file, so every line counts as added.
    return "".join(f"+{line}\n" for line in use.text("content").splitlines())
