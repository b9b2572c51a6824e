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

_CODES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}


def when(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))


def warn(text: str) -> None:
    print(f"shortlog: {printable(text)}", file=sys.stderr, flush=True)


def in_colour() -> bool:
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb" and not os.environ.get("NO_COLOR")


def lines_of(rows: Iterable[Row]) -> Iterator[str]:
    colour = in_colour()
    for row in rows:
        yield from [""] if row.gap else []
        yield "".join(_styled(*span) for span in (*row.lead, *row.spans)) if colour else printable(row.text)


def _styled(text: str, style: str) -> str:
    return (
        f"\x1b[{';'.join(map(_CODES.__getitem__, style.split()))}m{printable(text)}\x1b[0m"
        if style
        else printable(text)
    )


def page(lines: Iterable[str]) -> None:
    """Through the pager, if they are more than a terminal shows."""
    text = "".join(f"{line}\n" for line in lines).lstrip("\n")
    pager = os.environ.get("PAGER", "less" if sys.stdout.isatty() and shutil.which("less") else "")
    if pager and sys.stdout.isatty() and text.count("\n") >= shutil.get_terminal_size().lines:
        import subprocess

        signal.signal(signal.SIGINT, lambda *_: None)  # it is the pager's to handle
        ran = subprocess.run(pager, shell=True, input=encoded(text), env={"LESS": "FRX", **os.environ})
        if ran.returncode not in (126, 127):
            return
    sys.stdout.write(text)
