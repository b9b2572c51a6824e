"""Shutting down cleanly on a signal, so that no command is left running."""

import asyncio
import signal
from collections.abc import Callable

_SIGNAL_EXIT_BASE = 128  # by shell convention, a process ended by signal N has exit status 128 + N


class Signals:
    def __init__(self, stop: Callable[[], object], interrupt: Callable[[], object] | None = None) -> None:
        """Calls `stop` on the first SIGINT, SIGTERM or SIGHUP. If `interrupt` is given, SIGINT calls that instead."""
        self.status = 0  # the exit status to use; 0 until a signal has stopped the program
        self._stop = stop
        loop = asyncio.get_running_loop()
        stopping = [signal.SIGINT, signal.SIGTERM]
        under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
        if not under_nohup:
            stopping.append(signal.SIGHUP)
        for number in stopping:
            loop.add_signal_handler(number, self._received, number)
        if interrupt:
            loop.add_signal_handler(signal.SIGINT, interrupt)  # replaces the handler that was set above

    def _received(self, number: int) -> None:
        if not self.status:
            self.status = _SIGNAL_EXIT_BASE + number
            self._stop()
