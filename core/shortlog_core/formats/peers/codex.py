"""Codex: the model's own items, and beside them events that say more of what each call did."""

import json
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress

from shortlog_core import events as ev
from shortlog_core.errors import ToolError
from shortlog_core.formats.peers.reader import PeerReply, Reader, is_injected, text_of
from shortlog_core.tools import patches
from shortlog_core.tools.calls.registry import spec_of, use_of

_REFUSED = r"(?:exec command|patch) rejected|.{0,80}rejected by user|approval policy is"
_NEVER_RAN = (
    r"\w+ (?:verification )?failed|failed (?:in sandbox|to )|execution error|unsupported|error:|err:|Script failed"
)


class Codex(Reader):
    agent = "codex"

    def __init__(self, folder: str) -> None:
        super().__init__(folder)
        self._round = 0  # older files do not say which items are one reply: those between two outputs are
        self._details: dict[str, ev.Json] = {}
        self._processes: dict[str, ev.ToolCall] = {}  # commands that outlived their call, by session id
        self._printed: dict[str, str] = {}
        self._script: tuple[PeerReply, str] | None = None  # a running `exec` call, which makes calls of its own

    @staticmethod
    def knows(record: ev.Json) -> bool:
        return record.get("type") in ("session_meta", "response_item") or record.get("record_type") == "state"

    def read(self, record: ev.Json) -> None:
        item, kind = record.get("payload", record), record.get("type")
        if kind in ("session_meta", "turn_context"):
            self.start(item.get("cwd"))
        elif kind == "event_msg":
            self._event(item)
        elif kind == "compacted":
            self.summary(item.get("message", ""))
        elif kind == "response_item" or item is record:
            self._item(item, (record.get("metadata") or {}).get("sampled_through_sequence"), bare=item is record)

    def _event(self, event: ev.Json) -> None:
        item = event.get("item") or event
        if item.get("type") in ("user_message", "UserMessage") and item.get("kind") in (None, "plain"):
            self._round += 1
            self.user(text_of(item.get("message") or item.get("content")))
        elif item.get("type") in ("task_complete", "turn_aborted"):
            self.turn_ended()
        elif item.get("type") in (
            "CommandExecution",
            "FileChange",
            "McpToolCall",
            "exec_command_end",
            "patch_apply_end",
            "mcp_tool_call_end",
        ):
            their_id = item.get("call_id") or item.get("id") or ""
            if self.awaiting(their_id):
                self._details[their_id] = item
            elif self._script and "item" in event:
                self._inner_call(*self._script, their_id, item)

    def _item(self, item: ev.Json, sequence: object, bare: bool) -> None:
        kind, key = str(item.get("type")), (self._round, None) if sequence is None else sequence
        if kind == "message" and item.get("role") == "assistant":
            self.reply(key).text += text_of(item.get("content"))
        elif kind == "message" and item.get("role") == "user" and bare:
            text, self._round = text_of(item.get("content")), self._round + 1
            self.start(found[1] if (found := re.search(r"(?:<cwd>|working directory: )([^<\n]+)", text)) else None)
            self.user("" if is_injected(text) else text)
        elif kind.endswith("_call"):
            their_id = item.get("call_id") or item.get("id") or ""
            name, args = _call(item)
            self.call(reply := self.reply(key), their_id, name, args)
            self._script = (reply, their_id) if name == "exec" else self._script
            if not item.get("call_id"):  # the provider ran it, and no output follows
                self.result(their_id, "", "failed" if item.get("status") == "failed" else "ok")
        elif kind.endswith("_output") and "call_id" in item:
            self._round += 1
            self._output(item["call_id"], item.get("output"))

    def _inner_call(self, reply: PeerReply, script_id: str, their_id: str, item: ev.Json) -> None:
        """Its script says "completed" whatever came of these, so they take its place."""
        reply.calls.pop(script_id, None)
        if "command" in item:
            self.call(reply, their_id, "exec_command", {"cmd": _command(item["command"])})
        elif "changes" in item:
            headings = "".join(f"*** {each['type'].title()} File: {path}\n" for path, each in item["changes"].items())
            self.call(reply, their_id, "apply_patch", {"patch": f"*** Begin Patch\n{headings}*** End Patch"})
        else:
            self.call(reply, their_id, f"mcp__{item.get('server')}__{item.get('tool')}", item.get("arguments") or {})
        self._details[their_id] = item
        self._output(their_id, item.get("stdout") or "")

    def _output(self, their_id: str, given: object) -> None:
        details = self._details.pop(their_id, {})
        if not (found := self.awaiting(their_id)):
            return
        call, (output, exit_code, process) = found[1], _unwrapped(given)
        output, exit_code = details.get("aggregated_output") or output, details.get("exit_code", exit_code)
        status: ev.Status = "failed" if exit_code or _failed(details) else "ok"
        if exit_code is None and not process:
            if details.get("status") == "declined" or re.match(_REFUSED, output):
                status = "refused"
            elif re.match(r"(?:Wall time.*\n)?aborted", output):
                status = "interrupted"
            elif re.match(_NEVER_RAN, output):
                status = "failed"
        command = self._processes.get(str(call.args.get("session_id")))
        if process and exit_code is None:
            command = self._processes.setdefault(process, command or call)
            self._printed[process] = self._printed.get(process, "")[-10_000:] + output
        else:  # the verdict needs all that it printed
            output = self._printed.pop(str(call.args.get("session_id")), "") + output
        self.result(their_id, output, status, exit_code, (*self._changes(call, details),), command)

    def _changes(self, call: ev.ToolCall, details: ev.Json) -> Iterator[ev.FileChange]:
        for path, change in (details.get("changes") or {}).items():
            if change.get("type") in ("add", "delete"):
                sides = (None, change.get("content", ""))
                yield self.whole_change(path, *(sides if change["type"] == "add" else sides[::-1]))
            else:
                yield self.partial_change(path, "" if change.get("move_path") else change.get("unified_diff", ""))
        if not details.get("changes") and spec_of(call.name).kind == "edit":
            with suppress(ToolError):
                for file in patches.parse(use_of(call).text("patch")):
                    lines = "\n".join(line for hunk in file.hunks for line in ("@@", *hunk.lines))
                    added = file.action == "Add"
                    yield (
                        self.whole_change(file.path, None, file.content)
                        if added
                        else self.partial_change(file.path, lines)
                    )


