"""The way of every call: check, decide, preview, ask, run. Each gets exactly one result."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from shortlog.agent.approvals import Approvals
from shortlog.session.log import Session
from shortlog.tools.registry import effect_of
from shortlog.tools.task import Delegate, Plan, Task
from shortlog.tools.workspace import Workspace
from shortlog_core import events as ev
from shortlog_core.errors import ToolError
from shortlog_core.permissions import questions
from shortlog_core.tools import schedule
from shortlog_core.tools.arguments import checked_arguments
from shortlog_core.tools.registry import BUILT_IN, use_of
from shortlog_core.tools.spec import Spec


@dataclass
class Pipeline:
    session: Session
    workspace: Workspace
    approvals: Approvals
    delegate: Delegate
    subagent: str | None = None  # its name, for questions

    def specs(self, stopped_too: bool = False) -> list[Spec]:
        built_in = [spec for spec in BUILT_IN if spec.for_subagents or self.subagent is None]
        return [*built_in, *self.workspace.mcp.specs(stopped_too)]

    async def run(self, calls: Sequence[ev.ToolCall], cut_off: bool, takes_images: bool) -> None:
        if reason := schedule.why_none_runs(calls, cut_off):
            for call in calls:
                self.session.emit(ev.ToolResult(call_id=call.id, status="failed", output=reason))
            return
        for stage in schedule.stages(calls):
            async with asyncio.TaskGroup() as group:
                for call in stage:
                    group.create_task(self._answer(call, takes_images))

    async def _answer(self, call: ev.ToolCall, takes_images: bool) -> None:
        try:
            self.session.emit(await self._result(call, takes_images))
            return
        except ToolError as error:
            problem = str(error)
        except OSError as error:
            problem = f"{error.strerror or error}: {error.filename or call.name}"
        except UnicodeError as error:
            problem = f"An argument is not valid text: {error}"
        self.session.emit(ev.ToolResult(call_id=call.id, status="failed", output=problem))

    async def _result(self, call: ev.ToolCall, takes_images: bool) -> ev.ToolResult:
        if self._batch_refused():
            return questions.refused_with_its_batch(call.id)
        schedule.check_is_offered(call, self.specs(stopped_too=True))
        use, session, policy = use_of(call), self.session, self.approvals.policy
        args = checked_arguments(call)
        task = Task(call.id, use, args, policy, self.workspace, session.seen, takes_images, session.emit, self.delegate)
        decision = await self.approvals.decide(use)
        if decision.verdict == "deny":
            return questions.denied(call.id, decision)
        plan = await effect_of(use.spec)(task)
        if decision.verdict == "ask" and (refusal := await self._ask(task, plan)):
            return refusal
        session.emit(ev.Activity(call_id=call.id))
        return await plan.run()

    async def _ask(self, task: Task, plan: Plan) -> ev.ToolResult | None:
        """The call's result, if it may not run."""
        try:
            async with self.approvals.one_at_a_time:
                if self._batch_refused():
                    return questions.refused_with_its_batch(task.id)
                decision = await self.approvals.decide(task.use)  # an earlier answer may have settled it
                if decision.verdict != "ask":
                    return questions.denied(task.id, decision) if decision.verdict == "deny" else None
                answer = await self.approvals.ask(task.use, decision, plan.preview, self.subagent or "")
        except asyncio.CancelledError:
            return questions.interrupted_instead(task.id)
        return None if answer.allows else questions.refusal(task.id, answer)

    def _batch_refused(self) -> bool:
        return bool((batch := self.session.history.running) and batch.refused_with_words)
