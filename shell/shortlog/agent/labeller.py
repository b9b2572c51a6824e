"""The side requests to the fast model: a label for each batch, a suggestion after a turn, a commit's subject.

`shortlog_core.labels` is imported lazily, so that it costs nothing at startup or when no fast model is set.
"""

import asyncio
import time
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from shortlog import debug
from shortlog.models.client import Models
from shortlog.session.log import Emit, Session
from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.models.errors import ModelError
from shortlog_core.models.request import Request
from shortlog_core.session.batch import Batch

if TYPE_CHECKING:
    from shortlog_core.labels.health import Health

# A label waits this long, so that the main model's next request is sent before the label uses any CPU.
_HEAD_START_SECONDS = 0.02
_SUBJECTS_AT_ONCE = 4


class LabelSubject(NamedTuple):
    """A batch to label, with the messages that came before it."""

    batch: Batch
    intent: str  # the assistant's latest text
    request: str  # the user's latest message


class Labeller:
    def __init__(self, models: Models, environment: Mapping[str, str], setting: bool | None) -> None:
        """Labels can be turned off by a variable in `environment`, or by `setting` (the user's `labels` setting)."""
        self._models = models
        self._environment = environment
        self._setting = setting
        self._tasks: set[asyncio.Task[None]] = set()

    @cached_property
    def enabled(self) -> bool:
        from shortlog_core.labels.gate import labels_enabled

        return labels_enabled(self._environment, self._setting)

    @cached_property
    def health(self) -> "Health":
        """The fast model's failures and faulty labels so far, and the request options that it rejected.

        Repeated failures pause the requests. `Health` is immutable, so each update assigns a new value here.
        """
        return _new_health()

    def reset_health(self) -> None:
        """Clears the record of failures, for when the user chooses another fast model."""
        self.health = _new_health()

    @property
    def _paused(self) -> bool:
        return self.health.paused(time.monotonic())

    def wants(self, batch: Batch) -> bool:
        if not self._models.fast_name:
            return False
        from shortlog_core.labels.gate import fast_path_label, should_label

        if not should_label(batch, enabled=self.enabled, fast_model=self._models.fast_name):
            return False
        if fast_path_label(batch) is not None:  # the header serves as the label, so no request is needed
            return True
        return not self._paused

    def start(self, subject: LabelSubject, emit: Emit) -> None:
        """Starts labelling the batch. Exactly one Label event is emitted for it, even on failure or cancellation."""
        from shortlog_core.labels.gate import fast_path_label

        call_ids = subject.batch.ids
        header_as_label = fast_path_label(subject.batch)
        if header_as_label:
            emit(ev.Label(call_ids=call_ids, outcome="fast_path", text=header_as_label))
            return

        def on_done(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if task.cancelled():
                emit(ev.Label(call_ids=call_ids, outcome="cancelled"))
            elif error := task.exception():
                emit(ev.Label(call_ids=call_ids, outcome="failed", reason=_report_failure(error)))

        task = asyncio.create_task(self._label(subject, self._models.fast_name, emit))
        task.add_done_callback(on_done)
        self._tasks.add(task)

    async def _label(self, subject: LabelSubject, model_name: str, emit: Emit) -> None:
        from shortlog_core.labels import prompt
        from shortlog_core.labels.guard import judge_reply

        await asyncio.sleep(_HEAD_START_SECONDS)
        secrets = self._models.secrets()
        messages = prompt.label_messages(subject.batch, subject.intent, request=subject.request, secrets=secrets)
        reply = await self._ask(model_name, messages, "tool_use_summary_generation", emit)
        language_sample = subject.intent or subject.request  # the label was requested in this text's language
        judgement = judge_reply(reply, subject.batch, language_sample, trusted=self.health.trusted)
        if model_name == self._models.fast_name:  # the user may have switched fast models meanwhile
            self.health = self.health.after_label(judgement, subject.batch)
        outcome: ev.LabelOutcome = "shown" if judgement.text else "rejected"
        emit(ev.Label(call_ids=subject.batch.ids, outcome=outcome, text=judgement.text, reason=judgement.objection))

    async def suggest(self, session: Session) -> str:
        """What the user may want to send next, or "" if there is no good guess."""
        if not self._models.fast_name or self._paused:
            return ""
        from shortlog_core.context.suggestions import clean_suggestion, suggestion_messages

        messages = suggestion_messages(session.history.request, session.history.intent, self._models.secrets())
        try:
            reply = await self._ask(self._models.fast_name, messages, "suggestion", session.emit)
        except ModelError:
            return ""  # the failure is counted in /stats, and needs no message
        return clean_suggestion(reply)

    async def subjects(self, requests: Sequence[Sequence[ev.Json]], emit: Emit) -> list[str]:
        """The replies to the requests for commits' subjects, with "" for each that failed."""
        replies: list[str] = []
        for start in range(0, len(requests), _SUBJECTS_AT_ONCE):
            group = requests[start : start + _SUBJECTS_AT_ONCE]
            replies += await asyncio.gather(*(self._subject(messages, emit) for messages in group))
        return replies

    async def _subject(self, messages: Sequence[ev.Json], emit: Emit) -> str:
        if self._paused:
            return ""
        try:
            return await self._ask(self._models.fast_name, messages, "commit_subject", emit)
        except ModelError:
            return ""  # the failure is counted in /stats, and code writes the subject

    async def _ask(self, model_name: str, messages: Sequence[ev.Json], purpose: ev.Purpose, emit: Emit) -> str:
        from shortlog_core.labels import prompt

        options: ev.Json = {}  # set here for the `except` clause, in case `resolve` fails
        try:
            model = await self._models.resolve(model_name, emit)
            options = self.health.options(model)
            request = Request.of_chat(messages)._replace(options=options, timeout=limits.LABEL_SECONDS)
            reply = await self._models.complete(model, request, purpose, emit)
            self.health = self.health.having_seen(reply)  # notes whether the model spends tokens on thinking
            text = prompt.finished_text(reply)  # raises ModelError if the token limit left no text
        except ModelError as error:
            if model_name == self._models.fast_name:  # the user may have switched fast models meanwhile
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
        """Waits up to `seconds` for the pending labels, then cancels the rest."""
        if self._tasks and seconds:
            await asyncio.wait(self._tasks, timeout=seconds)
        self.cancel()
        if self._tasks:  # let the cancelled tasks emit their Label events
            await asyncio.wait(self._tasks)


def _new_health() -> "Health":
    from shortlog_core.labels.health import Health

    return Health()


def _report_failure(error: BaseException) -> str:
    """Records why a label failed, and returns the reason. The user is told only of an unexpected error."""
    if isinstance(error, ModelError):
        debug.log.traceback(error, "a label")
        return str(error)
    failure = debug.unexpected(error, "a label")
    debug.tell(failure.sentence, "error")
    return failure.what
