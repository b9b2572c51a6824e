"""Choosing a request's `max_tokens`. Without it, some providers stop at 2,048 or 4,096 tokens, thinking included."""

from shortlog_core.models.model import Model
from shortlog_core.models.request import Request

FIELD = "max_tokens"
_LIMIT_FIELDS = {"max_tokens", "max_completion_tokens"}
_LEAST_WORTH_ASKING = 2_048  # a lower limit would be no better than a provider's default


def output_limit(model: Model, asked: Request) -> int | None:
    """The `max_tokens` to send, or None to send none: the model's maximum, reduced to fit the context window."""
    model_maximum: int | None = model.fact("max_output_tokens")
    prompt_tokens = asked.tokens  # an estimate, or 0 if unknown
    if not model_maximum or not prompt_tokens:
        return None
    set_by_the_user = any(field in _LIMIT_FIELDS for field in model.extra_body or ())
    rejected_before = FIELD in model.refuses
    if set_by_the_user or rejected_before:
        return None
    if model.vendor in ("openai", "azure"):
        return None  # their default is the model's limit already
    if not model.window:
        return model_maximum
    # Providers reject a request if prompt plus limit exceed the window, and the prompt's size is only an estimate.
    margin = prompt_tokens // 8
    room = model.window - prompt_tokens - margin
    half_the_window = model.window // 2
    limit = min(model_maximum, room, half_the_window)
    if limit < _LEAST_WORTH_ASKING:
        return None
    return limit
