"""The JSON that a hook gets as input. It follows Claude Code's format, so that Claude Code's hooks work here."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.errors import ToolError
from shortlog_core.settings.hooks import Hook
from shortlog_core.tools import patches
from shortlog_core.tools.calls.registry import use_of
from shortlog_core.tools.spec import Use

# From shortlog's names to Claude Code's: permission modes, tools and tool arguments.
MODES = {"plan": "plan", "default": "default", "auto-edit": "acceptEdits", "yolo": "bypassPermissions"}
_CLAUDE_TOOLS = {
    "read_file": "Read",
    "write_file": "Write",
    "edit": "Edit",
    "run_shell_command": "Bash",
    "grep_search": "Grep",
    "glob": "Glob",
    "list_directory": "LS",
    "agent": "Agent",
    "web_fetch": "WebFetch",
    "todo_write": "TodoWrite",
    "ask_user_question": "AskUserQuestion",
    "exit_plan_mode": "ExitPlanMode",
}
_CLAUDE_ARGUMENTS = {"is_background": "run_in_background", "ignore_case": "-i"}
_PATCH = "apply_patch"
_LIST_OF_NAMES = r"[\w|, -]+"  # a matcher such as "Edit|Write" or "Edit, Write"
_BETWEEN_NAMES = r" *[|,] *"

_Absolute = Callable[[str], str]  # makes a path absolute


class Call(NamedTuple):
    """A call as Claude Code would have made it."""

    names: tuple[str, ...]  # every tool name that a matcher may use, with Claude Code's name first
    input: ev.Json

    @property
    def name(self) -> str:
        return self.names[0]

    def fields(self, call_id: str) -> ev.Json:
        return {"tool_name": self.name, "tool_input": self.input, "tool_use_id": call_id}


def calls_of(use: Use, absolute: _Absolute) -> list[Call]:
    """A tool call in the form that hooks get.

    A patch becomes one Edit or Write for each of its files, so that a hook that guards paths applies to it too.
    """
    spec = use.spec
    if spec.name == _PATCH:
        return list(_edits_in(use.text("patch"), absolute))
    if spec.name not in _CLAUDE_TOOLS:  # such as an MCP tool, which keeps its own names
        return [Call((spec.name, *spec.aliases), dict(use.args))]
    arguments = {_CLAUDE_ARGUMENTS.get(name, name): value for name, value in use.args.items()}
    if "file_path" in arguments:
        arguments["file_path"] = absolute(use.text("file_path"))
    return [Call((_CLAUDE_TOOLS[spec.name], spec.name, *spec.aliases), arguments)]


def _edits_in(patch: str, absolute: _Absolute) -> Iterator[Call]:
    try:
        files = patches.parse(patch)
    except ToolError:  # a malformed patch edits nothing
        return
    for file in files:
        yield _edit_of(file, absolute(file.path))
        if file.moved_to:  # a rename counts as an edit of both paths
            yield _edit_of(file, absolute(file.moved_to))


def _edit_of(file: patches.FilePatch, path: str) -> Call:
    if file.action == "Add":
        return Call(("Write", "write_file", _PATCH), {"file_path": path, "content": file.content})
    # The old text is the context and "-" lines of the hunks, and the new text is the context and "+" lines.
    old = "\n".join(line for hunk in file.hunks for line in hunk.old_lines)
    new = "\n".join(line for hunk in file.hunks for line in hunk.new_lines)
    return Call(("Edit", "edit", _PATCH), {"file_path": path, "old_string": old, "new_string": new})


def matches(hook: Hook, names: Sequence[str]) -> bool:
    """Whether the hook's matcher matches one of these names.

    A matcher like "Edit|Write" lists exact names. Any other matcher is an unanchored regular expression.
    """
    if not names:  # matchers do not apply to this event
        return True
    if re.fullmatch(_LIST_OF_NAMES, hook.matcher):
        listed = re.split(_BETWEEN_NAMES, hook.matcher.strip())
        return any(name in listed for name in names)
    return any(re.search(hook.matcher, name) for name in names)


def outcome_fields(call: Call, result: ev.ToolResult) -> ev.Json:
    """The fields of a hook's input that describe the call's result."""
    if result.status != "ok":
        if result.exit_code:
            return {"error": f"Exit code {result.exit_code}\n{result.output}"}
        return {"error": result.output}
    response: ev.Json = {"success": True}
    if "file_path" in call.input:
        response["filePath"] = call.input["file_path"]
    if call.name == "Bash":  # a result has one combined output, so all of it is given as stdout
        response |= {"stdout": result.output, "stderr": "", "interrupted": False}
    else:
        response["output"] = result.output
    return {"tool_response": response}


def transcript_row(event: ev.Stored, absolute: _Absolute) -> ev.Json | None:
    """The event as a row of a Claude Code transcript, or None for an event that transcripts leave out."""
    match event:
        case ev.UserMessage():
            return _row("user", event.text, event.time)
        case ev.AssistantMessage():
            return _row("assistant", list(_blocks_of(event, absolute)), event.time)
        case ev.ToolResult():
            block = {
                "type": "tool_result",
                "tool_use_id": event.call_id,
                "content": event.output,
                "is_error": event.status != "ok",
            }
            return _row("user", [block], event.time)
    return None


def _blocks_of(message: ev.AssistantMessage, absolute: _Absolute) -> Iterator[ev.Json]:
    if message.text:
        yield {"type": "text", "text": message.text}
    for ours in message.calls:
        for theirs in calls_of(use_of(ours), absolute):
            yield {"type": "tool_use", "id": ours.id, "name": theirs.name, "input": theirs.input}


def _row(role: str, content: object, time: float) -> ev.Json:
    timestamp = datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds")
    return {"type": role, "timestamp": timestamp, "message": {"role": role, "content": content}}
