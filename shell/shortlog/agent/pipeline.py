"""Running a batch: each call is checked, permitted, carried out and given exactly one result."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from shortlog.agent.approvals import Approvals, Question
from shortlog.session.log import Emit
from shortlog.tools.files import Files
from shortlog.tools.workspace import Toolbox
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.screen import headers
from shortlog_core.screen.blocks import Preview
from shortlog_core.tools import registry as tools
from shortlog_core.tools.registry import ToolError

Delegate = Callable[[ev.ToolCall, str], Awaitable[ev.ToolResult]]
_CUT_OFF = "Your reply hit the output limit, so its calls may be incomplete and none ran. Send less at a time."
_TOO_MANY = f"A reply may hold at most {limits.CALLS_IN_BATCH} calls. None ran; send fewer."


class Runner:
    def __init__(
        self, toolbox: Toolbox, approvals: Approvals, emit: Emit, delegate: Delegate | None, who: str = ""
    ) -> None:
        """A subagent's runner has no `delegate`, and `who` names it in questions."""
        self._toolbox = toolbox
        self._approvals = approvals
        self._emit = emit
        self._delegate = delegate
        self._who = who
        self._files = Files(toolbox.root, toolbox.versions, toolbox.takes_images)
        self._built_in = {tool.name: tool for tool in tools.BUILT_IN if delegate or tool.name != tools.AGENT}

    def tools(self) -> list[tools.Tool]:
        return [*self._built_in.values(), *self._toolbox.mcp.tools()]

    def schemas(self) -> list[ev.Json]:
        return [tool.schema() for tool in self.tools()]

    async def run(self, calls: Sequence[ev.ToolCall], cut_off: bool) -> None:
        if cut_off or len(calls) > limits.CALLS_IN_BATCH:
            for call in calls:
                self._emit(ev.ToolResult(call.id, "failed", _CUT_OFF if cut_off else _TOO_MANY))
            return
        for stage in tools.stages(calls):
            async with asyncio.TaskGroup() as group:
                for call in stage:
                    group.create_task(self._run(call))

    async def _run(self, call: ev.ToolCall) -> None:
        try:
            result = await self._permitted(call)
        except ToolError as error:
            result = ev.ToolResult(call.id, "failed", str(error))
        except OSError as error:
            result = ev.ToolResult(call.id, "failed", f"{error.strerror or error}: {error.filename or call.name}")
        except UnicodeError as error:
            result = ev.ToolResult(call.id, "failed", f"An argument is not valid text: {error}")
        self._emit(result)

    async def _permitted(self, call: ev.ToolCall) -> ev.ToolResult:
        if call.name in self._built_in:
            args = tools.checked_arguments(call, self._built_in[call.name])
        elif self._toolbox.mcp.has(call.name):
            args = tools.parse_arguments(call)
        else:
            raise ToolError(f"There is no tool named {call.name!r}. Use: {', '.join(t.name for t in self.tools())}.")
        decision = self._approvals.decide(call.name, args)
        if decision.verdict == "deny":
            return ev.ToolResult(
                call.id, "refused", f"Refused: {decision.reason}.", verdict=f"refused: {decision.reason}"
            )
        path = self._approvals.path(args) if call.name in self._built_in else ""
        change = (
            await asyncio.to_thread(self._files.plan, call.name, path, args) if call.name in tools.EDITING else None
        )
        if decision.verdict == "ask":
            preview = Preview(change.diff.text, diff=True) if change else Preview(headers.in_full(call))
            question = Question(headers.asking(call, self._toolbox.root, self._who), preview)
            try:
                refusal = await self._approvals.ask(call.name, args, question)
            except asyncio.CancelledError:
                refusal = "The user interrupted the turn instead of allowing this call. It did not run."
            if refusal:
                return ev.ToolResult(call.id, "refused", refusal)
        self._emit(ev.Activity("", call.id))
        if change:
            return self._files.write(call.id, change)
        if call.name == tools.READ:
            return await self._files.read(call.id, path, args)
        if call.name == tools.AGENT and self._delegate:
            return await self._delegate(call, args["prompt"])
        return await self._toolbox.run(call, path, args, self._approvals.policy, self._emit)
