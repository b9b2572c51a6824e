"""Short ways to write a log of changes. A version's word is its contents, with `|` for a new line."""

from shortlog_core import events as ev
from shortlog_core.changes.log import ChangeLog
from shortlog_core.changes.steps import LoggedStep
from support.build import step
from support.world import shell


def load(version):
    if version.content == "gone":
        raise FileNotFoundError(version)
    return version.content.replace("|", "\n").encode() + b"\n" if version else b""


def logged(*changes, by="edit", batch=1, command="", aside="", **record):
    call = step(shell(command)).call if command else None
    record = ev.Changed(by="command" if command else by, changes=changes, **record)
    return LoggedStep(batch, record, command=call, aside=aside)


def folded(*events):
    log = ChangeLog()
    for event in events:
        log.apply(event)
    return log


def brief(changes):
    """Each change as its path and its two contents."""
    return [(change.path, change.before.content, change.after.content) for change in changes]
