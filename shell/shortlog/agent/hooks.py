"""What the user's hooks do at each point of a turn. This module is imported only when a hook is configured."""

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
_BACKGROUND_SECONDS = 1  # how long to wait for background hooks when the session ends
_EVENTS_OF_A_CALL = ("PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch")


class _HookEvent(NamedTuple):
    """One event to run hooks for: the arguments of `Hooks._run`."""

    event: str
    fields: ev.Json  # the JSON that the hooks get on stdin
    names: Sequence[str] = ()  # what each hook's matcher is tested against
    use: Use | None = None  # the tool call that each hook's `if` is tested against


class Hooks(HookPoints):
    """The hooks of one loop: the main agent's, or a subagent's."""

    def __init__(
        self, runner: HookRunner, session: Session, workspace: Workspace, subagent: str | None, agent_type: str
    ) -> None:
        self.runner = runner
        self.session = session
        self.workspace = workspace
        self.subagent = subagent
        self._agent_type = agent_type or "general-purpose"  # a custom subagent's name, or Claude Code's for a plain one
        self._stop_reason = ""
        self._blocked_stops = 0  # how often Stop hooks have kept this turn from ending
        # The running batch's results by call id, before any hook has changed them.
        self._results: dict[str, ev.ToolResult] = {}

    @property
    def stop_reason(self) -> str:
        return self._stop_reason

    async def _run(self, event: str, fields: ev.Json, names: Sequence[str] = (), use: Use | None = None) -> HookAnswer:
        if self.subagent is not None:
            fields = fields | {"agent_id": self.subagent, "agent_type": self._agent_type}
        answer = await self.runner.run(event, fields, names, use)
        if answer.stop and not self._stop_reason:  # a hook ends the turn; the first reason given is kept
            self._stop_reason = answer.objection
        return answer

    def _send_context_to_model(self, answer: HookAnswer) -> None:
        if answer.context:
            self.session.emit(effects.message_to_model(answer.context))

    def _claude_calls(self, use: Use) -> list[Call]:
        """The tool call in Claude Code's form, which hooks expect. A patch becomes one call for each file."""
        return calls_of(use, self.runner.absolute)

    # Sessions and summaries

    async def session_start(self, source: str) -> None:
        answer, exported = await self.runner.start_session(source)
        # Merged, not replaced: a `startup` hook does not run again after /clear, and its variables must stay.
        self.workspace.exported |= exported
        self._send_context_to_model(answer)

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

    def forget_stops(self) -> None:
        self._stop_reason = ""
        self._blocked_stops = 0

    async def objection_to(self, message: ev.UserMessage) -> str:
        """Runs the UserPromptSubmit hooks. Returns why they block the message, or "" if they do not."""
        self.forget_stops()
        if self.subagent is not None:  # a subagent's prompt comes from the model, not from the user
            return ""
        answer = await self._run("UserPromptSubmit", {"prompt": message.text})
        objection = effects.objection_to_message(answer)
        if objection:
            # `_run` may have set a stop reason. Clear it: if this message was queued during a turn, only the message is
            # dropped, and the turn continues.
            self._stop_reason = ""
        else:
            self._send_context_to_model(answer)
        return objection

    async def continues_turn(self, answer: str) -> bool:
        """Runs the Stop hooks on the model's final `answer`. Returns whether they make the turn continue."""
        outcome = effects.at_stop(await self._run_at_stop(answer), self._blocked_stops)
        if outcome.why_overruled:
            self._stop_reason = outcome.why_overruled
        if outcome.goes_on:
            self._blocked_stops += 1
        for event in outcome.events:
            self.session.emit(event)
        return outcome.goes_on

    async def _run_at_stop(self, last_message: str) -> HookAnswer:
        event = "Stop" if self.subagent is None else "SubagentStop"
        fields = {"last_assistant_message": last_message, "stop_hook_active": self._blocked_stops > 0}
        names = () if self.subagent is None else (self._agent_type,)
        turn_changed_files = any(step.changes for step in self.session.changes.last_turn())
        if turn_changed_files and self.runner.matching(event, names):
            # The hook may be a formatter, so log the file changes that it makes.
            async with self.workspace.checkpoints.watching("hook", call_id="", changes=[]):
                return await self._run(event, fields, names)
        return await self._run(event, fields, names)

    # Before a call

    def would_run_for(self, use: Use) -> bool:
        calls = self._claude_calls(use)
        return any(self.runner.matching(event, call.names) for event in _EVENTS_OF_A_CALL for call in calls)

    def before_batch(self) -> None:
        self._results = {}

    async def before_call(self, call: ev.ToolCall) -> Ruling:
        checked_arguments(call)  # raises ToolError for invalid arguments, so hooks never see such a call
        use = use_of(call)
        claude_calls = self._claude_calls(use)
        answers = [
            await self._run("PreToolUse", claude_call.fields(call.id), claude_call.names, use)
            for claude_call in claude_calls
        ]
        answer = effects.answer_for_call(answers)
        new_call = effects.rewritten(call, claude_calls, answer)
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
        if ruling.rewritten:  # log the arguments that the call really ran with
            result = replace(result, arguments=ruling.call.arguments)
        self._results[result.call_id] = result
        answer, changes = await self._run_after(ruling.call, result)
        complaint = effects.complaint(answer)
        if complaint:
            self.session.emit(complaint)
        result = effects.with_output(result, answer, lambda output: shortened(output, self.workspace.outputs))
        result = replace(
            result,
            changes=(*result.changes, *changes),
            seen=(*result.seen, *self._as_seen(changes)),
        )
        notes = effects.notes_after(answer, [change.path for change in changes])
        return effects.with_notes(result, [*notes, *ruling.notes])

    async def _run_after(self, call: ev.ToolCall, result: ev.ToolResult) -> tuple[HookAnswer, list[ev.FileChange]]:
        """Runs the hooks that follow a call. Returns their answer, and the changes that they made to files."""
        hook_events = self._hook_events_after(call, result)
        uses = [use_of(call)]
        # PostToolBatch hooks run with the batch's last call, so that their file changes belong to the batch.
        batch = self._batch_if_finished()
        if batch and batch.status != "interrupted" and self.runner.matching("PostToolBatch"):
            hook_events.append(_HookEvent("PostToolBatch", {"tool_calls": self._calls_with_outputs(batch)}))
            uses = [step.use for step in batch.steps]
        if not hook_events:
            return HookAnswer(), []
        only_read = all(use.only_looks for use in uses)
        return await self._run_and_watch(hook_events, call.id, only_read)

    async def _run_and_watch(
        self, hook_events: Sequence[_HookEvent], call_id: str, only_read: bool
    ) -> tuple[HookAnswer, list[ev.FileChange]]:
        """Runs the hooks for each event in order, and logs the changes that they make to files.

        Watching files is costly, so it is skipped with `only_read`, which means that the tool calls changed nothing.
        """
        answers: list[HookAnswer] = []
        changes: list[ev.FileChange] = []  # filled in by `watching`
        watching = nullcontext() if only_read else self.workspace.checkpoints.watching("hook", call_id, changes)
        with suppress(asyncio.CancelledError):  # the call has run, so an interrupt must not lose its result
            async with watching:
                for hook_event in hook_events:
                    answers.append(await self._run(*hook_event))
        return combined(answers), changes

    def _hook_events_after(self, call: ev.ToolCall, result: ev.ToolResult) -> list[_HookEvent]:
        event = effects.event_after(result)
        if event is None:
            return []
        use = use_of(call)
        return [
            _HookEvent(event, claude_call.fields(call.id) | outcome_fields(claude_call, result), claude_call.names, use)
            for claude_call in self._claude_calls(use)
            if self.runner.matching(event, claude_call.names, use)
        ]

    def _batch_if_finished(self) -> Batch | None:
        """The running batch with its results filled in, or None if some call has no result yet."""
        batch = self.session.history.running
        if batch is None or any(call_id not in self._results for call_id in batch.ids):
            return None
        for result in self._results.values():
            batch = batch.with_result(result)
        return batch

    def _calls_with_outputs(self, batch: Batch) -> list[ev.Json]:
        return [
            claude_call.fields(step.call.id) | {"tool_response": step.output}
            for step in batch.steps
            for claude_call in self._claude_calls(step.use)
        ]

    def _as_seen(self, changes: Sequence[ev.FileChange]) -> list[ev.Seen]:
        """A `Seen` record for each file that hooks changed, as if the model had seen the new contents.

        An edit is refused if the file has changed since the model last saw it. Without these records, a formatter hook
        would make the model's next edit fail.
        """
        seen = []
        for change in changes:
            path = Path(self.workspace.root, change.path)
            if path.is_file():
                seen.append(ev.Seen(change.path, version_of(path.read_bytes()), read=False))
        return seen
