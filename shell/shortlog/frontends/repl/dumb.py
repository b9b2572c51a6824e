"""The REPL where the cursor cannot be moved (`TERM=dumb`): whole lines in, sealed rows out."""

import asyncio
import os
import shutil
import sys
import termios
import time
from collections.abc import Callable

from shortlog.frontends.repl import clipboard
from shortlog.frontends.repl.controller import Repl
from shortlog.frontends.repl.dialogs import Asking, Choosing


class DumbTerminal:
    draft = ""

    def __init__(self, repl: Repl) -> None:
        self._repl = repl
        self._done = asyncio.Event()
        self._announced: object = None
        self._prompted = False
        self._hidden = False

    async def run(self, started: Callable[[], None]) -> None:
        asyncio.get_running_loop().add_reader(0, self._read_line)
        started()
        await self._done.wait()

    def _read_line(self) -> None:
        data = os.read(0, 1 << 16)
        line = data.decode(sys.stdin.encoding, "replace").strip()
        self._prompted = False
        if data:
            self._repl.submit(line, line, time.monotonic())
        else:
            self.exit()
        self.refresh()

    def refresh(self, wait: float = 0.0) -> None:
        asyncio.get_running_loop().call_later(wait, self._draw)

    def _draw(self) -> None:
        view, width = self._repl.view, shutil.get_terminal_size().columns
        if announce := view.dialog is not None and view.dialog is not self._announced:
            view.seal()
        sealed, live = view.frame(width, 10_000)
        self._announced = view.dialog
        if rows := sealed + (live if announce else []):
            print(("\n" if self._prompted else "") + "\n".join(rows), flush=True)
            self._prompted = False
        waits = isinstance(view.dialog, Asking | Choosing) or not (self._repl.busy or view.transcript.waiting)
        if waits and not self._prompted:
            print("\n> ", end="", flush=True)
            self._prompted = True
        if view.behind or view.transcript.waiting:
            self.refresh(0.2)

    def bell(self) -> None:
        print("\a", end="", flush=True)

    def copy(self, text: str) -> None:
        clipboard.copy(text)

    def put_back(self, text: str) -> None:
        self._repl.user.tell(f"Not sent: {text}")

    def hide_typing(self, hidden: bool) -> None:
        if hidden != self._hidden:
            self._hidden, modes = hidden, termios.tcgetattr(0)
            modes[3] ^= termios.ECHO  # the local modes
            termios.tcsetattr(0, termios.TCSANOW, modes)

    def exit(self) -> None:
        asyncio.get_running_loop().remove_reader(0)
        self._done.set()
