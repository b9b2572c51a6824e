"""Encoding a request for OpenAI's Chat Completions API, which most providers and litellm accept."""

from collections.abc import Iterator

from shortlog_core.events import AssistantMessage, Json, Reasoning, ToolCall
from shortlog_core.models import effort
from shortlog_core.models.model import Model
from shortlog_core.models.output_limit import output_limit
from shortlog_core.models.request import (
    Answered,
    Outgoing,
    Request,
    Said,
    Turn,
    body_with_list,
    cache_points,
    encode,
    encode_items,
)
from shortlog_core.models.wires.calls import portable_id, valid_arguments, valid_name
from shortlog_core.models.wires.extras import CACHE_MARKER
from shortlog_core.models.wires.ordering import alternating, joined, may_be_strict

NAME = "chat"
# Reasoning must be sent back in the message field that it arrived in, such as "reasoning_content". A Reasoning part
# stores that field's name in `opaque["as"]`. Mistral uses no field, but a chunk inside `content`. For Mistral,
# `opaque["as"]` is this placeholder.
IN_CONTENT = "thinking"
_MISTRAL_ID = r"[A-Za-z0-9]{9}"


def request(model: Model, asked: Request) -> Outgoing:
    fields = {"model": model.name_at_endpoint, "stream": True, **options(model, asked)}
    if model.vendor != "mistral":  # Mistral rejects this field
        fields["stream_options"] = {"include_usage": True}
    if asked.tools:
        fields["tools"] = tools(asked)
    fields |= model.extra_body or {}
    asked = _with_accepted_role_order(model, asked)
    marked_indexes = _cache_points(model, asked)
    encoded = [encode(_system(asked, marked=bool(marked_indexes)))]
    for index, turn in enumerate(asked.turns):
        if index in marked_indexes:
            encoded.append(encode_items(_marked_messages(turn, model)))
        else:
            encoded.append(turn.kept(_encoded, model))  # `_encoded(turn, model)`, cached on the turn
    return Outgoing("chat/completions", body_with_list(fields, "messages", encoded))


def options(model: Model, asked: Request) -> Json:
    """The request's generation options: reasoning effort, output limit and cache key."""
    if asked.options is not None:  # the caller gave the raw fields
        return asked.options
    fields = effort.options(model, asked.effort)
    if limit := output_limit(model, asked):
        fields["max_tokens"] = limit
    if asked.cache_key and model.vendor == "mistral" and "prompt_cache_key" not in model.refuses:
        fields["prompt_cache_key"] = asked.cache_key
    return fields


def messages(model: Model, asked: Request) -> list[Json]:
    """The messages as dicts, for litellm. `request` builds the same messages as encoded bytes."""
    asked = _with_accepted_role_order(model, asked)
    marked_indexes = _cache_points(model, asked)
    values = [_system(asked, marked=bool(marked_indexes))]
    for index, turn in enumerate(asked.turns):
        if index in marked_indexes:
            values += _marked_messages(turn, model)
        else:
            values += _messages(turn, model)
    return values


def tools(asked: Request) -> list[Json]:
    return [{"type": "function", "function": tool._asdict()} for tool in asked.tools]


def _with_accepted_role_order(model: Model, asked: Request) -> Request:
    turns = joined(_with_images_apart(asked))
    return asked._replace(turns=alternating(turns, model))


def _with_images_apart(asked: Request) -> Iterator[Turn]:
    """The turns, with images moved from tool results to a following user message. Most providers require that."""
    for turn in asked.turns:
        if isinstance(turn, Answered) and any(result.image for result in turn.results):
            yield from turn.kept(_results_then_images)
        else:
            yield turn


def _results_then_images(turn: Answered, _: None) -> tuple[Answered, Said]:
    """Splits a turn in two: the turn without its results' images, and a user message that holds those images.

    The second argument is unused, but `Turn.kept`, which caches this function's result, always passes one.
    """
    results = tuple(result._replace(image="") for result in turn.results)
    images = tuple(result.image for result in turn.results if result.image)
    return Answered(reply=turn.reply, results=results), Said(text="[The images that you read:]", images=images)


def _cache_points(model: Model, asked: Request) -> set[int]:
    """The indexes of the turns that get a cache marker. Only Claude, and Qwen at DashScope, need markers to cache."""
    if model.is_claude or model.vendor in ("anthropic", "dashscope"):
        return cache_points(asked)
    return set()


