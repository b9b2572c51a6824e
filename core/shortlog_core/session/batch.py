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

_WORST_FIRST: tuple[Status | None, ...] = (None, "failed", "interrupted", "refused", "ok")


class Step(NamedTuple):
    call: ToolCall
    result: ToolResult | None = None  # None while it runs

    @property
    def use(self) -> Use:
        """The call as it ran: a hook may have changed its arguments."""
        if self.result and self.result.arguments:
            return use_of(replace(self.call, arguments=self.result.arguments))
        return use_of(self.call)

    @property
    def spec(self) -> Spec:
        return spec_for(self.call)

    def action(self, root: str) -> tuple[Verb, str]:
        return self.spec.action(self.use, root)

    def subject(self, root: str) -> str:
        return self.spec.subject(self.use, root)

    @property
    def status(self) -> Status | None:
        return self.result.status if self.result else None

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    @property
    def output(self) -> str:
        return self.result.output if self.result else ""


@dataclass(frozen=True, eq=False)
class Batch:
    steps: tuple[Step, ...]
    number: int = 0
    root: str = ""  # the project folder; paths are shown relative to it
    time: float = 0.0  # when it began, if that is known

    @staticmethod
    def begun_by(message: AssistantMessage, root: str) -> Batch:
        return Batch(tuple(Step(call) for call in message.calls), message.batch, root, message.time)

    @staticmethod
    def of_undo(undone: Undone, root: str) -> Batch:
        call = ToolCall(id=f"undo-{undone.batch}", name=Undo.name, arguments=json.dumps({"back_to": undone.back_to}))
        result = ToolResult(call_id=call.id, status="ok", output="", changes=undone.changes)
        return Batch((Step(call, result),), undone.batch, root, undone.time)

    def with_result(self, result: ToolResult) -> Batch:
        steps = list(self.steps)
        for place, step in enumerate(steps):
            if step.call.id == result.call_id:
                steps[place] = Step(step.call, result)
        return Batch(tuple(steps), self.number, self.root, self.time)

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(step.call.id for step in self.steps)

    @property
    def running(self) -> bool:
        return any(step.result is None for step in self.steps)

    @property
    def failed(self) -> bool:
        """Whether some call failed, was refused or was cut short."""
        return any(step.result and not step.ok for step in self.steps)

    @property
    def refused_with_words(self) -> bool:
        """Whether the user has said what they want instead, so that no more of it may run."""
        return any(step.result and step.result.said for step in self.steps)

    @property
    def status(self) -> Status | None:
        """The worst status among its calls, or None while it runs."""
        statuses = {step.status for step in self.steps}
        return next(status for status in _WORST_FIRST if status in statuses)

    @property
    def merges(self) -> bool:
        return all(step.spec.merges for step in self.steps)

    @property
    def changes(self) -> list[FileChange]:
        return [change for step in self.steps if step.result for change in step.result.changes]
