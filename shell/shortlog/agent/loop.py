"""The loop: ask the model, run its calls, and again. The main agent and every subagent run this one."""

import asyncio
import os
import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from shortlog.agent.labeller import Labeller
from shortlog.agent.pipeline import Pipeline
from shortlog.models.client import Models
from shortlog.session.log import Session
from shortlog_core import events as ev
from shortlog_core.context import compaction
from shortlog_core.models.errors import ModelError, rejects_images, retry_delay
from shortlog_core.models.providers import Model
from shortlog_core.models.reply import Reply
from shortlog_core.models.request import Request, Tool
from shortlog_core.session import turns


@dataclass
class Loop:
    session: Session
    models: Models
    pipeline: Pipeline
    system: Callable[[], str]
    purpose: ev.Purpose = "main"
    labeller: Labeller | None = None
    requests_left: int | None = None
    queued: list[ev.UserMessage] = field(default_factory=list)  # sent during the turn; they join it between batches

    async def turn(self, message: ev.UserMessage, ready: Callable[[], Awaitable[None]] | None = None) -> ev.TurnEnded:
        """However it ends, the history is left valid."""
        self.session.emit(message)
        ending, why = ev.TurnEnded(outcome="interrupted"), turns.INTERRUPTED
        try:
            if ready:
                await ready()
            ending = await self._steps()
        except ModelError as error:
            ending = ev.TurnEnded(outcome="failed", error=str(error))
        except Exception as error:
            why = f"shortlog failed unexpectedly: {error!r}"
            ending = ev.TurnEnded(outcome="failed", error=why)
        finally:
            for event in self.session.history.closing_events(ending.outcome, ending.error, why):
                self.session.emit(event)
        return ending

    async def _steps(self) -> ev.TurnEnded:
        history, emit = self.session.history, self.session.emit
        first_batch = history.next_batch
        while True:
            if self.requests_left is not None:
                if self.requests_left <= 0:
                    return turns.OUT_OF_REQUESTS
                self.requests_left -= 1
            model = await self.models.resolve(self.models.main_name, emit)
            reply = await self._ask(model)
            emit(
                message := reply.message(
                    model, history.next_batch, self.session.conversation.call_ids, os.urandom(6).hex()
                )
            )
            if message.calls:
                await self.pipeline.run(message.calls, reply.finish == "length", history.takes_images(model))
                self._end_batch()
            if warning := turns.warning_about(message, reply.finish):
                emit(warning)
            if not self.queued and (ending := turns.ending_after(message, history, first_batch)):
                return ending
            while self.queued:
                emit(self.queued.pop(0))

    def _end_batch(self) -> None:
        batch = self.session.history.running
        labelling = bool(batch and self.labeller and self.labeller.wants(batch))
        self.session.emit(ev.BatchEnded(labelling=labelling))
        if labelling and batch and self.labeller:
            self.labeller.start(batch, self.session)

    async def _ask(self, model: Model) -> Reply:
        conversation, history, emit = self.session.conversation, self.session.history, self.session.emit
        for step in compaction.before_request(conversation, history.next_batch, model.window):
            await self.make_room(model, step)
        overflows = 0
        while True:
            images = history.takes_images(model)
            tools = [Tool(spec.name, spec.description, spec.parameters) for spec in self.pipeline.specs()]
            try:
                return await self._with_retries(model, Request(self.system(), conversation.turns(images), tools))
            except ModelError as error:
                if images and conversation.has_images and rejects_images(error):
                    emit(ev.ImagesRefused(model=model.name))
                    emit(ev.Notice(text=f"{model.name} takes no images, so they are left out.", level="warning"))
                    continue
                if error.kind != "overflow":
                    raise
                overflows += 1
                if not (
                    smaller := compaction.after_overflow(conversation, history.next_batch, model.window, overflows)
                ):
                    raise
                await self.make_room(model, smaller)

    async def _with_retries(self, model: Model, request: Request, summary: bool = False) -> Reply:
        emit, doing = self.session.emit, ""

        def on_chunk(reply: Reply, text: str) -> None:
            nonlocal doing
            if text and not summary:
                emit(ev.TextDelta(text=text))
            if reply.doing not in ("", doing) and not summary:
                doing = reply.doing
                emit(ev.Activity(text=doing))

        attempt = 0
        while True:
            attempt, doing = attempt + 1, ""
            emit(ev.Activity(text="Summarising" if summary else "Waiting for the model"))
            try:
                return await self.models.complete(
                    model, request, "compaction" if summary else self.purpose, emit, on_chunk
                )
            except ModelError as error:
                if (delay := retry_delay(error, attempt, random.random())) is None:
                    raise
                emit(ev.Retrying(reason=str(error), attempt=attempt, delay=delay))
                emit(ev.Activity(text="Waiting to retry"))
                await asyncio.sleep(delay)

    async def make_room(self, model: Model, step: compaction.Step, focus: str = "") -> None:
        conversation = self.session.conversation
        event = step if isinstance(step, ev.Compacted) else await self._summarise(model, step.keep_from, focus)
        before = conversation.tokens
        self.session.emit(event)
        self.session.emit(compaction.notice(event, before, conversation.tokens))

    async def _summarise(self, model: Model, keep_from: int, focus: str) -> ev.Compacted:
        conversation, summary = self.session.conversation, ""
        for request in compaction.summary_requests(conversation, keep_from, model.window, focus):
            try:
                summary = (await self._with_retries(model, request, summary=True)).text
                break
            except ModelError as error:
                if error.kind != "overflow":
                    raise
        return compaction.summarised(conversation, keep_from, summary, request)
