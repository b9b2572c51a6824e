"""The banner, and a temporary input line that collects keys during the 0.2 s that prompt-toolkit takes to load."""

import os
import select
import sys
import termios
import threading
from contextlib import suppress

from shortlog.frontends.repl.tty import CONTROL_CHARACTERS, INPUT_MODES, LOCAL_MODES, READ_BYTES, STDIN, STDOUT
from shortlog.screen.encoding import encoded
from shortlog_core.text import one_line

_BOLD = "1"
_DIM = "2"
_BOLD_CYAN = "1;36"
_BRACKETED_PASTE_ON = "\x1b[?2004h"
_BRACKETED_PASTE_OFF = "\x1b[?2004l"
_WRAP_OFF = "\x1b[?7l"
_WRAP_ON = "\x1b[?7h"
_ERASE_RIGHT = "\x1b[K"
_ERASE_DOWN = "\x1b[J"
_CURSOR_UP = "\x1b[A"
_BACKSPACE = "\x7f"
_MOST_ECHOED = 200  # bytes


def _styled(code: str, text: str) -> str:
    if os.environ.get("TERM") == "dumb" or os.environ.get("NO_COLOR"):
        return text
    return f"\x1b[{code}m{text}\x1b[0m"


def _write(text: str) -> None:
    os.write(STDOUT, encoded(text))


def print_banner(demo: bool) -> None:
    if demo:
        about = "demo: the model is scripted; the tools and the screen are real"
    else:
        home = os.path.expanduser("~")
        about = one_line(os.getcwd().replace(f"{home}/", "~/", 1))
    print(_styled(_BOLD, "shortlog"), _styled(_DIM, f"{about} · /help"), flush=True)


class EarlyKeys:
    """Collects and echoes what is typed, without acting on it. The real input line later replays every key."""

    def __init__(self) -> None:
        self._typed = b""
        self._original_modes = termios.tcgetattr(STDIN)
        self._stop_reader, self._stop_writer = os.pipe()  # closing `_stop_writer` wakes the thread from `select`
        self._thread = threading.Thread(target=self._read, daemon=True)
        self._handed_over = False

    def start(self) -> None:
        """Changes the terminal's modes, and starts collecting keys.

        The caller must make sure that `close` runs afterwards to restore the modes, even on KeyboardInterrupt.
        """
        modes = termios.tcgetattr(STDIN)
        modes[INPUT_MODES] &= ~termios.ICRNL  # so that Enter (CR) can be told from Ctrl+J (LF)
        modes[LOCAL_MODES] &= ~(termios.ECHO | termios.ICANON | termios.IEXTEN)
        modes[CONTROL_CHARACTERS][termios.VMIN] = 1  # a read returns as soon as there is one byte
        termios.tcsetattr(STDIN, termios.TCSANOW, modes)
        _write(f"{_BRACKETED_PASTE_ON}\n")
        self._draw()
        self._thread.start()

    def _read(self) -> None:
        with suppress(OSError):  # the terminal has gone
            while keys := self._next_keys():
                self._typed += keys
                self._draw()

    def _next_keys(self) -> bytes:
        """Waits for keys. Returns b"" at the end of input, or once `hand_over` has been called."""
        readable, _, _ = select.select([STDIN, self._stop_reader], [], [])
        if STDIN not in readable:
            return b""
        return os.read(STDIN, READ_BYTES)

    def _draw(self) -> None:
        shown = ""
        for key in self._typed[:_MOST_ECHOED].decode(sys.stdin.encoding, "ignore"):
            if key == _BACKSPACE:
                shown = shown[:-1]
            elif key.isprintable():
                shown += key
            else:  # Enter, an arrow key or the like, whose effect only the real input line knows
                break
        prompt = _styled(_BOLD_CYAN, "> ")
        _write(f"\r{_WRAP_OFF}{prompt}{shown}{_ERASE_RIGHT}{_WRAP_ON}")  # without wrapping, it stays on one row

    def hand_over(self) -> str:
        """Stops reading, and returns what was typed. The real input line will draw over the temporary one."""
        if not self._handed_over:
            os.close(self._stop_writer)
            if self._thread.is_alive():
                self._thread.join()
            self._handed_over = True
            os.close(self._stop_reader)
            _write(f"\r{_CURSOR_UP}")  # back to where the cursor was before `start`
        return self._typed.decode(sys.stdin.encoding, "replace")

    def close(self) -> None:
        """Restores the terminal's modes.

        `hand_over` leaves the modes alone, or the terminal would echo any key typed before prompt-toolkit takes over.
        """
        with suppress(OSError, termios.error):
            if not self._handed_over:  # the real input line never started
                self.hand_over()
                _write(_BRACKETED_PASTE_OFF + _ERASE_DOWN)
            termios.tcsetattr(STDIN, termios.TCSANOW, self._original_modes)
