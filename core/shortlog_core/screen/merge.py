"""The compact view's merge: which batches share a line, and under which label."""

from collections.abc import Mapping, Sequence

from shortlog_core.session.batch import Batch
from shortlog_core.session.headers import header

MOST_MERGED = 4


def can_merge(batch: Batch) -> bool:
    """The first batch's label stands for the group, so it must not hide an edit, a command or a failure."""
    return batch.merges and not batch.failed and not batch.running


def merge_batches(batches: Sequence[Batch]) -> list[tuple[Batch, ...]]:
    """Groups consecutive batches that have no text between them."""
    groups: list[tuple[Batch, ...]] = []
    for batch in batches:
        if groups and has_room(groups[-1]) and can_merge(batch):
            groups[-1] += (batch,)
        else:
            groups.append((batch,))
    return groups


def has_room(group: Sequence[Batch]) -> bool:
    return len(group) < MOST_MERGED and can_merge(group[-1])


def label_of(group: Sequence[Batch], labels: Mapping[str, str]) -> str:
    """The first batch's label, looked up by tool-call id. One that is only its header is not true of the others."""
    label = labels.get(group[0].steps[0].call.id, "")
    return "" if group[1:] and label == header(group[:1]) else label
