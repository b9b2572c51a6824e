"""The loop: ask the model, run its calls, and again. The main agent and every subagent run this one."""

import asyncio
import os
import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from shortlog.agent.labeller import Labeller
from shortlog.agent.pipeline import Runner
from shortlog.models.client import Models
from shortlog.session.log import Session
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.context import compaction
from shortlog_core.context.conversation import Message, Request
from shortlog_core.errors import ModelError, rejects_images, retry_delay
from shortlog_core.models.providers import Model, with_cache_markers
from shortlog_core.models.reply import Reply

_INTERRUPTED = "The user interrupted the turn before this call finished."
_STUCK = f"Stopped: the same calls failed {limits.IDENTICAL_FAILURES} times in a row. What should I do differently?"
_ENDED_EARLY = {
    "length": "The reply was cut off at the model's output limit.",
    "content_filter": "The provider's content filter cut the reply off.",
}


@dataclass
class Loop:
    session: Session
    models: Models
    runner: Runner
    system: Callable[[], str]
    purpose: ev.Purpose = "main"
    labeller: Labeller | None = None
    requests_left: int | None = None
    queued: list[ev.UserMessage] = field(default_factory=list)  # sent during the turn; they join it between batches
    _text_only: set[str] = field(default_factory=set)  # models that have rejected an image

    async def turn(self, message: ev.UserMessage, ready: Callable[[], Awaitable[None]] | None = None) -> ev.TurnEnded:
        """However it ends, the history is left valid."""
        self.session.emit(message)
        ending, why = ev.TurnEnded("interrupted"), _INTERRUPTED
        try:
            if ready:
                await ready()
            ending = await self._steps()
        except ModelError as error:
            ending = ev.TurnEnded("failed", str(error))
        except Exception as error:
            why = f"shortlog failed unexpectedly: {error!r}"
            ending = ev.TurnEnded("failed", why)
        finally:
            for event in self.session.history.closing_events(*ending, why):
                self.session.emit(event)
        return ending

    async def _steps(self) -> ev.TurnEnded:
        history, emit = self.session.history, self.session.emit
        first_batch = history.next_batch
        while True:
            if self.requests_left is not None:
                if self.requests_left <= 0:
                    return ev.TurnEnded("max_turns", "Stopped at the limit on the number of requests.")
                self.requests_left -= 1
            model = await self.models.resolve(self.models.main_name, emit)
            reply = await self._ask(model)
            calls = reply.calls(self.session.conversation.call_ids, os.urandom(6).hex())
            tokens = reply.usage.input and reply.usage.input + reply.usage.output
            number = history.next_batch if calls else 0
            emit(ev.AssistantMessage(reply.text, calls, number, model.provider, reply.echo or None, tokens))
            if calls:
                await self.runner.run(calls, cut_off=reply.finish == "length")
                self._end_batch()
            elif reply.finish in _ENDED_EARLY or not reply.text.strip():
                emit(ev.Notice(_ENDED_EARLY.get(reply.finish, "The model's reply was empty."), "warning"))
            if not self.queued and (not calls or history.stuck(first_batch)):
                return ev.TurnEnded("stuck", _STUCK) if calls else ev.TurnEnded("done")
            while self.queued:
                emit(self.queued.pop(0))

    def _end_batch(self) -> None:
        batch = self.session.history.running
        labelling = bool(batch and self.labeller and self.labeller.wants(batch))
        self.session.emit(ev.BatchEnded(labelling))
        if labelling and batch and self.labeller:
            self.labeller.start(batch, self.session)

    async def _ask(self, model: Model) -> Reply:
        conversation, emit = self.session.conversation, self.session.emit
        if compaction.nearly_full(conversation.tokens, model.window):
            await self._make_room(model)
        overflows = 0
        while True:
            images = model.images is not False and model.name not in self._text_only
            messages = [Message(role="system", content=self.system()), *conversation.messages(model.provider, images)]
            tools = self.runner.schemas()
            try:
                return await self._with_retries(model, Request(with_cache_markers(messages, model, tools), tools))
            except ModelError as error:
                if images and conversation.has_images and rejects_images(error):
                    self._text_only.add(model.name)
                    emit(ev.Notice(f"{model.name} takes no images, so they are left out.", "warning"))
                    continue
                overflows += 1
                if error.kind != "overflow" or overflows > 4 or not await self._shrink(model):
                    raise

    async def _with_retries(self, model: Model, request: Request, summary: bool = False) -> Reply:
        emit, doing = self.session.emit, ""

        def on_chunk(reply: Reply, text: str) -> None:
            nonlocal doing
            if text and not summary:
                emit(ev.TextDelta(text))
            if reply.doing not in ("", doing) and not summary:
                emit(ev.Activity(doing := reply.doing))

        attempt = 0
        while True:
            attempt, doing = attempt + 1, ""
            emit(ev.Activity("Summarising" if summary else "Waiting for the model"))
            try:
                return await self.models.complete(
                    model, request, "compaction" if summary else self.purpose, emit, on_chunk
                )
            except ModelError as error:
                if (delay := retry_delay(error, attempt, random.random())) is None:
                    raise
                emit(ev.Retrying(str(error), attempt, delay))
                emit(ev.Activity("Waiting to retry"))
                await asyncio.sleep(delay)

    async def compact(self, model: Model, focus: str) -> bool:
        """/compact: everything that the model has answered gives way to a summary."""
        return await self._summarise(model, self.session.history.next_batch, focus)

    async def _make_room(self, model: Model) -> None:
        conversation = self.session.conversation
        keep_from = compaction.first_recent_batch(conversation, self.session.history.next_batch, model.window)
        self._trim(keep_from)
        if not compaction.roomy(conversation.tokens, model.window):
            await self._summarise(model, keep_from)

    async def _shrink(self, model: Model) -> bool:
        """After an overflow: takes the cheapest step that still saves something."""
        everything = self.session.history.next_batch
        recent = compaction.first_recent_batch(self.session.conversation, everything, model.window)
        return (
            self._trim(recent)
            or await self._summarise(model, recent)
            or self._trim(everything)
            or await self._summarise(model, everything)
        )

    def _trim(self, keep_from: int) -> bool:
        event = compaction.trim(self.session.conversation, keep_from)
        if event:
            self._apply(event, "Replaced old tool output by its labels")
        return event is not None

    async def _summarise(self, model: Model, keep_from: int, focus: str = "") -> bool:
        conversation = self.session.conversation
        old = compaction.to_summarise(conversation, keep_from)
        if not old:
            return False
        chars, summary = 2 * (model.window or conversation.tokens), ""
        for _ in range(3):
            messages = compaction.summary_messages(conversation, old, chars, focus)
            try:
                summary = (await self._with_retries(model, Request(messages), summary=True)).text.strip()
                break
            except ModelError as error:
                if error.kind != "overflow":
                    raise
                chars = len(messages[-1]["content"]) // 3
        summary = summary or compaction.digest(conversation, old, min(chars, 4000))
        self._apply(ev.Compacted(keep_from, summary), "Summarised earlier work")
        return True

    def _apply(self, event: ev.Compacted, what: str) -> None:
        before = self.session.conversation.tokens
        self.session.emit(event)
        self.session.emit(ev.Notice(f"{what}: about {before:,} → {self.session.conversation.tokens:,} tokens."))
