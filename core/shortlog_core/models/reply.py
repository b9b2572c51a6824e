"""A model's reply as it streams in. Each wire has a subclass of `Reply` that parses its API's events."""

import json
from abc import ABC, abstractmethod
from collections.abc import Container, Iterator
from dataclasses import replace
from typing import NamedTuple

from shortlog_core.events import AssistantMessage, Json, Part, Reasoning, Text, ToolCall, Usage
from shortlog_core.models.errors import ModelError
from shortlog_core.models.model import Model
from shortlog_core.models.request import Request
from shortlog_core.text import well_formed

THINKING = "Thinking"
WRITING = "Writing"
CALLING = "Preparing calls"
_SHOWN_EVENT_CHARS = 200
_SHOWN_ARGUMENT_CHARS = 500


class CallSoFar(NamedTuple):
    """A call that may still be streaming in."""

    name: str
    start_of_arguments: str
    length: int  # the characters of arguments received so far


class Reply(ABC):
    wire: str

    def __init__(self, model: Model, asked: Request) -> None:
        # Why the reply ended: "stop", "tool_calls", "length" or "content_filter". It is "" while the reply streams.
        self.finish = ""
        self.usage = Usage()
        self.doing = ""  # THINKING, WRITING or CALLING, for the status line

    @abstractmethod
    def _take(self, event: Json) -> str:
        """Adds a streamed event to the reply, and returns the event's new answer text, or ""."""

    @abstractmethod
    def _parts(self) -> Iterator[Part]:
        """The parts so far, as the provider sent them."""

    def feed(self, event: Json) -> str:
        """Adds a streamed event, and returns its new answer text. Raises ModelError for an error or malformed event."""
        try:
            return self._take(event)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise ModelError(
                "transient", f"the reply is malformed: {json.dumps(event)[:_SHOWN_EVENT_CHARS]}"
            ) from error

    @property
    def text(self) -> str:
        return well_formed("".join(part.text for part in self._parts() if isinstance(part, Text)))

    @property
    def reasoning(self) -> str:
        return "\n\n".join(part.text for part in self._parts() if isinstance(part, Reasoning) and part.text)

    @property
    def call_so_far(self) -> CallSoFar | None:
        """The last call, if there is any."""
        calls = [part for part in self._parts() if isinstance(part, ToolCall)]
        if not calls:
            return None
        last = calls[-1]
        return CallSoFar(last.name, last.arguments[:_SHOWN_ARGUMENT_CHARS], len(last.arguments))

    def parts(self, taken: Container[str], fresh: str) -> tuple[Part, ...]:
        """The parts, cleaned up for storing.

        A call gets a new id if the provider's id is missing or already in use. `taken` holds the ids of the calls in
        earlier replies. `fresh` is a random string that makes the new ids unique.
        """
        parts: list[Part] = []
        ids: set[str] = set()
        for part in self._parts():
            if isinstance(part, ToolCall):
                call_id = part.id
                if not call_id or call_id in taken or call_id in ids:
                    call_id = f"call_{fresh}_{len(ids)}"
                ids.add(call_id)
                arguments = well_formed(part.arguments).strip() or "{}"
                parts.append(replace(part, id=call_id, arguments=arguments))
            else:
                parts.append(replace(part, text=well_formed(part.text)))
        return tuple(parts)

    def message(self, model: Model, batch: int, taken: Container[str], fresh: str) -> AssistantMessage:
        """The reply as a session event.

        `batch` is the batch number to use if the reply has calls. See `parts` for `taken` and `fresh`.
        """
        parts = self.parts(taken, fresh)
        has_calls = any(isinstance(part, ToolCall) for part in parts)
        context_tokens = 0  # not known
        if self.usage.input:
            context_tokens = self.usage.input + self.usage.output
        return AssistantMessage(
            parts=parts,
            batch=batch if has_calls else 0,
            model=model.name,
            provider=model.provider,
            wire=self.wire,
            context_tokens=context_tokens,
        )


def reported_cost(usage: Json) -> float | None:
    """The request's cost in dollars, if the provider states it, as OpenRouter does."""
    cost = usage.get("cost")
    return cost if isinstance(cost, int | float) else None
