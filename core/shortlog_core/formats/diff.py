"""A net change as `/diff` shows it: each file's hunks or, with `--stat`, only its counts."""

from collections.abc import Iterator

from shortlog_core.changes.net_diff import NetDiff
from shortlog_core.changes.previews import of_net_diff
from shortlog_core.changes.stat import file_stats, total_of
from shortlog_core.screen.blocks import Block
from shortlog_core.screen.rows import Row, coloured_counts
from shortlog_core.text import one_line

_WIDEST_COLUMN = 48


def diff_blocks(net: NetDiff, *, stat: bool) -> list[Block]:
    return list(stat_rows(net) if stat else of_net_diff(net))


def stat_rows(net: NetDiff) -> Iterator[Row]:
    files = file_stats(net)
    names = [" → ".join(one_line(path) for path in (file.moved_from, file.path) if path) for file in files]
    width = min(_WIDEST_COLUMN, max(map(len, names), default=0))
    for name, file in zip(names, files, strict=True):
        spans = [(name.ljust(width + 1), ""), *coloured_counts(file.counts)]
        if file.note:
            spans.append((f" {file.note}", "dim"))
        yield Row(lead=(), spans=tuple(spans))
    if files:
        yield Row(lead=(), spans=((total_of(files), "dim"),))
