"""`--log`: a saved session's batches, with no model and no lock."""

import os
import shutil
import sys

from shortlog import disk
from shortlog.screen.render import Painter
from shortlog.session.store import Store, read_session
from shortlog_core import events as ev
from shortlog_core.screen.log import log_rows
from shortlog_core.session.history import History
from shortlog_core.text import printable


def print_log(prefix: str) -> None:
    root = os.path.realpath(".")
    path = Store(disk.data_folder(), root).find(prefix)
    contents = read_session(path)
    events = contents.events
    if damage := contents.damage(str(path)):
        print(f"shortlog: {printable(damage)}", file=sys.stderr)
    history = History(next((event.cwd for event in events if isinstance(event, ev.SessionStarted)), root))
    for event in events:
        history.apply(event)
    terminal = sys.stdout.isatty()
    painter = Painter(colour=terminal and os.environ.get("TERM") != "dumb")
    rows, _ = painter.rows(log_rows(history), shutil.get_terminal_size().columns if terminal else 1000, None)
    print("\n".join(rows).lstrip("\n"))
