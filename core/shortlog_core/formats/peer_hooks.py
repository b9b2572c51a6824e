"""What Claude Code and Codex send to our hook. Every run of the hook imports this, so it imports next to nothing."""

from typing import Any, Literal

from shortlog_core.bash.looking import surely_only_looks

Moment = Literal["prompt", "before", "after", "stop", "cut_short", "other"]
MOMENTS: dict[str, Moment] = {
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before",
    "PostToolUse": "after",
    "PostToolUseFailure": "after",
    "Stop": "stop",
    "StopFailure": "cut_short",
    "Interrupt": "cut_short",
}
COMMAND_TOOLS = ("Bash", "PowerShell")
EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit", "apply_patch")


class HookCall:
    def __init__(self, payload: dict[str, Any]) -> None:
        self._payload = payload
        self.moment = MOMENTS.get(self._text("hook_event_name"), "other")
        self.transcript = self._text("transcript_path")  # "" for a session that is not saved
        self.session_id = self._text("session_id")
        self.turn_id = self._text("prompt_id") or self._text("turn_id")
        self.is_subagents = bool(self._text("agent_id"))
        self.folder = self._text("cwd")
        # Codex turns `apply_patch <<EOF` into a call within the command's, and then sends no "after" for the command.
        self.call_id = self._text("parent_tool_use_id") or self._text("tool_use_id")
        self.is_command = self._text("tool_name") in COMMAND_TOOLS
        self.answer = self._text("last_assistant_message")
        self.was_sent_back = bool(payload.get("stop_hook_active"))
        self._input = self._object("tool_input")

    def _text(self, name: str) -> str:
        value = self._payload.get(name)
        return value if isinstance(value, str) else ""

    def _object(self, name: str) -> dict[str, Any]:
        value = self._payload.get(name)
        return value if isinstance(value, dict) else {}

    @property
    def needs_nothing(self) -> bool:
        if self.moment == "other" or not self.transcript:
            return True
        if self.moment not in ("before", "after"):
            return self.is_subagents  # a subagent's turn is part of its parent's
        if self.is_command:
            return surely_only_looks(str(self._input.get("command")))
        return self._text("tool_name") not in EDIT_TOOLS

    @property
    def goes_on(self) -> bool:
        """For an "after": whether the command was only sent to the background."""
        return bool(self._object("tool_response").get("backgroundTaskId"))

    @property
    def seconds(self) -> float | None:
        """For an "after": how long the command ran, if the agent says."""
        milliseconds = self._payload.get("duration_ms")
        return milliseconds / 1000 if isinstance(milliseconds, int | float) else None

    def edited_paths(self) -> tuple[str, ...]:
        if self._text("tool_name") == "apply_patch":
            from shortlog_core.tools.patches import paths_in

            return paths_in(str(self._input.get("command")))
        path = self._input.get("file_path") or self._input.get("notebook_path")
        return (path,) if isinstance(path, str) else ()
