"""Getting one reply from the main model: retries, making room, and what is shown meanwhile."""

import asyncio
import os
import random
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from shortlog.models.client import Models
from shortlog.session.log import Emit, Session
from shortlog_core import events as ev
from shortlog_core.context import compaction
from shortlog_core.context.recovery import Recovery, check_reply, cut_prompt_warning
from shortlog_core.models.errors import ModelError, retry_delay
from shortlog_core.models.model import Model
from shortlog_core.models.reply import Reply
from shortlog_core.models.request import Request
from shortlog_core.screen import progress

if TYPE_CHECKING:
    from shortlog.agent.hooks import Hooks

_REPORT_SECONDS = 0.1


class _Watcher:
    """Turns a streaming reply into events."""

    def __init__(self, emit: Emit, root: str) -> None:
        self._emit = emit
        self._root = root
        self._doing = ""
        self._thought = ""
        self._reported_at = 0.0

    def __call__(self, reply: Reply, text: str) -> None:
        if reply.doing not in ("", self._doing) or time.monotonic() - self._reported_at > _REPORT_SECONDS:
            self._doing, self._reported_at = reply.doing or self._doing, time.monotonic()
            call, thought = reply.call_so_far, reply.reasoning
            doing = progress.of_call(*call, self._root) if call else self._doing
            if doing:
                self._emit(ev.Activity(text=doing, thought=thought if thought != self._thought else ""))
            self._thought = thought
        if text:
            self._emit(ev.TextDelta(text=text))


@dataclass
class Requests:
    session: Session
    models: Models
    purpose: ev.Purpose
    hooks: "Hooks | None" = None
    warned: set[str] = field(default_factory=set)  # of these models, that their prompts are cut
    spare_key: str = field(default_factory=lambda: os.urandom(8).hex())  # for the cache of a subagent, which has no id

    async def reply(self, model: Model, effort: ev.Effort | None) -> Reply:
        conversation, history, emit = self.session.conversation, self.session.history, self.session.emit
        for step in compaction.before_request(conversation, history.next_batch, model.window):
            await self.make_room(model, step)
        recovery, briefing = Recovery(conversation, history, model), conversation.briefing
        while True:
            turns = conversation.turns(history.takes_images(model))
            request = Request(
                briefing.system,
                turns,
                briefing.tools,
                effort=effort,
                cache_key=self.session.id or self.spare_key,
                tokens=recovery.request_tokens,
            )
            try:
                reply = await self._with_retries(model, request)
                check_reply(reply, conversation, model)
                break
            except ModelError as error:
                if (remedy := recovery.after(error, request)) is None:
                    raise
            if isinstance(remedy, list):
                for event in remedy:
                    emit(event)
            else:
                await self.make_room(model, remedy)
        if model.name not in self.warned and (warning := cut_prompt_warning(conversation, model, reply.usage)):
            self.warned.add(model.name)
            emit(warning)
        return reply

    async def _with_retries(self, model: Model, request: Request, summary: bool = False) -> Reply:
        emit, attempt = self.session.emit, 0
        while True:
            attempt += 1
            emit(ev.Activity(text="Summarising" if summary else "Waiting for the model"))
            watcher = _Watcher((lambda _: None) if summary else emit, self.session.history.root)
            try:
                return await self.models.complete(
                    model, request, "compaction" if summary else self.purpose, emit, watcher
                )
            except ModelError as error:
                if (delay := retry_delay(error, attempt, random.random())) is None:
                    raise
                emit(ev.Retrying(reason=str(error), attempt=attempt, delay=delay))
                emit(ev.Activity(text="Waiting to retry"))
                await asyncio.sleep(delay)

    async def make_room(self, model: Model, step: compaction.CompactionStep, focus: str | None = None) -> None:
        """`focus` is given only when the user has asked for it."""
        conversation, hooks = self.session.conversation, self.hooks if isinstance(step, compaction.Summarise) else None
        if hooks:
            await hooks.before_compacting("auto" if focus is None else "manual", focus or "")
        event = step if isinstance(step, ev.Compacted) else await self._summarise(model, step.keep_from, focus or "")
        before = conversation.tokens
        self.session.emit(event)
        self.session.emit(compaction.notice(event, before, conversation.tokens))
        if hooks and hooks.subagent is None:
            await hooks.session_start("compact")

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
