"""Learning from a refusal what an endpoint takes, where the request can do without what it refused."""

import re
from typing import NamedTuple

from shortlog_core.models import effort, rate_limits
from shortlog_core.models.errors import ModelError
from shortlog_core.models.model import Model
from shortlog_core.models.output_limit import FIELD, output_limit
from shortlog_core.models.request import Request

# Fields that only make a request quicker, cheaper or easier to follow: the words that refuse each, and what it is for.
_EXTRAS = {
    "summary": ("reasoning summar", "gives no summaries of its reasoning"),  # OpenAI, to an unverified account
    "eager_input_streaming": ("eager_input_streaming", "does not stream a call's arguments"),
    "prompt_cache_key": ("prompt_cache_key", "takes no key for its cache"),
}


class Lesson(NamedTuple):
    model: Model  # as it is to be asked from now on
    notice: str


def lesson_from(error: ModelError, model: Model, asked: Request) -> Lesson | None:
    """How to ask so that this error does not come again, if it shows a way."""
    return _without_extra(error, model) or _without_limit(error, model, asked) or _at_other_effort(error, model, asked)


def _without(field: str, model: Model, why: str) -> Lesson:
    return Lesson(model._replace(refuses=model.refuses | {field}), f"{model.name} {why}.")


def _without_extra(error: ModelError, model: Model) -> Lesson | None:
    for field, (words, why) in _EXTRAS.items():
        if error.kind == "rejected" and words in str(error) and field not in model.refuses:
            return _without(field, model, why)
    return None


def _without_limit(error: ModelError, model: Model, asked: Request) -> Lesson | None:
    limit = output_limit(model, asked)
    if limit is None:
        return None
    # Groq counts the limit itself against the minute's tokens, and its free tier has fewer than that.
    figures = rate_limits.excess(str(error))
    if error.kind == "over_allowance" and figures and 0 < figures.requested - limit <= figures.limit:
        why = f"is held to {figures.limit:,} tokens per minute, so its replies keep to the provider's default length"
        return _without(FIELD, model, why)
    named = re.search(r"(?i)max_?(?:completion_?|output_?|new_?)?tokens", str(error))
    if named and error.kind in ("rejected", "overflow", "quota"):
        why = f"refused a limit of {limit:,} tokens, so its replies keep to the provider's default length"
        return _without(FIELD, model, why)
    return None


def _at_other_effort(error: ModelError, model: Model, asked: Request) -> Lesson | None:
    """A refusal of one level often lists those that the model has."""
    if error.kind != "rejected" or "effort" not in str(error).lower() or not asked.effort or asked.options is not None:
        return None
    refused = effort.nearest(model, asked.effort)
    levels = [level for level in effort.SCALE if level != refused and re.search(rf"\b{level}\b", str(error))]
    if levels in ([], ["none"]):
        return None
    taught = model._replace(reported={**(model.reported or {}), "reasoning_effort_levels": levels})
    if effort.options(taught, asked.effort) == effort.options(model, asked.effort):
        return None  # the level was never sent
    chosen = effort.nearest(taught, asked.effort)
    return Lesson(taught, f"{model.name} has the efforts {', '.join(levels)}, so it gets {chosen} for {asked.effort}.")
