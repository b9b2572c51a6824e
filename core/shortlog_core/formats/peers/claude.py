"""Claude Code: a row for each block, and a batch is the rows that share a message's id."""

import re
from collections.abc import Iterator

from shortlog_core import events as ev
from shortlog_core.formats.peers.reader import Reader, is_injected, text_of

_REFUSED = (
    r"The user doesn't want to|Permission (?:to use|for this)|Claude requested permissions"
    r"|This command requires approval|(?:<tool_use_error>)?(?:Sibling tool call errored|Cancelled: parallel)"
)


class Claude(Reader):
    agent = "claude"
    _subagent: bool | None = None  # whether the file is a subagent's own

    @staticmethod
    def knows(record: ev.Json) -> bool:
        message = record.get("message")
        return record.get("type") in ("user", "assistant") and isinstance(message, dict) and "content" in message

    def read(self, record: ev.Json) -> None:
        if record.get("subtype") == "turn_duration":
            self.turn_ended()
        if not self.knows(record) or record.get("isMeta"):
            return
        self._subagent = bool(record.get("isSidechain")) if self._subagent is None else self._subagent
        if record.get("isSidechain") and not self._subagent:
            return
        self.start(record.get("cwd"))
        content = record["message"]["content"]
        blocks = content if isinstance(content, list) else []
        if record["type"] == "assistant":
            reply = self.reply(record["message"].get("id") or object())
            reply.text += text_of(content)
            for block in (each for each in blocks if each.get("type") == "tool_use"):
                self.call(reply, block["id"], block["name"], block.get("input", {}))
        elif results := [each for each in blocks if each.get("type") == "tool_result"]:
            for block in results:
                self._result(block, record.get("toolUseResult"))
        elif record.get("isCompactSummary"):
            self.summary(text_of(content))
        else:
            texts = [text_of([each]) for each in blocks] if blocks else [text_of(content)]
            self.user("\n".join(filter(None, map(_typed, texts))))

    def _result(self, block: ev.Json, details: object) -> None:
        output, details = text_of(block.get("content")), details if isinstance(details, dict) else {}
        status: ev.Status = "failed" if block.get("is_error") else "ok"
        if status == "failed" and re.match(_REFUSED, output):
            status = "refused"
        elif details.get("interrupted") or (status == "failed" and "[Request interrupted by user" in output[:80]):
            status = "interrupted"
        code = re.match(r"Exit code (\d+)\n?", output) if status == "failed" else None
        exit_code = int(code[1]) if code else 0 if "stdout" in details and status == "ok" else None
        self.result(
            block["tool_use_id"], output[code.end() if code else 0 :], status, exit_code, (*self._changes(details),)
        )

    def _changes(self, details: ev.Json) -> Iterator[ev.FileChange]:
        if "structuredPatch" not in details or "filePath" not in details:
            return
        path, before = details["filePath"], details.get("originalFile", details.get("originalFileContents"))
        if details.get("type") == "create" or (before is not None and "content" in details):
            yield self.whole_change(path, None if details.get("type") == "create" else before, details["content"])
            return
        edits = details.get("edits") or [
            {
                "old_string": details.get("oldString"),
                "new_string": details.get("newString"),
                "replace_all": details.get("replaceAll"),
            }
        ]
        if before is not None and not details.get("userModified") and (after := _edited(before, edits)) is not None:
            yield self.whole_change(path, before, after)
        else:
            head = "@@ -{oldStart},{oldLines} +{newStart},{newLines} @@"
            lines = (line for hunk in details["structuredPatch"] for line in (head.format(**hunk), *hunk["lines"]))
            yield self.partial_change(path, "\n".join(lines))


def _edited(text: str, edits: list[ev.Json]) -> str | None:
    for edit in edits:
        if edit["old_string"] is None or edit["old_string"] not in text:
            return None
        text = text.replace(edit["old_string"], edit["new_string"], -1 if edit.get("replace_all") else 1)
    return text


def _typed(text: str) -> str:
    if command := re.search(r"<command-name>(.*?)</command-name>", text[:500]):
        arguments = re.search(r"(?s)<command-args>(.*?)</command-args>", text)
        return f"{command[1]} {arguments[1] if arguments else ''}"
    return "" if is_injected(text) or text.startswith("[Request interrupted") else text
