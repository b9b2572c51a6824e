"""A net change in counts alone, as `git diff --stat` gives it."""

from collections.abc import Sequence
from typing import NamedTuple

from shortlog_core.changes.net_diff import NetDiff, moves_in
from shortlog_core.changes.previews import note_on
from shortlog_core.events import NetFile
from shortlog_core.session.headers import line_counts
from shortlog_core.text import count


class FileStat(NamedTuple):
    path: str
    added: int
    removed: int
    note: str  # such as "(new)"
    moved_from: str

    @property
    def counts(self) -> str:
        return line_counts([NetFile(self.path, self.added, self.removed)])

    @property
    def counts_and_note(self) -> str:
        return f"{self.counts} {self.note}".strip()


def file_stats(net: NetDiff) -> list[FileStat]:
    """One for each file, or for each move. Another agent's separate diffs of a file are added up."""
    sources = {target: deletion.path for target, deletion in moves_in(net.changes).items()}
    moved_away = set(sources.values())
    stats: dict[str, FileStat] = {}
    for change in net.counts():
        if change.path in stats:
            so_far = stats[change.path]
            stats[change.path] = so_far._replace(
                added=so_far.added + change.added, removed=so_far.removed + change.removed
            )
        elif change.path not in moved_away:
            source = sources.get(change.path, "")
            note = "" if source else note_on(change)
            stats[change.path] = FileStat(change.path, change.added, change.removed, note, source)
    return list(stats.values())


def total_of(files: Sequence[FileStat]) -> str:
    """Such as `3 files +18 -2`."""
    counts = line_counts([NetFile(file.path, file.added, file.removed) for file in files])
    return f"{count(len(files), 'file')} {counts}".rstrip()
