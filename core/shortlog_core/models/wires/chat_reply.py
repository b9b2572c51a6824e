"""Parsing a streamed Chat Completions reply, including the ways in which providers deviate from OpenAI's format."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field

from shortlog_core.events import Json, Part, Reasoning, Text, ToolCall, Usage
from shortlog_core.models.errors import ModelError, error_from
from shortlog_core.models.model import Model
from shortlog_core.models.reply import CALLING, THINKING, WRITING, Reply, reported_cost
from shortlog_core.models.request import Request
from shortlog_core.models.wires.chat import IN_CONTENT, NAME
from shortlog_core.models.wires.think_tags import ThinkTags

# Field names that vary by provider: reasoning as a string, reasoning as a list of blocks, and the text in a block.
_REASONING_TEXT = ("reasoning_content", "reasoning")
_REASONING_BLOCKS = ("thinking_blocks", "reasoning_details")
_BLOCK_TEXT = ("thinking", "text", "summary")
_CALL_EXTRAS = ("extra_content", "provider_specific_fields")  # fields of a tool call that must be sent back unchanged
# Finish reasons that OpenAI does not have. OpenRouter and litellm turn most of them into "stop", and put the original
# in `native_finish_reason`.
_BAD_CALLS = ("malformed_function_call", "unexpected_tool_call", "too_many_tool_calls")
_FAILURES = ("malformed_response", "network_error", "insufficient_system_resource", "error")
_FINISHES = {"model_length": "length", "model_context_window_exceeded": "length", "sensitive": "content_filter"}


def reasoning_parts(fields: Json) -> list[Reasoning]:
    """The Reasoning parts for a message's reasoning fields. `opaque["as"]` names the field to send the text back in."""
    parts = []
    for key in _REASONING_TEXT:
        if key in fields:
            parts.append(Reasoning(text=fields[key], opaque={"as": key}))
            break  # a provider that sends both sends the same text twice
    others = {key: value for key, value in fields.items() if key not in _REASONING_TEXT}
    if others:
        parts.append(Reasoning(opaque=others))
    return parts


@dataclass
class _Draft:
    """A call that is still arriving."""

    index: object  # the provider's `index` for the call, which may be missing or repeated
    id: str = ""
    name: str = ""
    pieces: list[str] = field(default_factory=list)  # fragments of the arguments' JSON
    extra: Json = field(default_factory=dict)

    def is_complete(self) -> bool:
        arguments = "".join(self.pieces).rstrip()
        return arguments.endswith("}") and _is_json(arguments)


class ChatReply(Reply):
    wire = NAME

    def __init__(self, model: Model, asked: Request) -> None:
        super().__init__(model, asked)
        self.reasoning_fields: Json = {}  # later requests send these back unchanged
        self._text: list[str] = []
        self._tags = ThinkTags()  # separates a leading <think> block from the answer
        self._thought = ""  # reasoning that arrives as chunks inside `content`, as Mistral sends it
        self._drafts: list[_Draft] = []

    def _take(self, event: Json) -> str:
        groq_fields = event.get("x_groq") or {}
        usage = event.get("usage") or groq_fields.get("usage")
        if usage:
            self.usage = _usage(usage)
        if event.get("error"):
            raise error_from(status=None, body=event)
        # The transport turns the stream's final `[DONE]` into {"done": True}. Some servers send no finish_reason.
        if event.get("done") and not self.finish:
            self.finish = "stop"
        text = ""
        if event.get("choices"):
            content = self._take_choice(event["choices"][0])
            text = self._tags.feed(content)
        if self.finish:
            text += self._tags.release()  # any text that was held back as the possible start of "<think>"
        if text:
            self._text.append(text)
        self.doing = self._furthest_stage()
        return text

    def _furthest_stage(self) -> str:
        if self._drafts:
            return CALLING
        if self._text:
            return WRITING
        if self.reasoning_fields or self._thought or self._tags.inside:
            return THINKING
        return ""

    def _take_choice(self, choice: Json) -> str:
        """Records the choice's finish reason, reasoning and tool calls, and returns its text."""
        if choice.get("error"):
            raise error_from(status=None, body=choice)
        self.finish = _finish(choice) or self.finish
        delta = choice.get("delta") or {}
        self._take_reasoning(delta)
        for piece in delta.get("tool_calls") or ():
            self._take_call_piece(piece)
        content = delta.get("content") or delta.get("refusal") or ""
        if isinstance(content, str):
            return content
        # Mistral sends a list of text and thinking chunks instead of a string.
        for chunk in content:
            self._thought += _text_of(chunk.get("thinking", ()))
        return _text_of(content)

    def _take_reasoning(self, delta: Json) -> None:
        for key in _REASONING_TEXT:
            if delta.get(key):
                self.reasoning_fields[key] = self.reasoning_fields.get(key, "") + delta[key]
        for key in _REASONING_BLOCKS:
            for piece in delta.get(key) or ():
                _add_block(self.reasoning_fields.setdefault(key, []), piece)
        if items := delta.get("reasoning_items"):  # litellm sends these when it uses OpenAI's Responses API
            self.reasoning_fields.setdefault("reasoning_items", []).extend(items)
        provider_fields = delta.get("provider_specific_fields") or {}
        if signatures := provider_fields.get("thought_signatures"):  # litellm sends these for Gemini
            collected = self.reasoning_fields.setdefault("provider_specific_fields", {})
            collected.setdefault("thought_signatures", []).extend(signatures)

    def _take_call_piece(self, piece: Json) -> None:
        function = piece.get("function") or {}
        index = piece.get("index")
        call_id = str(piece.get("id") or "")
        name = str(function.get("name") or "")
        arguments = function.get("arguments") or ""
        if not isinstance(arguments, str):
            arguments = json.dumps(arguments)

        draft = self._latest_draft(index, call_id)
        if draft is None:
            draft = _Draft(index)
            self._drafts.append(draft)
        elif _starts_another(draft, call_id, name, arguments):
            draft = _Draft(index, name=draft.name)  # some providers name a tool once for several calls to it
            self._drafts.append(draft)

        draft.id = draft.id or call_id
        draft.name = name or draft.name
        if arguments:
            draft.pieces.append(arguments)
        for key in _CALL_EXTRAS:
            if piece.get(key):
                draft.extra[key] = piece[key]

    def _latest_draft(self, index: object, call_id: str) -> _Draft | None:
        """The draft that a streamed piece may continue, or None.

        If the piece has an index, only drafts with that index count. Of these, the draft with the piece's id is
        chosen, or else the newest draft.
        """
        candidates = [draft for draft in reversed(self._drafts) if index is None or draft.index == index]
        if not candidates:
            return None
        for draft in candidates:
            if call_id and draft.id == call_id:
                return draft
        return candidates[0]

    def _parts(self) -> Iterator[Part]:
        yield from reasoning_parts(self.reasoning_fields)
        if self._thought:
            yield Reasoning(text=self._thought, opaque={"as": IN_CONTENT})
        if self._tags.thought:
            yield Reasoning(text=self._tags.thought)
        if self._text:
            yield Text(text="".join(self._text))
        for draft in self._drafts:
            yield ToolCall(id=draft.id, name=draft.name, arguments="".join(draft.pieces), opaque=draft.extra or None)


