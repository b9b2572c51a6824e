"""Putting text on the clipboard."""

import base64
import shutil
import subprocess
from contextlib import suppress

_COMMANDS = (["pbcopy"], ["wl-copy"], ["xclip", "-selection", "clipboard"])


def copy(text: str) -> str:
    """Copies the text with each clipboard program that is installed, and returns an OSC 52 escape sequence.

    Writing that sequence makes the terminal copy the text itself, which also works over SSH.
    """
    data = text.encode(errors="replace")
    for command in _COMMANDS:
        if shutil.which(command[0]):
            with suppress(OSError, subprocess.TimeoutExpired):
                subprocess.run(command, input=data, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=2)
    return f"\x1b]52;c;{base64.b64encode(data).decode()}\a"
