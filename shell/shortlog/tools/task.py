"""What an effect is given, and what it gives back."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import NamedTuple, Protocol

from shortlog.disk import as_stored
from shortlog.session.log import Emit
from shortlog.tools.workspace import Workspace
from shortlog_core import events as ev
from shortlog_core.permissions.policy import Policy, absolute
from shortlog_core.permissions.questions import Answer, Preview, Question
from shortlog_core.session.seen import SeenFiles
from shortlog_core.tools.spec import Use

Delegate = Callable[[str, str, str], Awaitable[ev.ToolResult]]  # the call's id, a name for the task, and the task


class Caller(Protocol):
    """What an effect may ask of the agent that called it."""

    @property
    def delegate(self) -> Delegate: ...

    @property
    def disabled(self) -> Sequence[str]: ...

    def offered(self) -> list[str]:
        """The names of the tools in its requests."""

    async def permit(self, call_id: str, use: Use) -> ev.ToolResult | None:
        """Judges a further access, asking if need be. Returns the call's result if it is refused."""

    async def approve(self, question: Question) -> Answer: ...

    async def choose(self, title: str, options: Sequence[str]) -> int | str | None:
        """Asks the user. Returns the index of an option, an answer of their own, or None if none came."""

    def set_mode(self, mode: ev.Mode) -> None: ...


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
    caller: Caller

    def path(self, argument: str) -> str:
        """The absolute path that an argument names, or the project's folder if it is not given."""
        return self.place(self.args.get(argument) or ".")

    def place(self, path: str) -> str:
        """A path of the model's, made absolute and spelt as it is on disk."""
        return as_stored(absolute(path, self.policy))

    def done(self, output: str, verdict: str = "") -> ev.ToolResult:
        return ev.ToolResult(call_id=self.id, status="ok", output=output, verdict=verdict)


class Plan(NamedTuple):
    """A call that is ready to run. Making a plan changes nothing, so it can come before the question."""

    run: Callable[[], Awaitable[ev.ToolResult]]
    preview: Preview | None = None


Effect = Callable[[Task], Awaitable[Plan]]


def directly(run: Callable[[Task], Awaitable[ev.ToolResult]]) -> Effect:
    """The effect of a tool that has nothing to work out before it is allowed."""

    async def plan(task: Task) -> Plan:
        return Plan(partial(run, task))

    return plan
