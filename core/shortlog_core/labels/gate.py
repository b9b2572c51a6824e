"""Deciding which batches get a label, and which labels need no request to the fast model."""

from collections.abc import Mapping

from shortlog_core.session.batch import Batch
from shortlog_core.session.headers import header

VARIABLES = ("SHORTLOG_EMIT_TOOL_USE_SUMMARIES", "QWEN_CODE_EMIT_TOOL_USE_SUMMARIES")
_SWITCH = {"1": True, "true": True, "0": False, "false": False}


def labels_enabled(environment: Mapping[str, str], setting: bool | None) -> bool:
    """Whether labels are on. An environment variable overrides the setting, and the default is on."""
    for name in VARIABLES:
        value = environment.get(name, "").strip().lower()
        if value in _SWITCH:
            return _SWITCH[value]
    return setting is not False


def should_label(batch: Batch, *, enabled: bool, fast_model: str | None, interrupted: bool = False) -> bool:
    """Whether the batch gets a label. Without a fast model it gets none: using the main model would cost too much."""
    ran = any(step.result and step.result.status in ("ok", "failed") for step in batch.steps)
    return enabled and bool(fast_model) and ran and not interrupted


def fast_path_label(batch: Batch) -> str | None:
    """The label for a batch whose header says enough, such as one successful read. None if the model must be asked."""
    if batch.steps and all(step.ok and step.is_bookkeeping for step in batch.steps):
        return header([batch])
    if len(batch.steps) != 1:
        return None
    step = batch.steps[0]
    if step.ok and step.spec.header_is_label:
        return header([batch])
    return None
