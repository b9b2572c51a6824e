"""The side requests to the fast model: a label for each batch, and a suggestion after a turn."""

import asyncio
import time
from collections.abc import Sequence

from shortlog.models.client import Models
from shortlog.session.log import Session
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.labels import prompt
from shortlog_core.labels.gate import fast_path_label, should_label
from shortlog_core.labels.guard import judge_reply
from shortlog_core.labels.health import Health
from shortlog_core.models.errors import ModelError
from shortlog_core.models.request import Request
from shortlog_core.session.batch import Batch

_HEAD_START = 0.02  # seconds for the next main request to reach the wire before a label takes the processor


class Labeller:
    def __init__(self, models: Models, enabled: bool) -> None:
        self.enabled = enabled
        self.health = Health()
        self._models = models
        self._tasks: set[asyncio.Task[None]] = set()

    def wants(self, batch: Batch) -> bool:
        gate = should_label(batch, enabled=self.enabled, fast_model=self._models.fast_name)
        return gate and (fast_path_label(batch) is not None or not self.health.paused(time.monotonic()))

    def start(self, batch: Batch, session: Session) -> None:
        """Sees to it that exactly one Label follows for the batch."""
        if text := fast_path_label(batch):
            session.emit(ev.Label(call_ids=batch.ids, outcome="fast_path", text=text))
            return

        def ended(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if task.cancelled():
                session.emit(ev.Label(call_ids=batch.ids, outcome="cancelled"))
            elif error := task.exception():
                session.emit(ev.Label(call_ids=batch.ids, outcome="failed", reason=str(error)))

        history = session.history
        task = asyncio.create_task(self._label(batch, history.intent, history.request, self._models.fast_name, session))
        task.add_done_callback(ended)
        self._tasks.add(task)

    async def _label(self, batch: Batch, intent: str, request: str, name: str, session: Session) -> None:
        await asyncio.sleep(_HEAD_START)
        messages = prompt.label_messages(batch, intent, request=request, secrets=self._models.secrets())
        reply = await self._ask(name, messages, "tool_use_summary_generation", session)
        session.emit(judge_reply(reply, batch, intent or request))

    async def suggest(self, session: Session) -> str:
        from shortlog_core.context.suggestions import clean_suggestion, suggestion_messages

        history = session.history
        if not self._models.fast_name or self.health.paused(time.monotonic()):
            return ""
        messages = suggestion_messages(history.request, history.intent, self._models.secrets())
        try:
            return clean_suggestion(await self._ask(self._models.fast_name, messages, "suggestion", session))
        except ModelError:
            return ""  # /stats has it

    async def _ask(self, name: str, messages: Sequence[ev.Json], purpose: ev.Purpose, session: Session) -> str:
        options: ev.Json = {}
        try:
            model = await self._models.resolve(name, session.emit)
            options = self.health.options(model)
            request = Request.of_chat(messages)._replace(options=options, timeout=limits.LABEL_SECONDS)
            reply = await self._models.complete(model, request, purpose, session.emit)
            self.health = self.health.having_seen(reply)
            text = prompt.finished_text(reply)
        except ModelError as error:
            if name == self._models.fast_name:
                self.health = self.health.after_failure(error, options, time.monotonic())
            raise
        self.health = self.health.after_success()
        return text

    @property
    def busy(self) -> bool:
        return bool(self._tasks)

    def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def finish(self, seconds: float) -> None:
        """Waits so long for the labels on their way, then cancels the rest."""
        if self._tasks and seconds:
            await asyncio.wait(self._tasks, timeout=seconds)
        self.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks)
