"""Printing rows outside the REPL, without the cost of loading Rich."""

import os
import shutil
import signal
import sys
import time
from collections.abc import Iterable, Iterator

from shortlog.screen.encoding import encoded
from shortlog_core.screen.rows import Row
from shortlog_core.text import printable

_SGR_CODES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}
_COULD_NOT_RUN = (126, 127)  # a shell's exit statuses for a command that it cannot find or start


def when(moment: float) -> str:
    """A timestamp as a local date and time."""
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))


def warn(text: str) -> None:
    print(f"shortlog: {printable(text)}", file=sys.stderr, flush=True)


def in_colour() -> bool:
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb" and not os.environ.get("NO_COLOR")


def lines_of(rows: Iterable[Row]) -> Iterator[str]:
    colour = in_colour()
    for row in rows:
        if row.gap:
            yield ""
        if colour:
            yield "".join(_styled(text, style) for text, style in (*row.lead, *row.spans))
        else:
            yield printable(row.text)


def _styled(text: str, style: str) -> str:
    if not style:
        return printable(text)
    codes = ";".join(_SGR_CODES[word] for word in style.split())
    return f"\x1b[{codes}m{printable(text)}\x1b[0m"


def page(lines: Iterable[str]) -> None:
    """Prints the lines, through the pager if they do not fit on the terminal's screen."""
    text = "".join(f"{line}\n" for line in lines).lstrip("\n")
    overflows = sys.stdout.isatty() and text.count("\n") >= shutil.get_terminal_size().lines
    if overflows and _run_pager(text):
        return
    sys.stdout.write(text)


def _run_pager(text: str) -> bool:
    """Shows the text in the user's pager. Returns False if there is no pager, or it could not be started."""
    import subprocess

    default = "less" if shutil.which("less") else ""
    pager = os.environ.get("PAGER", default)
    if not pager:
        return False
    signal.signal(signal.SIGINT, lambda *_: None)  # while the pager runs, Ctrl+C is for the pager
    # LESS=FRX: quit if the text fits on one screen, pass colours through, and leave the text on screen afterwards.
    process = subprocess.run(pager, shell=True, input=encoded(text), env={"LESS": "FRX", **os.environ})
    return process.returncode not in _COULD_NOT_RUN


def print_markdown(lines: Iterable[str]) -> None:
    """Prints Markdown. Characters that stdout cannot encode become HTML character references.

    Elsewhere such characters get ASCII replacements, but here `+` in place of ✓ would start a Markdown list.
    """
    text = "\n".join(lines).rstrip("\n") + "\n"
    sys.stdout.buffer.write(text.encode(sys.stdout.encoding, "xmlcharrefreplace"))
