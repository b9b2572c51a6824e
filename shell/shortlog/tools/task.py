"""What an effect is given, and what it gives back."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple

from shortlog.disk import as_stored
from shortlog.session.log import Emit
from shortlog.tools.workspace import Workspace
from shortlog_core import events as ev
from shortlog_core.permissions.policy import Policy, absolute
from shortlog_core.permissions.questions import Preview
from shortlog_core.session.seen import SeenFiles
from shortlog_core.tools.spec import Use

Delegate = Callable[[str, str, str], Awaitable[ev.ToolResult]]  # the call's id, a name for the task, and the task


class Task(NamedTuple):
    """One call whose arguments have been checked, and what it may use."""

    id: str
    use: Use
    args: ev.Json
    policy: Policy
    workspace: Workspace
    seen: SeenFiles
    takes_images: bool
    emit: Emit
    delegate: Delegate

    def path(self, argument: str) -> str:
        return as_stored(absolute(self.args.get(argument) or ".", self.policy))

    def done(self, output: str, verdict: str = "") -> ev.ToolResult:
        return ev.ToolResult(call_id=self.id, status="ok", output=output, verdict=verdict)


class Plan(NamedTuple):
    """Making a plan changes nothing, so it can come before the question."""

    run: Callable[[], Awaitable[ev.ToolResult]]
    preview: Preview | None = None


Effect = Callable[[Task], Awaitable[Plan]]


def directly(run: Callable[[Task], Awaitable[ev.ToolResult]]) -> Effect:
    """The effect of a tool that has nothing to work out before it is allowed."""

    async def plan(task: Task) -> Plan:
        return Plan(partial(run, task))

    return plan
