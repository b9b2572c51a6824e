"""The loop: ask the model, run its calls, and again. The main agent and every subagent run this one."""

import os
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace

from shortlog.agent.labeller import Labeller
from shortlog.agent.pipeline import CallPipeline
from shortlog.agent.requests import Requests
from shortlog.agent.spending import Spending
from shortlog.models.client import Models
from shortlog.session.log import Session
from shortlog_core import events as ev
from shortlog_core.errors import ToolError
from shortlog_core.models.errors import ModelError
from shortlog_core.session import turns
from shortlog_core.tools.builtin import job


@dataclass
class Loop:
    session: Session
    models: Models
    requests: Requests
    pipeline: CallPipeline
    prompt: Mapping[str, str]  # the system prompt, as it would be if the session began now
    spending: Spending
    effort: Callable[[], ev.Effort | None]
    labeller: Labeller | None = None
    requests_left: int | None = None
    queued: list[ev.UserMessage] = field(default_factory=list)  # sent during the turn; they join it between batches

    async def turn(self, message: ev.UserMessage, ready: Callable[[], Awaitable[None]] | None = None) -> ev.TurnEnded:
        """However it ends, the history is left valid."""
        if objection := await self._admit(message):
            self.session.emit(ending := ev.TurnEnded(outcome="failed", error=objection))
            return ending
        ending, why = ev.TurnEnded(outcome="interrupted"), turns.INTERRUPTED
        try:
            if ready:
                await ready()
            ending = await self._steps()
        except ModelError as error:
            ending = ev.TurnEnded(outcome="failed", error=str(error), needs_key=error.kind in ("auth", "no_key"))
        except Exception as error:
            why = f"shortlog failed unexpectedly: {error!r}"
            ending = ev.TurnEnded(outcome="failed", error=why)
        finally:
            for event in self.session.history.closing_events(ending.outcome, ending.error, why):
                self.session.emit(event)
        return ending

    async def _admit(self, message: ev.UserMessage) -> str:
        """Puts it in the log, or says why not."""
        hooks, mcp = self.pipeline.hooks, self.pipeline.workspace.mcp
        if hooks and (objection := await hooks.objection(message)):
            return objection
        if mcp.servers and self.pipeline.subagent is None and "@" in message.text:
            try:
                message = replace(
                    message, attachments=(*message.attachments, *await mcp.attached(message.typed or message.text))
                )
            except ToolError as error:
                return f"{error} The message was not sent."
        self.session.emit(message)
        return ""

    async def _steps(self) -> ev.TurnEnded:
        history, emit = self.session.history, self.session.emit
        first_batch = history.next_batch
        while True:
            if self.requests_left is not None:
                if self.requests_left <= 0:
                    return turns.OUT_OF_REQUESTS
                self.requests_left -= 1
            model = await self.models.resolve(self.models.main_name, emit)
            if ending := await self.spending.stop(model):
                return ending
            self._brief(model.name)
            reply = await self.requests.reply(model, self.effort())
            emit(
                message := reply.message(
                    model, history.next_batch, self.session.conversation.call_ids, os.urandom(6).hex()
                )
            )
            if message.calls:
                await self.pipeline.run(message.calls, reply.finish == "length", history.takes_images(model))
                self.end_batch()
            if ending := await self._ending(message, first_batch, reply.finish):
                return ending
            if warning := turns.warning_about(message, reply.finish):
                emit(warning)

    async def _ending(self, reply: ev.AssistantMessage, first_batch: int, finish: str) -> ev.TurnEnded | None:
        hooks, joined = self.pipeline.hooks, False
        while self.queued and not (hooks and hooks.stop):
            if objection := await self._admit(self.queued.pop(0)):
                self.session.emit(ev.Notice(text=objection, level="error"))
            joined |= not objection
        ending = None if joined else turns.ending_after(reply, self.session.history, first_batch, finish)
        if hooks and ending and ending.outcome == "done" and await hooks.goes_on(reply.text):
            return None
        return (
            ev.TurnEnded(outcome="stuck", error=f"A hook ended the turn. {hooks.stop}")
            if hooks and hooks.stop
            else ending
        )

    def _brief(self, model: str) -> None:
        pipeline, briefing = self.pipeline, self.session.conversation.briefing
        mode, mcp = pipeline.approvals.policy.mode, pipeline.workspace.mcp
        for event in briefing.news(
            {**self.prompt, **mcp.instructions()}, mode, pipeline.specs(model), bool(mcp.servers)
        ):
            self.session.emit(event)
        if unheard := self.session.history.unheard:
            self.session.emit(job.news([*unheard.values()]))

    def end_batch(self) -> None:
        batch = self.session.history.running
        labelling = bool(batch and self.labeller and self.labeller.wants(batch) and not self.spending.spent)
        self.session.emit(ev.BatchEnded(labelling=labelling))
        if labelling and batch and self.labeller:
            self.labeller.start(batch, self.session)
