"""The banner, and a stand-in for the input line that takes keys during the 0.2 s in which the real one loads."""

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
_MARK_PASTES = "\x1b[?2004h"
_STOP_MARKING_PASTES = "\x1b[?2004l"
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
    """Echoes plain typing and acts on nothing: the real input line is given every key, as if just typed."""

    def __init__(self) -> None:
        self._typed = b""
        self._original_modes = termios.tcgetattr(STDIN)
        self._stop_reader, self._stop_writer = os.pipe()  # closing the writing end wakes the thread
        self._thread = threading.Thread(target=self._read, daemon=True)
        self._handed_over = False

    def start(self) -> None:
        """Starts taking keys. Call it only once `close` is sure to follow: Ctrl+C can come at any moment."""
        modes = termios.tcgetattr(STDIN)
        modes[INPUT_MODES] &= ~termios.ICRNL  # Enter must stay apart from Ctrl+J
        modes[LOCAL_MODES] &= ~(termios.ECHO | termios.ICANON | termios.IEXTEN)
        modes[CONTROL_CHARACTERS][termios.VMIN] = 1
        termios.tcsetattr(STDIN, termios.TCSANOW, modes)
        _write(f"{_MARK_PASTES}\n")
        self._draw()
        self._thread.start()

    def _read(self) -> None:
        with suppress(OSError):  # the terminal has gone
            while keys := self._next_keys():
                self._typed += keys
                self._draw()

    def _next_keys(self) -> bytes:
        """Waits for keys. Returns none once the input has ended or has been handed over."""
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
            else:
                break
        prompt = _styled(_BOLD_CYAN, "> ")
        _write(f"\r{_WRAP_OFF}{prompt}{shown}{_ERASE_RIGHT}{_WRAP_ON}")  # unwrapped, it stays one row

    def hand_over(self) -> str:
        """Returns the keys, and puts the cursor where the real line starts to draw over this one."""
        if not self._handed_over:
            os.close(self._stop_writer)
            if self._thread.is_alive():
                self._thread.join()
            self._handed_over = True
            os.close(self._stop_reader)
            _write(f"\r{_CURSOR_UP}")
        return self._typed.decode(sys.stdin.encoding, "replace")

    def close(self) -> None:
        """Restores the terminal's modes. Were that done at the handover, the terminal could echo a key itself."""
        with suppress(OSError, termios.error):
            if not self._handed_over:  # the real line never came
                self.hand_over()
                _write(_STOP_MARKING_PASTES + _ERASE_DOWN)
            termios.tcsetattr(STDIN, termios.TCSANOW, self._original_modes)
