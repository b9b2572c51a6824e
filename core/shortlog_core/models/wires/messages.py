"""Anthropic's Messages API."""

import json
from collections.abc import Iterator

from shortlog_core.events import Json, Part, Reasoning, Text, ToolCall, Usage
from shortlog_core.models import effort
from shortlog_core.models.errors import error_from
from shortlog_core.models.model import Model
from shortlog_core.models.output_limit import output_limit
from shortlog_core.models.reply import CALLING, THINKING, WRITING, Reply
from shortlog_core.models.request import Outgoing, Request, Result, Said, Turn, cache_points, encode
from shortlog_core.models.wires import extras
from shortlog_core.models.wires.calls import portable_id, valid_name
from shortlog_core.models.wires.ordering import alternating

NAME = "messages"
_ANSWER_TOKENS = 16_384  # the field is required, so this stands in for a limit that is not known
_MARKER = {"cache_control": {"type": "ephemeral"}}
_FINISHES = {
    "tool_use": "tool_calls",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "content_filter",
}


def key_headers(model: Model, key: str) -> dict[str, str]:
    version = {"anthropic-version": "2023-06-01"}
    if key.startswith("sk-ant-oat"):
        return version | {"Authorization": f"Bearer {key}", "anthropic-beta": "oauth-2025-04-20"}
    if model.env_key.endswith("_AUTH_TOKEN"):
        return version | {"Authorization": f"Bearer {key}"}
    return version | ({"x-api-key": key} if key else {})


def _options(model: Model, asked: Request) -> Json:
    own = effort.options(model, asked.effort) if asked.options is None else asked.options
    return own | (model.extra_body or {})


def _max_tokens(model: Model, asked: Request, thinking: Json) -> int:
    # Claude takes its whole limit however full the window is. Others that speak this API do not.
    limit = model.fact("max_output_tokens") if model.vendor == "anthropic" else output_limit(model, asked)
    return int(limit or _ANSWER_TOKENS + thinking.get("budget_tokens", 0))


def request(model: Model, asked: Request) -> Outgoing:
    asked = asked._replace(turns=alternating(asked.turns, model))
    options = _options(model, asked)
    points = cache_points(asked)
    thinking = options.get("thinking") or {}
    fields = {
        "model": model.remote_name or model.name,
        "stream": True,
        "max_tokens": _max_tokens(model, asked, thinking),
        "system": [{"type": "text", "text": asked.system, **(_MARKER if points else {})}],
    }
    eager = extras.tool_fields(model)
    tools = [{"name": t.name, "description": t.description, "input_schema": t.parameters, **eager} for t in asked.tools]
    body, last_role = [encode(fields | ({"tools": tools} if tools else {}) | options)[:-1], b',"messages":['], b""
    for at, turn in enumerate(asked.turns):
        for role, blocks in _encoded(turn, model, True) if at in points else turn.kept(_encoded, model):
            opening = b'%s{"role":"%s","content":[' % (b"]}," if last_role else b"", role)
            body += (b"," if role == last_role else opening, blocks)  # neighbours of one role make one message
            last_role = role
    betas = ["thinking-binding-controls-2026-08-01"] if "block_binding" in thinking else []
    betas += ["thinking-display-updates-2026-08-18"] if thinking.get("display") == "updates" else []
    return Outgoing("v1/messages", [*body, b"]}]}"], (("anthropic-beta", ",".join(betas)),) if betas else ())


def _encoded(turn: Turn, model: Model, marked: bool = False) -> list[tuple[bytes, bytes]]:
    """Each role's blocks."""
    if isinstance(turn, Said):
        said = [(b"user", [{"type": "text", "text": turn.text}, *map(_image, turn.images)])]
    else:
        reply = turn.reply
        own = (reply.provider, reply.wire) == (model.provider, NAME)
        results = [_result(call, result) for call, result in zip(reply.calls, turn.results, strict=True)]
        said = [(b"assistant", [block for part in reply.parts if (block := _block(part, own))]), (b"user", results)]
    said = [(role, blocks) for role, blocks in said if blocks]
    if marked and said and "thinking" not in said[-1][1][-1]["type"]:
        said[-1][1][-1] |= _MARKER
    return [(role, encode(blocks)[1:-1]) for role, blocks in said]


