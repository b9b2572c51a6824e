"""How long a reply may be. Asked for no limit, some providers stop at 2,048 or 4,096 tokens, thinking included."""

from shortlog_core.models.model import Model
from shortlog_core.models.request import Request

FIELD = "max_tokens"
_LIMIT_FIELDS = {"max_tokens", "max_completion_tokens"}
_LEAST_WORTH_ASKING = 2_048


def output_limit(model: Model, asked: Request) -> int | None:
    """The catalogue's limit, as far as the window has room for it, or None if no limit is to be sent."""
    most: int | None = model.fact("max_output_tokens")
    if not most or not asked.tokens:
        return None
    set_by_the_user = not _LIMIT_FIELDS.isdisjoint(model.extra_body or ())
    if set_by_the_user or FIELD in model.refuses:
        return None
    if model.vendor in ("openai", "azure"):
        return None  # their default is the model's limit already
    if not model.window:
        return most
    # Providers refuse a request whose prompt and limit together pass the window, and our count is an estimate.
    margin = asked.tokens // 8
    room = model.window - asked.tokens - margin
    limit = min(most, room, model.window // 2)
    if limit < _LEAST_WORTH_ASKING:
        return None
    return limit
