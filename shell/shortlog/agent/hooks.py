"""What the user's hooks do at each point. This module is imported only when one is set."""

import asyncio
import json
from collections.abc import Iterable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import reduce
from pathlib import Path

from shortlog.agent.hook_points import HookPoints, Ruling
from shortlog.agent.hook_runner import HookRunner
from shortlog.session.log import Session
from shortlog.tools.commands.outputs import shortened
from shortlog.tools.workspace import Workspace
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.formats.hook_answers import HookAnswer, combined
from shortlog_core.formats.hooks import Call, calls_of, outcome_fields
from shortlog_core.session.batch import Batch
from shortlog_core.session.seen import version_of
from shortlog_core.tools.calls.arguments import checked_arguments
from shortlog_core.tools.calls.registry import use_of
from shortlog_core.tools.spec import Use

_END_SECONDS = 10


class Hooks(HookPoints):
    """The hooks of one loop: the main agent's, or a subagent's."""

    def __init__(self, runner: HookRunner, session: Session, workspace: Workspace, subagent: str | None) -> None:
        self.runner = runner
        self.session = session
        self.workspace = workspace
        self.subagent = subagent
        self.stop = ""
        self._blocked_stops = 0
        self._results: dict[str, ev.ToolResult] = {}  # of the running batch, before any hook has changed them

    @property
    def stop_reason(self) -> str:
        return self.stop

    async def _run(self, event: str, fields: ev.Json, names: Sequence[str] = (), use: Use | None = None) -> HookAnswer:
        whose = {} if self.subagent is None else {"agent_id": self.subagent, "agent_type": "general-purpose"}
        said = await self.runner.run(event, fields | whose, names, use)
        if said.stop and not self.stop:
            self.stop = said.objection
        return said

    def _tell(self, text: str, aside: bool = True) -> None:
        if text:
            self.session.emit(ev.Told(text=f"[From the user's hook:]\n{text}", aside=aside))

    def _calls(self, use: Use) -> list[Call]:
        return list(calls_of(use, self.runner.absolute))

    async def session_start(self, source: str) -> None:
        said, exported = await self.runner.start_session(source)
        self.workspace.exported |= exported  # a hook for `startup` does not run again after /clear
        self._tell(said.context)

    async def session_end(self, reason: str) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.runner.run("SessionEnd", {"reason": reason}, [reason]), _END_SECONDS)
        await self.runner.finish(1)

    async def before_compacting(self, focus: str | None) -> None:
        trigger = "auto" if focus is None else "manual"
        await self._run("PreCompact", {"trigger": trigger, "custom_instructions": focus or ""}, [trigger])

    async def after_compacting(self) -> None:
        if self.subagent is None:
            await self.session_start("compact")

    async def before_asking(self, use: Use) -> None:
        kind = "permission_prompt"
        message = f"shortlog needs your permission to use {use.spec.title}"
        await self._run("Notification", {"message": message, "notification_type": kind}, [kind])

    async def objection_to(self, message: ev.UserMessage) -> str:
        self.stop, self._blocked_stops = "", 0
        said = (
            HookAnswer() if self.subagent is not None else await self._run("UserPromptSubmit", {"prompt": message.text})
        )
        if said.objection:
            self.stop = ""
            return f"A hook kept the message from being sent: {said.objection}"
        self._tell(said.context)
        return ""

    async def goes_on(self, answer: str) -> bool:
        """Whether a hook wants more of a turn that is done."""
        fields = {"last_assistant_message": answer, "stop_hook_active": self._blocked_stops > 0}
        event, ledger, changes = (
            "Stop" if self.subagent is None else "SubagentStop",
            self.session.ledger,
            list[ev.FileChange](),
        )
        worked = self.runner.matching(event) and any(entry.changes for entry in ledger.entries[ledger.turn_start :])
        try:
            async with self.workspace.checkpoints.watching(changes, True) if worked else nullcontext():
                said = await self._run(event, fields)
        finally:
            if changes:
                self.session.emit(ev.Watched(changes=tuple(changes), by_hook=True))
        if not said.block or said.stop:
            return False
        self._blocked_stops += 1
        if self._blocked_stops > limits.HOOK_STOP_BLOCKS:
            self.stop = f"It has asked {self._blocked_stops} times to go on: {said.block}"
            return False
        self.session.emit(ev.Notice(text=f"A hook asks to go on: {said.block}"))
        self._tell(said.block, aside=False)
        return True

    def hears_of(self, use: Use) -> bool:
        """Whether any hook would hear of this call."""
        events = ("PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch")
        return any(self.runner.matching(event, call.names) for event in events for call in self._calls(use))

    def before_batch(self) -> None:
        self._results = {}

    async def before_call(self, call: ev.ToolCall) -> Ruling:
        checked_arguments(call)
        to_run, said = await self._before(call)
        notes = [said.context] if said.context else []
        if to_run is not call:
            notes.append(f"It changed the arguments to {to_run.arguments[:2000]}")
        return Ruling(to_run, said.objection, said.overrule, rewritten=to_run is not call, notes=tuple(notes))

    async def after_call(self, ruling: Ruling, result: ev.ToolResult) -> ev.ToolResult:
        """The batch's own hooks run with its last call, so that what they change belongs to the batch."""
        if ruling.rewritten:
            result = replace(result, arguments=ruling.call.arguments)
        self._results[result.call_id] = result
        running = self.session.history.running
        whole = None
        if running and self._results.keys() >= set(running.ids):
            whole = reduce(Batch.with_result, self._results.values(), running)
        return self.with_notes(await self._after(ruling.call, result, whole), ruling.notes)

    async def _before(self, call: ev.ToolCall) -> tuple[ev.ToolCall, HookAnswer]:
        """The call as it is to run."""
        use = use_of(call)
        calls = self._calls(use)
        answers = [await self._run("PreToolUse", each.fields(call.id), each.names, use) for each in calls]
        said = combined(answers)
        if said.permission == "allow" and not all(each.permission for each in answers):  # only some of a patch's files
            said = said._replace(permission="")
        if said.arguments is None or said.arguments == calls[0].input:
            return call, said
        return replace(
            call, name=use.spec.name, arguments=json.dumps(use.args | Use(use.spec, said.arguments).args)
        ), said

    async def _after(self, call: ev.ToolCall, result: ev.ToolResult, whole: Batch | None) -> ev.ToolResult:
        """With what hooks said and changed. `whole` is the batch, if this is its last result."""
        use, event = use_of(call), "PostToolUse" if result.status == "ok" else "PostToolUseFailure"
        calls = self._calls(use) if result.status in ("ok", "failed") else []
        own = [each for each in calls if self.runner.matching(event, each.names, use)]
        whole = whole if whole and whole.status != "interrupted" and self.runner.matching("PostToolBatch") else None
        answers: list[HookAnswer] = []
        changes: list[ev.FileChange] = []
        if own or whole:
            changed = any(not each.only_looks for each in ([step.use for step in whole.steps] if whole else [use]))
            with suppress(asyncio.CancelledError):  # the call has run, so its result must stand
                async with self.workspace.checkpoints.watching(changes, changed):
                    for each in own:
                        answers.append(
                            await self._run(event, each.fields(call.id) | outcome_fields(each, result), each.names, use)
                        )
                    answers += [await self._run("PostToolBatch", {"tool_calls": self._all(whole)})] if whole else []
        said = combined(answers)
        if said.block:
            self.session.emit(ev.Notice(text=f"A hook reports: {said.block[:500]}", level="warning"))
        if said.output is not None:
            result = self._with_output(result, said.output)
        edited = ", ".join(change.path for change in changes[:20])
        notes = filter(None, (said.block, said.context, edited and f"It changed {edited}."))
        result = replace(result, changes=(*result.changes, *changes), seen=(*result.seen, *self._seen(changes)))
        return self.with_notes(result, notes)

    def _with_output(self, result: ev.ToolResult, output: str) -> ev.ToolResult:
        """The hook may be hiding something, so words taken from the old output go too: labels are made from them."""
        verdict = result.verdict if result.verdict in output else ""
        return replace(result, output=shortened(output, self.workspace.outputs), image="", verdict=verdict)

    @staticmethod
    def with_notes(result: ev.ToolResult, notes: Iterable[str]) -> ev.ToolResult:
        lines = [result.output, *(f"[From the user's hook: {note}]" for note in notes)]
        return replace(result, output="\n".join(lines))

    def _all(self, batch: Batch) -> list[ev.Json]:
        return [
            call.fields(step.call.id) | {"tool_response": step.output}
            for step in batch.steps
            for call in self._calls(step.use)
        ]

    def _seen(self, changes: Sequence[ev.FileChange]) -> list[ev.Seen]:
        """So that a formatter's change does not block the next edit."""
        paths = ((change.path, Path(self.workspace.root, change.path)) for change in changes)
        return [ev.Seen(name, version_of(path.read_bytes()), read=False) for name, path in paths if path.is_file()]
