"""Encoding a request for Anthropic's Messages API."""

from collections.abc import Iterator
from typing import NamedTuple

from shortlog_core.events import AssistantMessage, Json, Reasoning, Text, ToolCall
from shortlog_core.models import effort
from shortlog_core.models.model import Model
from shortlog_core.models.output_limit import output_limit
from shortlog_core.models.request import Outgoing, Request, Result, Said, Turn, cache_points, encode_items, open_body
from shortlog_core.models.wires import extras
from shortlog_core.models.wires.calls import portable_id, valid_name
from shortlog_core.models.wires.ordering import alternating

NAME = "messages"
_DEFAULT_MAX_TOKENS = 16_384  # the API requires max_tokens, so this is sent when the model's limit is unknown
_OAUTH_TOKEN_PREFIX = "sk-ant-oat"
_BEGIN_MESSAGE = b'{"role":"%s","content":['
_END_MESSAGE = b"]}"
_NEXT_MESSAGE = _END_MESSAGE + b"," + _BEGIN_MESSAGE


class _Content(NamedTuple):
    """The content blocks that one role contributes to a turn."""

    role: bytes
    blocks: bytes  # a JSON list without its brackets


def key_headers(model: Model, key: str) -> dict[str, str]:
    headers = {"anthropic-version": "2023-06-01"}
    if key.startswith(_OAUTH_TOKEN_PREFIX):
        headers["Authorization"] = f"Bearer {key}"
        headers["anthropic-beta"] = "oauth-2025-04-20"
    elif model.env_key.endswith("_AUTH_TOKEN"):
        headers["Authorization"] = f"Bearer {key}"
    elif key:
        headers["x-api-key"] = key
    return headers


def request(model: Model, asked: Request) -> Outgoing:
    asked = asked._replace(turns=alternating(asked.turns, model))  # adds filler messages, if the server needs them
    generation_options = options(model, asked)
    thinking = generation_options.get("thinking") or {}
    marked_indexes = cache_points(asked)  # the turns that get a prompt cache marker
    system = _text(asked.system)
    if marked_indexes:
        system |= extras.CACHE_MARKER
    fields = {
        "model": model.name_at_endpoint,
        "stream": True,
        "max_tokens": _max_tokens(model, asked, thinking),
        "system": [system],
    }
    if asked.tools:
        fields["tools"] = _tools(model, asked)
    body = open_body(fields | generation_options, "messages")
    body += _messages(model, asked, marked_indexes)
    body.append(b"]}")  # closes the list of messages and the body
    return Outgoing("v1/messages", body, _beta_headers(thinking))


def options(model: Model, asked: Request) -> Json:
    """The request's generation options: thinking, effort, and the user's `extra_body`."""
    fields = asked.options
    if fields is None:
        fields = effort.options(model, asked.effort)
    return fields | (model.extra_body or {})


def _max_tokens(model: Model, asked: Request, thinking: Json) -> int:
    limit = output_limit(model, asked)
    # Anthropic accepts the model's full limit even when the context window is nearly full. Other providers do not.
    if model.vendor == "anthropic":
        limit = model.fact("max_output_tokens")
    if not limit:
        limit = _DEFAULT_MAX_TOKENS + thinking.get("budget_tokens", 0)
    return int(limit)


def _tools(model: Model, asked: Request) -> list[Json]:
    extra = extras.tool_fields(model)
    return [
        {"name": tool.name, "description": tool.description, "input_schema": tool.parameters, **extra}
        for tool in asked.tools
    ]


def _beta_headers(thinking: Json) -> tuple[tuple[str, str], ...]:
    betas = []
    if "block_binding" in thinking:
        betas.append("thinking-binding-controls-2026-08-01")
    if thinking.get("display") == "updates":
        betas.append("thinking-display-updates-2026-08-18")
    if not betas:
        return ()
    return (("anthropic-beta", ",".join(betas)),)


def _messages(model: Model, asked: Request, marked_indexes: set[int]) -> list[bytes]:
    """The encoded messages, in pieces. Consecutive contents with the same role are merged into one message."""
    parts: list[bytes] = []
    last_role = None
    for index, turn in enumerate(asked.turns):
        for role, blocks in _contents(turn, model, marked=index in marked_indexes):
            if role == last_role:
                separator = b","
            elif last_role is None:
                separator = _BEGIN_MESSAGE % role
            else:
                separator = _NEXT_MESSAGE % role
            parts += (separator, blocks)
            last_role = role
    parts.append(_END_MESSAGE)
    return parts


def _contents(turn: Turn, model: Model, marked: bool) -> list[_Content]:
    if marked:  # cache markers move with each request, so this encoding is not worth keeping
        return _encoded(turn, model, marked=True)
    return turn.kept(_encoded, model)  # `_encoded(turn, model)`, memoised on the turn


def _encoded(turn: Turn, model: Model, marked: bool = False) -> list[_Content]:
    """The assistant content and user content of one history item. With `marked`, it ends in a cache marker."""
    if isinstance(turn, Said):
        assistant = []
        user = [_text(turn.text), *map(_image, turn.images)]
    else:
        assistant = list(_reply_blocks(turn.reply, model))
        user = [_result(call, result) for call, result in zip(turn.reply.calls, turn.results, strict=True)]
    blocks = assistant + user
    if marked and blocks and "thinking" not in blocks[-1]["type"]:  # a block of thinking takes no marker
        blocks[-1].update(extras.CACHE_MARKER)
    contents = []
    if assistant:
        contents.append(_Content(b"assistant", encode_items(assistant)))
    if user:
        contents.append(_Content(b"user", encode_items(user)))
    return contents


def _reply_blocks(reply: AssistantMessage, model: Model) -> Iterator[Json]:
    same_provider = reply.provider == model.provider and reply.wire == NAME
    for part in reply.parts:
        if isinstance(part, ToolCall):
            yield {"type": "tool_use", "id": portable_id(part), "name": valid_name(part), "input": part.args}
        elif isinstance(part, Text) and part.text.strip():
            yield _text(part.text)
        elif isinstance(part, Reasoning) and part.opaque and same_provider:
            block = dict(part.opaque)  # the provider's own fields, such as the signature
            if block["type"] == "thinking":  # a "redacted_thinking" block has no text
                block["thinking"] = part.text
            yield block


def _result(call: ToolCall, result: Result) -> Json:
    block: Json = {"type": "tool_result", "tool_use_id": portable_id(call), "content": result.text}
    if result.image:
        block["content"] = [_text(result.text), _image(result.image)]
    if result.failed:
        block["is_error"] = True
    return block


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _image(url: str) -> Json:
    media_type, _, data = url.removeprefix("data:").partition(";base64,")
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}}
