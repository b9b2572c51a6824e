"""The way of every call: check, hooks, decide, preview, ask, run, hooks. Each gets exactly one result."""

import asyncio
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import TYPE_CHECKING

from shortlog.agent.approvals import Approvals
from shortlog.session.log import Session
from shortlog.settings.project import Project
from shortlog.tools.builtin.registry import effect_of
from shortlog.tools.commands.outputs import shortened
from shortlog.tools.task import Delegate, Task
from shortlog.tools.workspace import Workspace
from shortlog_core import events as ev
from shortlog_core.errors import ToolError
from shortlog_core.permissions import questions
from shortlog_core.permissions.policy import Decision, absolute, may_print
from shortlog_core.permissions.questions import Answer, Preview, Question
from shortlog_core.session.batch import Batch
from shortlog_core.tools.calls import schedule
from shortlog_core.tools.calls.arguments import checked_arguments
from shortlog_core.tools.calls.registry import BUILT_IN, MCP_SCHEMA, available, use_of
from shortlog_core.tools.spec import Spec, Use

if TYPE_CHECKING:
    from shortlog.agent.hooks import Hooks
    from shortlog_core.formats.hook_answers import HookAnswer


@dataclass
class CallPipeline:
    session: Session
    workspace: Workspace
    approvals: Approvals
    project: Project
    delegate: Delegate
    disabled: Sequence[str]
    subagent: str | None = None  # its name, for questions
    hooks: "Hooks | None" = None
    _done: dict[str, ev.ToolResult] = field(default_factory=dict)

    def specs(self, model: str) -> list[Spec]:
        """Those that this model is offered."""
        present = self.approvals.user.present
        specs = (spec for spec in self._taken() if spec.suits(model) and spec is not MCP_SCHEMA)
        return [spec for spec in specs if present or not spec.needs_person]

    def offered(self) -> list[str]:
        return [tool.name for tool in self.session.conversation.briefing.tools]

    def _taken(self) -> list[Spec]:
        mcp = self.workspace.mcp
        return available(
            [*BUILT_IN, *mcp.specs(), *([MCP_SCHEMA] if mcp.servers else [])], self.disabled, self.subagent is not None
        )

    async def run(self, calls: Sequence[ev.ToolCall], cut_off: bool, takes_images: bool) -> None:
        if reason := schedule.why_none_runs(calls, cut_off):
            for call in calls:
                self.session.emit(ev.ToolResult(call_id=call.id, status="failed", output=reason))
            return
        self._done = {}
        for stage in schedule.stages(calls):
            async with asyncio.TaskGroup() as group:
                for call in stage:
                    group.create_task(self._answer(call, takes_images))

    async def _answer(self, call: ev.ToolCall, takes_images: bool) -> None:
        asked, said = call, None
        try:
            if self._batch_refused():
                result = questions.refused_with_its_batch(call.id)
            else:
                await self.workspace.mcp.wait_for(use_of(call).spec.name)
                schedule.check_is_taken(call, self._taken(), self.offered())
                if self.hooks:
                    checked_arguments(call)
                    call, said = await self.hooks.before(call)
                result = await self._result(call, takes_images, said)
        except (ToolError, OSError, UnicodeError) as error:
            result = ev.ToolResult(call_id=call.id, status="failed", output=_problem(error, call))
        result = self._completed(use_of(call), result)
        if self.hooks:
            notes = [said.context] if said and said.context else []
            if call is not asked:
                result = replace(result, arguments=call.arguments)
                notes.append(f"It changed the arguments to {call.arguments[:2000]}")
            result = self.hooks.with_notes(await self._after_hooks(self.hooks, call, result), notes)
        self.session.emit(result)

    async def _result(self, call: ev.ToolCall, takes_images: bool, said: "HookAnswer | None") -> ev.ToolResult:
        if said and said.objection:
            return questions.blocked(call.id, said.objection)
        use, session, policy = use_of(call), self.session, self.approvals.policy
        args = checked_arguments(call)
        task = Task(call.id, use, args, policy, self.workspace, session.seen, takes_images, session.emit, self)
        decision = await self._decide(use, said)
        if decision.verdict == "deny":
            return questions.denied(call.id, decision)
        plan = await effect_of(use.spec)(task)
        if decision.verdict == "ask" and (refusal := await self.permit(call.id, use, plan.preview, said)):
            return refusal
        session.emit(ev.Activity(call_id=call.id))
        return await plan.run()

    async def _decide(self, use: Use, said: "HookAnswer | None") -> Decision:
        decision = await self.approvals.decide(use)
        return said.overrule(decision) if said else decision

    async def _after_hooks(self, hooks: "Hooks", call: ev.ToolCall, result: ev.ToolResult) -> ev.ToolResult:
        """The batch's own hooks run with its last call, so that what they change belongs to the batch."""
        self._done[call.id] = result
        whole = self.session.history.running
        if whole and self._done.keys() >= set(whole.ids):
            return await hooks.after(call, result, reduce(Batch.with_result, self._done.values(), whole))
        return await hooks.after(call, result, None)

    def _completed(self, use: Use, result: ev.ToolResult) -> ev.ToolResult:
        """Cut to size, and with the instructions of any subfolder that it is the first to come from."""
        policy = self.approvals.policy
        paths = (os.path.normpath(absolute(path, policy)) for path in use.places if result.status != "refused")
        found = self.project.instructions_near(paths, self.session.conversation.instructed)
        readable = (
            file for file in found if may_print(absolute(file.name, policy), policy.root, policy, os.path.realpath)
        )
        return replace(
            result,
            output=result.output if use.spec.cuts_own_output else shortened(result.output, self.workspace.outputs),
            instructions=tuple(readable),
        )

    async def permit(
        self, call_id: str, use: Use, preview: Preview | None = None, said: "HookAnswer | None" = None
    ) -> ev.ToolResult | None:
        """The call's result, if it may not run."""
        try:
            async with self.approvals.one_at_a_time:
                if self._batch_refused():
                    return questions.refused_with_its_batch(call_id)
                decision = await self._decide(use, said)  # an earlier answer may have settled it
                if decision.verdict != "ask":
                    return questions.denied(call_id, decision) if decision.verdict == "deny" else None
                if self.hooks and self.approvals.user.present:
                    await self.hooks.notify(f"shortlog needs your permission to use {use.spec.title}")
                answer = await self.approvals.ask(call_id, use, decision, preview, self.subagent or "")
        except asyncio.CancelledError:
            return questions.interrupted_instead(call_id)
        return None if answer.allows else questions.refusal(call_id, answer)

    async def approve(self, question: Question) -> Answer:
        async with self.approvals.one_at_a_time:
            return await self.approvals.user.approve(question)

    async def choose(self, title: str, options: Sequence[str]) -> int | str | None:
        async with self.approvals.one_at_a_time:
            return await self.approvals.user.ask(title, options)

    def set_mode(self, mode: ev.Mode) -> None:
        self.approvals.policy = self.approvals.policy._replace(mode=mode)
        self.session.emit(ev.ModeSet(mode=mode))

    def _batch_refused(self) -> bool:
        return bool((batch := self.session.history.running) and batch.refused_with_words)


def _problem(error: Exception, call: ev.ToolCall) -> str:
    if isinstance(error, OSError):
        return f"{error.strerror or error}: {error.filename or call.name}"
    return f"An argument is not valid text: {error}" if isinstance(error, UnicodeError) else str(error)
