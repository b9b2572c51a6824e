"""A reply as it streams in. Each wire has a kind of its own, which reads that API's events."""

import json
from abc import ABC, abstractmethod
from collections.abc import Container, Iterator
from dataclasses import replace

from shortlog_core.events import AssistantMessage, Json, Part, Reasoning, Text, ToolCall, Usage
from shortlog_core.models.errors import ModelError
from shortlog_core.models.model import Model
from shortlog_core.models.request import Request
from shortlog_core.text import well_formed

THINKING, WRITING, CALLING = "Thinking", "Writing", "Preparing calls"


class Reply(ABC):
    wire: str

    def __init__(self, model: Model, asked: Request) -> None:
        self.finish = ""  # in Chat Completions' words: "stop", "tool_calls", "length", "content_filter"
        self.usage = Usage()
        self.doing = ""  # for the status line

    @abstractmethod
    def _take(self, event: Json) -> str: ...

    @abstractmethod
    def _parts(self) -> Iterator[Part]: ...

    def feed(self, event: Json) -> str:
        """Takes an event and returns its text. Raises ModelError for an error, or an event of no known shape."""
        try:
            return self._take(event)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise ModelError("transient", f"the reply is malformed: {json.dumps(event)[:200]}") from error

    @property
    def text(self) -> str:
        return well_formed("".join(part.text for part in self._parts() if isinstance(part, Text)))

    @property
    def reasoning(self) -> str:
        return "\n\n".join(part.text for part in self._parts() if isinstance(part, Reasoning) and part.text)

    @property
    def call_so_far(self) -> tuple[str, str, int] | None:
        """The last call's name, the start of its arguments, and their length."""
        calls = [part for part in self._parts() if isinstance(part, ToolCall)]
        return (calls[-1].name, calls[-1].arguments[:500], len(calls[-1].arguments)) if calls else None

    def parts(self, taken: Container[str], fresh: str) -> tuple[Part, ...]:
        """Its calls get ids that are not in `taken`. `fresh` is a new string to make ids from."""
        parts: list[Part] = []
        ids: set[str] = set()
        for part in self._parts():
            if isinstance(part, ToolCall):
                usable = part.id and part.id not in taken and part.id not in ids
                call_id = part.id if usable else f"call_{fresh}_{len(ids)}"
                ids.add(call_id)
                parts.append(replace(part, id=call_id, arguments=well_formed(part.arguments).strip() or "{}"))
            else:
                parts.append(replace(part, text=well_formed(part.text)))
        return tuple(parts)

    def message(self, model: Model, batch: int, taken: Container[str], fresh: str) -> AssistantMessage:
        """`batch` is the number that its calls get, if it has any."""
        parts = self.parts(taken, fresh)
        return AssistantMessage(
            parts=parts,
            batch=batch if any(isinstance(part, ToolCall) for part in parts) else 0,
            model=model.name,
            provider=model.provider,
            wire=self.wire,
            context_tokens=self.usage.input + self.usage.output if self.usage.input else 0,
        )
