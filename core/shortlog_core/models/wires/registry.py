"""The table of wires (provider APIs), and the lookup of a model's wire."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from shortlog_core.models.model import Model
from shortlog_core.models.reply import Reply
from shortlog_core.models.request import Outgoing, Request


def _bearer(model: Model, key: str) -> dict[str, str]:
    if not key:
        return {}
    return {"Authorization": f"Bearer {key}"}


class Wire(NamedTuple):
    """One API: how to write a request for it, and how to read its reply."""

    request: Callable[[Model, Request], Outgoing]
    reply: Callable[[Model, Request], Reply]
    key_headers: Callable[[Model, str], dict[str, str]] = _bearer  # gives the HTTP headers that carry an API key
    model_list: str = "models"  # the URL path, relative to the base URL, that lists the models


@cache
def _chat() -> Wire:
    from shortlog_core.models.wires import chat, chat_reply

    return Wire(chat.request, chat_reply.ChatReply)


@cache
def _messages() -> Wire:
    from shortlog_core.models.wires import messages, messages_reply

    model_list = "v1/models?limit=1000"
    return Wire(messages.request, messages_reply.MessagesReply, messages.key_headers, model_list)


@cache
def _responses() -> Wire:
    from shortlog_core.models.wires import responses, responses_reply

    return Wire(responses.request, responses_reply.ResponsesReply)


# Functions, so that a wire's modules are imported only when a model uses that wire.
_WIRES = {"chat": _chat, "messages": _messages, "responses": _responses}


def wire_of(model: Model) -> Wire:
    return _WIRES[model.wire]()