def _system(asked: Request, marked: bool) -> Json:
    message = {"role": "system", "content": asked.system}
    return _with_marker(message) if marked else message


def _marked_messages(turn: Turn, model: Model) -> list[Json]:
    *earlier, last = _messages(turn, model)
    return [*earlier, _with_marker(last)]


def _with_marker(message: Json) -> Json:
    """The message with a cache marker on the last part of its content."""
    content = message["content"]
    if not content:
        return message
    if isinstance(content, str):
        content = [_text_part(content)]
    *earlier, last = content
    return message | {"content": [*earlier, last | CACHE_MARKER]}


def _text_part(text: str) -> Json:
    return {"type": "text", "text": text}


def _encoded(turn: Turn, model: Model) -> bytes:
    return encode_items(_messages(turn, model))


def _messages(turn: Turn, model: Model) -> list[Json]:
    if isinstance(turn, Said):
        return [_user(turn)]
    assistant = _assistant(turn.reply, model)
    values = [assistant]
    for call, result in zip(assistant.get("tool_calls", ()), turn.results, strict=True):
        values.append({"role": "tool", "tool_call_id": call["id"], "content": result.text})
    return values


def _user(message: Said) -> Json:
    if not message.images:
        return {"role": "user", "content": message.text}
    images = [{"type": "image_url", "image_url": {"url": url}} for url in message.images]
    return {"role": "user", "content": [_text_part(message.text), *images]}


def _assistant(reply: AssistantMessage, model: Model) -> Json:
    same_provider = reply.provider == model.provider and reply.wire == NAME
    text = reply.text if reply.text.strip() else None
    message: Json = {"role": "assistant", "content": text}
    if same_provider:  # reasoning fields are specific to the provider that sent them
        message |= _reasoning_fields(reply)
    thought = message.pop(IN_CONTENT, "")  # Mistral's reasoning, which belongs in `content` rather than in a field
    wrote_this_reply = reply.model == model.name
    if thought and (wrote_this_reply or model.fact("supports_reasoning")):  # other models reject a thinking chunk
        message["content"] = _with_thinking(thought, text)
    if _needs_reasoning(reply, model):
        message.setdefault("reasoning_content", "")
    if reply.calls:
        message["tool_calls"] = [_call(call, model, same_provider) for call in reply.calls]
    return message


def _reasoning_fields(reply: AssistantMessage) -> Json:
    """The reply's reasoning, keyed by the message fields in which the provider sent it."""
    fields: Json = {}
    for part in reply.parts:
        if not isinstance(part, Reasoning) or not part.opaque:
            continue
        if "as" in part.opaque:  # plain text, with the name of its field
            fields[part.opaque["as"]] = part.text
        else:  # structured fields, such as "reasoning_details"
            fields |= part.opaque
    return fields


def _with_thinking(thought: str, text: str | None) -> list[Json]:
    chunks: list[Json] = [{"type": "thinking", "thinking": [_text_part(thought)]}]
    if text:
        chunks.append(_text_part(text))
    return chunks


def _needs_reasoning(reply: AssistantMessage, model: Model) -> bool:
    """Whether the provider requires `reasoning_content` on this earlier reply, even if another model wrote it."""
    if model.vendor == "moonshot":
        return bool(reply.calls)
    may_be_a_gateway = model.vendor in ("", "openai")  # an unknown host, or any server set in OPENAI_BASE_URL
    deepseek_at_a_gateway = may_be_a_gateway and "deepseek" in model.name.lower()
    return model.vendor == "deepseek" or deepseek_at_a_gateway


def _call(call: ToolCall, model: Model, same_provider: bool) -> Json:
    function = {"name": valid_name(call), "arguments": valid_arguments(call)}
    fields: Json = {"id": _call_id(call, model, same_provider), "type": "function", "function": function}
    if same_provider and call.opaque:
        fields |= call.opaque
    return fields


def _call_id(call: ToolCall, model: Model, same_provider: bool) -> str:
    """The id to send for a call. Mistral's chat templates require exactly nine letters or digits."""
    if same_provider and not model.is_mistral:
        return call.id
    if may_be_strict(model):  # the server may use one of Mistral's templates
        return portable_id(call, _MISTRAL_ID)
    return portable_id(call)
