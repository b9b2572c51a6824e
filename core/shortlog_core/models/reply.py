"""From OpenAI-shaped stream chunks to one valid message, whatever liberties the provider took."""

import json
from collections.abc import Container
from dataclasses import dataclass, field
from typing import Any

from shortlog_core.errors import ModelError, error_from
from shortlog_core.events import Json, ToolCall, Usage
from shortlog_core.text import well_formed

_REASONING_TEXT = ("reasoning_content", "reasoning")
_REASONING_BLOCKS = ("thinking_blocks", "reasoning_details")
_CALL_EXTRAS = ("extra_content", "provider_specific_fields")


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


class Reply:
    def __init__(self) -> None:
        self.finish = ""
        self.usage = Usage()
        self.echo: Json = {}
        self._text: list[str] = []
        self._drafts: list[_Draft] = []

    def feed(self, chunk: Json) -> str:
        """Takes a chunk and returns its text. Raises ModelError for an error object or a chunk of no known shape."""
        try:
            if chunk.get("error"):
                raise error_from(None, chunk)
            if chunk.get("done"):  # the stream's own end mark: some servers send no finish_reason before it
                self.finish = self.finish or "stop"
            if chunk.get("usage"):
                self.usage = _usage(chunk["usage"])
            return self._choice(chunk["choices"][0]) if chunk.get("choices") else ""
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise ModelError("transient", f"the reply is malformed: {json.dumps(chunk)[:200]}") from error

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

    @property
    def text(self) -> str:
        return well_formed("".join(self._text))

    @property
    def doing(self) -> str:
        """What the model is busy with, for the status line."""
        if self._drafts:
            return "Preparing calls"
        return "Writing" if self._text and self._text[-1] else "Thinking" if self.echo else ""

    def calls(self, taken: Container[str], fresh: str) -> tuple[ToolCall, ...]:
        """The calls, with ids that are not in `taken`. `fresh` is a new string to make ids from."""
        calls: dict[str, ToolCall] = {}
        for number, draft in enumerate(self._drafts):
            usable = draft.id and draft.id not in taken and draft.id not in calls
            call_id = draft.id if usable else f"call_{fresh}_{number}"
            arguments = well_formed("".join(draft.pieces)).strip() or "{}"
            calls[call_id] = ToolCall(call_id, draft.name, arguments, draft.extra or None)
        return tuple(calls.values())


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
