"""The way of every call: check, decide, preview, ask, run. Each gets exactly one result."""

import asyncio
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

from shortlog.agent.approvals import Approvals
from shortlog.session.log import Session
from shortlog.settings.project import Project
from shortlog.tools.outputs import shortened
from shortlog.tools.registry import effect_of
from shortlog.tools.task import Delegate, Task
from shortlog.tools.workspace import Workspace
from shortlog_core import events as ev
from shortlog_core.errors import ToolError
from shortlog_core.permissions import questions
from shortlog_core.permissions.policy import absolute, may_name
from shortlog_core.permissions.questions import Answer, Preview, Question
from shortlog_core.tools import schedule
from shortlog_core.tools.arguments import checked_arguments
from shortlog_core.tools.registry import BUILT_IN, available, use_of
from shortlog_core.tools.spec import Spec, Use


@dataclass
class Pipeline:
    session: Session
    workspace: Workspace
    approvals: Approvals
    project: Project
    delegate: Delegate
    disabled: Sequence[str]
    subagent: str | None = None  # its name, for questions

    def specs(self, model: str) -> list[Spec]:
        """Those that this model is offered."""
        present = self.approvals.user.present
        return [spec for spec in self._taken(False) if spec.suits(model) and (present or not spec.needs_person)]

    def _taken(self, stopped_too: bool) -> list[Spec]:
        return available([*BUILT_IN, *self.workspace.mcp.specs(stopped_too)], self.disabled, self.subagent is not None)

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
            self.session.emit(self._completed(use_of(call), await self._result(call, takes_images)))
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
        schedule.check_is_offered(call, self._taken(stopped_too=True))
        use, session, policy = use_of(call), self.session, self.approvals.policy
        args = checked_arguments(call)
        task = Task(call.id, use, args, policy, self.workspace, session.seen, takes_images, session.emit, self)
        decision = await self.approvals.decide(use)
        if decision.verdict == "deny":
            return questions.denied(call.id, decision)
        plan = await effect_of(use.spec)(task)
        if decision.verdict == "ask" and (refusal := await self.permit(call.id, use, plan.preview)):
            return refusal
        session.emit(ev.Activity(call_id=call.id))
        return await plan.run()

    def _completed(self, use: Use, result: ev.ToolResult) -> ev.ToolResult:
        """Cut to size, and with the instructions of any subfolder that it is the first to come from."""
        policy = self.approvals.policy
        paths = (os.path.normpath(absolute(path, policy)) for path in use.places if result.status != "refused")
        found = self.project.instructions_near(paths, self.session.conversation.instructed)
        return replace(
            result,
            output=result.output if use.spec.cuts_own_output else shortened(result.output, self.workspace.outputs),
            instructions=tuple(file for file in found if may_name(absolute(file.name, policy), policy)),
        )

    async def permit(self, call_id: str, use: Use, preview: Preview | None = None) -> ev.ToolResult | None:
        """The call's result, if it may not run."""
        try:
            async with self.approvals.one_at_a_time:
                if self._batch_refused():
                    return questions.refused_with_its_batch(call_id)
                decision = await self.approvals.decide(use)  # an earlier answer may have settled it
                if decision.verdict != "ask":
                    return questions.denied(call_id, decision) if decision.verdict == "deny" else None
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
