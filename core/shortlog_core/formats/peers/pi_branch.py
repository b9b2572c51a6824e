"""The part of a pi session that pi itself would go on from. Its entries form a tree, by `id` and `parentId`."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

from shortlog_core import events as ev
from shortlog_core.formats.peers.pi import Pi
from shortlog_core.formats.peers.related import parse_record
from shortlog_core.session.records import MALFORMED

Entries = dict[int, ev.Json]  # by the index of each entry's line


def lines_to_resume(lines: Iterable[bytes]) -> Iterator[bytes]:
    """A file's lines without pi's abandoned branches, and with its summary before the entries that the summary keeps.

    The lines of any other agent's file are unchanged.
    """
    rest = iter(lines)
    first = next(rest, b"")
    all_lines = chain([first], rest)
    if Pi.knows(_record_in(first)):
        return _current_lines(list(all_lines))
    return all_lines


def _record_in(line: bytes) -> ev.Json:
    with suppress(*MALFORMED):
        return parse_record(line)
    return {}


def _current_lines(lines: list[bytes]) -> Iterator[bytes]:
    records = enumerate(map(_record_in, lines))
    entries = {index: record for index, record in records if "parentId" in record}
    branch = _current_branch(entries)
    summaries = [index for index, entry in branch.items() if entry.get("type") == "compaction"]
    left_out = (entries.keys() - branch.keys()) | set(summaries)
    # A blank line keeps the numbers of later lines, for a warning about damage.
    current = [b"\n" if index in left_out else line for index, line in enumerate(lines)]
    if summaries:  # only the latest counts, and it moves to before the entries that it keeps
        latest = summaries[-1]
        del current[latest]
        current.insert(min(_first_kept(branch, latest), latest), lines[latest])
    return iter(current)


def _current_branch(entries: Entries) -> Entries:
    """The last entry and its ancestors, oldest first."""
    known_ids = {str(entry.get("id")) for entry in entries.values()}
    branch: Entries = {}
    wanted = ""  # the id of the next ancestor; "" takes whichever entry comes before
    for index, entry in reversed(entries.items()):
        if wanted and str(entry.get("id")) != wanted:
            continue
        branch[index] = entry
        if entry["parentId"] is None:
            break
        parent = str(entry["parentId"])
        wanted = parent if parent in known_ids else ""  # the parent's line may be damaged
    return dict(reversed(branch.items()))


def _first_kept(branch: Entries, summary: int) -> int:
    """The line of the first entry that the summary on this line does not replace."""
    kept_id = branch[summary].get("firstKeptEntryId")
    return next((index for index, entry in branch.items() if entry.get("id") == kept_id), summary)
