"""What code saw of a turn. The model's closing words are only a claim."""

from contextlib import suppress

from shortlog_core import events as ev
from shortlog_core.bash.marks import CUT_SHORT
from shortlog_core.session.ledger import Entry, Ledger, Load, by_path, is_whole
from shortlog_core.tools.file_edits import diff


def receipt_of(ledger: Ledger, load: Load, ended: float) -> ev.Receipt | None:
    """Of the last turn; None if it neither changed nor checked anything."""
    entries = ledger.entries[ledger.turn_start :]
    files = tuple(file for path, changes in by_path(entries).items() if (file := _net(path, changes, load)))
    runs = {
        check.command: ev.LastRun(check.command, check.ok and check.outcome != CUT_SHORT, check.outcome, entry.batch)
        for entry in entries
        for check in entry.checks
    }
    if not files and not runs:
        return None
    checks = tuple(sorted(runs.values(), key=lambda run: run.batch))
    seconds = max(0.0, ended - ledger.began) if ledger.began else 0.0
    return ev.Receipt(files=files, checks=checks, unchecked_since=_unchecked_since(entries), seconds=seconds)


def _net(path: str, changes: list[ev.FileChange], load: Load) -> ev.NetFile | None:
    before, after = changes[0].before, changes[-1].after
    if is_whole(changes) and before == after:
        return None
    if changes[1:] and is_whole(changes):
        with suppress(OSError):
            return ev.NetFile(path, *diff(load(before), load(after))[1:])
    return ev.NetFile(path, sum(change.added for change in changes), sum(change.removed for change in changes))


def _unchecked_since(entries: list[Entry]) -> int:
    since = 0
    for entry in entries:
        since = 0 if entry.checks else since
        if entry.changes and (entry.changes_last or not entry.checks):
            since = since or entry.batch
    return since


def as_json(receipt: ev.Receipt) -> ev.Json:
    return {
        "files": [file._asdict() for file in receipt.files],
        "checks": [check._asdict() for check in receipt.checks],
        "unchecked": bool(receipt.unchecked_since),
    }
