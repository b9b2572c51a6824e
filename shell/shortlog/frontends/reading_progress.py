"""The line that shows on a terminal while sessions take long to read."""

import os
import sys
import time

from shortlog.cache.derived import ReadingListener
from shortlog.screen.printing import warn

_QUIET_SECONDS = 0.5  # work that ends sooner shows nothing
_REDRAW_SECONDS = 0.1
_ERASE_LINE = "\r\x1b[K"


class ReadingProgress(ReadingListener):
    def __init__(self) -> None:
        self._is_wanted = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._next_draw = time.monotonic() + _QUIET_SECONDS
        self._is_drawn = False
        self._session = "the session"

    def at_session(self, number: int, total: int) -> None:
        if total > 1:
            self._session = f"session {number:,} of {total:,}"
        self._draw(f"Reading {self._session}")

    def at_batch(self, number: int) -> None:
        self._draw(f"Reading {self._session}, batch {number:,}")

    def _draw(self, text: str) -> None:
        if self._is_wanted and time.monotonic() >= self._next_draw:
            print(_ERASE_LINE + text, end="", file=sys.stderr, flush=True)
            self._next_draw = time.monotonic() + _REDRAW_SECONDS
            self._is_drawn = True

    def warn(self, text: str) -> None:
        self.close()
        warn(text)

    def close(self) -> None:
        if self._is_drawn:
            print(_ERASE_LINE, end="", file=sys.stderr, flush=True)
            self._is_drawn = False
