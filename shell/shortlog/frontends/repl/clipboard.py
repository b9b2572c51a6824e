"""Putting text on the clipboard."""

import base64
import shutil
import subprocess
from contextlib import suppress

_PROGRAMS = (["pbcopy"], ["wl-copy"], ["xclip", "-selection", "clipboard"])


def copy(text: str) -> str:
    """Tries the desktop's own program, and returns the sequence that asks the terminal, which also works over SSH."""
    data, quiet = text.encode(errors="replace"), subprocess.DEVNULL
    for program in (each for each in _PROGRAMS if shutil.which(each[0])):
        with suppress(OSError, subprocess.TimeoutExpired):
            subprocess.run(program, input=data, stdout=quiet, stderr=quiet, timeout=2)
    return f"\x1b]52;c;{base64.b64encode(data).decode()}\a"
