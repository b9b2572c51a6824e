"""What a hook reads, as in Claude Code."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.errors import ToolError
from shortlog_core.settings.hooks import Hook
from shortlog_core.tools import patches
from shortlog_core.tools.calls.registry import use_of
from shortlog_core.tools.spec import Use

MODES = {"plan": "plan", "default": "default", "auto-edit": "acceptEdits", "yolo": "bypassPermissions"}
_NAMES = {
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
_ARGUMENTS = {"is_background": "run_in_background", "ignore_case": "-i"}


class Call(NamedTuple):
    """A call as Claude Code would have made it."""

    names: tuple[str, ...]  # for matchers; the first is for stdin
    input: ev.Json

    def fields(self, call_id: str) -> ev.Json:
        return {"tool_name": self.names[0], "tool_input": self.input, "tool_use_id": call_id}


def calls_of(use: Use, absolute: Callable[[str], str]) -> Iterator[Call]:
    """A patch is an edit of each of its files, so that a guard on paths holds for it."""
    spec = use.spec
    if spec.name != "apply_patch":
        given = (
            {_ARGUMENTS.get(key, key): value for key, value in use.args.items()} if spec.name in _NAMES else use.args
        )
        path = {"file_path": absolute(use.text("file_path"))} if "file_path" in given and spec.name in _NAMES else {}
        yield Call((_NAMES.get(spec.name, spec.name), spec.name, *spec.aliases), given | path)
        return
    with suppress(ToolError):
        for file in patches.parse(use.text("patch")):
            old, new = ("\n".join(line for hunk in file.hunks for line in hunk.side(signs)) for signs in (" -", " +"))
            for each in map(absolute, filter(None, (file.path, file.moved_to))):
                if file.action == "Add":
                    yield Call(("Write", "write_file", spec.name), {"file_path": each, "content": file.content})
                else:
                    yield Call(("Edit", "edit", spec.name), {"file_path": each, "old_string": old, "new_string": new})


def matches(hook: Hook, names: Sequence[str]) -> bool:
    """Plain names must match whole; anything else is a regular expression."""
    if re.fullmatch(r"[\w|, -]+", hook.matcher):
        return not names or bool(set(re.split(r" *[|,] *", hook.matcher.strip())) & set(names))
    return not names or any(re.search(hook.matcher, name) for name in names)


def outcome_fields(call: Call, result: ev.ToolResult) -> ev.Json:
    if result.status != "ok":
        return {"error": f"Exit code {result.exit_code}\n{result.output}" if result.exit_code else result.output}
    path = {"filePath": call.input["file_path"]} if "file_path" in call.input else {}
    command = {"stdout": result.output, "stderr": "", "interrupted": False} if call.names[0] == "Bash" else {}
    return {"tool_response": {"success": True, **path, **(command or {"output": result.output})}}


def transcript_row(event: ev.Stored, absolute: Callable[[str], str]) -> ev.Json | None:
    """Many hooks read the transcript, and know only Claude Code's."""
    content: object
    match event:
        case ev.UserMessage():
            role, content = "user", event.text
        case ev.AssistantMessage():
            calls = ((call.id, each) for call in event.calls for each in calls_of(use_of(call), absolute))
            uses = [{"type": "tool_use", "id": id_, "name": each.names[0], "input": each.input} for id_, each in calls]
            role, content = "assistant", [{"type": "text", "text": event.text}, *uses] if event.text else uses
        case ev.ToolResult():
            result = {"tool_use_id": event.call_id, "content": event.output, "is_error": event.status != "ok"}
            role, content = "user", [{"type": "tool_result", **result}]
        case _:
            return None
    time = datetime.fromtimestamp(event.time, UTC).isoformat(timespec="milliseconds")
    return {"type": role, "timestamp": time, "message": {"role": role, "content": content}}
