"""A request to a model, independent of any provider. Each wire converts it to the format of its own API."""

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
    """The result of one tool call."""

    text: str
    failed: bool = False
    image: str = ""  # a data URL


@frozen
class Said(Remembering):
    """A message in the user's role.

    The `Remembering` mixin lets a wire cache the encoded message on this object, for reuse in later requests.
    """

    text: str
    images: tuple[str, ...] = ()


@frozen
class Answered(Remembering):
    """A reply from the model, with a result for each of its tool calls."""

    reply: AssistantMessage
    results: tuple[Result, ...] = ()


Turn = Said | Answered  # one item of a request's history, not a whole turn of the session


class Request(NamedTuple):
    system: str
    turns: Sequence[Turn]
    tools: Sequence[Tool] = ()
    options: Json | None = None  # raw request fields; if given, they replace the fields derived from `effort`
    timeout: float = limits.SILENCE_SECONDS
    effort: Effort | None = None  # None: the model's own default
    cache_key: str = ""  # tells the provider's prompt cache which requests belong to one conversation
    tokens: int = 0  # the prompt's estimated size, used to choose max_tokens; 0 means unknown

    @staticmethod
    def of_chat(messages: Sequence[Json]) -> "Request":
        """A request from messages in the Chat Completions format. The first must be the system message."""
        system, *rest = messages
        turns: list[Turn] = []
        for message in rest:
            if message["role"] == "user":
                turns.append(Said(text=message["content"]))
            else:
                turns.append(Answered(reply=AssistantMessage.of(message["content"])))
        return Request(system["content"], turns)


class Outgoing(NamedTuple):
    """An HTTP request for the shell to send. The body stays in pieces, since joining them would copy the history."""

    path: str
    body: list[bytes]
    headers: tuple[tuple[str, str], ...] = ()


def encode(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def encode_items(items: Sequence[Json]) -> bytes:
    """The items of a JSON list without its brackets, so that they can be joined to others."""
    return encode(items)[1:-1]


def open_body(fields: Json, list_name: str) -> list[bytes]:
    """The start of a JSON object: `fields`, then a list that is left open, as in `{"model":"m","messages":[`."""
    return [encode(fields).removesuffix(b"}"), b',"%s":[' % list_name.encode()]


def body_with_list(fields: Json, list_name: str, items: Sequence[bytes]) -> list[bytes]:
    """The pieces of a JSON object that has `fields`, plus the already encoded `items` as a list named `list_name`."""
    body = open_body(fields, list_name)
    for index, item in enumerate(items):
        if index > 0:
            body.append(b",")
        body.append(item)
    body.append(b"]}")
    return body


def cache_points(request: Request) -> set[int]:
    """The indexes of the turns that should end in a prompt cache marker (`cache_control`)."""
    is_one_off = not request.tools  # such as a request for a label or a summary, which no later request extends
    if is_one_off:
        return set()
    last = len(request.turns) - 1
    for index in range(last, 0, -1):
        if isinstance(request.turns[index], Answered):
            # Claude looks for a cached prefix only in the 20 blocks before a marker, so `last` alone may miss it.
            end_of_previous_request = index - 1  # the turn before the latest reply
            return {end_of_previous_request, last}
    return {last}