def _block(part: Part, own: bool) -> Json | None:
    if isinstance(part, ToolCall):
        return {"type": "tool_use", "id": portable_id(part), "name": valid_name(part), "input": part.args}
    if isinstance(part, Text):
        return {"type": "text", "text": part.text} if part.text.strip() else None
    if not own or not part.opaque:
        return None
    return {**part.opaque, "thinking": part.text} if part.opaque["type"] == "thinking" else dict(part.opaque)


def _result(call: ToolCall, result: Result) -> Json:
    content = [{"type": "text", "text": result.text}, _image(result.image)] if result.image else result.text
    failed = {"is_error": True} if result.failed else {}
    return {"type": "tool_result", "tool_use_id": portable_id(call), "content": content, **failed}


def _image(url: str) -> Json:
    kind, _, data = url.removeprefix("data:").partition(";base64,")
    return {"type": "image", "source": {"type": "base64", "media_type": kind, "data": data}}


class MessagesReply(Reply):
    wire = NAME

    def __init__(self, model: Model, asked: Request) -> None:
        super().__init__(model, asked)
        thinking = _options(model, asked).get("thinking") or {}
        self._updates = thinking.get("display") == "updates" or thinking.get("type") == "between_tools"
        self._blocks: dict[int, tuple[Json, list[str]]] = {}  # each with the pieces of its text or arguments
        self._counts: dict[str, int] = {}

    def _take(self, event: Json) -> str:
        match event.get("type"):
            case "message_start":
                self._count(event["message"].get("usage"))
            case "content_block_start":
                block = dict(event["content_block"])
                self._blocks[event["index"]] = block, [block.get("text") or block.pop("thinking", "")]
                self.doing = {"text": WRITING, "tool_use": CALLING}.get(block["type"], THINKING)
                return str(block.get("text") or "")
            case "content_block_delta":
                (block, pieces), delta = self._blocks[event["index"]], event["delta"]
                pieces.append(delta.get("text") or delta.get("thinking") or delta.get("partial_json") or "")
                if "signature" in delta:
                    block["signature"] = (block.get("signature") or "") + delta["signature"]
                return pieces[-1] if block["type"] == "text" else ""
            case "message_delta":
                self._count(event.get("usage"))
                if reason := event["delta"].get("stop_reason"):
                    self.finish = _FINISHES.get(reason, "stop")
            case _ if event.get("error"):
                raise error_from(None, event)
        return ""

    def _count(self, usage: Json | None) -> None:
        """Later counts replace earlier ones. `input_tokens` leaves out what the cache had or got."""
        self._counts |= {key: value for key, value in (usage or {}).items() if isinstance(value, int) and value}
        kinds = ("input", "cache_read_input", "cache_creation_input", "output")
        fresh, cached, stored, output = (self._counts.get(f"{kind}_tokens", 0) for kind in kinds)
        self.usage = Usage(fresh + cached + stored, output, cached, cache_written=stored)

    def _parts(self) -> Iterator[Part]:
        for index, (block, pieces) in self._blocks.items():
            text = "".join(pieces)
            if block["type"] == "text":
                yield Text(text=text)
            elif block["type"] == "tool_use":
                arguments = text or json.dumps(block.get("input") or {})
                yield ToolCall(id=str(block.get("id") or ""), name=str(block.get("name")), arguments=arguments)
            elif block["type"] in ("thinking", "redacted_thinking"):
                before_call = index + 1 in self._blocks and self._blocks[index + 1][0]["type"] == "tool_use"
                opaque = {"signature": "", **block} if block["type"] == "thinking" else block
                yield Reasoning(text=text, opaque=opaque, update=self._updates and before_call and bool(text))
