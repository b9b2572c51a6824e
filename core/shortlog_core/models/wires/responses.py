"""Encoding a request for OpenAI's Responses API. `store` is off, so each request carries the whole history."""

from collections.abc import Iterator

from shortlog_core.events import AssistantMessage, Json, Reasoning, Text, ToolCall
from shortlog_core.models import effort
from shortlog_core.models.model import Model
from shortlog_core.models.request import Outgoing, Request, Result, Said, Turn, body_with_list, encode, encode_items
from shortlog_core.models.wires.calls import portable_id, valid_arguments, valid_name
from shortlog_core.models.wires.ordering import alternating, joined

NAME = "responses"
_CALL_ID = r"[A-Za-z0-9_-]{1,64}"


def request(model: Model, asked: Request) -> Outgoing:
    fields = {"model": model.name_at_endpoint, "stream": True, "store": False, "instructions": asked.system}
    may_reason = model.fact("supports_reasoning") or not model.entry  # no entry: litellm's catalogue lacks the model
    if may_reason:  # the provider keeps no reasoning, so ask for a copy to send back in later requests
        fields["include"] = ["reasoning.encrypted_content"]
    if asked.tools:  # `strict` defaults to true, which would make every argument required
        fields["tools"] = [{"type": "function", **tool._asdict(), "strict": False} for tool in asked.tools]
    if asked.cache_key and "prompt_cache_key" not in model.refuses:
        fields["prompt_cache_key"] = asked.cache_key
    if asked.options is None:
        fields |= effort.options(model, asked.effort)
    else:
        fields |= asked.options
    fields |= model.extra_body or {}
    turns = alternating(joined(asked.turns), model)  # so that no two user messages are adjacent
    items = [turn.kept(_encoded, model) for turn in turns]  # `kept` caches `_encoded(turn, model)` on the turn
    return Outgoing("responses", body_with_list(fields, "input", items))


def _encoded(turn: Turn, model: Model) -> bytes:
    if isinstance(turn, Said):
        return encode({"type": "message", "role": "user", "content": _content(turn.text, turn.images)})
    items = list(_reply_items(turn.reply, model))
    for call, result in zip(turn.reply.calls, turn.results, strict=True):
        items.append(_result(call, result))
    return encode_items(items)


def _content(text: str, images: tuple[str, ...]) -> list[Json]:
    pictures = ({"type": "input_image", "image_url": url, "detail": "auto"} for url in images)
    return [{"type": "input_text", "text": text}, *pictures]


def _reply_items(reply: AssistantMessage, model: Model) -> Iterator[Json]:
    """An earlier reply as input items.

    The API has two rules. A reasoning item must be followed by a message or a call, so trailing reasoning is dropped.
    A message or call may keep its id only if the reasoning before it is sent too, so otherwise the id is dropped.
    """
    same_model = reply.provider == model.provider and reply.wire == NAME and reply.model == model.name
    waiting_reasoning: list[Json] = []
    has_sent_reasoning = False
    for part in reply.parts:
        provider_fields: Json = {}
        if same_model and part.opaque:
            provider_fields = dict(part.opaque)
        if isinstance(part, Reasoning):
            if provider_fields.get("encrypted_content") or provider_fields.get("content"):
                waiting_reasoning.append(provider_fields)
            continue
        if waiting_reasoning:
            yield from waiting_reasoning
            waiting_reasoning = []
            has_sent_reasoning = True
        if not has_sent_reasoning:
            provider_fields.pop("id", None)
        if isinstance(part, ToolCall):
            yield _call(part, provider_fields)
        else:
            yield _message(part, provider_fields)


def _call(call: ToolCall, provider_fields: Json) -> Json:
    return {
        "type": "function_call",
        **provider_fields,
        "call_id": portable_id(call, _CALL_ID),
        "name": valid_name(call),
        "arguments": valid_arguments(call),
    }


def _message(part: Text, provider_fields: Json) -> Json:
    """An assistant message item. If it has an id, the API also requires a status, and the content as a list."""
    item = {"type": "message", **provider_fields, "role": "assistant"}
    if "id" in provider_fields:
        item["status"] = "completed"
        item["content"] = [{"type": "output_text", "text": part.text, "annotations": []}]
    else:
        item["content"] = part.text
    return item


def _result(call: ToolCall, result: Result) -> Json:
    item: Json = {"type": "function_call_output", "call_id": portable_id(call, _CALL_ID), "output": result.text}
    if result.image:
        item["output"] = _content(result.text, (result.image,))
    return item
