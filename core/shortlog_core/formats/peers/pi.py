"""pi: a row for each message, and a batch is the calls in one."""

import re
from collections.abc import Iterator

from shortlog_core import events as ev
from shortlog_core.formats.peers.reader import Reader, text_of
from shortlog_core.tools.calls.registry import use_of


class Pi(Reader):
    agent = "pi"

    @staticmethod
    def knows(record: ev.Json) -> bool:
        if record.get("type") == "message":  # its first line is lost
            return isinstance(record.get("message"), dict) and "role" in record["message"]
        return record.get("type") == "session" and "cwd" in record and "format" not in record

    def read(self, record: ev.Json) -> None:
        message = record["message"] if record.get("type") == "message" else {}
        if record.get("type") == "session":
            self.start(record.get("cwd"))
        elif record.get("type") == "compaction":
            self.summary(record.get("summary", ""))
        elif message.get("role") == "user":
            self.user(text_of(message["content"]))
        elif message.get("role") == "assistant":
            reply = self.reply(object())
            reply.text = text_of(message["content"])
            for block in (each for each in message["content"] if each.get("type") == "toolCall"):
                self.call(reply, block["id"], block["name"], block.get("arguments", {}))
        elif message.get("role") == "toolResult" and (found := self.awaiting(message["toolCallId"])):
            self._result(found[1], message)

    def _result(self, call: ev.ToolCall, message: ev.Json) -> None:
        output, is_command = text_of(message["content"]), use_of(call).spec.kind == "execute"
        # Older versions do not count a failed command as an error.
        code = re.search(r"\s*Command exited with code (\d+)\s*\Z", output[-200:]) if is_command else None
        status: ev.Status = "failed" if message.get("isError") or code else "ok"
        if re.search(r"(?:Command|Operation) aborted\s*\Z|\ASkipped due to", output[-200:]):
            status = "interrupted"
        elif is_command and re.search(r"Command (?:failed|timed out[^\n]*)\s*\Z|\ACommand failed\n", output):
            status = "failed"
        exit_code = int(code[1]) if code else 0 if is_command and status == "ok" else None
        changes = (*self._changes(call, message.get("details") or {}),)
        self.result(message["toolCallId"], output.removesuffix(code[0] if code else ""), status, exit_code, changes)

    def _changes(self, call: ev.ToolCall, details: ev.Json) -> Iterator[ev.FileChange]:
        """Of a file that is written whole, it does not say what was there before."""
        use = use_of(call)
        if use.spec.kind == "edit":
            written = "".join(f"+{line}\n" for line in use.text("content").splitlines())
            yield self.partial_change(
                use.text("file_path"),
                details.get("patch") or re.sub(r"(?m)^([ +-]) *\d+ ", r"\1", details.get("diff", "")) or written,
            )