def _call(item: ev.Json) -> tuple[str, object]:
    name = item.get("name") or item["type"].removesuffix("_call").removeprefix("local_")
    name = f"{item['namespace']}__{name}" if str(item.get("namespace")).startswith("mcp__") else name
    args = item.get("arguments") or item.get("input") or item.get("action") or {}
    if isinstance(args, str):
        try:
            args = json.loads(args)
        except ValueError:
            args = {"input": args}
    words = args.get("command") if isinstance(args, dict) else None
    if isinstance(words, list | str):
        patch = re.match(r"(?s)apply_?patch\b.*?(\*\*\* Begin Patch.*\*\*\* End Patch)", _command(words))
        patch_text = words[1] if patch and len(words) == 2 else patch[1] if patch else ""
        return ("apply_patch", {"patch": patch_text}) if patch else (name, {**args, "command": _command(words)})
    return name, args


def _command(words: list[str] | str) -> str:
    if isinstance(words, str):
        return words
    return words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else shlex.join(words)


def _unwrapped(given: object) -> tuple[str, int | None, str]:
    """The output, the exit code, and the id of a process that is still running."""
    text = text_of(given.get("content") if isinstance(given, dict) else given)
    if text.startswith('{"output"'):
        with suppress(ValueError, KeyError):
            return (whole := json.loads(text))["output"], whole["metadata"]["exit_code"], ""
    head, found, output = text.partition("\nOutput:\n")
    if code := re.search(r"(?m)^(?:Exit code:|Process exited with code) (-?\d+)$", head if found else ""):
        return output, int(code[1]), ""
    if running := re.search(r"(?m)^Process running with session ID (\d+)$", head):
        return output, None, running[1]
    denied = re.match(r"failed in sandbox.*?exit code: (\d+), stdout: ", text)
    return (text[denied.end() :].removesuffix(", stderr: "), int(denied[1]), "") if denied else (text, None, "")


def _failed(details: ev.Json) -> bool:
    result = details.get("result") or {}
    refused = "Err" in result or (result.get("Ok") or result).get("isError")
    return details.get("status") == "failed" or details.get("success") is False or bool(refused)
