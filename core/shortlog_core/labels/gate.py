"""Which batches get a label, and which get one without a request."""

from collections.abc import Mapping

from shortlog_core.session.batch import Batch
from shortlog_core.session.headers import header

VARIABLES = ("SHORTLOG_EMIT_TOOL_USE_SUMMARIES", "QWEN_CODE_EMIT_TOOL_USE_SUMMARIES")
_SWITCH = {"1": True, "true": True, "0": False, "false": False}


def labels_enabled(environment: Mapping[str, str], setting: bool | None) -> bool:
    """The environment variable, else the setting, else on."""
    for name in VARIABLES:
        if (value := _SWITCH.get(environment.get(name, "").strip().lower())) is not None:
            return value
    return setting is not False


def should_label(batch: Batch, *, enabled: bool, fast_model: str | None, interrupted: bool = False) -> bool:
    """With no fast model there is no label: the main model never stands in, so the cost stays bounded."""
    ran = any(step.result and step.result.status in ("ok", "failed") for step in batch.steps)
    return enabled and bool(fast_model) and ran and not interrupted


def fast_path_label(batch: Batch) -> str | None:
    """The header, where it already says all that there is to say."""
    simple = len(batch.steps) == 1 and batch.steps[0].spec.header_is_label
    return header([batch]) if simple and batch.steps[0].ok else None