def _text_of(chunks: list[Json]) -> str:
    return "".join(chunk.get("text", "") for chunk in chunks)


def _finish(choice: Json) -> str:
    """The finish reason, or "" if the reply continues. Raises ModelError if the reason reports a failure."""
    finish = choice.get("finish_reason") or ""
    provider_fields = choice.get("provider_specific_fields") or {}
    native = choice.get("native_finish_reason") or provider_fields.get("native_finish_reason") or ""
    for reason in (native, finish):
        if reason.lower() in _BAD_CALLS:
            raise ModelError("bad_call", "the model wrote a malformed call")
        if reason.lower() in _FAILURES:
            raise ModelError("transient", f"the reply ended with {reason}")
    return _FINISHES.get(finish, finish)


def _starts_another(draft: _Draft, call_id: str, name: str, arguments: str) -> bool:
    """Whether a piece with this id, name and arguments begins a new call, rather than continuing `draft`.

    No single field settles that. Some providers give every call the same index or id, and some repeat the name or vary
    the id in each piece of one call.
    """
    if name and draft.name and name != draft.name:
        return True
    opens_arguments = arguments.lstrip().startswith("{")
    has_another_id = call_id and draft.id and call_id != draft.id
    looks_like_a_first_piece = name and (opens_arguments or not arguments)
    if has_another_id and looks_like_a_first_piece:
        return True
    return opens_arguments and draft.is_complete()


def _add_block(blocks: list[Json], piece: Json) -> None:
    """Adds a piece of reasoning to the last block, or begins a new block with it."""
    if not blocks or not _continues(blocks[-1], piece):
        blocks.append(dict(piece))
        return
    block = blocks[-1]
    for key, value in piece.items():
        if value and key in _BLOCK_TEXT:
            block[key] = block.get(key, "") + value
        elif value or key not in block:  # an empty value must not overwrite an earlier one
            block[key] = value


def _continues(block: Json, piece: Json) -> bool:
    """Whether a piece belongs to this block. A signature ends a block, and encrypted `data` is always a new block."""
    if not block or block.get("signature") or "data" in piece:
        return False
    return block.get("type") == piece.get("type") and block.get("index") == piece.get("index")


def _usage(usage: Json) -> Usage:
    details = usage.get("prompt_tokens_details") or {}
    prompt = int(usage.get("prompt_tokens") or 0)
    completion = int(usage.get("completion_tokens") or 0)
    total = int(usage.get("total_tokens") or 0)
    return Usage(
        input=prompt,
        output=max(completion, total - prompt),  # xAI and Gemini count reasoning only in the total
        cached=int(details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or 0),
        cache_written=int(details.get("cache_write_tokens") or usage.get("cache_creation_input_tokens") or 0),
        cost=reported_cost(usage),
    )


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
