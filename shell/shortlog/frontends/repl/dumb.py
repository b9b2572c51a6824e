"""The REPL's terminal where the cursor cannot be moved (`TERM=dumb`).

It reads whole lines. It prints the "sealed" rows, which are final, but not the "live" rows, which need redrawing.
"""

import asyncio
import os
import shutil
import sys
import termios
import time
from collections.abc import Callable

from shortlog.frontends.repl import clipboard
from shortlog.frontends.repl.asking import Asking
from shortlog.frontends.repl.choosing import Choosing
from shortlog.frontends.repl.controller import Repl
from shortlog.frontends.repl.tty import LOCAL_MODES, READ_BYTES, STDIN
from shortlog_core.screen.routing import EnteredLine

_ENDLESS_ROOM = 10_000  # rows; nothing is redrawn, so nothing has to fit
_POLL_SECONDS = 0.2


class DumbTerminal:
    draft = ""  # the text typed so far; always "", since in canonical mode the terminal sends nothing until Enter
    sees_typing = False
    is_typing = False

    def __init__(self, repl: Repl) -> None:
        self._repl = repl
        self._done = asyncio.Event()
        self._printed_dialog: Asking | Choosing | None = None
        self._prompted = False  # the last thing printed is the `> ` prompt
        self._hidden = False

    async def run(self, started: Callable[[], None]) -> None:
        asyncio.get_running_loop().add_reader(STDIN, self._read_line)
        started()
        await self._done.wait()

    def _read_line(self) -> None:
        data = os.read(STDIN, READ_BYTES)
        self._prompted = False
        is_ctrl_g = data.strip() == b"\x07"
        if is_ctrl_g and self._repl.edit_question():
            return
        if data:
            text = data.decode(sys.stdin.encoding, "replace").strip()
            began_at = time.monotonic() if text else None
            self._repl.submit(EnteredLine(typed=text, text=text, began_at=began_at))
            self._printed_dialog = None  # if the line did not settle it, it is asked again
        else:  # end of input, as from Ctrl+D
            self.exit()
        self.refresh()

    def refresh(self, wait: float = 0.0) -> None:
        asyncio.get_running_loop().call_later(wait, self._draw)

    def _draw(self) -> None:
        view = self._repl.view
        self._print_rows(self._new_rows())
        is_idle = not self._repl.busy and not view.transcript.waiting
        expects_input = view.dialog is not None or is_idle
        if expects_input and not self._prompted:
            print("\n> ", end="", flush=True)
            self._prompted = True
        if view.has_unprinted or view.transcript.waiting:  # some output is not printed yet
            self.refresh(_POLL_SECONDS)

    def _new_rows(self) -> list[str]:
        """The newly sealed rows. When a dialog has just opened, also the live rows, which contain the dialog."""
        view = self._repl.view
        has_new_dialog = view.dialog is not None and view.dialog is not self._printed_dialog
        self._printed_dialog = view.dialog
        if has_new_dialog:
            view.seal()
        frame = self._repl.frame(shutil.get_terminal_size().columns, _ENDLESS_ROOM)
        if has_new_dialog:
            return frame.sealed + frame.live
        return frame.sealed

    def _print_rows(self, rows: list[str]) -> None:
        if not rows:
            return
        if self._prompted:
            print()
            self._prompted = False
        print("\n".join(rows), flush=True)

    def bell(self) -> None:
        print("\a", end="", flush=True)

    def copy(self, text: str) -> None:
        clipboard.copy(text)  # the OSC 52 escape sequence that this returns is of no use on a dumb terminal

    def put_back(self, text: str) -> None:
        self._repl.user.tell(f"Not sent: {text}")

    async def edited(self, text: str) -> str:
        from shortlog import editor

        return editor.edited(text)  # this holds up the event loop, so nothing else reads the keys

    def hide_typing(self, hidden: bool) -> None:
        if hidden == self._hidden:
            return
        self._hidden = hidden
        modes = termios.tcgetattr(STDIN)
        modes[LOCAL_MODES] ^= termios.ECHO  # toggles echoing
        termios.tcsetattr(STDIN, termios.TCSANOW, modes)

    def exit(self) -> None:
        asyncio.get_running_loop().remove_reader(STDIN)
        self._done.set()
