"""Ending in good order on a signal, so that no command is left running."""

import asyncio
import signal
from collections.abc import Callable

_SIGNALLED = 128  # shells report an end by a signal as this plus its number


class Signals:
    def __init__(self, stop: Callable[[], object], interrupt: Callable[[], object] | None = None) -> None:
        """SIGINT calls `interrupt` if there is one, and otherwise stops the program like the others."""
        self.status = 0  # the exit status that the signal calls for
        self._stop = stop
        loop = asyncio.get_running_loop()
        stopping = [signal.SIGINT, signal.SIGTERM]
        under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
        if not under_nohup:
            stopping.append(signal.SIGHUP)
        for number in stopping:
            loop.add_signal_handler(number, self._received, number)
        if interrupt:
            loop.add_signal_handler(signal.SIGINT, interrupt)

    def _received(self, number: int) -> None:
        if not self.status:
            self.status = _SIGNALLED + number
            self._stop()
