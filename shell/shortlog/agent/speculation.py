"""Speculation: the fast model starts on a suggested message, with read-only calls, before the user sends it.

The fast model's replies and their results reach the session's log only if the user does send that message.
"""

import asyncio
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from shortlog import debug
from shortlog.agent.loop import Loop
from shortlog.agent.requests import show_nothing
from shortlog.session.log import Session
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.context.speculation import goes_unnoticed, has_room, only_reads, same_findings
from shortlog_core.models.errors import ModelError
from shortlog_core.models.model import Model
from shortlog_core.models.reply import Reply
from shortlog_core.models.request import Request
from shortlog_core.tools.calls.registry import use_of


class _BatchAhead(NamedTuple):
    reply: ev.AssistantMessage
    results: list[ev.ToolResult]


class Speculation:
    def __init__(self, text: str, loop: Loop) -> None:
        self.text = text  # the suggested message
        self._loop = loop
        self._fork = self._new_fork()
        self._done: list[_BatchAhead] = []
        self._task = asyncio.create_task(self._run())

    def _new_fork(self) -> Session:
        """A throwaway session with no file, for the events that would follow the real session's."""
        fork = Session(self._loop.session.history.root)
        fork.emit(ev.UserMessage(text=self.text))
        return fork

    # Working ahead

    async def _run(self) -> None:
        try:
            for _ in range(limits.SPECULATED_BATCHES):
                reply = await self._next_reply()
                if reply is None:
                    return
                self._done.append(_BatchAhead(reply, await self._run_calls(reply, self._fork)))
        except ModelError:
            pass  # the failure is counted in /stats, and needs no message
        except Exception as error:  # nothing reads this task's result, so the error would be lost
            debug.report(error, "the work on a suggestion")

    async def _next_reply(self) -> ev.AssistantMessage | None:
        """The fast model's next reply, or None if the speculation should end.

        It ends when the budget or the context window is used up, or when a reply is anything but read-only calls that
        can run silently.
        """
        models = self._loop.models
        real_session = self._loop.session
        model = await models.resolve(models.fast_name, real_session.emit)
        tokens = real_session.conversation.tokens + self._fork.conversation.tokens
        if self._loop.spending.exhausted or not has_room(tokens, model.window):
            return None
        reply = await self._ask(model)
        batch_number = real_session.history.next_batch + len(self._done)
        taken_ids = real_session.conversation.call_ids | self._fork.conversation.call_ids
        nonce = os.urandom(6).hex()  # for new call ids, where the model's are missing or already taken
        message = reply.message(model, batch_number, taken_ids, nonce)
        if only_reads(message.calls, reply.finish) and await self._can_run_silently(message.calls):
            # The fast model's token count does not apply to the main model's context window.
            return replace(message, context_tokens=0)
        return None

    async def _ask(self, model: Model) -> Reply:
        real_session = self._loop.session
        briefing = real_session.conversation.briefing
        turns = [*real_session.conversation.turns(), *self._fork.conversation.turns()]
        request = Request(briefing.system, turns, briefing.tools, effort="off")
        return await self._loop.models.complete(model, request, "speculation", real_session.emit, show_nothing)

    async def _can_run_silently(self, calls: Sequence[ev.ToolCall]) -> bool:
        """Whether every call is allowed without asking the user, and would trigger no hook."""
        for call in calls:
            use = use_of(call)
            decision = await self._loop.pipeline.approvals.decide(use)
            if not goes_unnoticed(decision, has_hooks=self._loop.hooks.would_run_for(use)):
                return False
        return True

    async def _run_calls(self, reply: ev.AssistantMessage, fork: Session) -> list[ev.ToolResult]:
        fork.emit(reply)
        await self._loop.pipeline.for_fork(fork).run(reply.calls, cut_off=False, takes_images=False)
        fork.emit(ev.BatchEnded())
        return [step.result for step in fork.history.batches[reply.batch].steps if step.result]

    # Ending

    def drop(self) -> None:
        """Cancels the work. Unlike `stop`, this does not wait for the task to end."""
        self._task.cancel()

    async def stop(self) -> None:
        self.drop()
        await asyncio.wait([self._task])

    async def hand_over(self, message: ev.UserMessage) -> None:
        """Adds the finished batches to the real turn, if `message` is the suggestion and their results still hold."""
        await self.stop()
        if message.text != self.text:
            return
        for batch in self._done:
            if not await self._still_holds(batch):
                return
            for event in (batch.reply, *batch.results):
                self._loop.session.emit(event)
            self._loop.end_batch()

    async def _still_holds(self, batch: _BatchAhead) -> bool:
        """Whether the batch's calls give the same results now.

        The calls are run again, since a change to any file could affect a search. Rerunning read-only calls is cheap:
        the slow part was waiting for the model.
        """
        if not await self._can_run_silently(batch.reply.calls):
            return False
        fresh_results = await self._run_calls(batch.reply, self._new_fork())
        return same_findings(batch.results, fresh_results)
