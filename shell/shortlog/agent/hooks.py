"""What the user's hooks do at each point. This module is imported only when one is set."""

import asyncio
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from shortlog.agent.hook_points import HookPoints, Ruling
from shortlog.agent.hook_runner import HookRunner
from shortlog.session.log import Session
from shortlog.tools.commands.outputs import shortened
from shortlog.tools.workspace import Workspace
from shortlog_core import events as ev
from shortlog_core.formats import hook_effects as effects
from shortlog_core.formats.hook_answers import HookAnswer, combined
from shortlog_core.formats.hooks import Call, calls_of, outcome_fields
from shortlog_core.session.batch import Batch
from shortlog_core.session.seen import version_of
from shortlog_core.tools.calls.arguments import checked_arguments
from shortlog_core.tools.calls.registry import use_of
from shortlog_core.tools.spec import Use

_SESSION_END_SECONDS = 10
_BACKGROUND_SECONDS = 1  # for async hooks that still run when the session ends
_EVENTS_OF_A_CALL = ("PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch")


class _Occasion(NamedTuple):
    """One event to run hooks for."""

    event: str
    fields: ev.Json  # what they read
    names: Sequence[str] = ()  # what their matchers are held against
    use: Use | None = None  # what their `if` is held against


class Hooks(HookPoints):
    """The hooks of one loop: the main agent's, or a subagent's."""

    def __init__(self, runner: HookRunner, session: Session, workspace: Workspace, subagent: str | None) -> None:
        self.runner = runner
        self.session = session
        self.workspace = workspace
        self.subagent = subagent
        self._stop_reason = ""
        self._blocked_stops = 0
        self._results: dict[str, ev.ToolResult] = {}  # of the running batch, before any hook has changed them

    @property
    def stop_reason(self) -> str:
        return self._stop_reason

    async def _run(self, event: str, fields: ev.Json, names: Sequence[str] = (), use: Use | None = None) -> HookAnswer:
        if self.subagent is not None:
            fields = fields | {"agent_id": self.subagent, "agent_type": "general-purpose"}
        answer = await self.runner.run(event, fields, names, use)
        if answer.stop and not self._stop_reason:
            self._stop_reason = answer.objection
        return answer

    def _tell_context(self, answer: HookAnswer) -> None:
        if answer.context:
            self.session.emit(effects.told(answer.context))

    def _as_heard(self, use: Use) -> list[Call]:
        return calls_of(use, self.runner.absolute)

    # Sessions and summaries

    async def session_start(self, source: str) -> None:
        answer, exported = await self.runner.start_session(source)
        self.workspace.exported |= exported  # a hook for `startup` does not run again after /clear
        self._tell_context(answer)

    async def session_end(self, reason: str) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.runner.run("SessionEnd", {"reason": reason}, [reason]), _SESSION_END_SECONDS)
        await self.runner.finish(_BACKGROUND_SECONDS)

    async def before_compacting(self, focus: str | None) -> None:
        trigger = "auto" if focus is None else "manual"
        await self._run("PreCompact", {"trigger": trigger, "custom_instructions": focus or ""}, [trigger])

    async def after_compacting(self) -> None:
        if self.subagent is None:
            await self.session_start("compact")

    # Turns

    async def objection_to(self, message: ev.UserMessage) -> str:
        self._stop_reason = ""
        self._blocked_stops = 0
        if self.subagent is not None:
            return ""
        answer = await self._run("UserPromptSubmit", {"prompt": message.text})
        objection = effects.objection_to_message(answer)
        if objection:
            self._stop_reason = ""  # it stops only this message, and not a turn that the message was to join
        else:
            self._tell_context(answer)
        return objection

    async def goes_on(self, answer: str) -> bool:
        outcome = effects.at_stop(await self._run_at_stop(answer), self._blocked_stops)
        if outcome.gives_up:
            self._stop_reason = outcome.gives_up
        if outcome.goes_on:
            self._blocked_stops += 1
        for event in outcome.events:
            self.session.emit(event)
        return outcome.goes_on

    async def _run_at_stop(self, last_message: str) -> HookAnswer:
        event = "Stop" if self.subagent is None else "SubagentStop"
        fields = {"last_assistant_message": last_message, "stop_hook_active": self._blocked_stops > 0}
        turn_changed_files = any(step.changes for step in self.session.changes.last_turn())
        if not (turn_changed_files and self.runner.matching(event)):
            return await self._run(event, fields)
        async with self.workspace.checkpoints.watching("hook", call_id="", changes=[]):
            return await self._run(event, fields)

    # Before a call

    def hears_of(self, use: Use) -> bool:
        calls = self._as_heard(use)
        return any(self.runner.matching(event, call.names) for event in _EVENTS_OF_A_CALL for call in calls)

    def before_batch(self) -> None:
        self._results = {}

    async def before_call(self, call: ev.ToolCall) -> Ruling:
        checked_arguments(call)  # a hook hears only of calls that could run
        use = use_of(call)
        parts = self._as_heard(use)
        answers = [await self._run("PreToolUse", part.fields(call.id), part.names, use) for part in parts]
        answer = effects.answer_for_call(answers)
        new_call = effects.rewritten(call, parts, answer)
        return Ruling(
            call=new_call or call,
            objection=answer.objection,
            overrule=answer.overrule,
            rewritten=new_call is not None,
            notes=effects.notes_before(answer, new_call),
        )

    async def before_asking(self, use: Use) -> None:
        kind = "permission_prompt"
        message = f"shortlog needs your permission to use {use.spec.title}"
        await self._run("Notification", {"message": message, "notification_type": kind}, [kind])

    # After a call

    async def after_call(self, ruling: Ruling, result: ev.ToolResult) -> ev.ToolResult:
        if ruling.rewritten:
            result = replace(result, arguments=ruling.call.arguments)
        self._results[result.call_id] = result
        answer, changes = await self._run_after(ruling.call, result)
        complaint = effects.complaint(answer)
        if complaint:
            self.session.emit(complaint)
        result = effects.with_output(result, answer, lambda output: shortened(output, self.workspace.outputs))
        result = replace(result, changes=(*result.changes, *changes), seen=(*result.seen, *self._seen(changes)))
        notes = effects.notes_after(answer, [change.path for change in changes])
        return effects.with_notes(result, [*notes, *ruling.notes])

    async def _run_after(self, call: ev.ToolCall, result: ev.ToolResult) -> tuple[HookAnswer, list[ev.FileChange]]:
        """Runs the hooks that follow a call. Returns their answer, and the changes that they made to files."""
        occasions = self._occasions_after(call, result)
        uses = [use_of(call)]
        # The batch's own hooks run with its last call, so that what they change belongs to the batch.
        batch = self._finished_batch()
        if batch and batch.status != "interrupted" and self.runner.matching("PostToolBatch"):
            occasions.append(_Occasion("PostToolBatch", {"tool_calls": self._calls_with_outputs(batch)}))
            uses = [step.use for step in batch.steps]
        answers: list[HookAnswer] = []
        changes: list[ev.FileChange] = []
        if occasions:
            only_looked = all(use.only_looks for use in uses)
            watching = nullcontext() if only_looked else self.workspace.checkpoints.watching("hook", call.id, changes)
            with suppress(asyncio.CancelledError):  # the call has run, so its result must stand
                async with watching:
                    for occasion in occasions:
                        answers.append(await self._run(*occasion))
        return combined(answers), changes

    def _occasions_after(self, call: ev.ToolCall, result: ev.ToolResult) -> list[_Occasion]:
        event = effects.event_after(result)
        if event is None:
            return []
        use = use_of(call)
        return [
            _Occasion(event, part.fields(call.id) | outcome_fields(part, result), part.names, use)
            for part in self._as_heard(use)
            if self.runner.matching(event, part.names, use)
        ]

    def _finished_batch(self) -> Batch | None:
        """The running batch with all its results, once every call has one."""
        batch = self.session.history.running
        if batch is None or not self._results.keys() >= set(batch.ids):
            return None
        for result in self._results.values():
            batch = batch.with_result(result)
        return batch

    def _calls_with_outputs(self, batch: Batch) -> list[ev.Json]:
        return [
            part.fields(step.call.id) | {"tool_response": step.output}
            for step in batch.steps
            for part in self._as_heard(step.use)
        ]

    def _seen(self, changes: Sequence[ev.FileChange]) -> list[ev.Seen]:
        """The changed files' new versions, so that a formatter's change does not block the next edit."""
        seen = []
        for change in changes:
            path = Path(self.workspace.root, change.path)
            if path.is_file():
                seen.append(ev.Seen(change.path, version_of(path.read_bytes()), read=False))
        return seen
