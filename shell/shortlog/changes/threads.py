"""Running file operations in a thread, so that the event loop still handles keys and signals.

The caller always waits for the thread, even after an interrupt, so that no operation is abandoned halfway.
"""

import asyncio
import math
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


class Haste:
    """A flag that a worker thread polls. It says that the user has interrupted, so the worker should finish quickly.

    `is_due` becomes true `grace_seconds` after the first `request()`.
    """

    def __init__(self, grace_seconds: float = 0.0, on_request: Callable[[], None] | None = None) -> None:
        """`on_request` is for a worker that cannot poll, since it waits for another program."""
        self._on_request = on_request
        self._grace_seconds = grace_seconds
        self._due_at = math.inf

    def request(self) -> None:
        self._due_at = min(self._due_at, time.monotonic() + self._grace_seconds)
        if self._on_request:
            self._on_request()

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due_at


async def run_to_its_end(work: Callable[[], T], haste: Haste) -> T:
    """Runs the work in a thread, and waits for its result even if the task is, or was already, cancelled.

    A cancellation only calls `haste.request()`. CancelledError is not raised.
    """
    running = asyncio.get_running_loop().run_in_executor(None, work)
    task = asyncio.current_task()
    if task and task.cancelling():
        haste.request()
    while not running.done():
        try:
            await asyncio.wait([running])
        except asyncio.CancelledError:
            haste.request()
    return running.result()
