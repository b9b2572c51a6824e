"""`--label`: labels for the batches of a saved session."""

import asyncio
from collections.abc import Callable, Iterable

from shortlog.agent.labeller import Labeller
from shortlog.models.client import Models
from shortlog.models.listings import Listings
from shortlog.session.log import Session
from shortlog.settings.config import Config
from shortlog.settings.keys import provider_variables
from shortlog_core import events as ev
from shortlog_core.errors import UserError
from shortlog_core.session.batch import Batch
from shortlog_core.session.history import History

_AT_ONCE = 4


class Relabelling:
    def __init__(self, config: Config, settled: Iterable[ev.Label]) -> None:
        self._models = Models(config.settings, provider_variables(config), listings=Listings(config.data))
        if not self._models.fast_name:
            raise UserError("--label needs a fast model. Give --fast-model NAME, or set one with /model --fast.")
        self._labeller = Labeller(self._models, enabled=True)
        self._history = History(config.root)
        self._session = Session(config.root)
        self._settled = {label.call_ids[0] for label in settled}
        self._waiting: list[tuple[Batch, str, str]] = []
        self._loop = asyncio.new_event_loop()
        self.stats = self._session.stats

    def apply(self, event: ev.Stored) -> None:
        history = self._history
        history.root = event.cwd if isinstance(event, ev.SessionStarted) else history.root
        if isinstance(event, ev.BatchEnded) and history.running:
            self._waiting.append((history.running, history.intent, history.request))
        history.apply(event)

    def label(self, found: Callable[[ev.Label], None], progress: Callable[[int, int], None]) -> None:
        """Asks for those that are missing so far. It gives up where a session's labels would pause."""
        waiting, self._waiting = self._waiting, []
        missing = [w for w in waiting if w[0].ids[0] not in self._settled and not self._history.labels.get(w[0].ids[0])]
        self._session.listeners = [lambda event: found(event) if isinstance(event, ev.Label) else None]

        async def in_groups() -> None:
            for start in range(0, len(missing), _AT_ONCE):
                progress(start, len(missing))
                for batch, intent, request in missing[start : start + _AT_ONCE]:
                    if self._labeller.wants(batch):
                        self._session.history.intent, self._session.history.request = intent, request
                        self._labeller.start(batch, self._session)
                await self._labeller.finish(3600)

        self._loop.run_until_complete(in_groups())
