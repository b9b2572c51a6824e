"""Gemini CLI: a row for each reply with its calls' results inside, written again whenever it changes."""

import hashlib
import re
from collections.abc import Iterator

from shortlog_core import events as ev
from shortlog_core.changes.undo import parents
from shortlog_core.formats.peers.reader import Reader, is_injected, text_of
from shortlog_core.permissions.rules import inside
from shortlog_core.tools.calls.registry import spec_of, use_of


class Gemini(Reader):
    agent = "gemini"

    def __init__(self, folder: str) -> None:
        super().__init__(folder)
        self._project = ""  # the folder is named only by its hash
        self._seen: set[str] = set()
        self._last_reply = ""
        self._guessed = False

    @staticmethod
    def knows(record: ev.Json) -> bool:
        return "projectHash" in record or record.get("type") == "gemini"

    def read(self, record: ev.Json) -> None:
        self._project = record.get("projectHash", self._project)
        for row in record.get("$set", record).get("messages", ()):
            self.feed(row)
        row_id, calls = str(record.get("id")), record.get("toolCalls") or ()
        if record.get("type") == "user" and row_id not in self._seen:
            self.user(
                "" if is_injected(text := text_of(record.get("displayContent") or record.get("content"))) else text
            )
        elif record.get("type") == "gemini":
            fresh = [call for call in calls if f"{row_id} {call['id']}" not in self._seen]
            if fresh or row_id not in self._seen or (row_id == self._last_reply and not calls):
                reply, self._last_reply = self.reply(row_id), row_id
                reply.text = text_of(record.get("content"))
                for call in fresh:
                    self._find_folder(call.get("args") or {})
                    self.call(reply, call["id"], call["name"], call.get("args", {}))
                    self._seen.add(f"{row_id} {call['id']}")
            for call in (each for each in calls if each.get("status") in ("success", "error", "cancelled")):
                take_result(self, call["id"], call.get("result"), call["status"], call.get("resultDisplay"))
        self._seen.add(row_id)

    def _find_folder(self, args: ev.Json) -> None:
        path = str(args.get("file_path") or args.get("absolute_path") or args.get("dir_path") or "")
        for folder in (self.root, path, *parents(path)):
            if hashlib.sha256(folder.encode(errors="replace")).hexdigest() == self._project:
                self.start(folder)
        if (
            path.startswith("/") and not inside(path, self.root) and not self._guessed
        ):  # paths that someone has rewritten
            self._guessed = True
            self.start(parents(path)[0] if parents(path) else "", certain=False)


def take_result(reader: Reader, their_id: str, parts: object, said: object, display: object) -> None:
    """Qwen Code's results have this form too."""
    if not (found := reader.awaiting(their_id)):
        return
    responses = (
        (part["functionResponse"] for part in parts if "functionResponse" in part) if isinstance(parts, list) else ()
    )
    response = next((each.get("response") or {} for each in responses), {})
    output = str(response.get("error") or response.get("output") or (display if isinstance(display, str) else ""))
    details = display if isinstance(display, dict) else {}
    status: ev.Status = (
        "failed" if said == "error" or "error" in response or details.get("status") == "failed" else "ok"
    )
    if "cancelled" in (said, details.get("status")):
        status = "refused" if re.search(r"denied|did not allow", output[:200]) else "interrupted"
    exit_code = None
    if spec_of(found[1].name).kind == "execute" and status in ("ok", "failed"):
        output, exit_code, ended = _command_output(output)
        status = "failed" if ended else status
    reader.result(their_id, output, status, exit_code, (*_changes(reader, found[1], details, output),))


def _command_output(text: str) -> tuple[str, int | None, bool]:
    """What it printed, its exit code, and whether it was ended. A failed command's status is "success"."""
    text = re.sub(r"\A<untrusted_context>\n|\n</untrusted_context>\Z", "", text)
    if not (start := re.match(r"(?s)(?:Command: .*?\nDirectory: [^\n]*\n)?(?:Output|Stdout): ", text)):
        return text, None, bool(re.match(r"Command (?:timed out|was automatically cancelled)", text))
    field = r"\n(?:Error|Exit Code|Signal|Background PIDs|Process Group PGID): [^\n]*"
    trailer = "".join(re.findall(rf"(?:{field})+(?:\n\n[^\n]*)?\n?\Z", text[-2000:]))
    code, signal = re.search(r"Exit Code: (-?\d+)", trailer), re.search(r"Signal: (?!\(none\)|0)", trailer)
    output = text[start.end() : len(text) - len(trailer)]
    return "" if output == "(empty)" else output, int(code[1]) if code else None if signal else 0, bool(signal)


def _changes(reader: Reader, call: ev.ToolCall, details: ev.Json, output: str) -> Iterator[ev.FileChange]:
    use = use_of(call)
    path = details.get("filePath") or use.text("file_path")
    created = details.get("isNewFile") or bool(re.match(r"Successfully created|Created new file", output))
    if isinstance(details.get("newContent"), str):
        yield reader.whole_change(path, None if created else details.get("originalContent"), details["newContent"])
    elif use.spec.kind == "edit" and created and "content" in use.args:
        yield reader.whole_change(path, None, use.text("content"))
    elif use.spec.kind == "edit":
        yield reader.partial_change(path, details.get("fileDiff", ""))
