"""The points at which the user's hooks can run. The agent's loop uses hooks only through this interface."""

from collections.abc import Callable
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.permissions.policy import Decision
from shortlog_core.tools.spec import Use


def _unchanged(decision: Decision) -> Decision:
    return decision


class Ruling(NamedTuple):
    """What the hooks decided about a tool call before it runs."""

    call: ev.ToolCall  # with any arguments that a hook rewrote
    objection: str = ""  # why a hook blocks the call; "" if none does
    overrule: Callable[[Decision], Decision] = _unchanged  # adjusts the permission policy's decision
    rewritten: bool = False  # a hook changed the call's arguments
    notes: tuple[str, ...] = ()  # for the model; they are appended to the call's result


class HookPoints:
    """The no-op base class. `hooks.Hooks` overrides every method, and is imported only if a hook is configured."""

    @property
    def stop_reason(self) -> str:
        """Why a hook has ended the turn, or "" if none has."""
        return ""

    async def session_start(self, source: str) -> None:
        """`source` is "startup", "resume", "clear" or "compact"."""

    async def session_end(self, reason: str) -> None:
        pass

    async def before_compacting(self, focus: str | None) -> None:
        """Runs before the conversation is summarised. `focus` is the argument of /compact, or None if automatic."""

    async def after_compacting(self) -> None:
        pass

    def forget_stops(self) -> None:
        """Resets what hooks have done to the turn so far, as each new message does."""

    async def objection_to(self, message: ev.UserMessage) -> str:
        """Why the message may not be sent, or "" if it may."""
        return ""

    async def continues_turn(self, answer: str) -> bool:
        """Whether a Stop hook makes the turn continue after the model's final `answer`."""
        return False

    def would_run_for(self, use: Use) -> bool:
        """Whether any hook would run for this call."""
        return False

    def before_batch(self) -> None:
        pass

    async def before_call(self, call: ev.ToolCall) -> Ruling:
        return Ruling(call)

    async def before_asking(self, use: Use) -> None:
        """Runs before the user is asked for permission for a call."""

    async def after_call(self, ruling: Ruling, result: ev.ToolResult) -> ev.ToolResult:
        """The result, with the hooks' notes, replacement output and file changes applied."""
        return result


NO_HOOKS = HookPoints()
