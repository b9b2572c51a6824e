"""Labels for batches of tool calls, usable without the agent. docs/labels.md describes the names in `__all__`."""

from shortlog_core.labels.clean import clean_label
from shortlog_core.labels.contradictions import contradiction
from shortlog_core.labels.gate import fast_path_label, should_label
from shortlog_core.labels.prompt import label_messages
from shortlog_core.labels.recorded import batch_of
from shortlog_core.labels.stale import is_stale
from shortlog_core.labels.truncate import truncate
from shortlog_core.secrets import mask_secrets

__all__ = [
    "batch_of",
    "clean_label",
    "contradiction",
    "fast_path_label",
    "is_stale",
    "label_messages",
    "mask_secrets",
    "should_label",
    "truncate",
]
