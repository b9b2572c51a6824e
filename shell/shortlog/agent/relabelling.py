"""`--label`: labels for the batches of a saved session."""

import asyncio
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from shortlog import debug
from shortlog.agent.labeller import Labeller, LabelSubject
from shortlog.models.client import Models
from shortlog.models.listings import Listings
from shortlog.session.log import Emit
from shortlog.settings.config import Config
from shortlog.settings.keys import provider_variables
from shortlog_core import events as ev
from shortlog_core.errors import UserError
from shortlog_core.session.batch import Batch
from shortlog_core.session.history import History
from shortlog_core.session.usage import Stats

_GROUP_SIZE = 4  # how many labels are requested concurrently
_GROUP_SECONDS = 3600  # in effect no limit: each request has its own timeout

_Progress = Callable[[int, int], None]  # called with (batches done, batches in all)


class Relabelling:
    """Collects a saved session's batches through `apply`, and labels them in `label`."""

    def __init__(self, config: Config, settled: Iterable[ev.Label]) -> None:
        """`settled` holds the labels from earlier runs of --label. Their batches are not labelled again."""
        self._models = Models(config.settings, provider_variables(config), listings=Listings(config.data))
        if not self._models.fast_name:
            raise UserError("--label needs a fast model. Give --fast-model NAME, or set one with /model --fast.")
        # --label overrides any variable or setting that turns labels off.
        self._labeller = Labeller(self._models, environment={}, setting=True)
        self._history = History(config.root)
        self._root = config.root  # replaced by the folder in the session's SessionStarted event
        # A batch is identified by its first call's id.
        self._labelled_earlier = {label.call_ids[0] for label in settled}
        self._waiting: list[LabelSubject] = []
        self._event_loop = asyncio.new_event_loop()
        self._event_loop.set_exception_handler(debug.handle_loop_error)
        self.stats = Stats()

    def apply(self, event: ev.Stored) -> None:
        history = self._history
        if isinstance(event, ev.SessionStarted):
            self._root = event.cwd
        elif isinstance(event, ev.BatchEnded) and history.running:
            batch = replace(history.running, root=self._root)
            self._waiting.append(LabelSubject(batch, history.intent, history.request))
        history.apply(event)  # last, since applying BatchEnded clears `history.running`

    def label(self, on_label: Callable[[ev.Label], None], progress: _Progress) -> None:
        """Requests the labels that are missing so far. After repeated failures, the remaining batches are skipped."""

        def emit(event: ev.Event) -> None:
            """Stands in for a session's `emit`: timestamps the event, counts its usage, and passes labels on."""
            if isinstance(event, ev.Stored):
                event = replace(event, time=time.time())
                self.stats.apply(event)
            if isinstance(event, ev.Label):
                on_label(event)

        missing = [subject for subject in self._waiting if self._lacks_label(subject.batch)]
        self._waiting = []
        self._event_loop.run_until_complete(self._label_in_groups(missing, emit, progress))

    def _lacks_label(self, batch: Batch) -> bool:
        first_call = batch.ids[0]
        label_in_session = self._history.labels.get(first_call)
        return not label_in_session and first_call not in self._labelled_earlier

    async def _label_in_groups(self, subjects: Sequence[LabelSubject], emit: Emit, progress: _Progress) -> None:
        for start in range(0, len(subjects), _GROUP_SIZE):
            progress(start, len(subjects))
            for subject in subjects[start : start + _GROUP_SIZE]:
                if self._labeller.wants(subject.batch):  # also false after repeated failures
                    self._labeller.start(subject, emit)
            await self._labeller.finish(_GROUP_SECONDS)
