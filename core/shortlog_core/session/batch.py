"""A batch: all the calls of one model reply, with their results."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from typing import NamedTuple

from shortlog_core.events import AssistantMessage, FileChange, Json, Status, ToolCall, ToolResult, Undone
from shortlog_core.session.numbering import range_text
from shortlog_core.tools.builtin import job
from shortlog_core.tools.builtin.undo import Revert, Undo
from shortlog_core.tools.calls.registry import spec_for, use_of
from shortlog_core.tools.spec import Commit, Spec, Use
from shortlog_core.tools.wording import Verb

_WORST_FIRST: tuple[Status | None, ...] = (None, "failed", "interrupted", "refused", "ok")  # None: still running


class Step(NamedTuple):
    call: ToolCall
    result: ToolResult | None = None  # None while it runs

    @property
    def use(self) -> Use:
        """The call's tool and parsed arguments. If a hook changed the arguments, these are the changed ones."""
        if self.result and self.result.arguments:
            return use_of(replace(self.call, arguments=self.result.arguments))
        return use_of(self.call)

    @property
    def spec(self) -> Spec:
        return spec_for(self.call)

    def action(self, root: str) -> tuple[Verb, str]:
        """The verb and a short name of its object, for a header such as `Edited a.py`."""
        return self.spec.action(self.use, root)

    def subject(self, root: str) -> str:
        """The call's file, pattern or command, on one line."""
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

    @property
    def goes_on(self) -> bool:
        """Whether the call has returned, but its command had not ended."""
        return self.result is not None and job.goes_on(self.result)

    @property
    def mark(self) -> Status | None:
        """The status to show. A command that has not ended has neither passed nor failed, so it has None."""
        return None if self.goes_on else self.status

    @property
    def is_bookkeeping(self) -> bool:
        """Whether the call is of no interest to a reader, as when it updates the checklist. A failure always is."""
        return self.spec.bookkeeping and self.status in ("ok", None)

    @property
    def commits(self) -> list[Commit]:
        if self.result is None or self.spec.kind != "execute":
            return []
        return self.spec.commits(self.use, self.output, ok=self.mark == "ok")

    @property
    def definitions(self) -> list[str]:
        """The functions and classes that the call touched, if it edited one file."""
        if self.result is None or len(self.result.changes) != 1:
            return []
        from shortlog_core.tools.definitions import definitions_in  # imported late, to keep start-up fast

        return definitions_in(self.result.diff)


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
        """An undo as a batch with one made-up call, so that it can be listed and shown like any other batch."""
        if undone.up_to:
            name = Revert.name
            arguments: Json = {"batches": range_text(undone.takes_back)}
        else:
            name = Undo.name
            arguments = {"back_to": undone.back_to}
        call = ToolCall(id=f"undo-{undone.batch}", name=name, arguments=json.dumps(arguments))
        result = ToolResult(call_id=call.id, status="ok", output="", changes=undone.changes)
        return Batch((Step(call, result),), undone.batch, root, undone.time)

    def with_result(self, result: ToolResult) -> Batch:
        steps = list(self.steps)
        for index, step in enumerate(steps):
            if step.call.id == result.call_id:
                steps[index] = Step(step.call, result)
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
        """Whether the user refused a call and said what to do instead. The remaining calls must not run then."""
        return any(step.result and step.result.said for step in self.steps)  # `said` is the user's text

    @property
    def status(self) -> Status | None:
        """The worst status among its calls, or None while it runs."""
        statuses = {step.status for step in self.steps}
        return next(status for status in _WORST_FIRST if status in statuses)

    @property
    def mark(self) -> Status | None:
        """The status to show. It is None if all went well so far, but a command has not ended."""
        if self.status == "ok" and any(step.goes_on for step in self.steps):
            return None
        return self.status

    @property
    def merges(self) -> bool:
        """Whether the batch may share a line on screen with its neighbours, as batches of reads and searches may."""
        return all(step.spec.merges for step in self.steps)

    @property
    def changes(self) -> list[FileChange]:
        return [change for step in self.steps if step.result for change in step.result.changes]

    @property
    def commits(self) -> list[Commit]:
        return [commit for step in self.steps for commit in step.commits]

    @property
    def commit_hash(self) -> str:
        """The last hash that is known of the batch's commits, or ""."""
        return next((commit.hash for commit in reversed(self.commits) if commit.hash), "")
