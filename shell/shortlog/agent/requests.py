"""Getting one reply from the main model: retries, compaction of the context, and progress events."""

import asyncio
import os
import random
import time

from shortlog.agent.hook_points import HookPoints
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

_REPORT_SECONDS = 0.1  # the time between status updates while a reply streams


class _StreamWatcher:
    """Turns a streaming reply into events."""

    def __init__(self, emit: Emit, root: str) -> None:
        self._emit = emit
        self._root = root
        self._doing = ""  # what the model is doing, for the status line
        self._thought = ""  # the model's reasoning text, as of the last report
        self._reported_at = 0.0

    def __call__(self, reply: Reply, text: str) -> None:
        """Called for each chunk, with the reply so far and the chunk's new text."""
        activity_changed = reply.doing != "" and reply.doing != self._doing
        if activity_changed or time.monotonic() - self._reported_at > _REPORT_SECONDS:
            self._report(reply)
        if text:
            self._emit(ev.TextDelta(text=text))

    def _report(self, reply: Reply) -> None:
        self._reported_at = time.monotonic()
        self._doing = reply.doing or self._doing
        call = reply.call_so_far
        status = self._doing
        if call:  # a tool call is streaming, so describe it, as in "Writing src/app.py, 4 kB"
            status = progress.of_call(*call, self._root)
        thought = reply.reasoning
        if status:
            thought_if_changed = "" if thought == self._thought else thought
            self._emit(ev.Activity(text=status, thought=thought_if_changed))
        self._thought = thought


def show_nothing(reply: Reply, text: str) -> None:
    """A stream callback that shows nothing.

    It is passed for its effect on the timeout. A request with a callback times out only when the stream goes silent,
    whereas a request without a callback has a limit on its total time.
    """


class Requests:
    def __init__(self, session: Session, models: Models, hooks: HookPoints, purpose: ev.Purpose) -> None:
        self._session = session
        self._models = models
        self._hooks = hooks
        self._purpose = purpose
        # The key for the provider's prompt cache. A subagent's session has no id, so it gets a random key.
        self._cache_key = session.id or os.urandom(8).hex()
        self._warned_of_truncation: set[str] = set()  # models whose server seems to truncate the prompt

    async def reply(self, model: Model, effort: ev.Effort | None) -> Reply:
        conversation = self._session.conversation
        for step in compaction.before_request(conversation, self._session.history.next_batch, model.window):
            await self.make_room(model, step)
        reply = await self._with_remedies(model, effort)
        self._warn_if_prompt_truncated(model, reply.usage)
        return reply

    async def _with_remedies(self, model: Model, effort: ev.Effort | None) -> Reply:
        """Sends the request. After a failure such as context overflow, changes the conversation and tries again."""
        conversation = self._session.conversation
        history = self._session.history
        recovery = Recovery(conversation, history, model)
        while True:
            request = Request(
                system=conversation.briefing.system,
                turns=conversation.turns(history.takes_images(model)),
                tools=conversation.briefing.tools,
                effort=effort,
                cache_key=self._cache_key,
                tokens=recovery.request_tokens,
            )
            try:
                reply = await self._with_retries(model, request, self._purpose)
                check_reply(reply, conversation, model)  # raises ModelError for an unusable reply, such as an empty one
                return reply
            except ModelError as error:
                remedy = recovery.after(error, request)
                if remedy is None:
                    raise
            # A remedy is either a list of events that change the conversation, or a compaction step.
            if isinstance(remedy, list):
                for event in remedy:
                    self._session.emit(event)
            else:
                await self.make_room(model, remedy)

    async def _with_retries(self, model: Model, request: Request, purpose: ev.Purpose) -> Reply:
        """Sends the request. After a temporary failure, such as a rate limit, waits and tries again."""
        emit = self._session.emit
        attempt = 0
        while True:
            attempt += 1
            try:
                return await self._attempt(model, request, purpose)
            except ModelError as error:
                delay = retry_delay(error, attempt, random.random())
                if delay is None:
                    raise
                emit(ev.Retrying(reason=str(error), attempt=attempt, delay=delay))
                emit(ev.Activity(text="Waiting to retry"))
                await asyncio.sleep(delay)

    async def _attempt(self, model: Model, request: Request, purpose: ev.Purpose) -> Reply:
        emit = self._session.emit
        if purpose == "compaction":
            emit(ev.Activity(text="Summarising"))
            return await self._models.complete(model, request, purpose, emit, show_nothing)
        emit(ev.Activity(text="Waiting for the model"))
        watcher = _StreamWatcher(emit, self._session.history.root)
        return await self._models.complete(model, request, purpose, emit, watcher)

    def _warn_if_prompt_truncated(self, model: Model, usage: ev.Usage) -> None:
        if model.name in self._warned_of_truncation:
            return
        warning = cut_prompt_warning(self._session.conversation, model, usage)
        if warning:
            self._warned_of_truncation.add(model.name)
            self._session.emit(warning)

    async def make_room(self, model: Model, step: compaction.CompactionStep, focus: str | None = None) -> None:
        """Shrinks the conversation, either by trimming old tool output or by summarising.

        `focus` is the argument of /compact, or None if the compaction is automatic.
        """
        if isinstance(step, ev.Compacted):  # a ready-made event that trims old output
            self._compact(step)
            return
        await self._hooks.before_compacting(focus)
        self._compact(await self._summarise(model, step.keep_from, focus or ""))
        await self._hooks.after_compacting()

    def _compact(self, event: ev.Compacted) -> None:
        conversation = self._session.conversation
        tokens_before = conversation.tokens
        self._session.emit(event)
        self._session.emit(compaction.notice(event, tokens_before, conversation.tokens))

    async def _summarise(self, model: Model, keep_from: int, focus: str) -> ev.Compacted:
        """Has the model summarise the conversation before batch `keep_from`.

        Tries ever smaller requests until one fits the context window. If none does, a plain-text digest of the
        conversation replaces the summary.
        """
        conversation = self._session.conversation
        summary = ""
        for request in compaction.summary_requests(conversation, keep_from, model.window, focus):
            try:
                reply = await self._with_retries(model, request, "compaction")
            except ModelError as error:
                if error.kind != "overflow":
                    raise
            else:
                summary = reply.text
                break
        # The last request that was tried limits the size of the digest.
        return compaction.summarised(conversation, keep_from, summary, last=request)
