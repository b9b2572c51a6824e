"""A streamed reply of Chat Completions, with whatever liberties providers take."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from shortlog_core.events import Json, Part, Reasoning, Text, ToolCall, Usage
from shortlog_core.models.errors import ModelError, error_from
from shortlog_core.models.model import Model
from shortlog_core.models.reply import CALLING, THINKING, WRITING, Reply
from shortlog_core.models.request import Request
from shortlog_core.models.wires.chat import IN_CONTENT, NAME
from shortlog_core.models.wires.think_tags import ThinkTags

_REASONING_TEXT = ("reasoning_content", "reasoning")
_REASONING_BLOCKS = ("thinking_blocks", "reasoning_details")
_CALL_EXTRAS = ("extra_content", "provider_specific_fields")
# Providers' own reasons for ending a reply early. OpenRouter and litellm report most of them as "stop".
_BAD_CALLS = ("malformed_function_call", "unexpected_tool_call", "too_many_tool_calls")
_FAILURES = ("malformed_response", "network_error", "insufficient_system_resource", "error")
_FINISHES = {"model_length": "length", "model_context_window_exceeded": "length", "sensitive": "content_filter"}


def reasoning_parts(fields: Json) -> list[Reasoning]:
    """From a message's fields for reasoning. `as` says which of them the text goes back in."""
    parts = [Reasoning(text=fields[key], opaque={"as": key}) for key in _REASONING_TEXT if key in fields][:1]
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

    def __init__(self, model: Model, asked: Request) -> None:
        super().__init__(model, asked)
        self.echo: Json = {}
        self._text: list[str] = []
        self._tags = ThinkTags()
        self._thought = ""  # Mistral's, which comes among the content
        self._drafts: list[_Draft] = []

    def _take(self, event: Json) -> str:
        if usage := event.get("usage") or (event.get("x_groq") or {}).get("usage"):
            self.usage = _usage(usage)
        if event.get("error"):
            raise error_from(None, event)
        if event.get("done"):  # the stream's own end mark: some servers send no finish_reason before it
            self.finish = self.finish or "stop"
        text = self._tags.feed(self._choice(event["choices"][0])) if event.get("choices") else ""
        text += self._tags.release() if self.finish else ""
        if text:
            self._text.append(text)
        self.doing = CALLING if self._drafts else WRITING if self._text else THINKING if self._thinks else ""
        return text

    @property
    def _thinks(self) -> bool:
        return bool(self.echo or self._thought or self._tags.inside)

    def _choice(self, choice: Json) -> str:
        if choice.get("error"):
            raise error_from(None, choice)
        self.finish = _finish(choice) or self.finish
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
        if isinstance(content, str):
            return content
        self._thought += "".join(piece.get("text", "") for part in content for piece in part.get("thinking", ()))
        return "".join(part.get("text", "") for part in content)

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
        if self._thought:
            yield Reasoning(text=self._thought, opaque={"as": IN_CONTENT})
        if self._tags.thought:
            yield Reasoning(text=self._tags.thought)
        if text := "".join(self._text):
            yield Text(text=text)
        for draft in self._drafts:
            yield ToolCall(id=draft.id, name=draft.name, arguments="".join(draft.pieces), opaque=draft.extra or None)


def _finish(choice: Json) -> str:
    """Why the reply ended, or "" if it goes on. Raises ModelError if the reason is that it failed."""
    finish = choice.get("finish_reason") or ""
    passed_on = choice.get("provider_specific_fields") or {}
    native = choice.get("native_finish_reason") or passed_on.get("native_finish_reason") or ""
    for reason in (native, finish):
        if reason.lower() in _BAD_CALLS:
            raise ModelError("bad_call", "the model wrote a malformed call")
        if reason.lower() in _FAILURES:
            raise ModelError("transient", f"the reply ended with {reason}")
    return _FINISHES.get(finish, finish)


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
    sent, written = tokens
    written = max(written, int(usage.get("total_tokens") or 0) - sent)  # xAI and Gemini count reasoning only there
    stored = details.get("cache_write_tokens") or usage.get("cache_creation_input_tokens") or 0
    return Usage(sent, written, int(cached), cost if isinstance(cost, int | float) else None, int(stored))


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
