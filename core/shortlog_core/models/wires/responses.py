"""OpenAI's Responses API, with nothing stored at the provider."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from shortlog_core.events import Json, Part, Reasoning, Text, ToolCall, Usage
from shortlog_core.models import effort
from shortlog_core.models.errors import error_from
from shortlog_core.models.model import Model
from shortlog_core.models.reply import CALLING, THINKING, WRITING, Reply
from shortlog_core.models.request import Answered, Outgoing, Request, Said, Turn, body_with_list, encode
from shortlog_core.models.wires.calls import portable_id, valid_arguments, valid_name
from shortlog_core.models.wires.ordering import alternating, joined

NAME = "responses"
_CALL_ID = r"[A-Za-z0-9_-]{1,64}"
_DELTAS = {
    "output_text": "message",
    "refusal": "message",
    "reasoning_summary_text": "reasoning",
    "reasoning_text": "reasoning",
    "function_call_arguments": "function_call",
}
_DOING = {"message": WRITING, "reasoning": THINKING, "function_call": CALLING}


def request(model: Model, asked: Request) -> Outgoing:
    fields = {"model": model.remote_name or model.name, "stream": True, "store": False, "instructions": asked.system}
    if not model.entry or model.fact("supports_reasoning"):
        fields["include"] = ["reasoning.encrypted_content"]
    if asked.tools:  # strict is the default, and would make every argument required
        fields["tools"] = [{"type": "function", **tool._asdict(), "strict": False} for tool in asked.tools]
    if asked.cache_key and "prompt_cache_key" not in model.refuses:
        fields["prompt_cache_key"] = asked.cache_key
    fields |= effort.options(model, asked.effort) if asked.options is None else asked.options
    items = [turn.kept(_encoded, model) for turn in alternating(joined(asked.turns), model)]
    return Outgoing("responses", body_with_list(fields | (model.extra_body or {}), "input", items))


def _encoded(turn: Turn, model: Model) -> bytes:
    if isinstance(turn, Said):
        return encode({"type": "message", "role": "user", "content": _content(turn.text, turn.images)})
    items = list(_reply(turn, model))
    for call, result in zip(turn.reply.calls, turn.results, strict=True):
        output = _content(result.text, (result.image,)) if result.image else result.text
        items.append({"type": "function_call_output", "call_id": portable_id(call, _CALL_ID), "output": output})
    return encode(items)[1:-1]


def _content(text: str, images: tuple[str, ...]) -> list[Json]:
    pictures = ({"type": "input_image", "image_url": url, "detail": "auto"} for url in images)
    return [{"type": "input_text", "text": text}, *pictures]


def _reply(turn: Answered, model: Model) -> Iterator[Json]:
    """Reasoning goes back only with the item that followed it, and an item's id only with its reasoning."""
    own = (turn.reply.provider, turn.reply.wire, turn.reply.model) == (model.provider, NAME, model.name)
    thoughts: list[Json] = []
    with_ids = False
    for part in turn.reply.parts:
        opaque = part.opaque if own and part.opaque else {}
        if isinstance(part, Reasoning):
            thoughts += [opaque] if opaque.get("encrypted_content") or opaque.get("content") else []
            continue
        with_ids |= bool(thoughts)
        yield from thoughts
        thoughts, kept = [], {key: value for key, value in opaque.items() if with_ids or key != "id"}
        if isinstance(part, ToolCall):
            call = {
                "call_id": portable_id(part, _CALL_ID),
                "name": valid_name(part),
                "arguments": valid_arguments(part),
            }
            yield {"type": "function_call", **kept, **call}
        elif "id" in kept:
            content = [{"type": "output_text", "text": part.text, "annotations": []}]
            yield {"type": "message", **kept, "role": "assistant", "status": "completed", "content": content}
        else:
            yield {"type": "message", **kept, "role": "assistant", "content": part.text}


