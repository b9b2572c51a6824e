"""Choosing a request's `max_tokens`. Without it, some providers stop at 2,048 or 4,096 tokens, thinking included."""

from shortlog_core.models.model import Model
from shortlog_core.models.request import Request

FIELD = "max_tokens"
_LIMIT_FIELDS = {"max_tokens", "max_completion_tokens"}
_LEAST_WORTH_ASKING = 2_048  # a lower limit would be no better than a provider's default


def output_limit(model: Model, asked: Request) -> int | None:
    """The `max_tokens` to send, or None to send none: the model's maximum, reduced to fit the context window."""
    model_maximum: int | None = model.fact("max_output_tokens")
    if not model_maximum or not asked.tokens:
        return None
    set_by_the_user = not _LIMIT_FIELDS.isdisjoint(model.extra_body or ())
    if set_by_the_user or FIELD in model.refuses:
        return None
    if model.vendor in ("openai", "azure"):
        return None  # their default is the model's limit already
    if not model.window:
        return model_maximum
    # Providers reject a request if prompt plus limit exceed the window, and the prompt's size is only an estimate.
    margin = asked.tokens // 8
    room = model.window - asked.tokens - margin
    limit = min(model_maximum, room, model.window // 2)
    if limit < _LEAST_WORTH_ASKING:
        return None
    return limit
