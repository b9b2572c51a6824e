"""Learning from a refusal what an endpoint takes, where the request can do without what it refused."""

import re
from typing import NamedTuple

from shortlog_core.models import effort, rate_limits
from shortlog_core.models.errors import ModelError
from shortlog_core.models.model import Model
from shortlog_core.models.output_limit import FIELD, output_limit
from shortlog_core.models.request import Request

_LIMIT_FIELD_NAMED = r"(?i)max_?(?:completion_?|output_?|new_?)?tokens"
_DEFAULT_LENGTH = "so its replies keep to the provider's default length"


class _Extra(NamedTuple):
    """A field that only makes a request quicker, cheaper or easier to follow."""

    field: str
    refusal: str  # words of the error that refuses it
    loss: str  # what the user is told


_EXTRAS = (
    # OpenAI refuses a summary, or summaries, to an account that is not verified.
    _Extra("summary", refusal="reasoning summar", loss="gives no summaries of its reasoning"),
    _Extra("eager_input_streaming", refusal="eager_input_streaming", loss="does not stream a call's arguments"),
    _Extra("prompt_cache_key", refusal="prompt_cache_key", loss="takes no key for its cache"),
)


class Lesson(NamedTuple):
    model: Model  # as it is to be asked from now on
    notice: str


def lesson_from(error: ModelError, model: Model, asked: Request) -> Lesson | None:
    """How to ask so that this error does not come again, if it shows a way."""
    return _without_extra(error, model) or _without_limit(error, model, asked) or _at_other_effort(error, model, asked)


def _without(field: str, model: Model, why: str) -> Lesson:
    return Lesson(model._replace(refuses=model.refuses | {field}), f"{model.name} {why}.")


def _without_extra(error: ModelError, model: Model) -> Lesson | None:
    if error.kind != "rejected":
        return None
    for extra in _EXTRAS:
        if extra.refusal in str(error) and extra.field not in model.refuses:
            return _without(extra.field, model, extra.loss)
    return None


def _without_limit(error: ModelError, model: Model, asked: Request) -> Lesson | None:
    limit = output_limit(model, asked)
    if limit is None:
        return None
    # Groq counts the limit itself against the minute's tokens, and its free tier has fewer than that.
    figures = rate_limits.excess(str(error))
    if error.kind == "over_allowance" and figures:
        prompt_tokens = figures.requested - limit
        if 0 < prompt_tokens <= figures.limit:
            return _without(FIELD, model, f"is held to {figures.limit:,} tokens per minute, {_DEFAULT_LENGTH}")
    if error.kind in ("rejected", "overflow", "quota") and re.search(_LIMIT_FIELD_NAMED, str(error)):
        return _without(FIELD, model, f"refused a limit of {limit:,} tokens, {_DEFAULT_LENGTH}")
    return None


def _at_other_effort(error: ModelError, model: Model, asked: Request) -> Lesson | None:
    """The model with its real levels of effort, which a refusal of one level often lists."""
    if error.kind != "rejected" or "effort" not in str(error).lower():
        return None
    if not asked.effort or asked.options is not None:
        return None
    refused = effort.nearest(model, asked.effort)
    levels = [level for level in effort.SCALE if level != refused and re.search(rf"\b{level}\b", str(error))]
    if levels in ([], ["none"]):
        return None
    reported = model.reported or {}
    taught = model._replace(reported=reported | {"reasoning_effort_levels": levels})
    if effort.options(taught, asked.effort) == effort.options(model, asked.effort):
        return None  # the level was never sent
    chosen = effort.nearest(taught, asked.effort)
    return Lesson(taught, f"{model.name} has the efforts {', '.join(levels)}, so it gets {chosen} for {asked.effort}.")
