"""The compact view's merge: which batches share a line, and under which label."""

from collections.abc import Mapping, Sequence

from shortlog_core.session.batch import Batch
from shortlog_core.session.headers import header

MOST_MERGED = 4


def can_merge(batch: Batch) -> bool:
    """Whether a batch may share a line. One label stands for all, and must hide no edit, command or failure."""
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
    """The label that stands for a group: its first batch's, which `labels` holds under that batch's first call id."""
    first = group[0]
    label = labels.get(first.steps[0].call.id, "")
    if len(group) > 1 and label == header([first]):  # a mere header is not true of the other batches
        return ""
    return label
