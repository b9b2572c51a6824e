"""The fast model's head start on a suggested message. Nothing of it is in the log unless the user sends that."""

import asyncio
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from shortlog.agent.loop import Loop
from shortlog.session.log import Session
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.models.errors import ModelError
from shortlog_core.models.request import Request
from shortlog_core.session.batch import Batch
from shortlog_core.tools.calls.registry import use_of


class Speculation:
    def __init__(self, text: str, loop: Loop) -> None:
        self.text = text
        self._loop = loop
        self._fork = self._new_fork()
        self._done: list[tuple[ev.AssistantMessage, Batch]] = []
        self._task = asyncio.create_task(self._run())

    def _new_fork(self) -> Session:
        fork = Session(self._loop.session.history.root)
        fork.emit(ev.UserMessage(text=self.text))
        return fork

    async def _run(self) -> None:
        with suppress(ModelError):  # /stats has it
            while len(self._done) < limits.SPECULATED_BATCHES and await self._step():
                continue

    async def _step(self) -> bool:
        models, main, fork = self._loop.models, self._loop.session, self._fork
        model, conversation = await models.resolve(models.fast_name, main.emit), main.conversation
        if self._loop.spending.spent or (
            model.window and conversation.tokens + fork.conversation.tokens > model.window * 0.8
        ):
            return False
        turns = [*conversation.turns(), *fork.conversation.turns()]
        request = Request(conversation.briefing.system, turns, conversation.briefing.tools, effort="off")
        reply = await models.complete(model, request, "speculation", main.emit, lambda *_: None)
        number, taken = main.history.next_batch + len(self._done), conversation.call_ids | fork.conversation.call_ids
        message = reply.message(model, number, taken, os.urandom(6).hex())
        if (
            not message.calls
            or reply.finish == "length"
            or not all([await self._harmless(each) for each in message.calls])
        ):
            return False
        fork.emit(message := replace(message, context_tokens=0))
        await self._run_calls(message, fork)
        self._done.append((message, fork.history.batches[number]))
        return True

    async def _run_calls(self, reply: ev.AssistantMessage, fork: Session) -> None:
        pipeline = self._loop.pipeline.for_fork(fork)
        await pipeline.run(reply.calls, cut_off=False, takes_images=False)
        fork.emit(ev.BatchEnded())

    async def _harmless(self, call: ev.ToolCall) -> bool:
        use, pipeline = use_of(call), self._loop.pipeline
        unwatched = not pipeline.hooks.hears_of(use)
        return use.spec.kind == "read" and unwatched and (await pipeline.approvals.decide(use)).verdict == "allow"

    def drop(self) -> None:
        self._task.cancel()

    async def stop(self) -> None:
        self.drop()
        await asyncio.wait([self._task])

    async def hand_over(self, message: ev.UserMessage) -> None:
        """The batches that are done become the turn's first, if this is the suggestion and their results still hold."""
        await self.stop()
        if message.text != self.text:
            return
        for reply, batch in self._done:
            results = [step.result for step in batch.steps if step.result]
            if not await self._still_hold(reply, results):
                return
            for event in (reply, *results):
                self._loop.session.emit(event)
            self._loop.end_batch()

    async def _still_hold(self, reply: ev.AssistantMessage, results: Sequence[ev.ToolResult]) -> bool:
        """Any file may bear on a search, so the calls are run again. They only read: the time went on the model."""
        if not all([await self._harmless(call) for call in reply.calls]):
            return False
        again = self._new_fork()
        again.emit(reply)
        await self._run_calls(reply, again)
        fresh = [step.result for step in again.history.batches[reply.batch].steps if step.result]
        return [*map(_findings, fresh)] == [*map(_findings, results)]


def _findings(result: ev.ToolResult) -> object:
    return result.status, result.output, result.seen, result.instructions
