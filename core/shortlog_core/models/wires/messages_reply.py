"""Parsing a streamed reply from Anthropic's Messages API."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from shortlog_core.events import Json, Part, Reasoning, Text, ToolCall, Usage
from shortlog_core.models.errors import error_from
from shortlog_core.models.model import Model
from shortlog_core.models.reply import CALLING, THINKING, WRITING, Reply
from shortlog_core.models.request import Request
from shortlog_core.models.wires.messages import NAME, options

_STATUS_BY_BLOCK_TYPE = {"text": WRITING, "tool_use": CALLING}
# Maps Anthropic's stop_reason to the equivalent finish_reason of Chat Completions, which `Reply.finish` uses.
_FINISHES = {
    "tool_use": "tool_calls",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "content_filter",
}


class _Block(NamedTuple):
    """A block of the content that may still be arriving."""

    fields: Json
    pieces: list[str]  # streamed fragments of its text, its thinking or its arguments' JSON


class MessagesReply(Reply):
    wire = NAME

    def __init__(self, model: Model, asked: Request) -> None:
        super().__init__(model, asked)
        thinking = options(model, asked).get("thinking") or {}
        # With these settings, a thinking block just before a tool call is a progress update meant for the user.
        self._gives_updates = thinking.get("display") == "updates" or thinking.get("type") == "between_tools"
        self._blocks: dict[int, _Block] = {}
        self._token_counts: dict[str, int] = {}

    def _take(self, event: Json) -> str:
        match event.get("type"):
            case "message_start":
                self._update_usage(event["message"].get("usage") or {})
            case "content_block_start":
                return self._begin_block(event["index"], dict(event["content_block"]))
            case "content_block_delta":
                return _extend(self._blocks[event["index"]], event["delta"])
            case "message_delta":
                self._update_usage(event.get("usage") or {})
                if reason := event["delta"].get("stop_reason"):
                    self.finish = _FINISHES.get(reason, "stop")
            case _ if event.get("error"):
                raise error_from(status=None, body=event)
        return ""

    def _begin_block(self, index: int, fields: Json) -> str:
        """Starts a block, and returns any answer text that the block already has."""
        text = fields.get("text") or ""
        first_piece = text or fields.pop("thinking", "")
        self._blocks[index] = _Block(fields, [first_piece])
        self.doing = _STATUS_BY_BLOCK_TYPE.get(fields["type"], THINKING)
        return str(text)

    def _update_usage(self, usage: Json) -> None:
        """Records an event's token counts. They are running totals, so later counts replace earlier ones."""
        for key, count in usage.items():
            if isinstance(count, int) and count:
                self._token_counts[key] = count
        uncached = self._token_counts.get("input_tokens", 0)
        cached = self._token_counts.get("cache_read_input_tokens", 0)
        cache_written = self._token_counts.get("cache_creation_input_tokens", 0)
        self.usage = Usage(
            input=uncached + cached + cache_written,
            output=self._token_counts.get("output_tokens", 0),
            cached=cached,
            cache_written=cache_written,
        )

    def _parts(self) -> Iterator[Part]:
        for index, (fields, pieces) in self._blocks.items():
            text = "".join(pieces)
            if fields["type"] == "text":
                yield Text(text=text)
            elif fields["type"] == "tool_use":
                arguments = text or json.dumps(fields.get("input") or {})
                yield ToolCall(id=str(fields.get("id") or ""), name=str(fields.get("name")), arguments=arguments)
            elif fields["type"] in ("thinking", "redacted_thinking"):
                opaque = fields
                if fields["type"] == "thinking":
                    # The block is sent back in later requests, where the API requires a "signature" key.
                    opaque = {"signature": "", **fields}
                precedes_a_call = self._is_call(index + 1)
                is_update = self._gives_updates and bool(text) and precedes_a_call
                yield Reasoning(text=text, opaque=opaque, update=is_update)

    def _is_call(self, index: int) -> bool:
        return index in self._blocks and self._blocks[index].fields["type"] == "tool_use"


def _extend(block: _Block, delta: Json) -> str:
    """Adds a delta to its block. Returns the delta's text for a text block, and "" for thinking or arguments."""
    piece: str = delta.get("text") or delta.get("thinking") or delta.get("partial_json") or ""
    block.pieces.append(piece)
    if "signature" in delta:
        so_far = block.fields.get("signature") or ""
        block.fields["signature"] = so_far + delta["signature"]
    return piece if block.fields["type"] == "text" else ""
