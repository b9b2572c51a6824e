"""What code saw of a turn. The model's closing words are only a claim."""

from collections import Counter
from contextlib import suppress
from itertools import chain, repeat

from shortlog_core import events as ev
from shortlog_core.bash.marks import CUT_SHORT
from shortlog_core.changes.log import ChangeLog, Load, LoggedStep, by_path, is_whole
from shortlog_core.tools.file_edits import diff


def receipt_of(ledger: ChangeLog, load: Load, ended: float) -> ev.Receipt | None:
    """Of the last turn; None if it neither changed nor checked anything."""
    entries = ledger.entries[ledger.turn_start :]
    files = tuple(file for path, changes in by_path(entries).items() if (file := _net(path, changes, load)))
    runs: dict[tuple[str, str], ev.LastRun] = {}
    for entry in entries:
        for check, place in zip(entry.checks, chain(entry.places, repeat(".")), strict=False):
            earlier = runs.get((check.command, place))
            # In a loop, the same words check something else each time, so a failure stands.
            if not (earlier and not earlier.ok and earlier.batch == entry.batch and "$" in check.command + place):
                passed = check.ok and check.outcome != CUT_SHORT
                runs[check.command, place] = ev.LastRun(check.command, passed, check.outcome, entry.batch)
    if not files and not runs:
        return None
    times = Counter(command for command, _ in runs)
    named = (
        run._replace(command=f"{name} (in {place})") if times[name] > 1 else run for (name, place), run in runs.items()
    )
    checks = tuple(sorted(named, key=lambda run: run.batch))
    seconds = max(0.0, ended - ledger.began) if ledger.began else 0.0
    return ev.Receipt(files=files, checks=checks, unchecked_since=_unchecked_since(entries), seconds=seconds)


def _net(path: str, changes: list[ev.FileChange], load: Load) -> ev.NetFile | None:
    before, after = changes[0].before, changes[-1].after
    if is_whole(changes) and before == after:
        return None
    if (changes[1:] or not changes[0].added + changes[0].removed) and is_whole(changes):
        with suppress(OSError):
            return ev.NetFile(path, *diff(load(before), load(after))[1:])
    return ev.NetFile(path, sum(change.added for change in changes), sum(change.removed for change in changes))


def _unchecked_since(entries: list[LoggedStep]) -> int:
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
