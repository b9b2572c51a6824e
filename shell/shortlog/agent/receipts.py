"""Logging each turn's receipt, and sending an unbacked claim back to the model.

The code that works receipts out is imported only once a turn has changed, checked or claimed something.
"""

import asyncio
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from shortlog import debug
from shortlog.session.log import Session
from shortlog.tools.workspace import Workspace
from shortlog_core import events as ev
from shortlog_core.settings.layers import Settings

if TYPE_CHECKING:
    from shortlog_core.checks.receipt import Receipts

# After an interrupt, the receipt is skipped if it takes longer than this to compute.
_HURRIED_SECONDS = 0.5


class TurnReceipts:
    """The receipts of one session."""

    def __init__(self, session: Session, workspace: Workspace, settings: Settings) -> None:
        self._session = session
        self._workspace = workspace
        self._settings = settings
        self._sent_back_in = 0  # the number of the turn in which a claim was last sent back
        self._one_at_a_time = asyncio.Lock()  # so that an older receipt never follows a newer one
        self._updates: set[asyncio.Task[None]] = set()

    @cached_property
    def _receipts(self) -> "Receipts":
        from shortlog_core.checks.receipt import Receipts

        return Receipts(self._settings.own_checks)

    async def log(self) -> None:
        """Logs the receipt of the turn that has just ended, if there is anything to say."""
        async with self._one_at_a_time:
            await self._log()

    async def _log(self) -> None:
        checks = self._session.checks
        if not checks.may_need_receipt(any_command=bool(self._settings.own_checks)):
            return
        from shortlog.changes.ignored import Ignored

        so_far = checks.so_far()
        load = self._workspace.checkpoints.versions.load
        is_ignored = Ignored(self._session.history.root)
        task = asyncio.current_task()
        was_interrupted = task is not None and task.cancelling()
        with suppress(TimeoutError):
            async with asyncio.timeout(_HURRIED_SECONDS if was_interrupted else None):
                receipt = await asyncio.to_thread(self._receipts.of_turn, so_far, load, is_ignored)
            is_still_latest = checks.turn.number == so_far.turn.number
            if receipt and is_still_latest:
                self._session.emit(receipt)

    async def standing(self) -> tuple[ev.Standing, ...]:
        """Where each kind of check stands now."""
        checks = self._session.checks
        if not checks.may_have_checked(any_command=bool(self._settings.own_checks)):
            return ()
        return await asyncio.to_thread(self._receipts.standing, checks.so_far())

    def after_job(self, ended: ev.JobEnded) -> None:
        """If a background check ends between turns, logs the latest turn's receipt anew."""
        if ended.checks and not self._session.checks.in_turn:
            update = asyncio.create_task(self._log_or_report())
            self._updates.add(update)
            update.add_done_callback(self._updates.discard)

    async def _log_or_report(self) -> None:
        try:
            await self.log()
        except Exception as error:
            debug.tell(debug.unexpected(error, "a receipt").sentence, "error")

    async def finish(self) -> None:
        """Waits for the receipts that are being logged anew."""
        if self._updates:
            await asyncio.wait(self._updates)

    async def sends_back(self) -> bool:
        """With `receipt.sendBack`, tells the model of its unbacked claims, once a turn. Returns whether it did."""
        checks = self._session.checks
        if not self._settings.send_back or self._sent_back_in == checks.turn.number or not checks.may_have_claimed:
            return False
        events = await asyncio.to_thread(self._receipts.sent_back, checks.so_far())
        for event in events:
            self._sent_back_in = checks.turn.number
            self._session.emit(event)
        return bool(events)
