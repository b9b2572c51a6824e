"""Telling work in a thread that the user has interrupted it."""

import math
import time
from collections.abc import Callable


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
