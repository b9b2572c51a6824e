"""What a hook reads and what its answer means, as in Claude Code."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.errors import ToolError
from shortlog_core.permissions.policy import Decision
from shortlog_core.settings.hooks import Hook
from shortlog_core.text import clip, one_line
from shortlog_core.tools import patches
from shortlog_core.tools.registry import use_of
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
_OUTPUT_IS_CONTEXT = ("SessionStart", "UserPromptSubmit")
_STRICTEST_FIRST = ("ask", "allow")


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


class Said(NamedTuple):
    """What one hook, or all for an event, came to."""

    block: str = ""  # the reason
    permission: str = ""  # allow or ask
    why_ask: str = ""
    context: str = ""  # for the model
    arguments: ev.Json | None = None
    stop: str = ""  # why the turn is to end
    notices: tuple[ev.Notice, ...] = ()

    def overrule(self, decision: Decision) -> Decision:
        """A hook cannot lift a deny rule, plan mode, or a rule that says to ask."""
        if decision.verdict == "deny":
            return decision
        if self.permission == "ask":
            return Decision("ask", f"a hook says to ask{self.why_ask and ': '}{one_line(self.why_ask)}")
        return Decision("allow") if self.permission == "allow" and decision.grant else decision


def read_answer(hook: Hook, exit_code: int | None, stdout: str, stderr: str) -> Said:
    """`exit_code` is None if it timed out."""
    name = f"The {hook.event} hook `{one_line(hook.command, 60)}`"
    stdout, stderr = stdout.strip(), clip(stderr.strip(), limits.HOOK_OUTPUT_CHARS)
    if exit_code == 2:
        return Said(block=stderr or f"{name} blocked it.")
    if exit_code != 0:
        how = f"timed out after {hook.timeout:g} s" if exit_code is None else f"failed with exit code {exit_code}"
        text = f"{name} {how}. {one_line(stderr.rpartition(chr(10))[2])}".strip()
        return Said(block=text if hook.failure_blocks else "", notices=(ev.Notice(text=text, level="warning"),))
    try:
        return _of_json(json.loads(stdout), name) if stdout.startswith("{") else _of_text(hook, stdout)
    except (ValueError, AttributeError, RecursionError):
        warning = ev.Notice(text=f"{name} printed JSON that cannot be read.", level="warning")
        return _of_text(hook, stdout)._replace(notices=(warning,))


def _of_text(hook: Hook, stdout: str) -> Said:
    return Said(context=clip(stdout, limits.HOOK_OUTPUT_CHARS) if hook.event in _OUTPUT_IS_CONTEXT else "")


def _of_json(answer: ev.Json, name: str) -> Said:
    specific = answer.get("hookSpecificOutput") or {}
    older = {"block": "deny", "deny": "deny", "approve": "allow"}.get(str(answer.get("decision")))
    verdict = specific.get("permissionDecision") or older
    reason = clip(str(specific.get("permissionDecisionReason") or answer.get("reason") or ""), limits.HOOK_OUTPUT_CHARS)
    return Said(
        block=(reason or f"{name} blocked it.") if verdict == "deny" else "",
        permission=verdict if verdict in ("allow", "ask") else "",
        why_ask=reason if verdict == "ask" else "",
        context=clip(str(specific.get("additionalContext") or ""), limits.HOOK_OUTPUT_CHARS),
        arguments=specific["updatedInput"] if isinstance(specific.get("updatedInput"), dict) else None,
        stop=str(answer.get("stopReason") or f"{name} ended the turn.") if answer.get("continue") is False else "",
        notices=(ev.Notice(text=str(answer["systemMessage"])),) if answer.get("systemMessage") else (),
    )


def combined(answers: Sequence[Said]) -> Said:
    def joined(field: str) -> str:
        return "\n".join(dict.fromkeys(filter(None, (getattr(each, field) for each in answers))))

    permissions = {each.permission for each in answers}
    return Said(
        joined("block"),
        next((each for each in _STRICTEST_FIRST if each in permissions), ""),
        joined("why_ask"),
        joined("context"),
        next((each.arguments for each in reversed(answers) if each.arguments is not None), None),
        joined("stop"),
        tuple(notice for each in answers for notice in each.notices),
    )
