"""OpenAI's Chat Completions, with whatever liberties other providers take. litellm speaks it too."""

import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from shortlog_core.events import Json, Part, Reasoning, Text, ToolCall, Usage
from shortlog_core.models.errors import error_from
from shortlog_core.models.providers import Model, needs_cache_markers
from shortlog_core.models.reply import Reply
from shortlog_core.models.request import Outgoing, Request, Said, Turn, body_with_list, cache_points, encode

NAME = "chat"
_REASONING_TEXT = ("reasoning_content", "reasoning")
_REASONING_BLOCKS = ("thinking_blocks", "reasoning_details")
_CALL_EXTRAS = ("extra_content", "provider_specific_fields")


def request(model: Model, asked: Request) -> Outgoing:
    fields = {"model": model.name, "stream": True, "stream_options": {"include_usage": True}, **(asked.options or {})}
    fields |= {"tools": tools(asked)} if asked.tools else {}
    points = _cache_points(model, asked)
    encoded = [encode(_system(asked, bool(points)))]
    for at, turn in enumerate(asked.turns):
        encoded.append(encode(_marked(_messages(turn, model)))[1:-1] if at in points else turn.kept(_encoded, model))
    return Outgoing("chat/completions", body_with_list(fields | (model.extra_body or {}), "messages", encoded))


def messages(model: Model, asked: Request) -> list[Json]:
    """As values, for litellm."""
    points = _cache_points(model, asked)
    found = [_system(asked, bool(points))]
    for at, turn in enumerate(asked.turns):
        found += _marked(_messages(turn, model)) if at in points else _messages(turn, model)
    return found


def tools(asked: Request) -> list[Json]:
    return [{"type": "function", "function": tool._asdict()} for tool in asked.tools]


def _cache_points(model: Model, asked: Request) -> set[int]:
    return cache_points(asked) if needs_cache_markers(model) else set()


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
    calls = [_call(call, own) for call in reply.calls]
    found = [message | {"tool_calls": calls} if calls else message]
    for call, result in zip(calls, turn.results, strict=True):
        found.append({"role": "tool", "tool_call_id": call["id"], "content": result.text})
    if images := tuple(result.image for result in turn.results if result.image):
        found.append(_user("[The images that you read:]", images))  # most providers take none in a tool's result
    return found


def _user(text: str, images: tuple[str, ...]) -> Json:
    parts = [{"type": "image_url", "image_url": {"url": url}} for url in images]
    return {"role": "user", "content": [{"type": "text", "text": text}, *parts] if parts else text}


def _call(call: ToolCall, own: bool) -> Json:
    call_id = call.id
    if not own and not re.fullmatch(r"[A-Za-z0-9_-]{1,40}", call_id):  # litellm puts Gemini's signatures in ids
        call_id = f"call_{zlib.crc32(encode(call_id)):08x}{zlib.adler32(encode(call_id)):08x}"
    # Providers reject a history with arguments that are not JSON, or with a name that no tool could have.
    name = re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64] or "unnamed"
    function = {"name": name, "arguments": call.arguments if call.args else "{}"}
    return {"id": call_id, "type": "function", "function": function, **(call.opaque if own and call.opaque else {})}


def reasoning_parts(fields: Json) -> list[Reasoning]:
    """From a message's fields for reasoning. `as` says which of them the text goes back in."""
    parts = [Reasoning(text=fields[key], opaque={"as": key}) for key in _REASONING_TEXT if key in fields]
    others = {key: value for key, value in fields.items() if key not in _REASONING_TEXT}
    return [*parts, Reasoning(opaque=others)] if others else parts


@dataclass
class _Draft:
    index: object
    id: str = ""
    name: str = ""
    pieces: list[str] = field(default_factory=list)
    extra: Json = field(default_factory=dict)

    def complete(self) -> bool:
        arguments = "".join(self.pieces).rstrip()
        return arguments.endswith("}") and _is_json(arguments)


