"""Where a Codex session's history starts: in an earlier file, or after a copy of its parent's history.

A "header" is the payload of a file's first record. An "ordinal" numbers a record within the whole history.
"""

from collections.abc import Iterator
from itertools import takewhile

from shortlog_core import events as ev
from shortlog_core.formats.peers.related import RelatedFiles


def is_subagents(header: ev.Json) -> bool:
    source = header.get("source")
    return isinstance(source, dict) and "subagent" in source


def inherited_records(header: ev.Json, files: RelatedFiles) -> Iterator[ev.Json]:
    """The records from before a fork or a revert, which stay in the file that `history_base` names."""
    base = header.get("history_base")
    if not base:
        return
    file = files.open(base["thread_id"])
    if file is None:
        files.warn(f"The earlier turns are left out: they are in the file of {base['thread_id']}, which was not found.")
        return
    end = base["end_ordinal_exclusive"]
    records = file.records()
    first = next(records, {})
    yield from inherited_records(first.get("payload", {}), files)
    yield from takewhile(lambda record: record.get("ordinal", 0) < end, records)


def starts_with_a_copy(header: ev.Json) -> bool:
    """Whether this is a subagent's file that begins with its parent's history."""
    return is_subagents(header) and bool(header.get("forked_from_id") or header.get("subagent_history_start_ordinal"))


def is_past_the_copy(header: ev.Json, record: ev.Json) -> bool:
    """Whether the subagent's own work has begun by this record."""
    first_own = header.get("subagent_history_start_ordinal")
    if first_own is not None and "ordinal" in record:
        return bool(record["ordinal"] >= first_own)
    # Older files do not mark the place. But ids begin with their time, so its own turns sort after the subagent's id.
    event = record.get("payload", {})
    return event.get("type") == "task_started" and str(event.get("turn_id")) > str(header.get("id"))