@dataclass
class _Item:
    fields: Json
    pieces: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        """What the finished item says, or else what has streamed."""
        parts = self.fields.get("summary") or self.fields.get("content") or ()
        gap = "\n\n" if self.fields["type"] == "reasoning" else ""
        whole = gap.join(part.get("text") or part.get("refusal") or "" for part in parts)
        return self.fields.get("arguments") or whole or "".join(self.pieces)


class ResponsesReply(Reply):
    wire = NAME

    def __init__(self, model: Model, asked: Request) -> None:
        super().__init__(model, asked)
        self._items: list[_Item] = []
        self._by_key: dict[object, _Item] = {}

    def _take(self, event: Json) -> str:
        what, _, step = str(event.get("type")).removeprefix("response.").rpartition(".")
        if what == "output_item":
            return self._whole(event["item"], event.get("output_index"), step == "added")
        if step == "delta" and what in _DELTAS:
            item = self._item({"type": _DELTAS[what], "id": event.get("item_id")}, event.get("output_index"))
            item.pieces.append(event["delta"])
            return str(event["delta"]) if _DELTAS[what] == "message" else ""
        if what == "reasoning_summary_part" and step == "added" and event.get("summary_index"):
            self._items[-1].pieces.append("\n\n")
        elif step == "error" or event.get("error"):
            raise error_from(None, event)
        elif not what and step in ("completed", "incomplete", "failed"):
            return self._end(event["response"], step)
        return ""

    def _item(self, fields: Json, index: int | None, new: bool = False) -> _Item:
        """Some servers give no index, and some change an item's id from one event to the next."""
        kind = fields["type"]
        key = (kind, index if index is not None else fields.get("call_id") or fields.get("id"))
        item = self._by_key.get(key)
        if item is None and not new and index is None and "call_id" not in fields:
            item = next((each for each in reversed(self._items) if each.fields["type"] == kind), None)
        if item is None:
            self._items.append(item := _Item(fields))
        self._by_key[key] = self._by_key[kind, fields.get("id")] = item
        self.doing = _DOING.get(kind, self.doing)
        return item

    def _whole(self, fields: Json, index: int | None, new: bool) -> str:
        item = self._item(fields, index, new)
        item.fields = fields
        if fields["type"] != "message" or item.pieces or not (unstreamed := item.text):
            return ""
        item.pieces.append(unstreamed)
        return unstreamed

    def _end(self, response: Json, how: str) -> str:
        usage = response.get("usage") or {}
        details, cost = usage.get("input_tokens_details") or {}, usage.get("cost")
        self.usage = Usage(
            input=int(usage.get("input_tokens") or 0),
            output=int(usage.get("output_tokens") or 0),
            cached=int(details.get("cached_tokens") or 0),
            cache_written=int(details.get("cache_write_tokens") or 0),
            cost=cost if isinstance(cost, int | float) else None,
        )
        if how == "failed":
            raise error_from(None, response.get("error") or "the reply failed")
        reason = (response.get("incomplete_details") or {}).get("reason")
        self.finish = "content_filter" if reason == "content_filter" else "length" if reason else "stop"
        unstreamed = () if self._items else response.get("output") or ()
        return "".join(self._whole(fields, at, True) for at, fields in enumerate(unstreamed))

    def _parts(self) -> Iterator[Part]:
        for item in self._items:
            fields = item.fields
            own = {key: fields[key] for key in ("id", "phase") if fields.get(key)} or None
            if fields["type"] == "reasoning":
                whole = {key: value for key, value in fields.items() if value and key != "status"}
                yield Reasoning(text=item.text, opaque={"summary": [], **whole})
            elif fields["type"] == "message" and item.text:
                yield Text(text=item.text, opaque=own)
            elif fields["type"] == "function_call":
                name = str(fields.get("name") or "")
                yield ToolCall(id=str(fields.get("call_id") or ""), name=name, arguments=item.text, opaque=own)
