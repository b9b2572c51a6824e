"""Every wire, and the one that a model speaks."""

from collections.abc import Callable
from typing import NamedTuple

from shortlog_core.models.model import Model
from shortlog_core.models.reply import Reply
from shortlog_core.models.request import Outgoing, Request
from shortlog_core.models.wires import chat, chat_reply, messages, messages_reply, responses, responses_reply


def _bearer(model: Model, key: str) -> dict[str, str]:
    if not key:
        return {}
    return {"Authorization": f"Bearer {key}"}


class Wire(NamedTuple):
    """One API: how to write a request for it, and how to read its reply."""

    request: Callable[[Model, Request], Outgoing]
    reply: Callable[[Model, Request], Reply]
    key_headers: Callable[[Model, str], dict[str, str]] = _bearer
    model_list: str = "models"  # the path of its list of models


_WIRES = {
    chat.NAME: Wire(chat.request, chat_reply.ChatReply),
    messages.NAME: Wire(
        messages.request,
        messages_reply.MessagesReply,
        key_headers=messages.key_headers,
        model_list="v1/models?limit=1000",
    ),
    responses.NAME: Wire(responses.request, responses_reply.ResponsesReply),
}


def wire_of(model: Model) -> Wire:
    return _WIRES[model.wire]
