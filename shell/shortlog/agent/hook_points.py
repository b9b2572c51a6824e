"""The points at which hooks can run. The loop and its parts know hooks only by what is here."""

from collections.abc import Callable
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.permissions.policy import Decision
from shortlog_core.tools.spec import Use


def _unchanged(decision: Decision) -> Decision:
    return decision


class Ruling(NamedTuple):
    """What the hooks make of a call before it runs."""

    call: ev.ToolCall  # as it is to run
    objection: str = ""  # why it may not
    overrule: Callable[[Decision], Decision] = _unchanged
    rewritten: bool = False  # its arguments are no longer the model's
    notes: tuple[str, ...] = ()  # for the model, to go with the result


class HookPoints:
    """Does nothing at any point. `hooks.Hooks` overrides them all, and is imported only when a hook is set."""

    @property
    def stop_reason(self) -> str:
        """Why a hook has ended the turn, or "" if none has."""
        return ""

    async def session_start(self, source: str) -> None:
        pass

    async def session_end(self, reason: str) -> None:
        pass

    async def before_compacting(self, focus: str | None) -> None:
        """Comes before a summary. There is a `focus`, perhaps empty, only if the user asked for the summary."""

    async def after_compacting(self) -> None:
        pass

    async def objection_to(self, message: ev.UserMessage) -> str:
        """Why the message may not be sent, or "" if it may."""
        return ""

    async def goes_on(self, answer: str) -> bool:
        """Whether a hook wants more of a turn that is done."""
        return False

    def hears_of(self, use: Use) -> bool:
        """Whether any hook would run for this call."""
        return False

    def before_batch(self) -> None:
        pass

    async def before_call(self, call: ev.ToolCall) -> Ruling:
        return Ruling(call)

    async def before_asking(self, use: Use) -> None:
        pass

    async def after_call(self, ruling: Ruling, result: ev.ToolResult) -> ev.ToolResult:
        """The result, with what hooks have said of it and changed."""
        return result


NO_HOOKS = HookPoints()
