"""Merging in the compact view: which consecutive batches share one line, and which label that line gets."""

from collections.abc import Mapping, Sequence

from shortlog_core.session.batch import Batch
from shortlog_core.session.headers import header

MOST_MERGED = 4


def can_merge(batch: Batch) -> bool:
    """Whether a batch may share a line with its neighbours.

    A shared line has only one label, which must not hide an edit, a command or a failure. `batch.merges` is true if
    every call is to a tool such as a read or a search.
    """
    return batch.merges and not batch.failed and not batch.running


def merge_batches(batches: Sequence[Batch]) -> list[tuple[Batch, ...]]:
    """Splits the batches into groups that each share a line. The batches must be adjacent on screen."""
    groups: list[tuple[Batch, ...]] = []
    for batch in batches:
        if groups and has_room(groups[-1]) and can_merge(batch):
            groups[-1] += (batch,)
        else:
            groups.append((batch,))
    return groups


def has_room(group: Sequence[Batch]) -> bool:
    """Whether another batch may join the group."""
    return len(group) < MOST_MERGED and can_merge(group[-1])


def label_of(group: Sequence[Batch], labels: Mapping[str, str]) -> str:
    """The label of the group's first batch, or "". `labels` is keyed by the id of each batch's first call."""
    first = group[0]
    label = labels.get(first.steps[0].call.id, "")
    # A label that only repeats the first batch's header, such as `Read a.py`, would be wrong for the whole group.
    if len(group) > 1 and label == header([first]):
        return ""
    return label
