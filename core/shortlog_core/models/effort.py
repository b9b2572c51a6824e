"""How hard a model thinks, in each wire's and provider's own words."""

from shortlog_core.events import Effort
from shortlog_core.models.model import Model
from shortlog_core.values import Json

SCALE = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
_BUDGETS = {"low": 2_048, "medium": 8_192, "high": 16_384, "xhigh": 24_576, "max": 31_999}  # tokens
_WITH_A_SWITCH = ("deepseek", "moonshot", "zai")
_BINDING = {"prefix_mismatch_behavior": "drop_block"}


def options(model: Model, effort: Effort | None) -> Json:
    """The fields of a request. With no `effort`, the model's own default."""
    if model.entry and not model.fact("supports_reasoning") and model.vendor in ("anthropic", "openai"):
        return {}
    if model.wire == "messages":
        return _for_messages(model, effort)
    if model.wire == "responses":
        summary = effort != "off" and (effort or model.entry) and "summary" not in model.refuses
        reasoning = ({"effort": nearest(model, effort)} if effort else {}) | ({"summary": "auto"} if summary else {})
        return {"reasoning": reasoning} if reasoning else {}
    return _for_chat(model, effort) if effort else {}


def nearest(model: Model, effort: Effort) -> str:
    """The model's level that is closest to `effort`. Where its levels are not known, any may be asked."""
    wanted = "none" if effort == "off" else effort
    if not model.entry and not model.fact("reasoning_effort_levels"):
        return wanted
    said = {level: model.fact(f"supports_{level}_reasoning_effort") for level in SCALE}
    usual = ("low", "medium", "high") if model.base_url else ("none", "low", "medium", "high")  # litellm maps "none"
    has = [level for level in SCALE if (level in usual if said[level] is None else said[level])]
    has = [level for level in model.fact("reasoning_effort_levels") or has if level in SCALE]
    has = [level for level in has if level != "none" or wanted == "none"] or has
    return str(min(has, key=lambda level: abs(SCALE.index(level) - SCALE.index(wanted) - 0.1), default=wanted))


def cannot_stop(model: Model) -> bool:
    if model.wire == "messages":
        return bool(model.fact("thinking_always_on") and not model.fact("supports_between_tools_thinking"))
    fields = options(model, "off")
    level = fields.get("reasoning_effort") or fields.get("reasoning", {}).get("effort") or "none"
    return bool(model.fact("thinking_always_on")) or level != "none"


def _for_messages(model: Model, effort: Effort | None) -> Json:
    always = model.fact("thinking_always_on")
    if effort == "off" and not cannot_stop(model):
        return {"thinking": {"type": "between_tools" if always else "disabled"}}
    if effort is None and not (always or model.fact("thinking_on_by_default")):
        return {}
    newer_than_the_catalogue = not model.entry and model.is_claude
    if effort and not (model.fact("supports_adaptive_thinking") or newer_than_the_catalogue):
        return {"thinking": {"type": "enabled", "budget_tokens": _BUDGETS[effort]}}
    # A model that always thinks also says what it is doing in thinking blocks, which "updates" makes readable.
    thinking = {"type": "adaptive", "display": "updates" if always else "summarized", "block_binding": _BINDING}
    level = "low" if effort == "off" else effort and nearest(model, effort)
    return {"thinking": thinking} | ({"output_config": {"effort": level}} if level else {})


def _for_chat(model: Model, effort: Effort) -> Json:
    off, level = effort == "off", nearest(model, effort)
    if model.vendor == "openrouter":
        return {"reasoning": {"effort": level}}
    if model.vendor == "dashscope":
        return {"enable_thinking": False} if off else {"enable_thinking": True, "thinking_budget": _BUDGETS[effort]}
    if model.vendor in _WITH_A_SWITCH:
        switch = {"thinking": {"type": "disabled" if off else "enabled"}}
        return switch | ({"reasoning_effort": level} if not off and model.fact("reasoning_effort_levels") else {})
    if model.entry and not model.fact("supports_reasoning"):
        return {}
    if model.on_own_server:  # Ollama reads the first; llama.cpp and vLLM the second
        return {"reasoning_effort": level, "chat_template_kwargs": {"enable_thinking": not off}}
    return {"reasoning_effort": level}
