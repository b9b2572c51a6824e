"""Reading Claude Code's session files.

Each content block has its own record, and the records that share a message id make up one reply.
"""

import re

from shortlog_core import events as ev
from shortlog_core.formats.peers.content import is_injected, text_of
from shortlog_core.formats.peers.reader import Reader

# If a call was not allowed to run, its output begins with one of these.
_REFUSALS = (
    "The user doesn't want to",
    "Permission to use",
    "Permission for this",
    "Claude requested permissions",
    "This command requires approval",
    "Sibling tool call errored",
    "Cancelled: parallel",
    "<tool_use_error>Sibling tool call errored",
    "<tool_use_error>Cancelled: parallel",
)
# Claude Code puts "[Request interrupted" and <command-name> within this many characters of the start of a text. A later
# occurrence is only a quotation.
_INTERRUPTION_WITHIN = 80
_COMMAND_WITHIN = 500
_EXIT_CODE = re.compile(r"Exit code (\d+)\n?")
_COMMAND_NAME = re.compile(r"<command-name>(.*?)</command-name>")
_COMMAND_ARGUMENTS = re.compile(r"<command-args>(.*?)</command-args>", re.DOTALL)


class Claude(Reader):
    # Whether the whole file is a subagent's. The first message decides; until then this is None.
    _is_subagents_file: bool | None = None

    @staticmethod
    def knows(record: ev.Json) -> bool:
        message = record.get("message")
        return record.get("type") in ("user", "assistant") and isinstance(message, dict) and "content" in message

    def read(self, record: ev.Json) -> None:
        if record.get("subtype") == "turn_duration":
            self.end_turn()
        is_message = self.knows(record)
        if not is_message or record.get("isMeta"):
            return
        from_subagent = bool(record.get("isSidechain"))
        if self._is_subagents_file is None:
            self._is_subagents_file = from_subagent
        if from_subagent and not self._is_subagents_file:  # in a main session's file, subagents' records are skipped
            return
        self.set_root(record.get("cwd"))
        if record["type"] == "assistant":
            self._read_reply(record["message"])
        else:
            self._read_user_record(record)

    def _read_reply(self, message: ev.Json) -> None:
        message_id = message.get("id")
        reply = self.reply_for(message_id) if message_id else self.new_reply()
        reply.text += text_of(message["content"])
        for block in _blocks(message["content"], "tool_use"):
            self.add_call(reply, block["id"], block["name"], block.get("input", {}))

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
            self.add_user_message(_typed_text(content))

    def _read_result(self, block: ev.Json, details: ev.Json) -> None:
        output = text_of(block.get("content"))
        status = _status(output, details, is_error=bool(block.get("is_error")))
        exit_code = None
        if status == "ok" and "stdout" in details:  # a command that succeeded; its exit code is not recorded
            exit_code = 0
        elif status == "failed" and (heading := _EXIT_CODE.match(output)):
            exit_code = int(heading[1])
            output = output[heading.end() :]
        changes = []
        if "structuredPatch" in details and "filePath" in details:
            changes.append(self._change(details))
        self.add_result(block["tool_use_id"], output=output, status=status, exit_code=exit_code, changes=changes)

    def _change(self, details: ev.Json) -> ev.FileChange:
        """The change that a call made: with full contents if the record allows, or else only as hunks."""
        path = details["filePath"]
        if details.get("type") == "create":
            return self.whole_change(path, before=None, after=details["content"])
        before = details.get("originalFile", details.get("originalFileContents"))
        if before is not None and "content" in details:
            return self.whole_change(path, before=before, after=details["content"])
        # Replay the edits to get the new contents. That is not possible if the user modified the proposed edits.
        if before is not None and not details.get("userModified"):
            after = _edited(before, _edits(details))
            if after is not None:
                return self.whole_change(path, before=before, after=after)
        return self.partial_change(path, _unified(details["structuredPatch"]))


def _blocks(content: object, kind: str) -> list[ev.Json]:
    if not isinstance(content, list):
        return []
    return [block for block in content if block.get("type") == kind]


def _status(output: str, details: ev.Json, is_error: bool) -> ev.Status:
    if is_error and output.startswith(_REFUSALS):
        return "refused"
    if details.get("interrupted"):
        return "interrupted"
    if is_error and "[Request interrupted by user" in output[:_INTERRUPTION_WITHIN]:
        return "interrupted"
    return "failed" if is_error else "ok"


def _edits(details: ev.Json) -> list[ev.Json]:
    """The replacements that an Edit or a MultiEdit made, in MultiEdit's form."""
    single = {
        "old_string": details.get("oldString"),
        "new_string": details.get("newString"),
        "replace_all": details.get("replaceAll"),
    }
    return details.get("edits") or [single]


def _edited(text: str, edits: list[ev.Json]) -> str | None:
    """The text after the edits, or None if one of them does not apply."""
    for edit in edits:
        old = edit["old_string"]
        if old is None or old not in text:
            return None
        if edit.get("replace_all"):
            text = text.replace(old, edit["new_string"])
        else:
            text = text.replace(old, edit["new_string"], 1)
    return text


def _unified(hunks: list[ev.Json]) -> str:
    """Claude Code's `structuredPatch` as the text of a unified diff."""
    lines = []
    for hunk in hunks:
        lines.append("@@ -{oldStart},{oldLines} +{newStart},{newLines} @@".format(**hunk))
        lines.extend(hunk["lines"])
    return "\n".join(lines)


def _typed_text(content: object) -> str:
    """The text that the user typed in a message, without the blocks that Claude Code added."""
    if not isinstance(content, list):
        return _typed_text_of_block(text_of(content))
    texts = [_typed_text_of_block(text_of([block])) for block in content]
    return "\n".join(text for text in texts if text)


def _typed_text_of_block(text: str) -> str:
    """One block as the user typed it, or "" if Claude Code added it."""
    command = _COMMAND_NAME.search(text[:_COMMAND_WITHIN])
    if command:  # a slash command, which is stored as XML tags
        arguments = _COMMAND_ARGUMENTS.search(text)
        typed_arguments = arguments[1] if arguments else ""
        return f"{command[1]} {typed_arguments}"
    if is_injected(text) or text.startswith("[Request interrupted"):
        return ""
    return text
