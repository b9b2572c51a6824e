"""The types for an effect, the function that carries out a tool's calls: it takes a `Task` and returns a `Plan`."""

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

# Runs a subagent. The arguments are the call's id, a short description of the work, the prompt, and a custom subagent's
# name or "".
Delegate = Callable[[str, str, str, str], Awaitable[ev.ToolResult]]


class Caller(Protocol):
    """What an effect may ask of the agent that called it."""

    @property
    def delegate(self) -> Delegate: ...

    @property
    def disabled(self) -> Sequence[str]:
        """The names of the tools and MCP servers that are turned off."""

    def offered(self) -> list[str]:
        """The names of the tools that the agent offers to its model."""

    async def permit(self, call_id: str, use: Use) -> ev.ToolResult | None:
        """Checks a further permission for a running call, such as for a redirect to another host. It may ask the user.

        Returns None if it is allowed, and otherwise the refusal to use as the call's result.
        """

    async def approve(self, question: Question) -> Answer: ...

    async def choose(self, title: str, options: Sequence[str]) -> int | str | None:
        """Asks the user. Returns the chosen option's index, the text that they typed, or None for no answer."""

    def set_mode(self, mode: ev.Mode) -> None: ...


class Task(NamedTuple):
    """One tool call with validated arguments, together with the resources needed to run it."""

    id: str
    use: Use  # the call's spec, and what it would touch
    args: ev.Json  # validated, unlike `use.args`
    policy: Policy
    workspace: Workspace
    seen: SeenFiles  # the versions of files that the model has read
    takes_images: bool  # the model accepts images
    emit: Emit
    caller: Caller

    def path(self, argument: str) -> str:
        """The value of the call's argument `argument`, as an absolute path. The default is the project's folder."""
        return self.place(self.args.get(argument) or ".")

    def place(self, path: str) -> str:
        """Makes a path from the model absolute.

        If a name differs from one on disk only in lookalike Unicode characters, the spelling on disk is used.
        """
        return as_stored(absolute(path, self.policy))

    def done(self, output: str, verdict: str = "") -> ev.ToolResult:
        """A successful result. `output` is for the model; `verdict` is a few words for the screen, like "3 files"."""
        return ev.ToolResult(call_id=self.id, status="ok", output=output, verdict=verdict)


class Plan(NamedTuple):
    """A call that is ready to run. Making a plan has no side effects, so it is done before asking permission."""

    run: Callable[[], Awaitable[ev.ToolResult]]
    preview: Preview | None = None  # shown with the permission question, such as an edit's diff


Effect = Callable[[Task], Awaitable[Plan]]


def directly(run: Callable[[Task], Awaitable[ev.ToolResult]]) -> Effect:
    """Decorator for a tool that needs no preparation or preview. The resulting effect's `Plan` simply calls `run`."""

    async def plan(task: Task) -> Plan:
        return Plan(partial(run, task))

    return plan
