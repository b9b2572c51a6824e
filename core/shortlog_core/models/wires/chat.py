"""A request of OpenAI's Chat Completions, which most providers and litellm speak."""

import re

from shortlog_core.events import Json, Reasoning, ToolCall
from shortlog_core.models import effort
from shortlog_core.models.model import Model
from shortlog_core.models.request import Answered, Outgoing, Request, Said, Turn, body_with_list, cache_points, encode
from shortlog_core.models.wires.calls import portable_id, valid_arguments, valid_name

NAME = "chat"
_BRIDGE = {"role": "assistant", "content": "(I have the results.)"}


def request(model: Model, asked: Request) -> Outgoing:
    fields = {"model": model.remote_name or model.name, "stream": True, **options(model, asked)}
    fields |= {} if model.vendor == "mistral" else {"stream_options": {"include_usage": True}}
    fields |= {"tools": tools(asked)} if asked.tools else {}
    points, bridged = _cache_points(model, asked), _bridged(model, asked)
    encoded = [encode(_system(asked, bool(points)))]
    for at, turn in enumerate(asked.turns):
        if at in bridged:
            encoded.append(encode(_BRIDGE))
        encoded.append(encode(_marked(_messages(turn, model)))[1:-1] if at in points else turn.kept(_encoded, model))
    return Outgoing("chat/completions", body_with_list(fields | (model.extra_body or {}), "messages", encoded))


def options(model: Model, asked: Request) -> Json:
    return effort.options(model, asked.effort) if asked.options is None else asked.options


def messages(model: Model, asked: Request) -> list[Json]:
    """As values, for litellm."""
    points, bridged = _cache_points(model, asked), _bridged(model, asked)
    found = [_system(asked, bool(points))]
    for at, turn in enumerate(asked.turns):
        found += [dict(_BRIDGE)] if at in bridged else []
        found += _marked(_messages(turn, model)) if at in points else _messages(turn, model)
    return found


def _is_mistral(model: Model) -> bool:
    return model.vendor == "mistral" or (not model.vendor and re.search(r"(?i)(?:st|xt)ral", model.name) is not None)


def _bridged(model: Model, asked: Request) -> set[int]:
    """The user's messages that follow a tool's result, which Mistral refuses."""
    if not _is_mistral(model):
        return set()
    results = {at for at, turn in enumerate(asked.turns) if isinstance(turn, Answered) and turn.results}
    results -= {at for at in results if _images(asked.turns[at])}  # these have their bridge
    return {at for at, turn in enumerate(asked.turns) if isinstance(turn, Said) and at - 1 in results}


def _images(turn: Turn) -> tuple[str, ...]:
    return turn.images if isinstance(turn, Said) else tuple(result.image for result in turn.results if result.image)


def tools(asked: Request) -> list[Json]:
    return [{"type": "function", "function": tool._asdict()} for tool in asked.tools]


def _cache_points(model: Model, asked: Request) -> set[int]:
    """Claude caches only up to a marker, and so does Qwen at DashScope."""
    return (
        cache_points(asked) if "claude" in model.name.lower() or model.vendor in ("anthropic", "dashscope") else set()
    )


def _system(asked: Request, marked: bool) -> Json:
    message = {"role": "system", "content": asked.system}
    return _marked([message])[0] if marked else message


def _marked(some: list[Json]) -> list[Json]:
    if not (content := some[-1]["content"]):
        return some
    *parts, last = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return [*some[:-1], {**some[-1], "content": [*parts, {**last, "cache_control": {"type": "ephemeral"}}]}]


def _encoded(turn: Turn, model: Model) -> bytes:
    return encode(_messages(turn, model))[1:-1]


def _messages(turn: Turn, model: Model) -> list[Json]:
    if isinstance(turn, Said):
        return [_user(turn.text, turn.images)]
    reply = turn.reply
    own = (reply.provider, reply.wire) == (model.provider, NAME)
    message: Json = {"role": "assistant", "content": reply.text if reply.text.strip() else None}
    for part in reply.parts:
        if own and isinstance(part, Reasoning) and part.opaque:
            message |= {part.opaque["as"]: part.text} if "as" in part.opaque else part.opaque
    calls = [_call(call, own, model) for call in reply.calls]
    if calls and (model.vendor in ("deepseek", "moonshot") or (not model.vendor and "deepseek" in model.name.lower())):
        message.setdefault("reasoning_content", "")  # they refuse a call without it, whichever model made it
    found = [message | {"tool_calls": calls} if calls else message]
    for call, result in zip(calls, turn.results, strict=True):
        found.append({"role": "tool", "tool_call_id": call["id"], "content": result.text})
    if images := _images(turn):
        found += [dict(_BRIDGE)] if _is_mistral(model) else []
        found.append(_user("[The images that you read:]", images))  # most providers take none in a tool's result
    return found


def _user(text: str, images: tuple[str, ...]) -> Json:
    parts = [{"type": "image_url", "image_url": {"url": url}} for url in images]
    return {"role": "user", "content": [{"type": "text", "text": text}, *parts] if parts else text}


def _call(call: ToolCall, own: bool, model: Model) -> Json:
    call_id = portable_id(call, r"[A-Za-z0-9]{9}") if _is_mistral(model) else call.id if own else portable_id(call)
    function = {"name": valid_name(call), "arguments": valid_arguments(call)}
    return {"id": call_id, "type": "function", "function": function, **(call.opaque if own and call.opaque else {})}
