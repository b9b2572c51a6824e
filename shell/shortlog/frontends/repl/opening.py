"""The banner, and a stand-in for the input line that takes keys during the 0.2 s in which the real one loads."""

import os
import select
import sys
import termios
import threading
from contextlib import suppress

from shortlog.screen.encoding import encoded
from shortlog_core.text import one_line

_IFLAG, _LFLAG, _CC = 0, 3, 6  # places in termios' list of attributes


def _styled(code: str, text: str) -> str:
    plain = os.environ.get("TERM") == "dumb" or os.environ.get("NO_COLOR")
    return text if plain else f"\x1b[{code}m{text}\x1b[0m"


def print_banner(demo: bool) -> None:
    folder = os.getcwd().replace(os.path.expanduser("~") + "/", "~/", 1)
    about = "demo: the model is scripted; the tools and the screen are real" if demo else one_line(folder)
    print(_styled("1", "shortlog"), _styled("2", f"{about} · /help"), flush=True)


class EarlyKeys:
    """Echoes plain typing and acts on nothing: the real input line is given every key, as if just typed."""

    def __init__(self) -> None:
        self._typed = b""
        self._modes = termios.tcgetattr(0)
        self._stopped, self._stop = os.pipe()
        self._reader: threading.Thread | None = threading.Thread(target=self._read, daemon=True)

    def start(self) -> None:
        """Call it once `close` is sure to follow: Ctrl+C can come at any moment."""
        quiet = termios.tcgetattr(0)
        quiet[_IFLAG] &= ~termios.ICRNL  # Enter must stay apart from Ctrl+J
        quiet[_LFLAG] &= ~(termios.ECHO | termios.ICANON | termios.IEXTEN)
        quiet[_CC][termios.VMIN] = 1
        termios.tcsetattr(0, termios.TCSANOW, quiet)
        os.write(1, b"\x1b[?2004h\n")  # a paste arrives marked as one
        self._draw()
        assert self._reader
        self._reader.start()

    def _read(self) -> None:
        with suppress(OSError):  # the terminal has gone
            while 0 in select.select([0, self._stopped], [], [])[0] and (data := os.read(0, 1 << 16)):
                self._typed += data
                self._draw()

    def _draw(self) -> None:
        shown = ""
        for key in self._typed[:200].decode(sys.stdin.encoding, "ignore"):
            if not key.isprintable() and key != "\x7f":
                break
            shown = shown[:-1] if key == "\x7f" else shown + key
        # With wrapping off, it stays one row.
        os.write(1, encoded(f"\r\x1b[?7l{_styled('1;36', '> ')}{shown}\x1b[K\x1b[?7h"))

    def hand_over(self) -> str:
        """Returns the keys, and puts the cursor where the real line starts to draw over this one."""
        if self._reader:
            os.close(self._stop)
            if self._reader.is_alive():
                self._reader.join()
            self._reader = None
            os.close(self._stopped)
            os.write(1, b"\r\x1b[A")
        return self._typed.decode(sys.stdin.encoding, "replace")

    def close(self) -> None:
        """Only now are the modes restored: between the two lines, the terminal would echo a key itself."""
        with suppress(OSError, termios.error):
            if self._reader:  # the real line never came
                self.hand_over()
                os.write(1, b"\x1b[?2004l\x1b[J")
            termios.tcsetattr(0, termios.TCSANOW, self._modes)
