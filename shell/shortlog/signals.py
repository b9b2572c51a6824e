"""Ending in good order on a signal, so that no command is left running."""

import asyncio
import signal
from collections.abc import Callable


class Signals:
    def __init__(self, stop: Callable[[], object], interrupt: Callable[[], object] | None = None) -> None:
        """SIGINT calls `interrupt` if there is one, and otherwise stops the program like the others."""
        self.status = 0  # the exit status that the signal calls for
        self._stop = stop
        loop = asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN or number != signal.SIGHUP:  # nohup
                loop.add_signal_handler(number, self._received, number)
        if interrupt:
            loop.add_signal_handler(signal.SIGINT, interrupt)

    def _received(self, number: int) -> None:
        if not self.status:
            self.status = 128 + number
            self._stop()