class ChatReply(Reply):
    wire = NAME

    def __init__(self) -> None:
        super().__init__()
        self.echo: Json = {}
        self._text: list[str] = []
        self._drafts: list[_Draft] = []

    def _take(self, event: Json) -> str:
        if event.get("error"):
            raise error_from(None, event)
        if event.get("done"):  # the stream's own end mark: some servers send no finish_reason before it
            self.finish = self.finish or "stop"
        if event.get("usage"):
            self.usage = _usage(event["usage"])
        return self._choice(event["choices"][0]) if event.get("choices") else ""

    def _choice(self, choice: Json) -> str:
        self.finish = choice.get("finish_reason") or self.finish
        delta = choice.get("delta") or {}
        for key in _REASONING_TEXT:
            if delta.get(key):
                self.echo[key] = self.echo.get(key, "") + delta[key]
        for key in _REASONING_BLOCKS:
            for piece in delta.get(key) or ():
                _add_block(self.echo.setdefault(key, []), piece)
        if items := delta.get("reasoning_items"):  # OpenAI's, from litellm's bridge to the Responses API
            self.echo.setdefault("reasoning_items", []).extend(items)
        if signatures := (delta.get("provider_specific_fields") or {}).get("thought_signatures"):
            self.echo.setdefault("provider_specific_fields", {}).setdefault("thought_signatures", []).extend(signatures)
        for piece in delta.get("tool_calls") or ():
            self._call_piece(piece)
        content = delta.get("content") or delta.get("refusal") or ""
        text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
        self._text.append(text)
        return text

    def _call_piece(self, piece: Json) -> None:
        function = piece.get("function") or {}
        index, call_id, name = piece.get("index"), str(piece.get("id") or ""), str(function.get("name") or "")
        arguments = function.get("arguments") or ""
        arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)
        candidates = [draft for draft in reversed(self._drafts) if index is None or draft.index == index]
        draft = next((draft for draft in candidates if call_id and draft.id == call_id), next(iter(candidates), None))
        if draft is None or _starts_another(draft, call_id, name, arguments):
            draft = _Draft(index, name=draft.name if draft and not name else "")
            self._drafts.append(draft)
        draft.id, draft.name = draft.id or call_id, name or draft.name
        draft.pieces += [arguments] if arguments else []
        draft.extra |= {key: piece[key] for key in _CALL_EXTRAS if piece.get(key)}

    def _parts(self) -> Iterator[Part]:
        yield from reasoning_parts(self.echo)
        if text := "".join(self._text):
            yield Text(text=text)
        for draft in self._drafts:
            yield ToolCall(id=draft.id, name=draft.name, arguments="".join(draft.pieces), opaque=draft.extra or None)

    @property
    def doing(self) -> str:
        if self._drafts:
            return "Preparing calls"
        return "Writing" if self._text and self._text[-1] else "Thinking" if self.echo else ""


def _starts_another(draft: _Draft, call_id: str, name: str, arguments: str) -> bool:
    """Some providers give every call the same index or id, and some repeat the name or vary the id in each chunk."""
    opens = arguments.lstrip().startswith("{")
    if name and draft.name and name != draft.name:
        return True
    if name and call_id and draft.id and call_id != draft.id and (opens or not arguments):
        return True
    return opens and draft.complete()


def _add_block(blocks: list[Json], piece: Json) -> None:
    """A block of reasoning arrives in pieces, and its signature closes it."""
    last = blocks[-1] if blocks else {}
    continues = last and all(last.get(key) == piece.get(key) for key in ("type", "index"))
    if not continues or last.get("signature") or "data" in piece:
        blocks.append(dict(piece))
        return
    for key, value in piece.items():
        last[key] = (
            last.get(key, "") + value
            if key in ("thinking", "text", "summary") and value
            else value or last.get(key, value)
        )


def _usage(usage: dict[str, Any]) -> Usage:
    details = usage.get("prompt_tokens_details") or {}
    cached = details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or 0
    cost = usage.get("cost")
    tokens = (int(usage.get(key) or 0) for key in ("prompt_tokens", "completion_tokens"))
    return Usage(next(tokens), next(tokens), int(cached), cost if isinstance(cost, int | float) else None)


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
