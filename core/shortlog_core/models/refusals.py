"""Adapting to a rejected request: dropping the optional field, or changing the effort, that the endpoint refused."""

import re
from typing import NamedTuple

from shortlog_core.models import effort, rate_limits
from shortlog_core.models.errors import ModelError
from shortlog_core.models.model import Model
from shortlog_core.models.output_limit import FIELD, output_limit
from shortlog_core.models.request import Request

_LIMIT_FIELD_NAMED = r"(?i)max_?(?:completion_?|output_?|new_?)?tokens"
_DEFAULT_LENGTH_NOTE = "so its replies keep to the provider's default length"


class _OptionalField(NamedTuple):
    """A field that only makes a request quicker, cheaper or easier to follow."""

    field: str
    refusal: str  # text that occurs in the error when the field is rejected
    loss: str  # the notice to the user, as a sentence whose subject (the model's name) is added later


_OPTIONAL_FIELDS = (
    # OpenAI refuses reasoning summaries to unverified accounts. "summar" matches both "summary" and "summaries".
    _OptionalField("summary", refusal="reasoning summar", loss="gives no summaries of its reasoning"),
    _OptionalField("eager_input_streaming", refusal="eager_input_streaming", loss="does not stream a call's arguments"),
    _OptionalField("prompt_cache_key", refusal="prompt_cache_key", loss="takes no key for its cache"),
)


class Lesson(NamedTuple):
    """What a rejected request has shown about a model."""

    model: Model  # the adjusted model, for all later requests
    notice: str  # tells the user what was changed


def lesson_from(error: ModelError, model: Model, asked: Request) -> Lesson | None:
    """The adjustment that avoids this error in later requests, or None if the error suggests none."""
    return (
        _without_optional(error, model) or _without_limit(error, model, asked) or _at_other_effort(error, model, asked)
    )


def _without(field: str, model: Model, why: str) -> Lesson:
    """The lesson to omit `field` from later requests. `why` is the notice's text after the model's name."""
    return Lesson(model._replace(refuses=model.refuses | {field}), f"{model.name} {why}.")


def _without_optional(error: ModelError, model: Model) -> Lesson | None:
    if error.kind != "rejected":
        return None
    for optional in _OPTIONAL_FIELDS:
        if optional.refusal in str(error) and optional.field not in model.refuses:
            return _without(optional.field, model, optional.loss)
    return None


def _without_limit(error: ModelError, model: Model, asked: Request) -> Lesson | None:
    """The lesson to stop sending `max_tokens`, if that field caused the error."""
    max_tokens = output_limit(model, asked)
    if max_tokens is None:
        return None
    # Groq counts the prompt plus max_tokens against the tokens-per-minute limit. On its free tier, max_tokens alone
    # exceeds that limit.
    figures = rate_limits.token_figures(str(error))
    if error.kind == "over_allowance" and figures:
        prompt_tokens = figures.requested - max_tokens
        if 0 < prompt_tokens <= figures.limit:  # the prompt alone would fit
            return _without(FIELD, model, f"is held to {figures.limit:,} tokens per minute, {_DEFAULT_LENGTH_NOTE}")
    if error.kind in ("rejected", "overflow", "quota") and re.search(_LIMIT_FIELD_NAMED, str(error)):
        return _without(FIELD, model, f"refused a limit of {max_tokens:,} tokens, {_DEFAULT_LENGTH_NOTE}")
    return None


def _at_other_effort(error: ModelError, model: Model, asked: Request) -> Lesson | None:
    """The lesson that records the model's valid effort levels. An error that rejects one level often lists the rest."""
    if error.kind != "rejected" or "effort" not in str(error).lower():
        return None
    has_raw_options = asked.options is not None  # these are sent instead of the fields for `asked.effort`
    if not asked.effort or has_raw_options:
        return None
    refused = effort.nearest(model, asked.effort)
    levels = [level for level in effort.SCALE if level != refused and re.search(rf"\b{level}\b", str(error))]
    if levels in ([], ["none"]):  # "none" alone may be just an English word in the message
        return None
    reported = model.reported or {}
    adjusted = model._replace(reported=reported | {"reasoning_effort_levels": levels})
    if effort.options(adjusted, asked.effort) == effort.options(model, asked.effort):
        return None  # the retry would send the same fields, so the level was not the cause
    chosen = effort.nearest(adjusted, asked.effort)
    notice = f"{model.name} has the efforts {', '.join(levels)}, so it gets {chosen} for {asked.effort}."
    return Lesson(adjusted, notice)
