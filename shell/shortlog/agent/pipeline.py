"""The stages of every tool call: validate, hooks, decide permission, preview, ask, run, hooks.

Each call gets exactly one result.
"""

import asyncio
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from shortlog.agent.approvals import Approvals
from shortlog.agent.hook_points import NO_HOOKS, HookPoints, Ruling
from shortlog.session.log import Session
from shortlog.settings.project import Project
from shortlog.tools.builtin.registry import effect_of
from shortlog.tools.commands.outputs import shortened
from shortlog.tools.task import Delegate, Task
from shortlog.tools.workspace import Workspace
from shortlog_core import events as ev
from shortlog_core.errors import ToolError
from shortlog_core.permissions import questions
from shortlog_core.permissions.policy import Decision, absolute
from shortlog_core.permissions.questions import Answer, Preview, Question
from shortlog_core.tools.builtin import job
from shortlog_core.tools.calls import schedule
from shortlog_core.tools.calls.arguments import checked_arguments
from shortlog_core.tools.calls.registry import BUILT_IN, MCP_SCHEMA, available, use_of
from shortlog_core.tools.spec import Spec, Use


@dataclass(kw_only=True, eq=False, repr=False)
class CallPipeline:
    session: Session
    workspace: Workspace
    approvals: Approvals
    project: Project
    hooks: HookPoints
    delegate: Delegate  # runs a subagent
    disabled: Sequence[str]  # the tools that the settings turn off
    subagent: str | None  # the subagent's name, shown in questions; None for the main agent
    has_tool: Callable[[Spec], bool] | None = None  # narrows a custom subagent's tools
    # Set only by `for_fork`: the instruction files (such as AGENTS.md) that the real session has already been given.
    inherited_instructions: frozenset[str] = frozenset()

    def for_fork(self, fork: Session) -> "CallPipeline":
        """A pipeline for calls that are made ahead of time, for a suggested message that the user has not yet sent.

        Results go to the throwaway session `fork`, and no hooks run.
        """
        already_given = frozenset(self.session.conversation.instructed)
        return replace(self, session=fork, hooks=NO_HOOKS, inherited_instructions=already_given)

    # Which tools there are

    def specs(self, model: str) -> list[Spec]:
        """The tools that this model is offered."""
        # MCP_SCHEMA is the tool that looks up an MCP tool's schema. It is left out here, because `Briefing.news`
        # decides when to add it to the model's tool list.
        specs = [spec for spec in self._callable_tools() if spec.suits(model) and spec is not MCP_SCHEMA]
        if not self.project.subagents:
            specs = [spec.without_custom_subagents() for spec in specs]
        if self.approvals.user.present:
            return specs
        return [spec for spec in specs if not spec.needs_person]

    def _callable_tools(self) -> list[Spec]:
        """The tools that may be called. This includes some that the model was not offered."""
        mcp = self.workspace.mcp
        specs = [*BUILT_IN, *mcp.specs()]
        if self.has_tool:
            specs = [spec for spec in specs if self.has_tool(spec)]
        if mcp.servers:
            specs.append(MCP_SCHEMA)
        is_subagent = self.subagent is not None
        return available(specs, self.disabled, is_subagent)

    # Running a batch

    async def run(self, calls: Sequence[ev.ToolCall], *, cut_off: bool, takes_images: bool) -> None:
        """Runs a batch. `cut_off` means that the reply hit the output limit, so its calls may be incomplete."""
        reason = schedule.why_none_runs(calls, cut_off)  # "" unless the reply was cut off or has too many calls
        if reason:
            for call in calls:
                self.session.emit(ev.ToolResult(call_id=call.id, status="failed", output=reason))
            return
        self.hooks.before_batch()
        for stage in schedule.stages(calls):  # the calls within a stage run in parallel
            async with asyncio.TaskGroup() as group:
                for call in stage:
                    group.create_task(self._run_and_log(call, takes_images))

    async def _run_and_log(self, call: ev.ToolCall, takes_images: bool) -> None:
        ruling = Ruling(call)  # the default, in case the hooks are never reached
        try:
            if self._batch_is_cancelled():
                result = questions.refused_with_its_batch(call.id)
            else:
                await self.workspace.mcp.wait_for(use_of(call).spec.name)  # the tool's server may still be starting
                # Raises ToolError for an unknown tool.
                schedule.check_is_taken(call, self._callable_tools(), self.offered())
                ruling = await self.hooks.before_call(call)
                result = await self._result(ruling, takes_images)
        except (ToolError, OSError, UnicodeError) as error:
            result = ev.ToolResult(call_id=call.id, status="failed", output=_error_text(error, ruling.call))
        result = self._prepared_for_model(use_of(ruling.call), result)
        self.session.emit(await self.hooks.after_call(ruling, result))

    async def _result(self, ruling: Ruling, takes_images: bool) -> ev.ToolResult:
        call = ruling.call
        if ruling.objection:
            return questions.blocked(call.id, ruling.objection)
        use = use_of(call)
        task = Task(
            id=call.id,
            use=use,
            args=checked_arguments(call),
            policy=self.approvals.policy,
            workspace=self.workspace,
            seen=self.session.seen,
            takes_images=takes_images,
            emit=self.session.emit,
            caller=self,
        )
        decision = await self._decide(use, ruling)
        if decision.verdict == "deny":
            return questions.denied(call.id, decision)
        make_plan = effect_of(use.spec)
        plan = await make_plan(task)  # prepares the call and its preview, but changes nothing yet
        if decision.verdict == "ask":
            refusal = await self.permit(call.id, use, plan.preview, ruling)
            if refusal:
                return refusal
        self.session.emit(ev.Activity(call_id=call.id))  # shows the call as running
        return await plan.run()

    async def _decide(self, use: Use, ruling: Ruling | None) -> Decision:
        decision = await self.approvals.decide(use)
        return ruling.overrule(decision) if ruling else decision

    def _batch_is_cancelled(self) -> bool:
        """Whether the user refused a call of this batch and said what to do instead, which cancels the other calls."""
        batch = self.session.history.running
        return batch is not None and batch.refused_with_words

    def _prepared_for_model(self, use: Use, result: ev.ToolResult) -> ev.ToolResult:
        """The result with long output shortened, and with any new instruction files attached."""
        output = result.output if use.spec.cuts_own_output else shortened(result.output, self.workspace.outputs)
        instructions = () if result.status == "refused" else self._new_instructions(use)
        note = result.note
        if job.goes_on(result):
            note = f"{note} {self._promise_about_job()}".lstrip()
        return replace(result, output=output, instructions=instructions, note=note)

    def _promise_about_job(self) -> str:
        is_main_agent = self.subagent is None
        return self.session.history.wake_ups.promise(
            may_wake=is_main_agent and self.workspace.jobs_wake_model,
            exits_after_turn=is_main_agent and not self.approvals.user.present,
        )

    def _new_instructions(self, use: Use) -> tuple[ev.Attachment, ...]:
        """The instruction files (such as AGENTS.md) near the call's paths that the model has not yet been given."""
        paths = [os.path.normpath(absolute(path, self.approvals.policy)) for path in use.places]
        already_given = self.session.conversation.instructed | self.inherited_instructions
        files = self.project.instructions_near(paths, already_given)
        return tuple(file for file in files if self.approvals.may_quote(file.name))

    # Methods that a running tool may call, through `Task.caller`

    def offered(self) -> list[str]:
        """The names of the tools that are listed in the requests to the model."""
        return [tool.name for tool in self.session.conversation.briefing.tools]

    async def permit(
        self, call_id: str, use: Use, preview: Preview | None = None, ruling: Ruling | None = None
    ) -> ev.ToolResult | None:
        """Checks a call's permission, asking the user if needed. Returns the refusal, or None if it is allowed."""
        try:
            async with self.approvals.one_at_a_time:
                if self._batch_is_cancelled():
                    return questions.refused_with_its_batch(call_id)
                # Decide again: while this call waited for the lock, an answer about another may have allowed it too.
                decision = await self._decide(use, ruling)
                if decision.verdict == "allow":
                    return None
                if decision.verdict == "deny":
                    return questions.denied(call_id, decision)
                if self.approvals.user.present:
                    await self.hooks.before_asking(use)
                answer = await self.approvals.ask(call_id, use, decision, preview, self.subagent or "")
        except asyncio.CancelledError:  # the user interrupted instead of answering
            return questions.interrupted_instead(call_id)
        if answer.allows:
            return None
        return questions.refusal(call_id, answer)

    async def approve(self, question: Question) -> Answer:
        async with self.approvals.one_at_a_time:
            return await self.approvals.user.approve(question)

    async def choose(self, title: str, options: Sequence[str]) -> int | str | None:
        async with self.approvals.one_at_a_time:
            return await self.approvals.user.ask(title, options)

    def set_mode(self, mode: ev.Mode) -> None:
        self.approvals.policy = self.approvals.policy._replace(mode=mode)
        self.session.emit(ev.ModeSet(mode=mode))


def _error_text(error: Exception, call: ev.ToolCall) -> str:
    """The text that the model gets for an error in its call."""
    if isinstance(error, OSError):
        return f"{error.strerror or error}: {error.filename or call.name}"
    if isinstance(error, UnicodeError):
        return f"An argument is not valid text: {error}"
    return str(error)
