"""What a model is asked, in no provider's terms. A wire turns it into one's."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from shortlog_core import limits
from shortlog_core.events import AssistantMessage, Effort
from shortlog_core.values import Json, Remembering, frozen


class Tool(NamedTuple):
    name: str
    description: str
    parameters: Json


class Result(NamedTuple):
    text: str
    failed: bool = False
    image: str = ""  # a data URL


@frozen
class Said(Remembering):
    """A message in the user's role. A wire keeps its bytes with it, so it is encoded once for all requests."""

    text: str
    images: tuple[str, ...] = ()


@frozen
class Answered(Remembering):
    """A reply, with a result for each of its calls."""

    reply: AssistantMessage
    results: tuple[Result, ...] = ()


Turn = Said | Answered


class Request(NamedTuple):
    system: str
    turns: Sequence[Turn]
    tools: Sequence[Tool] = ()
    options: Json | None = None  # in the wire's own words, in place of those for `effort`
    timeout: float = limits.SILENCE_SECONDS
    effort: Effort | None = None  # None: the model's own default
    cache_key: str = ""  # the same for requests that share a prefix
    tokens: int = 0  # roughly its size; with 0, the provider's own limit on the reply holds

    @staticmethod
    def of_chat(messages: Sequence[Json]) -> "Request":
        """A request made from Chat Completions' messages: a system message, and then ones of plain text."""
        system, *rest = messages
        turns: list[Turn] = []
        for message in rest:
            if message["role"] == "user":
                turns.append(Said(text=message["content"]))
            else:
                turns.append(Answered(reply=AssistantMessage.of(message["content"])))
        return Request(system["content"], turns)


class Outgoing(NamedTuple):
    """What the shell sends. The body is in parts: joined, it would be a copy of the history."""

    path: str
    body: list[bytes]
    headers: tuple[tuple[str, str], ...] = ()


def encode(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def encode_items(items: Sequence[Json]) -> bytes:
    """The items of a JSON list without its brackets, so that they can be joined to others."""
    return encode(items)[1:-1]


def open_body(fields: Json, list_name: str) -> list[bytes]:
    """The start of a JSON object: all of `fields`, and then a list that is left open."""
    return [encode(fields).removesuffix(b"}"), b',"%s":[' % list_name.encode()]


def body_with_list(fields: Json, list_name: str, items: Sequence[bytes]) -> list[bytes]:
    """A JSON object of `fields` and one more: a list of items that are encoded already."""
    body = open_body(fields, list_name)
    body += items[:1]
    for item in items[1:]:
        body += (b",", item)
    body.append(b"]}")
    return body


def cache_points(request: Request) -> set[int]:
    """The turns at whose end a cache marker belongs; none in a side request, which nothing builds on."""
    if not request.tools:
        return set()
    last = len(request.turns) - 1
    for index in range(last, 0, -1):
        if isinstance(request.turns[index], Answered):
            # Claude looks back only 20 blocks from a marker, so the end of the previous request gets one too.
            return {index - 1, last}
    return {last}
