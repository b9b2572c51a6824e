"""Running file work in a thread, so that keys and signals are still handled, without ever abandoning it."""

import asyncio
import math
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


class Haste:
    """A flag that tells work in a thread that the user has interrupted it, so it should do no more than it must.

    `is_due` becomes true `grace_seconds` after the first `request()`.
    """

    def __init__(self, grace_seconds: float = 0.0) -> None:
        self._grace_seconds = grace_seconds
        self._due_at = math.inf

    def request(self) -> None:
        self._due_at = min(self._due_at, time.monotonic() + self._grace_seconds)

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due_at


async def run_to_its_end(work: Callable[[], T], haste: Haste) -> T:
    """Runs the work in a thread, and waits for its result even if the task is, or was already, cancelled.

    A cancellation only requests haste. CancelledError is not raised.
    """
    running = asyncio.ensure_future(asyncio.to_thread(work))
    task = asyncio.current_task()
    if task and task.cancelling():
        haste.request()
    while not running.done():
        try:
            await asyncio.wait([running])
        except asyncio.CancelledError:
            haste.request()
    return running.result()
