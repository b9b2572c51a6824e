"""A batch: all the calls of one model reply, with their results."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from typing import NamedTuple

from shortlog_core.events import AssistantMessage, FileChange, Status, ToolCall, ToolResult, Undone
from shortlog_core.tools.builtin.undo import Undo
from shortlog_core.tools.calls.registry import spec_for, use_of
from shortlog_core.tools.spec import Spec, Use
from shortlog_core.tools.wording import Verb


class Step(NamedTuple):
    call: ToolCall
    result: ToolResult | None = None  # None while it runs

    @property
    def use(self) -> Use:
        changed = self.result and self.result.arguments
        return use_of(replace(self.call, arguments=changed) if changed else self.call)

    @property
    def spec(self) -> Spec:
        return spec_for(self.call)

    def action(self, root: str) -> tuple[Verb, str]:
        return self.spec.action(self.use, root)

    def subject(self, root: str) -> str:
        return self.spec.subject(self.use, root)

    @property
    def ok(self) -> bool:
        return self.result is not None and self.result.status == "ok"

    @property
    def output(self) -> str:
        return self.result.output if self.result else ""


@dataclass(frozen=True, eq=False)
class Batch:
    steps: tuple[Step, ...]
    number: int = 0
    root: str = ""  # the project folder; paths are shown relative to it

    @staticmethod
    def begun_by(message: AssistantMessage, root: str) -> Batch:
        return Batch(tuple(Step(call) for call in message.calls), message.batch, root)

    @staticmethod
    def of_undo(undone: Undone, root: str) -> Batch:
        call = ToolCall(id=f"undo-{undone.batch}", name=Undo.name, arguments=json.dumps({"back_to": undone.back_to}))
        return Batch(
            (Step(call, ToolResult(call_id=call.id, status="ok", output="", changes=undone.changes)),),
            undone.batch,
            root,
        )

    def with_result(self, result: ToolResult) -> Batch:
        steps = (Step(step.call, result) if step.call.id == result.call_id else step for step in self.steps)
        return Batch(tuple(steps), self.number, self.root)

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(step.call.id for step in self.steps)

    @property
    def running(self) -> bool:
        return any(step.result is None for step in self.steps)

    @property
    def failed(self) -> bool:
        """Some call failed, was refused or was cut short."""
        return any(step.result and not step.ok for step in self.steps)

    @property
    def refused_with_words(self) -> bool:
        """The user has said what they want instead, so no more of it may run."""
        return any(step.result and step.result.said for step in self.steps)

    @property
    def status(self) -> Status | None:
        """The worst of its calls'; None while it runs."""
        statuses = {step.result.status if step.result else None for step in self.steps}
        worst_first: tuple[Status | None, ...] = (None, "failed", "interrupted", "refused", "ok")
        return next(status for status in worst_first if status in statuses)

    @property
    def merges(self) -> bool:
        return all(step.spec.merges for step in self.steps)

    @property
    def changes(self) -> list[FileChange]:
        return [change for step in self.steps if step.result for change in step.result.changes]
