"""A request of OpenAI's Chat Completions, which most providers and litellm speak."""

from collections.abc import Iterator

from shortlog_core.events import AssistantMessage, Json, Reasoning, ToolCall
from shortlog_core.models import effort
from shortlog_core.models.model import Model
from shortlog_core.models.output_limit import output_limit
from shortlog_core.models.request import Answered, Outgoing, Request, Said, Turn, body_with_list, cache_points, encode
from shortlog_core.models.wires.calls import portable_id, valid_arguments, valid_name
from shortlog_core.models.wires.ordering import alternating, joined, may_be_strict

NAME = "chat"
IN_CONTENT = "thinking"  # as a reasoning part's `as`: it goes back as a chunk of the content, as Mistral sent it
_MISTRAL_ID = r"[A-Za-z0-9]{9}"


def request(model: Model, asked: Request) -> Outgoing:
    fields = {"model": model.remote_name or model.name, "stream": True, **options(model, asked)}
    if model.vendor != "mistral":
        fields["stream_options"] = {"include_usage": True}
    if asked.tools:
        fields["tools"] = tools(asked)
    asked = _in_order(model, asked)
    points = _cache_points(model, asked)
    encoded = [encode(_system(asked, marked=bool(points)))]
    for at, turn in enumerate(asked.turns):
        encoded.append(encode(_marked(_messages(turn, model)))[1:-1] if at in points else turn.kept(_encoded, model))
    return Outgoing("chat/completions", body_with_list(fields | (model.extra_body or {}), "messages", encoded))


def options(model: Model, asked: Request) -> Json:
    """The fields of a request that say how to answer it."""
    if asked.options is not None:
        return asked.options
    fields = effort.options(model, asked.effort)
    if limit := output_limit(model, asked):
        fields["max_tokens"] = limit
    if asked.cache_key and model.vendor == "mistral" and "prompt_cache_key" not in model.refuses:
        fields["prompt_cache_key"] = asked.cache_key
    return fields


def messages(model: Model, asked: Request) -> list[Json]:
    """The messages as values, for litellm."""
    asked = _in_order(model, asked)
    points = _cache_points(model, asked)
    found = [_system(asked, marked=bool(points))]
    for at, turn in enumerate(asked.turns):
        found += _marked(_messages(turn, model)) if at in points else _messages(turn, model)
    return found


def tools(asked: Request) -> list[Json]:
    return [{"type": "function", "function": tool._asdict()} for tool in asked.tools]


def _in_order(model: Model, asked: Request) -> Request:
    return asked._replace(turns=alternating(joined(_with_images_apart(asked)), model))


def _with_images_apart(asked: Request) -> Iterator[Turn]:
    """Most providers take no image in a tool's result, so the images follow in the user's role."""
    for turn in asked.turns:
        if isinstance(turn, Answered) and any(result.image for result in turn.results):
            yield from turn.kept(_split)
        else:
            yield turn


def _split(turn: Answered, _: None) -> tuple[Answered, Said]:
    results = tuple(result._replace(image="") for result in turn.results)
    images = tuple(result.image for result in turn.results if result.image)
    return Answered(reply=turn.reply, results=results), Said(text="[The images that you read:]", images=images)


def _cache_points(model: Model, asked: Request) -> set[int]:
    """Claude caches only up to a marker, and so does Qwen at DashScope."""
    return cache_points(asked) if model.is_claude or model.vendor in ("anthropic", "dashscope") else set()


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
        return [_user(turn)]
    found = [_assistant(turn.reply, model)]
    for call, result in zip(found[0].get("tool_calls", ()), turn.results, strict=True):
        found.append({"role": "tool", "tool_call_id": call["id"], "content": result.text})
    return found


def _user(said: Said) -> Json:
    parts = [{"type": "image_url", "image_url": {"url": url}} for url in said.images]
    return {"role": "user", "content": [{"type": "text", "text": said.text}, *parts] if parts else said.text}


def _assistant(reply: AssistantMessage, model: Model) -> Json:
    own = (reply.provider, reply.wire) == (model.provider, NAME)
    message: Json = {"role": "assistant", "content": reply.text if reply.text.strip() else None}
    for part in reply.parts:
        if own and isinstance(part, Reasoning) and part.opaque:
            message |= {part.opaque["as"]: part.text} if "as" in part.opaque else part.opaque
    thought = message.pop(IN_CONTENT, "")
    if thought and (reply.model == model.name or model.fact("supports_reasoning")):
        message["content"] = _with_thinking(thought, message["content"])
    if _needs_reasoning(reply, model):
        message.setdefault("reasoning_content", "")
    if reply.calls:
        message["tool_calls"] = [_call(call, own, model) for call in reply.calls]
    return message


def _with_thinking(thought: str, text: str | None) -> list[Json]:
    chunks: list[Json] = [{"type": "thinking", "thinking": [{"type": "text", "text": thought}]}]
    if text:
        chunks.append({"type": "text", "text": text})
    return chunks


def _needs_reasoning(reply: AssistantMessage, model: Model) -> bool:
    """DeepSeek refuses any reply without the field, and Moonshot one with calls, whichever model wrote it."""
    if model.vendor == "moonshot":
        return bool(reply.calls)
    return model.vendor == "deepseek" or (model.vendor in ("", "openai") and "deepseek" in model.name.lower())


def _call(call: ToolCall, own: bool, model: Model) -> Json:
    function = {"name": valid_name(call), "arguments": valid_arguments(call)}
    extra = call.opaque if own and call.opaque else {}
    return {"id": _call_id(call, own, model), "type": "function", "function": function, **extra}


def _call_id(call: ToolCall, own: bool, model: Model) -> str:
    if own and not model.is_mistral:
        return call.id
    return portable_id(call, _MISTRAL_ID) if may_be_strict(model) else portable_id(call)
