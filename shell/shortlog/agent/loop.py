"""The agent loop: ask the model, run its tool calls, and repeat. The main agent and every subagent use it."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace

from shortlog import debug
from shortlog.agent.hook_points import HookPoints
from shortlog.agent.labeller import Labeller, LabelSubject
from shortlog.agent.pipeline import CallPipeline
from shortlog.agent.receipts import TurnReceipts
from shortlog.agent.requests import Requests
from shortlog.agent.spending import Spending
from shortlog.models.client import Models
from shortlog.session.log import Session
from shortlog_core import events as ev
from shortlog_core.errors import ToolError
from shortlog_core.models.errors import ModelError
from shortlog_core.models.model import Model
from shortlog_core.session import turns
from shortlog_core.tools.builtin import job


@dataclass(kw_only=True, eq=False, repr=False)
class Loop:
    session: Session
    models: Models
    requests: Requests
    pipeline: CallPipeline
    hooks: HookPoints
    labeller: Labeller
    spending: Spending
    prompt: Mapping[str, str]  # the current system prompt, as a paragraph for each subject
    effort: Callable[[], ev.Effort | None]
    requests_left: int | None  # None: no limit
    receipts: TurnReceipts | None  # None for a subagent, whose claims are not sent back
    own_model: str = ""  # a custom subagent's, in place of the main model
    queued: list[ev.UserMessage] = field(default_factory=list)  # sent mid-turn; added after the current batch

    async def turn(
        self,
        opening: ev.UserMessage | ev.Woken,
        prepare: Callable[[], Awaitable[None]] | None = None,
        instead: Callable[[], Awaitable[ev.TurnEnded]] | None = None,
    ) -> ev.TurnEnded:
        """Runs one turn, and awaits `prepare` before its first request. `instead` replaces asking the model.

        However the turn ends, every tool call in the history gets a result.
        """
        if isinstance(opening, ev.Woken):
            self._wake(opening)
        elif objection := await self._admit(opening):
            ending = ev.TurnEnded(outcome="failed", error=objection)
            self.session.emit(ending)
            return ending
        ending = ev.TurnEnded(outcome="interrupted")  # what `finally` logs if the task is cancelled
        why_unfinished = turns.INTERRUPTED  # the output for each call that has no result when the turn ends
        try:
            if prepare:
                await prepare()
            ending = await (instead or self._run_rounds)()
        except ModelError as error:
            debug.log.traceback(error, "a turn")
            ending = ev.TurnEnded(outcome="failed", error=str(error), needs_key=error.kind in ("auth", "no_key"))
        except Exception as error:
            failure = debug.unexpected(error, "a turn" if self.pipeline.subagent is None else "a subagent")
            why_unfinished = failure.what
            ending = self._ending_for_failure(failure)
        finally:
            for event in self.session.history.closing_events(ending.outcome, ending.error, why_unfinished):
                self.session.emit(event)
        return ending

    def _ending_for_failure(self, failure: debug.Unexpected) -> ev.TurnEnded:
        if self.pipeline.subagent is None:
            return ev.TurnEnded(outcome="failed", error=failure.sentence)
        # Only the parent model sees a subagent's ending, so the user is told separately.
        debug.tell(failure.sentence, "error")
        return ev.TurnEnded(outcome="failed", error=failure.what)

    def _wake(self, woken: ev.Woken) -> None:
        """Begins a turn with the news of the ended jobs. It is no message, so no UserPromptSubmit hook runs."""
        self.hooks.forget_stops()
        self.session.emit(woken)
        self.session.emit(job.waking_news(list(self.session.history.unheard.values())))

    async def _admit(self, message: ev.UserMessage) -> str:
        """Puts the message in the log and returns "", or returns why it may not be sent."""
        objection = await self.hooks.objection_to(message)
        if objection:
            return objection
        try:
            message = await self._with_resources(message)
        except ToolError as error:
            return f"{error} The message was not sent."
        self.session.emit(await self._with_named_batches(message))
        return ""

    async def _with_named_batches(self, message: ev.UserMessage) -> ev.UserMessage:
        """The message, with a note on each range of batches that it names."""
        typed = message.typed or message.text
        may_name_one = "#" in typed or "batch" in typed.lower()
        if not (may_name_one and self.session.history.batches):
            return message
        from shortlog.agent.named_batches import notes_on_batches

        load = self.pipeline.workspace.checkpoints.versions.load
        notes = await asyncio.to_thread(notes_on_batches, typed, self.session, load, self.pipeline.approvals.may_quote)
        return replace(message, attachments=(*message.attachments, *notes))

    async def _with_resources(self, message: ev.UserMessage) -> ev.UserMessage:
        """The message, with the MCP resources that it mentions as `@server:uri` attached."""
        mcp = self.pipeline.workspace.mcp
        is_from_user = self.pipeline.subagent is None
        if not (mcp.servers and is_from_user and "@" in message.text):
            return message
        resources = await mcp.attached(message.typed or message.text)
        return replace(message, attachments=(*message.attachments, *resources))

    async def _run_rounds(self) -> ev.TurnEnded:
        """Repeats rounds until the turn ends. A round is one request to the model, and the calls in its reply."""
        first_batch = self.session.history.next_batch  # where the search for repeated calls begins
        while self._use_up_request():
            model = await self.models.resolve(self.own_model or self.models.main_name, self.session.emit)
            ending = await self.spending.check_budget(model)
            if ending is None:
                ending = await self._run_round(model, first_batch)
            if ending:
                return ending
        return turns.OUT_OF_REQUESTS

    @property
    def may_ask_again(self) -> bool:
        """Whether the limit on requests and the budget leave room for another request."""
        return self.requests_left != 0 and not self.spending.exhausted

    def _use_up_request(self) -> bool:
        """Uses up one of the allowed requests. Returns False if none is left."""
        if self.requests_left is None:
            return True
        if self.requests_left <= 0:
            return False
        self.requests_left -= 1
        return True

    async def _run_round(self, model: Model, first_batch: int) -> ev.TurnEnded | None:
        """Gets one reply and runs its calls. Returns the turn's ending, or None if the turn continues."""
        session = self.session
        self._send_news(model.name)
        reply = await self.requests.reply(model, self.effort())
        nonce = os.urandom(6).hex()  # for new call ids, where the model's are missing or already taken
        message = reply.message(model, session.history.next_batch, session.conversation.call_ids, nonce)
        session.emit(message)
        if message.calls:
            takes_images = session.history.takes_images(model)
            await self.pipeline.run(message.calls, cut_off=reply.finish == "length", takes_images=takes_images)
            self.end_batch()
        ending = await self._ending(message, first_batch, reply.finish)
        if ending:
            return ending
        warning = turns.warning_about(message, reply.finish)  # the reply may have been cut off
        if warning:
            session.emit(warning)
        return None

    def _send_news(self, model: str) -> None:
        """Tells the model what has changed since its last request: system prompt, mode, tools and ended jobs."""
        mcp = self.pipeline.workspace.mcp
        news = self.session.conversation.briefing.news(
            prompt={**self.prompt, **mcp.instructions()},
            mode=self.pipeline.approvals.policy.mode,
            specs=self.pipeline.specs(model),
            has_servers=bool(mcp.servers),
        )
        for event in news:
            self.session.emit(event)
        ended_jobs = list(self.session.history.unheard.values())  # those that the model has not been told about
        if ended_jobs:
            self.session.emit(job.news(ended_jobs))

    def end_batch(self) -> None:
        """Logs the end of the running batch, and starts its label if one is wanted and the budget allows."""
        history = self.session.history
        batch = history.running
        if batch and self.labeller.wants(batch) and not self.spending.exhausted:
            self.session.emit(ev.BatchEnded(labelling=True))
            self.labeller.start(LabelSubject(batch, history.intent, history.request), self.session.emit)
        else:
            self.session.emit(ev.BatchEnded(labelling=False))

    async def _ending(self, reply: ev.AssistantMessage, first_batch: int, finish: str) -> ev.TurnEnded | None:
        """How the turn ends after this reply, or None if it continues. `finish` is the provider's finish reason."""
        ending = None
        has_new_message = await self._admit_queued()
        if not has_new_message:  # otherwise the turn continues, so that the model can answer the new message
            ending = turns.ending_after(reply, self.session.history, first_batch, finish)
        is_done = ending is not None and ending.outcome == "done"
        if is_done and self.may_ask_again and self.receipts and await self.receipts.sends_back():
            return None
        if is_done and await self.hooks.continues_turn(reply.text):
            return None
        if self.hooks.stop_reason:  # "stuck" is also the outcome of a turn that a hook ends
            return ev.TurnEnded(outcome="stuck", error=f"A hook ended the turn. {self.hooks.stop_reason}")
        return ending

    async def _admit_queued(self) -> bool:
        """Lets the queued messages join the turn. Returns whether any did."""
        joined = False
        while self.queued and not self.hooks.stop_reason:
            objection = await self._admit(self.queued.pop(0))
            if objection:
                self.session.emit(ev.Notice(text=objection, level="error"))
            else:
                joined = True
        return joined
