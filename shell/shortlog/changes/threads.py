"""Running file operations in a thread, so that the event loop still handles keys and signals.

The caller always waits for the thread, even after an interrupt, so that no operation is abandoned halfway.
"""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from shortlog.changes.haste import Haste

T = TypeVar("T")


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
