"""Work on files runs in a thread, so that keys and signals are heard. Some of it must still end in good order."""

import asyncio
import math
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


class Haste:
    """Tells work in a thread that the user has interrupted it, and that it should do no more than it must."""

    def __init__(self, grace_seconds: float = 0.0) -> None:
        self._grace_seconds = grace_seconds
        self._due_at = math.inf

    def call_for(self) -> None:
        self._due_at = min(self._due_at, time.monotonic() + self._grace_seconds)

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due_at


async def run_to_its_end(work: Callable[[], T], haste: Haste) -> T:
    """Runs the work in a thread. An interrupt, also an earlier one, calls for haste and is not raised."""
    running = asyncio.ensure_future(asyncio.to_thread(work))
    task = asyncio.current_task()
    if task and task.cancelling():
        haste.call_for()
    while not running.done():
        try:
            await asyncio.wait([running])
        except asyncio.CancelledError:
            haste.call_for()
    return running.result()
