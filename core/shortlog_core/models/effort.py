"""Translating a reasoning effort into the request fields of each wire and provider."""

from shortlog_core.events import Effort
from shortlog_core.models.model import Model
from shortlog_core.values import Json

SCALE = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
_BUDGETS = {"low": 2_048, "medium": 8_192, "high": 16_384, "xhigh": 24_576, "max": 31_999}  # thinking tokens
_USUAL_LEVELS = ("low", "medium", "high")
_VENDORS_WITH_THINKING_TOGGLE = ("deepseek", "moonshot", "zai")
# Claude ties a thinking block to the prompt before it. If that prompt has since changed, this setting makes Claude drop
# the block instead of rejecting the request.
_BLOCK_BINDING = {"prefix_mismatch_behavior": "drop_block"}


def options(model: Model, effort: Effort | None) -> Json:
    """The fields of a request that ask for this effort. With no `effort`, the model keeps its own default."""
    # For other vendors, `_for_chat` decides whether a model that never thinks gets any fields.
    if _never_thinks(model) and model.vendor in ("anthropic", "openai"):
        return {}
    if model.wire == "messages":
        return _for_messages(model, effort)
    if model.wire == "responses":
        return _for_responses(model, effort)
    if effort is None:
        return {}
    return _for_chat(model, effort)


def nearest(model: Model, effort: Effort) -> str:
    """The model's effort level that is closest to `effort`. If its levels are unknown, `effort` is used as it is."""
    wanted = "none" if effort == "off" else effort
    levels_are_known = model.entry or model.fact("reasoning_effort_levels")  # `entry` is from litellm's catalogue
    if not levels_are_known:
        return wanted
    levels = _levels(model)
    thinking_levels = [level for level in levels if level != "none"]
    if wanted != "none" and thinking_levels:
        levels = thinking_levels  # a request for some thinking must not round down to none

    def distance(level: str) -> int:
        return abs(SCALE.index(level) - SCALE.index(wanted))

    highest_first = sorted(levels, key=SCALE.index, reverse=True)  # so the higher of two equally close ones wins
    return min(highest_first, key=distance, default=wanted)


def _levels(model: Model) -> list[str]:
    """The model's effort levels, from an explicit list or else from its `supports_LEVEL_reasoning_effort` facts."""
    if listed := model.fact("reasoning_effort_levels"):
        return [level for level in listed if level in SCALE]
    return [level for level in SCALE if _has_level(model, level)]


def _has_level(model: Model, level: str) -> bool:
    stated = model.fact(f"supports_{level}_reasoning_effort")
    if stated is not None:
        return bool(stated)
    if level == "none":
        # With no base URL the model goes through litellm, which translates "none" for each provider.
        return not model.base_url
    return level in _USUAL_LEVELS


def cannot_stop(model: Model) -> bool:
    """Whether the model thinks even when the effort is off."""
    always_thinks = bool(model.fact("thinking_always_on"))
    if model.wire == "messages":  # the thinking type "between_tools" counts as off
        return always_thinks and not model.fact("supports_between_tools_thinking")
    # A model that has no level "none" is sent its lowest level instead, such as "low", and so still thinks.
    fields = options(model, "off")
    level_sent = fields.get("reasoning_effort") or fields.get("reasoning", {}).get("effort")
    return always_thinks or level_sent not in (None, "none")


def _never_thinks(model: Model) -> bool:
    """Whether the catalogue lists the model as having no reasoning. A model that it does not list may think."""
    return bool(model.entry) and not model.fact("supports_reasoning")


def _for_responses(model: Model, effort: Effort | None) -> Json:
    reasoning = {}
    if effort:
        reasoning["effort"] = nearest(model, effort)
        will_think = effort != "off"
    else:
        will_think = bool(model.entry)  # a model in the catalogue is assumed to think by default
    if will_think and "summary" not in model.refuses:
        reasoning["summary"] = "auto"
    if not reasoning:
        return {}
    return {"reasoning": reasoning}


def _for_messages(model: Model, effort: Effort | None) -> Json:
    always_thinks = model.fact("thinking_always_on")
    if effort == "off" and not cannot_stop(model):
        # A model that always thinks does not allow "disabled". Its lowest setting is "between_tools".
        kind = "between_tools" if always_thinks else "disabled"
        return {"thinking": {"type": kind}}
    thinks_by_default = always_thinks or model.fact("thinking_on_by_default")
    if effort is None and not thinks_by_default:
        return {}
    newer_than_the_catalogue = not model.entry and model.is_claude
    is_adaptive = model.fact("supports_adaptive_thinking") or newer_than_the_catalogue
    if effort and not is_adaptive:  # older models take a token budget instead of a level
        return {"thinking": {"type": "enabled", "budget_tokens": _BUDGETS[effort]}}
    # A model that always thinks writes its progress notes for the user in thinking blocks. With `display` set to
    # "updates", the API returns the text of those notes.
    display = "updates" if always_thinks else "summarized"
    fields: Json = {"thinking": {"type": "adaptive", "display": display, "block_binding": _BLOCK_BINDING}}
    if effort == "off":  # the model cannot stop thinking, so ask for the least
        fields["output_config"] = {"effort": "low"}
    elif effort:
        fields["output_config"] = {"effort": nearest(model, effort)}
    return fields


def _for_chat(model: Model, effort: Effort) -> Json:
    thinks = effort != "off"
    level = nearest(model, effort)
    if model.vendor == "openrouter":
        return {"reasoning": {"effort": level}}
    if model.vendor == "dashscope":
        if not thinks:
            return {"enable_thinking": False}
        return {"enable_thinking": True, "thinking_budget": _BUDGETS[effort]}
    if model.vendor in _VENDORS_WITH_THINKING_TOGGLE:
        if not thinks:
            return {"thinking": {"type": "disabled"}}
        if model.fact("reasoning_effort_levels"):
            return {"thinking": {"type": "enabled"}, "reasoning_effort": level}
        return {"thinking": {"type": "enabled"}}
    if _never_thinks(model):
        return {}
    if model.on_own_server:  # Ollama reads reasoning_effort; llama.cpp and vLLM read chat_template_kwargs
        return {"reasoning_effort": level, "chat_template_kwargs": {"enable_thinking": thinks}}
    return {"reasoning_effort": level}
